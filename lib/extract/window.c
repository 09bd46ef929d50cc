/*
 * Windows tile the check column: append takes (last, MAX], and lastmodified takes [last, now). The
 * server does every comparison, and values reach it only as the dialect's literals.
 */
#include "extract/window.h"

#include "base/clock.h"
#include "base/text.h"
#include "extract/watermark.h"
#include "values/types.h"

#include <inttypes.h>
#include <string.h>

enum {
    WRITER_POLL_NANOSECONDS = 250 * 1000 * 1000 /* some servers cache the list for 100 ms */
};

static int mode_of(const sp_config *config)
{
    return sp_word_index("append|lastmodified", config->increment.mode,
                         strlen(config->increment.mode));
}

bool sp_window_appends(const sp_config *config)
{
    return config->increment.mode && mode_of(config) == 0;
}

splitplan_status sp_window_check(const sp_config *config, splitplan_error *error)
{
    const char *problem = NULL;
    if (!config->increment.mode) {
        if (config->increment.check_column || config->increment.last_value ||
            config->increment.state)
            problem = "--check-column, --last-value and --state need --incremental";
    } else if (mode_of(config) < 0) {
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "--incremental takes append or lastmodified, not \"%s\"",
                       config->increment.mode);
    } else if (!config->increment.check_column) {
        problem = "--incremental needs --check-column";
    } else if (config->target.overwrite) {
        problem = "--incremental adds to the target, so it cannot also replace it";
    } else if (config->increment.state && config->target.directory &&
               strcmp(config->target.directory, "-") == 0) {
        problem = "--state cannot tell whether rows on standard output arrived; name a directory";
    }
    return problem ? sp_fail(error, SPLITPLAN_ERROR_USAGE, "%s", problem) : SPLITPLAN_OK;
}

static splitplan_status find_bounds(sp_probe *probe, const char *last_value, sp_window *window,
                                    splitplan_error *error)
{
    const bool appends = sp_window_appends(probe->config);
    sp_check_column check = {.config = probe->config, .probe = probe, .arena = probe->arena};
    SP_TRY(sp_probe_open(probe, error));
    SP_TRY(sp_check_column_find(&check, error));

    const char *lower = NULL;
    splitplan_value mark = {0};
    if (last_value) {
        SP_TRY(sp_watermark_parse(&check, last_value, &mark, error));
        lower = sp_watermark_condition(&check, appends ? ">" : ">=", &mark);
    }
    *window = (sp_window){.condition = "1 = 0", .last_value = mark.data, .is_empty = true};

    const char *next = NULL;
    SP_TRY(appends ? sp_watermark_highest(&check, lower, &next, error)
                   : sp_watermark_now(&check, &next, error));
    if (!next)
        return SPLITPLAN_OK;
    if (sp_watermark_parse(&check, next, &mark, error))
        return sp_hint(error, "it is the column's highest; leave such rows out with --where");
    const char *upper = sp_watermark_condition(&check, appends ? "<=" : "<", &mark);
    *window = (sp_window){
        .condition = lower ? sp_arena_printf(probe->arena, "%s AND %s", lower, upper) : upper,
        .last_value = mark.data};
    return sp_arena_check(probe->arena, error);
}

static bool share_a_writer(const sp_rows *before, const sp_rows *now)
{
    for (size_t i = 0; i < before->row_count; i++) {
        for (size_t j = 0; j < now->row_count; j++) {
            if (sp_value_same(&before->values[i * before->column_count],
                              &now->values[j * now->column_count]))
                return true;
        }
    }
    return false;
}

static splitplan_status list_writers(sp_probe *probe, sp_arena *arena, sp_rows *writers,
                                     splitplan_error *error)
{
    const sp_snapshot *source = &probe->source->snapshot;
    return probe->connection->dialect->list_writers(
        probe->connection, arena, source->tables,
        source->all_tables_known ? source->table_count : 0, writers, error);
}

/* A transaction that is writing now may yet commit rows below the mark, which no later run reads.
 */
static splitplan_status await_writers(sp_probe *probe, splitplan_error *error)
{
    const sp_config *config = probe->config;
    sp_rows before = {0};
    SP_TRY(list_writers(probe, probe->arena, &before, error));
    if (before.row_count > 0)
        sp_log_info(&config->hooks, "waiting for %zu open transaction(s) on the source",
                    before.row_count);

    const double start = sp_now();
    for (bool waiting = before.row_count > 0; waiting;) {
        if (config->connection.timeout > 0 &&
            sp_now() - start > (double)config->connection.timeout) {
            sp_error_format(error, SPLITPLAN_ERROR_DATABASE,
                            "a transaction has been writing to the source for over %" PRIu64
                            " seconds, and no later run would see its rows",
                            config->connection.timeout);
            return sp_hint(error, "run again once it has ended, or raise --timeout");
        }
        nanosleep(&(struct timespec){.tv_nsec = WRITER_POLL_NANOSECONDS}, NULL);
        sp_arena scratch = {0};
        sp_rows now = {0};
        const splitplan_status status = list_writers(probe, &scratch, &now, error);
        waiting = status == SPLITPLAN_OK && share_a_writer(&before, &now);
        sp_arena_free(&scratch);
        SP_TRY(status);
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_window_find(const sp_config *config, sp_arena *arena, const char *last_value,
                                bool settle, sp_window *window, splitplan_error *error)
{
    sp_probe probe = {.config = config, .arena = arena};
    splitplan_status status = find_bounds(&probe, last_value, window, error);
    if (status == SPLITPLAN_OK && settle && !window->is_empty &&
        probe.connection->dialect->list_writers)
        status = await_writers(&probe, error);
    sp_probe_close(&probe);
    return status;
}
