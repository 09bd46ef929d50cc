#include "targets/pipe.h"

#include "base/files.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    CANCEL_CHECK_MILLISECONDS = 100
};

/* How much a writable pipe takes without blocking. Its pages may each be only half full. */
static size_t room_in(int file, size_t wanted)
{
    int queued = 0;
    const int capacity = fcntl(file, F_GETPIPE_SZ);
    if (capacity < 0 || ioctl(file, FIONREAD, &queued) != 0)
        return wanted;
    const int spare = queued == 0 ? capacity : capacity - 2 * (queued + PIPE_BUF);
    const size_t room = spare > PIPE_BUF ? (size_t)spare : PIPE_BUF;
    return room < wanted ? room : wanted;
}

static bool write_all(int file, const char *bytes, size_t size, const splitplan_cancel *cancel)
{
    while (size > 0) {
        if (sp_cancel_requested(cancel)) {
            errno = ECANCELED;
            return false;
        }
        struct pollfd watched = {.fd = file, .events = POLLOUT};
        const int ready = poll(&watched, 1, CANCEL_CHECK_MILLISECONDS);
        const ssize_t written = ready > 0 ? write(file, bytes, room_in(file, size)) : ready;
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return false;
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
    return true;
}

splitplan_status sp_pipe_write(int file, const char *bytes, size_t size,
                               const splitplan_cancel *cancel, splitplan_error *error)
{
    sigset_t pipe_signal;
    sigset_t previous;
    sigset_t pending;
    (void)sigemptyset(&pipe_signal);
    (void)sigaddset(&pipe_signal, SIGPIPE);
    (void)pthread_sigmask(SIG_BLOCK, &pipe_signal, &previous);
    const bool was_pending = sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;

    splitplan_status status = SPLITPLAN_OK;
    if (!write_all(file, bytes, size, cancel))
        status = sp_file_fail(error, "write to standard output");
    /* A write can raise the signal and still report that some of its bytes went. */
    if (!was_pending)
        (void)sigtimedwait(&pipe_signal, NULL, &(struct timespec){0});
    (void)pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return status;
}
