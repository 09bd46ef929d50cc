/*
 * A source is looked at in one transaction and read in the next, once its tables can be locked. How
 * it is split rests on what the first one saw, so that has to be true still.
 */
#include "db/dialects/postgres/postgres.h"

static void write_names(sp_buffer *sql, const sp_connection *connection, sp_arena *arena,
                        const char *const *names, size_t count)
{
    sp_buffer_add(sql, "ARRAY[");
    for (size_t i = 0; i < count; i++)
        sp_buffer_printf(sql, "%s%s", i > 0 ? ", " : "",
                         sp_quote_text(connection, arena, names[i]));
    sp_buffer_add(sql, "]::name[]");
}

static void write_same_constraints(sp_buffer *sql, const sp_connection *connection, sp_arena *arena,
                                   const sp_table *table)
{
    const char **names = sp_arena_array(arena, table->column_count + 1, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; names && i < table->column_count; i++) {
        if (table->columns[i].not_null)
            names[count++] = table->columns[i].name;
    }
    sp_buffer_add(sql, " AND ARRAY(SELECT attname FROM pg_attribute"
                       " WHERE attrelid = c.oid AND attnotnull) @> ");
    write_names(sql, connection, arena, names, count);

    for (size_t i = 0; i < table->index_count; i++) {
        if (!table->indexes[i].is_unique)
            continue;
        sp_buffer_add(sql,
                      " AND EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisunique"
                      " AND ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid"
                      " AND attnum = ANY (indkey)) @> ");
        write_names(sql, connection, arena, table->indexes[i].columns,
                    table->indexes[i].column_count);
        sp_buffer_add_char(sql, ')');
    }
    if (table->extent_count == 1)
        sp_buffer_add(sql, " AND (relkind = 'p' OR NOT EXISTS (SELECT FROM pg_inherits"
                           " JOIN pg_class child ON child.oid = inhrelid"
                           " WHERE inhparent = c.oid AND child.relpersistence <> 't'))");
}

/* The tables beneath a view are found without their names, for which the user may lack a grant. */
static void write_check(sp_buffer *sql, const sp_connection *connection, sp_arena *arena,
                        const sp_table *table)
{
    sp_buffer_printf(
        sql,
        "%sSELECT %s WHERE NOT EXISTS (SELECT FROM pg_class c JOIN pg_namespace n"
        " ON n.oid = relnamespace WHERE nspname = %s AND relname = %s"
        " AND relkind %s 'v'",
        sql->size > 0 ? " UNION ALL " : "", sp_quote_text(connection, arena, table->sql),
        sp_quote_text(connection, arena, table->name.schema),
        sp_quote_text(connection, arena, table->name.name), table->is_view ? "=" : "<>");
    /* A view's text has its constants in the transaction's styles, so its words are compared. */
    if (table->definition)
        sp_buffer_printf(sql,
                         " AND regexp_replace(pg_get_viewdef(c.oid), '''[^'']*''', '', 'g')"
                         " = regexp_replace(%s, '''[^'']*''', '', 'g')",
                         sp_quote_text(connection, arena, table->definition));
    if (!table->is_view)
        write_same_constraints(sql, connection, arena, table);
    sp_buffer_add_char(sql, ')');
}

splitplan_status sp_postgres_check_tables(sp_connection *connection, sp_arena *arena,
                                          const sp_snapshot *snapshot, splitplan_error *error)
{
    if (snapshot->table_count == 0 || connection->traits & SP_POSTGRES_IMITATION)
        return SPLITPLAN_OK;
    sp_buffer sql = {0};
    for (size_t i = 0; sp_snapshot_table_at(snapshot, i); i++)
        write_check(&sql, connection, arena, sp_snapshot_table_at(snapshot, i));

    sp_rows changed;
    SP_TRY(sp_connection_rows(connection, arena, sp_arena_take(arena, &sql), &changed, error));
    if (changed.row_count == 0)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_DATABASE, "%s changed as the read began",
                    sp_rows_string(&changed, 0, 0));
    return sp_hint(error, "run it again");
}
