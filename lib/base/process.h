/* Starting another program. No shell is involved. */
#ifndef SP_BASE_PROCESS_H
#define SP_BASE_PROCESS_H

#include "base/text.h"

#include <stdio.h>
#include <sys/types.h>

#define SP_ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/*
 * Returns an errno value. With files for `out` and `err`, the child has no terminal and leads its
 * own process group. With NULL for both, it shares this process's streams and group.
 */
int sp_process_start(const char *const *command, const sp_texts *environment, FILE *out, FILE *err,
                     pid_t *child);

#endif
