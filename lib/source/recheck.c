#include "source/recheck.h"

#include "source/catalog.h"
#include "source/order.h"

#include <string.h>

splitplan_status sp_describe_source(sp_rowset *set, splitplan_column **columns, size_t *count,
                                    splitplan_error *error)
{
    const splitplan_status status = sp_connection_describe(
        set->connection, set->arena, set->source->snapshot.probe, columns, count, error);
    if (status == SPLITPLAN_ERROR_DATABASE)
        (void)sp_error_prefix(error, "cannot read %s", set->source->description);
    return status;
}

static splitplan_status refuse_change(const char *what, const char *name, splitplan_error *error)
{
    sp_error_format(error, SPLITPLAN_ERROR_DATABASE, "%s %s changed as the read began", what, name);
    return sp_hint(error, "run it again");
}

static bool same_function(const sp_known_function *a, const sp_known_function *b)
{
    bool same = a->kind == b->kind && a->body_count == b->body_count;
    for (size_t i = 0; same && i < a->body_count; i++)
        same = strcmp(a->bodies[i].text, b->bodies[i].text) == 0;
    return same;
}

/* The proof rests on the bodies of users' functions, so each is read again. */
static splitplan_status recheck_functions(sp_rowset *set, splitplan_error *error)
{
    const sp_key *key = &set->source->user_order.key;
    bool must_name_key = key->count > 0;
    for (const sp_known_function *known = set->source->functions; known; known = known->next) {
        if (known->body_count == 0)
            continue;
        /* A server may hold a function in place from the first statement that names it. */
        if (must_name_key)
            SP_TRY(sp_run_select(set, sp_key_list(set, key), "1=0", &(sp_rows){0}, error));
        must_name_key = false;

        sp_known_function now = {.name = known->name};
        SP_TRY(sp_read_function(set, &now, error));
        if (!same_function(known, &now))
            return refuse_change("the function", known->name.name, error);
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_recheck_definitions(sp_rowset *set, splitplan_error *error)
{
    splitplan_column *columns = NULL;
    size_t count = 0;
    SP_TRY(sp_describe_source(set, &columns, &count, error));

    bool same = count == set->source->column_count;
    for (size_t i = 0; same && i < count; i++) {
        const splitplan_column *before = &set->source->columns[i];
        (void)set->dialect->read_column(set->connection, set->arena, "sp_c", &columns[i]);
        same = strcmp(before->name, columns[i].name) == 0 && before->type == columns[i].type &&
               before->precision == columns[i].precision && before->scale == columns[i].scale;
    }
    SP_TRY(sp_arena_check(set->arena, error));
    return same ? recheck_functions(set, error)
                : refuse_change("the columns of", set->source->description, error);
}

splitplan_status sp_find_stream_reason(sp_rowset *set, const char **reason, splitplan_error *error)
{
    const char *count = set->connection->count_rows;
    *reason = set->source->stream_reason;
    for (const sp_search *search = set->source->searches; search && !*reason;
         search = search->next) {
        const char *sql = search->table
                              ? sp_arena_printf(set->arena, "SELECT %s FROM %s WHERE %s", count,
                                                search->table->sql, search->condition)
                              : sp_select_sql(set, count, search->condition);
        /* A user with a grant on a view may be refused the table beneath it. */
        sp_rows found;
        bool refused = false;
        SP_TRY(sp_attempt_query(set, sql, &found, &refused, error));
        if (refused || sp_rows_number(&found, 0, 0) > 0)
            *reason = search->reason;
    }
    return SPLITPLAN_OK;
}
