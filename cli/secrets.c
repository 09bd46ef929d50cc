#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 4096, /* that a terminal delivers */
    POLL_MILLISECONDS = 50
};

void cli_hide_argument(char *argument)
{
    memset(argument, 'x', strlen(argument));
}

/* Waits for a line, and polls for an interruption, since a blocked signal cannot end a read. */
static ssize_t read_line(int terminal, char *line, size_t size)
{
    struct pollfd input = {.fd = terminal, .events = POLLIN};
    while (!cli_interrupted())
        if (poll(&input, 1, POLL_MILLISECONDS) > 0)
            return read(terminal, line, size);
    return -1;
}

static splitplan_status ask(int terminal, char *password, size_t size, splitplan_error *error)
{
    struct termios usual;
    if (terminal < 0 || tcgetattr(terminal, &usual) != 0) {
        (void)cli_refuse(error, "cannot ask for a password with no terminal");
        return cli_hint(error, "use --password-file or SPLITPLAN_PASSWORD");
    }
    struct termios silent = usual;
    silent.c_lflag &= ~(tcflag_t)ECHO;
    tcsetattr(terminal, TCSAFLUSH, &silent);
    dprintf(terminal, "Password: ");
    const ssize_t length = read_line(terminal, password, size - 1);
    const int cause = errno;
    tcsetattr(terminal, TCSAFLUSH, &usual);
    dprintf(terminal, "\n");

    if (cli_interrupted())
        return cli_fail(error, SPLITPLAN_ERROR_CANCELLED, "cancelled");
    if (length <= 0)
        return cli_refuse(error, "no password was typed: %s",
                          length == 0 ? "the input ended" : strerror(cause));
    password[length - (password[length - 1] == '\n')] = '\0';
    return SPLITPLAN_OK;
}

static splitplan_status prompt_for_password(splitplan_options *options, splitplan_error *error)
{
    char password[LONGEST_LINE + 1];
    const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    splitplan_status status = ask(terminal, password, sizeof password, error);
    if (terminal >= 0)
        close(terminal);
    if (status == SPLITPLAN_OK)
        status = splitplan_options_set(options, "password", password, error);
    explicit_bzero(password, sizeof password);
    return status;
}

splitplan_status cli_set_password(splitplan_options *options, bool prompt, const char *file,
                                  splitplan_error *error)
{
    if (prompt)
        return prompt_for_password(options, error);
    if (file)
        return splitplan_options_read_password(options, file, error);
    const char *password = getenv("SPLITPLAN_PASSWORD");
    return password && *password ? splitplan_options_set(options, "password", password, error)
                                 : SPLITPLAN_OK;
}
