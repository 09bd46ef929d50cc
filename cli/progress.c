/* Standard error: one line of progress that is redrawn, and notes that scroll past above it. */
#include "terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 20
};

static bool progress_is_shown; /* under stderr's lock */
static bool progress_is_wanted;
static splitplan_log_level least_level;

void cli_clear_progress(void)
{
    flockfile(stderr);
    if (progress_is_shown) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    progress_is_shown = false;
    funlockfile(stderr);
}

void cli_note(const char *kind, const char *message)
{
    flockfile(stderr);
    cli_clear_progress();
    cli_print_styled(stderr, CLI_BOLD, "splitplan: ");
    if (kind) {
        cli_print_styled(stderr, CLI_YELLOW, kind);
        fputs(": ", stderr);
    }
    cli_print_safe(stderr, message);
    fputc('\n', stderr);
    funlockfile(stderr);
}

static void print_log(void *context, splitplan_log_level level, const char *message)
{
    (void)context;
    if (level >= least_level)
        cli_note(level == SPLITPLAN_LOG_WARNING ? "warning" : NULL, message);
}

/* Draws the bar and the percentage, and returns their width. */
static int print_bar(double done)
{
    cli_set_style(stderr, CLI_CYAN);
    for (int i = 0; i < BAR_WIDTH; i++)
        fputs(i < (int)(done * BAR_WIDTH) ? cli_symbol("█", "#") : cli_symbol("░", "."), stderr);
    cli_set_style(stderr, CLI_PLAIN);
    return BAR_WIDTH + fprintf(stderr, " %2d%%  ", (int)(100 * done));
}

static void print_progress(void *context, const splitplan_progress *progress)
{
    (void)context;
    const double rows = (double)progress->rows;
    const double expected = (double)progress->estimated_rows;
    const double rate = progress->seconds > 0 ? rows / progress->seconds : 0;
    char left[80] = "";
    if (rate > 0 && expected > rows)
        snprintf(left, sizeof left, "  %s left", cli_duration((expected - rows) / rate).text);
    char line[256];
    snprintf(line, sizeof line, "%s  %s rows/s%s  %zu/%zu splits",
             cli_counted(progress->rows, "row").text, cli_count((uint64_t)rate).text, left,
             progress->splits_done, progress->split_count);

    flockfile(stderr);
    fputc('\r', stderr);
    int room = cli_columns(stderr) - 1;
    if (expected > 0 && room > 3 * BAR_WIDTH + 15)
        room -= print_bar(rows < 0.99 * expected ? rows / expected : 0.99);
    fprintf(stderr, "%.*s\033[K", room, cli_interrupted() ? "cancelling" : line);
    fflush(stderr);
    progress_is_shown = true;
    funlockfile(stderr);
}

void cli_show_planning(void)
{
    if (!progress_is_wanted)
        return;
    fputs("planning", stderr);
    fflush(stderr);
    progress_is_shown = true;
}

void cli_attach(splitplan_options *options, splitplan_log_level level, bool progress)
{
    const char *terminal = getenv("TERM");
    least_level = level;
    splitplan_options_set_cancel(options, cli_cancel());
    splitplan_options_set_log(options, print_log, NULL);
    progress_is_wanted =
        progress && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    if (progress_is_wanted)
        splitplan_options_set_progress(options, print_progress, NULL);
}
