/*
 * Finding the DDL that no lock keeps out.
 *
 * A snapshot covers rows, but the server parses each query against the newest catalog. A schema can
 * be renamed, a function replaced and a partition attached while we read. So after each query its
 * connection compares the relations that it has locked, which are those that it really read, with
 * the snapshot's catalog. Changes to definitions leave a lasting trace, and are looked for less
 * often. New overloads cannot be seen from inside the snapshot, and are looked for after it has
 * ended. Only then, too, can a GRANT on a function or type be told from a new definition.
 */
#include "db/dialects/postgres/change_queries.h"

#include "db/dialects/postgres/postgres.h"
#include "db/dialects/statements.h"
#include "db/dialects/writing.h"

#include <stdlib.h>

typedef splitplan_status (*change_finder)(sp_connection *connection, sp_arena *arena,
                                          const sp_snapshot *snapshot, const char **change,
                                          splitplan_error *error);

static void add_element(sp_buffer *array, const sp_connection *connection, sp_arena *arena,
                        const char *text)
{
    sp_buffer_printf(array, ", %s", sp_quote_text(connection, arena, text ? text : ""));
}

/* The cast to name shortens a word as the parser does. */
static const char *query_text(const sp_connection *connection, sp_arena *arena,
                              const sp_snapshot *snapshot, const sp_postgres_query *query)
{
    sp_buffer words = {0};
    sp_buffer tables = {0};
    for (size_t i = 0; i < snapshot->name_count; i++)
        add_element(&words, connection, arena, snapshot->names[i]);
    for (size_t i = 0; i < snapshot->table_count; i++) {
        add_element(&words, connection, arena, snapshot->tables[i]->name.schema);
        add_element(&words, connection, arena, snapshot->tables[i]->name.name);
        add_element(&tables, connection, arena, snapshot->tables[i]->sql);
    }
    sp_buffer sql = {0};
    sp_buffer_printf(&sql,
                     "WITH RECURSIVE source AS (SELECT ARRAY(SELECT pg_catalog.lower(word)"
                     " FROM pg_catalog.unnest(ARRAY[''%s]::name[]) word) AS words,"
                     " ARRAY[NULL%s]::text[] AS tables, %s::text AS sql, %s AS policies)",
                     sp_arena_take(arena, &words), sp_arena_take(arena, &tables),
                     sp_quote_text(connection, arena, snapshot->query ? snapshot->query : ""),
                     connection->settings->allow_row_security ? "true" : "false");
    for (size_t i = 0; i < SP_COUNT(query->pieces) && query->pieces[i]; i++)
        sp_buffer_add(&sql, query->pieces[i]);
    return sp_arena_take(arena, &sql);
}

static splitplan_status ask(sp_connection *connection, sp_arena *arena, const sp_snapshot *snapshot,
                            const sp_postgres_query *query, sp_rows *rows, splitplan_error *error)
{
    return sp_connection_rows(connection, arena, query_text(connection, arena, snapshot, query),
                              rows, error);
}

static const char *describe_change(sp_arena *arena, const sp_rows *changes, size_t row)
{
    return row < changes->row_count
               ? sp_arena_printf(arena, "%s %s", sp_rows_string(changes, row, SP_CHANGE_OBJECT),
                                 sp_rows_string(changes, row, SP_CHANGE_EVENT))
               : NULL;
}

static splitplan_status find_first(sp_connection *connection, sp_arena *arena,
                                   const sp_snapshot *snapshot, const sp_postgres_query *query,
                                   const char **change, splitplan_error *error)
{
    sp_rows changes;
    SP_TRY(ask(connection, arena, snapshot, query, &changes, error));
    *change = describe_change(arena, &changes, 0);
    return sp_arena_check(arena, error);
}

/* A new partition does no harm unless the snapshot sees rows in it, as after COPY FREEZE. */
static splitplan_status is_shown_empty(sp_connection *connection, sp_arena *arena,
                                       const char *table, bool *is_empty, splitplan_error *error)
{
    sp_rows answer;
    SP_TRY(sp_fetch_rows(connection, arena, &answer, error,
                         "SELECT (pg_relation_size(%s) = 0)::int",
                         sp_quote_text(connection, arena, table)));
    if (!sp_rows_flag(&answer, 0, 0))
        SP_TRY(sp_try_fetch_rows(connection, arena, &answer, error,
                                 "SELECT (NOT EXISTS (SELECT FROM ONLY %s))::int", table));
    *is_empty = sp_rows_flag(&answer, 0, 0);
    return SPLITPLAN_OK;
}

splitplan_status sp_postgres_find_changed_relation(sp_connection *connection, sp_arena *arena,
                                                   const sp_snapshot *snapshot, const char **change,
                                                   splitplan_error *error)
{
    sp_rows changes;
    SP_TRY(ask(connection, arena, snapshot, &sp_postgres_relation_changes, &changes, error));
    *change = NULL;
    for (size_t row = 0; row < changes.row_count && !*change; row++) {
        bool is_harmless = false;
        if (snapshot->all_tables_known && sp_rows_flag(&changes, row, SP_CHANGE_IS_UNNAMED))
            SP_TRY(is_shown_empty(connection, arena,
                                  sp_rows_string(&changes, row, SP_CHANGE_OBJECT), &is_harmless,
                                  error));
        if (!is_harmless)
            *change = describe_change(arena, &changes, row);
    }
    return sp_arena_check(arena, error);
}

/* The usual source is one table, and one small query shows that nothing else was read. */
static splitplan_status has_read_one_table(sp_connection *connection, sp_arena *arena,
                                           const sp_snapshot *snapshot, bool *has,
                                           splitplan_error *error)
{
    *has = false;
    if (snapshot->table_count != 1 || !snapshot->tables[0]->can_lock ||
        snapshot->tables[0]->extent_count != 1)
        return SPLITPLAN_OK;
    const sp_table_name name = snapshot->tables[0]->name;
    sp_rows answer;
    SP_TRY(sp_fetch_rows(
        connection, arena, &answer, error,
        "SELECT (bool_and(COALESCE((SELECT relkind IN ('i', 't') OR relkind = 'r' AND relname = %s"
        " AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = %s)"
        " FROM pg_class WHERE oid = relation), false))"
        " AND COALESCE(current_setting('" SP_POSTGRES_SHADOWED "', true), '') = '')::int"
        " FROM " SP_POSTGRES_OWN_LOCKS " locks",
        sp_quote_text(connection, arena, name.name),
        sp_quote_text(connection, arena, name.schema)));
    *has = sp_rows_flag(&answer, 0, 0);
    return SPLITPLAN_OK;
}

splitplan_status sp_postgres_look_for_definitions(sp_connection *connection, sp_snapshot *snapshot,
                                                  splitplan_error *error)
{
    sp_arena arena = {0};
    sp_rows found = {0};
    bool is_plain = false;
    splitplan_status status = has_read_one_table(connection, &arena, snapshot, &is_plain, error);
    if (status == SPLITPLAN_OK && is_plain)
        status = ask(connection, &arena, snapshot, &sp_postgres_any_definition, &found, error);
    snapshot->has_no_definitions = status == SPLITPLAN_OK && is_plain && found.row_count == 0;
    sp_arena_free(&arena);
    return status;
}

/* The query costs a new connection several milliseconds to plan, so the usual source is spared. */
static splitplan_status list_changed_definitions(sp_connection *connection, sp_arena *arena,
                                                 const sp_snapshot *snapshot, bool is_plain,
                                                 sp_rows *changes, splitplan_error *error)
{
    *changes = (sp_rows){0};
    if (is_plain && snapshot->has_no_definitions)
        return SPLITPLAN_OK;
    return ask(connection, arena, snapshot, &sp_postgres_definition_changes, changes, error);
}

static splitplan_status find_changed_relation_or_role(sp_connection *connection, sp_arena *arena,
                                                      const sp_snapshot *snapshot, bool is_plain,
                                                      const char **change, splitplan_error *error)
{
    if (!is_plain)
        SP_TRY(sp_postgres_find_changed_relation(connection, arena, snapshot, change, error));
    if (*change || !connection->settings->allow_row_security)
        return SPLITPLAN_OK;
    return find_first(connection, arena, snapshot, &sp_postgres_role_changes, change, error);
}

static splitplan_status find_passing_change(sp_connection *connection, sp_arena *arena,
                                            const sp_snapshot *snapshot, const char **change,
                                            splitplan_error *error)
{
    bool is_plain = false;
    SP_TRY(has_read_one_table(connection, arena, snapshot, &is_plain, error));
    return find_changed_relation_or_role(connection, arena, snapshot, is_plain, change, error);
}

/* A host's transaction is not ours to end. */
static bool can_conclude(const sp_connection *connection)
{
    return !connection->server.in_transaction;
}

/* What may be a GRANT is left for `check_after_snapshot`. A later run that resumes will see it
 * anyway. */
static splitplan_status find_any_change(sp_connection *connection, sp_arena *arena,
                                        const sp_snapshot *snapshot, const char **change,
                                        splitplan_error *error)
{
    sp_rows changes = {0};
    bool is_plain = false;
    SP_TRY(has_read_one_table(connection, arena, snapshot, &is_plain, error));
    SP_TRY(find_changed_relation_or_role(connection, arena, snapshot, is_plain, change, error));
    if (!*change)
        SP_TRY(list_changed_definitions(connection, arena, snapshot, is_plain, &changes, error));
    for (size_t row = 0; row < changes.row_count && !*change; row++) {
        if (!can_conclude(connection) || !sp_rows_text(&changes, row, SP_CHANGE_SUCCESSOR))
            *change = describe_change(arena, &changes, row);
    }
    return sp_arena_check(arena, error);
}

/* No other meaning was ever visible if the transaction that ended a row also wrote today's. */
static splitplan_status find_new_meaning(sp_connection *connection, sp_arena *arena,
                                         const sp_rows *changes, const char **change,
                                         splitplan_error *error)
{
    for (size_t row = 0; row < changes->row_count && !*change; row++) {
        const char *successor = sp_rows_string(changes, row, SP_CHANGE_SUCCESSOR);
        sp_rows found;
        SP_TRY(sp_fetch_rows(connection, arena, &found, error,
                             "SELECT 1 FROM %s WHERE id = '%lu' AND version = %s",
                             sp_postgres_versions, strtoul(successor, NULL, 10),
                             sp_quote_text(connection, arena, successor)));
        if (found.row_count == 0)
            *change = describe_change(arena, changes, row);
    }
    return sp_arena_check(arena, error);
}

/* What takes a type that is itself new, as in a new extension, cannot have been chosen. */
static splitplan_status find_new_candidate(sp_connection *connection, sp_arena *arena,
                                           const sp_snapshot *snapshot, const sp_rows *known,
                                           const char **change, splitplan_error *error)
{
    sp_rows created;
    SP_TRY(sp_fetch_rows(connection, arena, &created, error,
                         "%s AND id <> ALL (%s::oid[]) AND newest <= %s::oid",
                         query_text(connection, arena, snapshot, &sp_postgres_created_candidates),
                         sp_quote_text(connection, arena, sp_rows_string(known, 0, 0)),
                         sp_quote_text(connection, arena, sp_rows_string(known, 0, 1))));
    *change = describe_change(arena, &created, 0);
    return sp_arena_check(arena, error);
}

static splitplan_status find_change_afterwards(sp_connection *connection, sp_arena *arena,
                                               const sp_snapshot *snapshot, const char **change,
                                               splitplan_error *error)
{
    sp_rows changes;
    sp_rows known;
    bool is_plain = false;
    SP_TRY(has_read_one_table(connection, arena, snapshot, &is_plain, error));
    SP_TRY(list_changed_definitions(connection, arena, snapshot, is_plain, &changes, error));
    SP_TRY(ask(connection, arena, snapshot, &sp_postgres_known_candidates, &known, error));
    sp_snapshot later = {0};
    sp_postgres_end(connection);
    SP_TRY(sp_postgres_begin(&connection, 1, &later, error));

    SP_TRY(find_new_meaning(connection, arena, &changes, change, error));
    return *change ? SPLITPLAN_OK
                   : find_new_candidate(connection, arena, snapshot, &known, change, error);
}

static splitplan_status reject(sp_connection *connection, const sp_snapshot *snapshot,
                               change_finder find, splitplan_error *error)
{
    if (connection->traits & SP_POSTGRES_IMITATION)
        return SPLITPLAN_OK;
    sp_arena arena = {0};
    const char *change = NULL;
    splitplan_status status = find(connection, &arena, snapshot, &change, error);
    if (status == SPLITPLAN_OK && change) {
        sp_error_format(error, SPLITPLAN_ERROR_DATABASE,
                        "%s during the read, so the rows may not be from one point in time",
                        change);
        status = sp_hint(error, "run again");
    }
    sp_arena_free(&arena);
    return status;
}

/*
 * A function that shadows another can come and go within one read. The server computes an OFFSET
 * right after it has parsed the query, even one that it has found to have no rows.
 */
void sp_postgres_guard_read(const sp_connection *connection, const sp_snapshot *snapshot,
                            sp_buffer *sql)
{
    const bool is_exposed =
        sp_postgres_may_call(snapshot) || connection->traits & SP_POSTGRES_LATE_CATALOG;
    if (!is_exposed || connection->traits & SP_POSTGRES_IMITATION)
        return;
    sp_arena arena = {0};
    const char *read = sp_arena_take(&arena, sql);
    sp_buffer_printf(sql, "SELECT * FROM (%s\n) sp_read OFFSET (%s)", read,
                     query_text(connection, &arena, snapshot, &sp_postgres_shadows));
    sql->failed |= arena.failed;
    sp_arena_free(&arena);
}

splitplan_status sp_postgres_check_read(sp_connection *connection, const sp_snapshot *snapshot,
                                        splitplan_error *error)
{
    return reject(connection, snapshot, find_passing_change, error);
}

splitplan_status sp_postgres_check_snapshot(sp_connection *connection, const sp_snapshot *snapshot,
                                            splitplan_error *error)
{
    return reject(connection, snapshot, find_any_change, error);
}

splitplan_status sp_postgres_check_after_snapshot(sp_connection *connection,
                                                  const sp_snapshot *snapshot,
                                                  splitplan_error *error)
{
    return can_conclude(connection) ? reject(connection, snapshot, find_change_afterwards, error)
                                    : SPLITPLAN_OK;
}

/* Some services deny their users the system identifier. */
splitplan_status sp_postgres_identify_source(sp_connection *connection, sp_arena *arena,
                                             const sp_snapshot *snapshot, const char **identity,
                                             splitplan_error *error)
{
    sp_rows system;
    sp_rows objects = {0};
    SP_TRY(sp_try_fetch_rows(connection, arena, &system, error,
                             "SELECT system_identifier FROM pg_control_system()"));
    if (!(connection->traits & SP_POSTGRES_IMITATION))
        SP_TRY(ask(connection, arena, snapshot, &sp_postgres_source_identity, &objects, error));
    *identity = sp_arena_printf(arena, "%s%s", sp_rows_joined(&system, arena),
                                sp_rows_joined(&objects, arena));
    return sp_arena_check(arena, error);
}
