#include "db/dialects/attach.h"

splitplan_status sp_require_same_server(const sp_connection *connection, const sp_connection *first,
                                        splitplan_error *error)
{
    if (connection->server_id == first->server_id)
        return SPLITPLAN_OK;
    return sp_fail(
        error, SPLITPLAN_ERROR_CONNECTION,
        "a connection reached another server than the first, or one with other settings");
}

bool sp_is_survivable(splitplan_status status)
{
    return status != SPLITPLAN_ERROR_CANCELLED && status != SPLITPLAN_ERROR_MEMORY;
}

void sp_end_all(sp_connection *const *connections, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (connections[i]->attached)
            connections[i]->dialect->end(connections[i]);
    }
}

splitplan_status sp_begin_anew(sp_connection *connection, splitplan_error *error)
{
    sp_snapshot plain = {0};
    connection->dialect->end(connection);
    return connection->dialect->begin(&connection, 1, &plain, error);
}

splitplan_status sp_attach_each(sp_connection *const *connections, size_t count,
                                const sp_snapshot *snapshot, sp_join_fn *attach,
                                splitplan_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const splitplan_status status = attach(connections[i], snapshot, error);
        if (status == SPLITPLAN_OK)
            continue;
        sp_end_all(connections + i, 1);
        if (i == 0 || !sp_is_survivable(status))
            return status;
        if (status == SPLITPLAN_ERROR_DATABASE)
            break; /* The rest would wait for the same lock. */
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_refuse_hidden_rows(const sp_connection *connection, const sp_snapshot *snapshot,
                                       splitplan_error *error)
{
    for (size_t i = 0; i < snapshot->table_count; i++) {
        const sp_table *table = snapshot->tables[i];
        if (table->hides_rows && !connection->settings->allow_row_security) {
            sp_error_format(error, SPLITPLAN_ERROR_DATABASE,
                            "a row-level security policy may hide rows of %s", table->sql);
            return sp_hint(error, "pass --allow-row-security to copy the rows that this user sees");
        }
    }
    return SPLITPLAN_OK;
}
