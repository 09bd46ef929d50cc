/* The columns of a result. */
#include "db/drivers/postgres/connection.h"

#include <stdlib.h>

enum {
    MODIFIER_OFFSET = 4, /* of a length or a precision */
    MICROSECOND_DIGITS = 6
};

static void apply_modifier(splitplan_column *column, int modifier)
{
    const uint32_t packed = modifier >= MODIFIER_OFFSET ? (uint32_t)modifier - MODIFIER_OFFSET : 0;
    switch (column->type) {
    case SPLITPLAN_TYPE_TEXT:
        column->precision = packed;
        break;
    case SPLITPLAN_TYPE_DECIMAL: /* the scale is a signed number of 11 bits */
        column->precision = packed >> 16;
        column->scale = (int32_t)((packed & 0x7FF) ^ 0x400) - 0x400;
        break;
    case SPLITPLAN_TYPE_TIME:
    case SPLITPLAN_TYPE_TIME_TZ:
    case SPLITPLAN_TYPE_TIMESTAMP:
    case SPLITPLAN_TYPE_TIMESTAMP_TZ:
        column->scale = modifier >= 0 ? modifier : MICROSECOND_DIGITS;
        break;
    default:
        break;
    }
}

/* Asks the server for the names of the types that are not built in. */
static splitplan_status name_other_types(sp_pg_connection *pg, const PGresult *result,
                                         const char *oids, splitplan_column *columns,
                                         splitplan_error *error)
{
    sp_arena *arena = &pg->described;
    const char *sql = sp_arena_printf(
        arena, "SELECT oid, pg_catalog.lower(typname) FROM pg_catalog.pg_type WHERE oid IN (0%s)",
        oids);
    PGresult *types = NULL;
    SP_TRY(sp_arena_check(arena, error));
    SP_TRY(sp_pg_run(pg, sql, &types, error));
    for (int row = 0; row < PQntuples(types); row++) {
        const Oid oid = (Oid)strtoul(PQgetvalue(types, row, 0), NULL, 10);
        const char *name = sp_arena_text(arena, PQgetvalue(types, row, 1));
        for (int field = 0; field < PQnfields(result); field++) {
            if (PQftype(result, field) == oid)
                columns[field].native_type = name;
        }
    }
    PQclear(types);
    return SPLITPLAN_OK;
}

splitplan_status sp_pg_describe(sp_pg_connection *pg, const char *sql,
                                const splitplan_column **columns, size_t *count,
                                splitplan_error *error)
{
    PGresult *result = NULL;
    SP_TRY(sp_pg_run(pg, sql, &result, error));
    sp_arena *arena = &pg->described;
    sp_arena_free(arena);
    *count = (size_t)PQnfields(result);
    splitplan_column *found = sp_arena_array(arena, *count, sizeof *found);
    *columns = found;
    sp_buffer others = {0};
    for (int field = 0; found && field < PQnfields(result); field++) {
        const sp_postgres_type *known = sp_postgres_types;
        while (known->name && known->oid != PQftype(result, field))
            known++;
        found[field] = (splitplan_column){.name = sp_arena_text(arena, PQfname(result, field)),
                                          .native_type = known->name ? known->name : "",
                                          .type = known->type,
                                          .precision = known->bits,
                                          .is_unsigned = known->is_unsigned};
        apply_modifier(&found[field], PQfmod(result, field));
        if (!known->name)
            sp_buffer_printf(&others, ",%u", PQftype(result, field));
    }
    const char *oids = sp_arena_take(arena, &others);
    const splitplan_status status =
        found && *oids ? name_other_types(pg, result, oids, found, error) : SPLITPLAN_OK;
    PQclear(result);
    return status == SPLITPLAN_OK ? sp_arena_check(arena, error) : status;
}
