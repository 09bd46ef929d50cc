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

static bool describe_builtin(const PGresult *result, int field, splitplan_column *column)
{
    for (const sp_postgres_type *known = sp_postgres_types; known->name; known++) {
        if (known->oid == PQftype(result, field)) {
            column->native_type = known->name;
            column->type = known->type;
            column->precision = known->bits;
            column->is_unsigned = known->is_unsigned;
            apply_modifier(column, PQfmod(result, field));
            return true;
        }
    }
    return false;
}

static splitplan_status name_other_types(sp_pg_connection *pg, sp_arena *arena,
                                         const PGresult *result, const char *oids,
                                         splitplan_column *columns, splitplan_error *error)
{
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

splitplan_status sp_pg_columns(sp_pg_connection *pg, sp_arena *arena, const PGresult *result,
                               splitplan_column *columns, splitplan_error *error)
{
    sp_buffer others = {0};
    for (int field = 0; field < PQnfields(result); field++) {
        columns[field] = (splitplan_column){.name = sp_arena_text(arena, PQfname(result, field)),
                                            .native_type = ""};
        if (!describe_builtin(result, field, &columns[field]))
            sp_buffer_printf(&others, ",%u", PQftype(result, field));
    }
    const char *oids = sp_arena_take(arena, &others);
    if (*oids)
        SP_TRY(name_other_types(pg, arena, result, oids, columns, error));
    return sp_arena_check(arena, error);
}
