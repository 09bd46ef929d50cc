#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

static bool redirect(posix_spawn_file_actions_t *actions, FILE *out, FILE *err)
{
    return posix_spawn_file_actions_adddup2(actions, fileno(out), STDOUT_FILENO) == 0 &&
           posix_spawn_file_actions_adddup2(actions, fileno(err), STDERR_FILENO) == 0 &&
           posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0;
}

int sp_process_start(const char *const *command, const sp_texts *environment, FILE *out, FILE *err,
                     pid_t *child)
{
    static char *const empty[] = {NULL};
    sigset_t blocked;
    sigset_t restored;
    sigemptyset(&blocked);
    sigfillset(&restored);
    /* A child in our group must go on ignoring what nohup or a shell has told us to ignore. */
    if (!out) {
        sigemptyset(&restored);
        sigaddset(&restored, SIGPIPE);
        sigaddset(&restored, SIGXFSZ);
    }

    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    const int group = out ? POSIX_SPAWN_SETSID : 0;
    posix_spawnattr_setflags(&attributes,
                             (short)(group | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
    int failure = ENOMEM;
    if (!out || redirect(&actions, out, err))
        failure = posix_spawnp(child, command[0], &actions, &attributes, (char *const *)command,
                               environment->items ? (char *const *)environment->items : empty);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}
