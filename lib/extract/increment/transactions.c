#include "extract/increment/transactions.h"

#include "base/back_off.h"
#include "base/thread.h"
#include "db/urls/url.h"
#include "source/inspect.h"
#include "values/moment.h"

#include <math.h>

static const double poll_seconds = 0.125; /* InnoDB renews its list only after 100 ms of rest */

static splitplan_status read_clock(sp_rowset *set, sp_activity *activity, splitplan_error *error)
{
    splitplan_value clock = {0};
    sp_moment moment;
    SP_TRY(sp_inspect_clock(set, NULL, &clock, error));
    if (!sp_moment_parse(sp_slice_of(clock.data), &moment) || !moment.has_date)
        return sp_fail(error, SPLITPLAN_ERROR_DATABASE, "the database did not tell its time");
    const double now = (double)(sp_moment_clock(&moment) - moment.offset);
    const char *server = set->connection->login.url ? set->connection->login.url : "";
    server = sp_url_without_password(set->arena, server);
    *activity = (sp_activity){"", server, server, now, (double)moment.offset, .replayed = now};
    return SPLITPLAN_OK;
}

splitplan_status sp_observe(sp_rowset *set, sp_activity *activity, splitplan_error *error)
{
    if (!set->dialect->observe)
        return read_clock(set, activity, error);
    return set->dialect->observe(set->connection, set->arena, &set->source->snapshot, activity,
                                 error);
}

bool sp_is_involved(const sp_activity *activity, size_t transaction, sp_involvement least)
{
    return sp_rows_number(&activity->transactions, transaction, SP_TRANSACTION_INVOLVEMENT) >=
           (double)least;
}

size_t sp_count_involved(const sp_activity *activity, sp_involvement least)
{
    size_t count = 0;
    for (size_t i = 0; i < activity->transactions.row_count; i++)
        count += sp_is_involved(activity, i, least);
    return count;
}

bool sp_is_listed_open(const sp_activity *activity, const char *id)
{
    for (size_t i = 0; i < activity->transactions.row_count; i++) {
        if (strcmp(sp_rows_string(&activity->transactions, i, SP_TRANSACTION_ID), id) == 0)
            return true;
    }
    return false;
}

static void drop_ended(sp_activity *activity, const sp_activity *later)
{
    sp_rows *list = &activity->transactions;
    size_t kept = 0;
    for (size_t i = 0; i < list->row_count; i++) {
        if (sp_is_listed_open(later, sp_rows_string(list, i, SP_TRANSACTION_ID)))
            sp_rows_move(list, i, kept++);
    }
    list->row_count = kept;
    activity->is_complete &= later->is_complete;
}

splitplan_status sp_await_transactions(sp_rowset *set, sp_activity *activity, sp_involvement least,
                                       double seconds, splitplan_error *error)
{
    for (const double end = sp_now() + seconds;
         sp_count_involved(activity, least) > 0 && sp_now() < end;) {
        SP_TRY(sp_sleep(set->connection->hooks->cancel, poll_seconds, error));
        sp_arena scratch = {0};
        sp_rowset again = sp_rowset_of(set->source, set->connection, &scratch);
        sp_activity later;
        const splitplan_status status = sp_observe(&again, &later, error);
        if (status == SPLITPLAN_OK && strcmp(later.server, activity->server) == 0)
            drop_ended(activity, &later);
        sp_arena_free(&scratch);
        SP_TRY(status);
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_await_uncommitted_rows(sp_rowset *set, const char *condition, double seconds,
                                           bool *remain, splitplan_error *error)
{
    const char *count = sp_select_sql(set, "COUNT(*)", condition);
    *remain = set->dialect->read_uncommitted != NULL;
    for (const double end = sp_now() + seconds; *remain;) {
        sp_rows all;
        sp_rows committed;
        SP_TRY(sp_connection_execute(set->connection, set->dialect->read_uncommitted, error));
        SP_TRY(sp_connection_rows(set->connection, set->arena, count, &all, error));
        SP_TRY(sp_connection_rows(set->connection, set->arena, count, &committed, error));
        *remain = sp_rows_number(&all, 0, 0) > sp_rows_number(&committed, 0, 0);
        if (!*remain || sp_now() >= end)
            break;
        SP_TRY(sp_sleep(set->connection->hooks->cancel, 4 * poll_seconds, error));
    }
    return SPLITPLAN_OK;
}

double sp_oldest_transaction(const sp_activity *activity, double unknown)
{
    const sp_rows *list = &activity->transactions;
    double oldest = 0;
    for (size_t i = 0; i < list->row_count; i++)
        oldest = fmax(oldest, sp_rows_text(list, i, SP_TRANSACTION_AGE)
                                  ? sp_rows_number(list, i, SP_TRANSACTION_AGE)
                                  : unknown);
    return oldest;
}
