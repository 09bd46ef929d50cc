#include "extract/reader.h"

#include "base/clock.h"
#include "db/urls/secrets.h"

#include <string.h>

splitplan_status sp_reader_open(sp_reader *reader, const sp_config *config,
                                const sp_reader_request *request, splitplan_error *error)
{
    reader->config = config;
    reader->started = sp_now();
    SP_TRY(sp_pool_open(config, request->connections, &reader->pool, error));
    SP_TRY(sp_source_open(config, request->saved, sp_pool_first(reader->pool), &reader->source,
                          error));
    reader->info = sp_source_get_info(reader->source);
    reader->snapshot = reader->info->snapshot;
    SP_TRY(sp_pool_begin(reader->pool, reader->info->useful_connections, &reader->snapshot, error));

    const sp_planner_request survey = {.snapshot = &reader->snapshot,
                                       .connections = sp_pool_live_count(reader->pool),
                                       .splits = request->splits,
                                       .split_count = request->split_count,
                                       .least_queries = request->least_queries};
    return sp_plan_read(reader->source, &survey, &reader->plan, &reader->read_plan, error);
}

void sp_reader_close(sp_reader *reader)
{
    /* The pool goes first: members that are still on their way refer to the source's tables. */
    sp_pool_close(reader->pool);
    sp_source_free(reader->source);
    splitplan_plan_free(reader->plan);
    *reader = (sp_reader){0};
}

bool sp_reader_connected(const sp_reader *reader)
{
    return reader->pool && sp_pool_first(reader->pool);
}

splitplan_status sp_reader_begin_sink(const sp_reader *reader, const splitplan_sink *sink,
                                      splitplan_error *error)
{
    if (!sink->begin)
        return SPLITPLAN_OK;
    return sink->begin(sink->context, reader->plan, reader->info->columns,
                       reader->info->column_count, error);
}

sp_exec_request sp_reader_exec_request(const sp_reader *reader, const splitplan_sink *sink,
                                       const bool *wanted)
{
    return (sp_exec_request){.config = reader->config,
                             .snapshot = &reader->snapshot,
                             .source = reader->source,
                             .plan = reader->plan,
                             .read_plan = reader->read_plan,
                             .sink = sink,
                             .wanted = wanted,
                             .started = reader->started};
}

typedef splitplan_status (*check_fn)(sp_connection *, const sp_snapshot *, splitplan_error *);

/* Runs the check on the members that are left, until `enough` of them have passed it. */
static splitplan_status check_members(sp_reader *reader, check_fn check, size_t enough,
                                      splitplan_error *error)
{
    size_t passed = 0;
    splitplan_error failure;
    (void)sp_fail(&failure, SPLITPLAN_ERROR_CONNECTION, "every connection was lost");
    for (size_t i = 0; i < sp_pool_size(reader->pool) && passed < enough; i++) {
        sp_connection *connection = sp_pool_await(reader->pool, i);
        if (!connection)
            continue;
        failure.status = check(connection, &reader->snapshot, &failure);
        if (failure.status == SPLITPLAN_OK) {
            passed++;
        } else if (failure.status == SPLITPLAN_ERROR_CONNECTION) {
            sp_pool_discard(reader->pool, i);
        } else {
            reader->is_rejected = sp_is_rejection(failure.status);
            passed = 0;
            break;
        }
    }
    if (sp_cancel_requested(reader->config->hooks.cancel))
        return sp_cancelled(error);
    if (passed > 0)
        return SPLITPLAN_OK;
    *error = failure;
    return failure.status;
}

splitplan_status sp_reader_check_snapshot(sp_reader *reader, splitplan_error *error)
{
    const check_fn check_snapshot = sp_pool_first(reader->pool)->dialect->check_snapshot;
    return check_snapshot ? check_members(reader, check_snapshot, SIZE_MAX, error) : SPLITPLAN_OK;
}

splitplan_status sp_reader_check_after_snapshot(sp_reader *reader, splitplan_error *error)
{
    const check_fn check_after_snapshot =
        sp_pool_first(reader->pool)->dialect->check_after_snapshot;
    return check_after_snapshot ? check_members(reader, check_after_snapshot, 1, error)
                                : SPLITPLAN_OK;
}

void sp_reader_warn_of_consistency(const sp_reader *reader)
{
    const splitplan_plan_info *info = &reader->plan->info;
    for (size_t i = 0; i < info->warning_count; i++) {
        const splitplan_warning *warning = &info->warnings[i];
        if (strcmp(warning->code, SPLITPLAN_WARNING_NO_SNAPSHOT) == 0)
            sp_log_warning(&reader->config->hooks, "%s", warning->message);
    }
}

const char *sp_reader_why_read_once(const sp_reader *reader)
{
    const char *volatility = sp_source_volatility(reader->source);
    if (volatility)
        return volatility;
    if (reader->plan->info.strategy == SPLITPLAN_STRATEGY_STREAM)
        return "its rows are dealt out in the order in which they arrive";
    return NULL;
}

const char *sp_reader_why_snapshot_bound(const sp_reader *reader)
{
    const sp_key *key = &reader->plan->key;
    for (size_t i = 0; i < key->count; i++) {
        if (key->parts[i].is_address)
            return "it is cut on row addresses, which hold only within one snapshot";
    }
    if (reader->info->numbers_rows)
        return "its row numbers hold only within one snapshot";
    return sp_reader_why_read_once(reader);
}

const char *sp_reader_origin(const sp_reader *reader, sp_arena *arena)
{
    const splitplan_login *login = &sp_pool_first(reader->pool)->login;
    return sp_arena_printf(arena, "%s%s%s", sp_url_without_password(arena, login->url),
                           login->user ? " as " : "", login->user ? login->user : "");
}
