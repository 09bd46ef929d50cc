/* A disk that fails, or a process that dies, at a chosen call. wrapped.txt lists the calls. */
#ifndef TEST_DISK_FAULTS_H
#define TEST_DISK_FAULTS_H

#include <stdbool.h>

/*
 * For one thread only. While the countdown is 0 and nothing was struck, the calls are left alone.
 */
typedef struct {
    long countdown; /* the call that brings it to 0 is struck */
    bool is_fatal;  /* no later call reaches the disk either, as if the process had been killed */
    bool is_basic;  /* the file system has no hard links and no flags for rename */
    bool was_struck;
} disk_faults;

extern disk_faults disk;

#endif
