/*
 * Increments tile the check column: append takes (last, MAX], and lastmodified takes [last, now).
 * The server does every comparison.
 */
#include "extract/increment/increment.h"

#include "base/thread.h"
#include "extract/increment/watermark.h"
#include "values/types.h"

#include <inttypes.h>

enum {
    WRITER_POLL_NANOSECONDS = 250 * 1000 * 1000 /* some servers cache the list for 100 ms */
};

static splitplan_status note_pending(void *context, const sp_pending_run *run,
                                     splitplan_error *error)
{
    sp_increment *increment = context;
    increment->state.pending_value = increment->last_value;
    increment->state.pending = *run;
    return sp_state_write(&increment->state, error);
}

static splitplan_status note_outcome(void *context, bool is_published, splitplan_error *error)
{
    sp_state *state = &((sp_increment *)context)->state;
    if (is_published)
        state->last_value = state->pending_value;
    state->pending_value = NULL;
    return sp_state_write(state, error);
}

splitplan_status sp_increment_open(sp_increment *increment, const struct sp_hadoop *hadoop,
                                   splitplan_error *error)
{
    const sp_config *config = increment->config;
    sp_state *state = &increment->state;
    *state = (sp_state){.config = config, .arena = &increment->arena};
    if (!config->increment.state)
        return SPLITPLAN_OK;
    if (increment->is_preview)
        return sp_state_read(state, error);

    increment->log =
        (sp_commit_log){config->increment.state, increment, note_pending, note_outcome};
    SP_TRY(sp_state_lock(state, error));
    SP_TRY(sp_state_read(state, error));
    const char *pending = state->pending_value;
    if (pending && sp_publisher_recover(config, hadoop, &increment->log, &state->pending, error))
        return sp_error_prefix(error, "cannot settle the run that \"%s\" notes as pending",
                               config->increment.state);
    if (pending && state->last_value == pending)
        sp_log_info(&config->hooks,
                    "an interrupted run's rows up to %s are in place; going on from there",
                    pending);
    return SPLITPLAN_OK;
}

static splitplan_status find_bounds(sp_increment *increment, sp_rowset *set, splitplan_error *error)
{
    const sp_increment_config *config = &increment->config->increment;
    const char *last =
        increment->state.last_value ? increment->state.last_value : config->last_value;
    const bool appends = config->kind == SP_INCREMENT_APPEND;
    sp_check_column check = {.config = increment->config, .set = set};
    SP_TRY(sp_check_column_find(&check, error));

    const char *lower = NULL;
    splitplan_value mark = {0};
    if (last) {
        SP_TRY(sp_watermark_parse(&check, last, &mark, error));
        lower = sp_watermark_condition(&check, appends ? ">" : ">=", &mark);
    }
    const char *next = NULL;
    SP_TRY(appends ? sp_watermark_highest(&check, lower, &next, error)
                   : sp_watermark_now(&check, &next, error));
    if (next && sp_watermark_parse(&check, next, &mark, error))
        return sp_hint(error, "it is the column's highest; leave such rows out with --where");
    const char *upper =
        next ? sp_watermark_condition(&check, appends ? "<=" : "<", &mark) : "1 = 0";
    increment->condition = lower ? sp_arena_printf(set->arena, "%s AND %s", lower, upper) : upper;
    increment->last_value = mark.data;
    increment->is_empty = !next;
    return sp_arena_check(set->arena, error);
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

static splitplan_status list_writers(const sp_rowset *set, sp_rows *writers, splitplan_error *error)
{
    const sp_snapshot *reads = &set->source->snapshot;
    return set->dialect->list_writers(set->connection, set->arena, reads->tables,
                                      reads->all_tables_known ? reads->table_count : 0, writers,
                                      error);
}

/* A transaction that is writing now may yet commit rows that no later run would read. */
static splitplan_status await_writers(const sp_config *config, const sp_rowset *set,
                                      splitplan_error *error)
{
    sp_rows before = {0};
    SP_TRY(list_writers(set, &before, error));
    if (before.row_count > 0)
        sp_log_info(&config->hooks, "waiting for %zu open transaction(s) on the source",
                    before.row_count);

    const uint64_t timeout = config->connection.timeout;
    const double start = sp_now();
    for (sp_rows now = before; share_a_writer(&before, &now);) {
        if (timeout > 0 && sp_now() - start > (double)timeout) {
            sp_error_format(error, SPLITPLAN_ERROR_DATABASE,
                            "a transaction has been writing to the source for over %" PRIu64
                            " seconds, and no later run would see its rows",
                            timeout);
            return sp_hint(error, "run again once it has ended, or raise --timeout");
        }
        nanosleep(&(struct timespec){.tv_nsec = WRITER_POLL_NANOSECONDS}, NULL);
        SP_TRY(list_writers(set, &now, error));
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_increment_find(sp_increment *increment, const sp_reader *reader,
                                   splitplan_error *error)
{
    if (increment->config->increment.kind == SP_INCREMENT_NONE)
        return SPLITPLAN_OK;
    if (sp_session_has_begun(reader->session))
        return sp_refuse(error, "an incremental source must be the first that a session reads");
    sp_rowset set = sp_reader_rowset(reader, &increment->arena);
    SP_TRY(find_bounds(increment, &set, error));
    if (increment->is_preview || increment->is_empty || !set.dialect->list_writers)
        return SPLITPLAN_OK;
    return await_writers(increment->config, &set, error);
}

splitplan_status sp_increment_finish(sp_increment *increment, splitplan_error *error)
{
    sp_state *state = &increment->state;
    if (!state->is_locked || increment->is_empty || state->last_value == increment->last_value)
        return SPLITPLAN_OK;
    state->last_value = increment->last_value;
    return sp_state_write(state, error);
}

void sp_increment_close(sp_increment *increment)
{
    sp_state_close(&increment->state);
    sp_arena_free(&increment->arena);
}
