/* The table that the command's tests read, and ways to run the command on it. */
#ifndef TEST_SAMPLE_TABLE_H
#define TEST_SAMPLE_TABLE_H

#include "support/support.h"

/*
 * A group set-up. The table `draws` has 2,000 rows: `id` from 1, `wide` with 20 digits but for one
 * stray 1020, `status` 'open' in 60%, and `maybe` NULL in 10%.
 */
int make_draws(void **state);

#define DRAWS(db) "--connect", (db)->url, "--table", "draws"

/*
 * Runs the command in a UTF-8 locale, on a terminal of this width. `variable` is one more setting.
 */
#define on_terminal(width, variable, ...)                                                       \
    test_run(                                                                                   \
        &(test_command){.argv = TEST_LIST(test_cli_path(), __VA_ARGS__),                        \
                        .env = TEST_LIST(variable, "LC_ALL=C.UTF-8", "TERM=xterm", "NO_COLOR"), \
                        .terminal = true,                                                       \
                        .columns = (width)})

void assert_holds_draws(const test_db *db, test_rows actual);

#endif
