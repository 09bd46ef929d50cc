/*
 * Sampling. No page can be reached by its number, but InnoDB keeps rows in the order of the primary
 * key, so a dense integer key serves as well. Otherwise a sample costs one pass over an index.
 */
#include "db/dialects/mysql/mysql.h"

#include <inttypes.h>

/* In the time that a pass takes over one row. */
enum {
    COST_OF_A_SEGMENT = 30,
    COST_OF_A_ROW = 2
};

enum {
    RADIX = 32
};

/* The segments are counted in digits, as servers limit recursion. The limit keeps them a table. */
void sp_mysql_join_segments(sp_buffer *sql, const char *list, size_t count, const char *start,
                            const char *from)
{
    sp_buffer_printf(sql, "SELECT %s FROM (SELECT sp_segment, %s AS sp_start FROM (SELECT 0", list,
                     start);
    for (size_t unit = 1; unit < count; unit *= RADIX)
        sp_buffer_printf(sql, " + sp_d%zu * %zu", unit, unit);
    sp_buffer_add(sql, " AS sp_segment FROM (SELECT 0) sp_zero");
    for (size_t unit = 1; unit < count; unit *= RADIX) {
        sp_buffer_printf(sql, ", (SELECT 0 AS sp_d%zu", unit);
        for (size_t digit = 1; digit < RADIX && digit * unit < count; digit++)
            sp_buffer_printf(sql, " UNION ALL SELECT %zu", digit);
        sp_buffer_printf(sql, ") sp_digits%zu", unit);
    }
    sp_buffer_printf(sql,
                     ") sp_numbers ORDER BY sp_segment LIMIT %zu) sp_segments"
                     " STRAIGHT_JOIN %s FORCE INDEX (PRIMARY)",
                     count, from);
}

static bool segments_are_cheaper(const sp_sampling *sampling)
{
    const sp_table *table = sampling->table;
    if (!table || table->blocks <= 0)
        return false;
    const double rows = sampling->fraction * table->rows;
    return (double)sampling->least_blocks * COST_OF_A_SEGMENT + rows * COST_OF_A_ROW < table->rows;
}

splitplan_status sp_mysql_sample(sp_connection *connection, sp_arena *arena,
                                 const sp_sampling *sampling, sp_sample_query *query,
                                 splitplan_error *error)
{
    if (segments_are_cheaper(sampling)) {
        *query = sp_sample_segments(connection, arena, sampling);
    } else {
        const char *filter =
            sp_arena_printf(arena, "RAND(%" PRIu32 ") < %s", sp_spread_seed(sampling->seed),
                            sp_number_text(arena, sampling->fraction));
        *query = sp_sample_where(arena, sampling, sampling->from, filter, sampling->fraction);
    }
    /* The limit keeps the query from being merged into one that might draw twice for a row. */
    query->sql = sp_arena_printf(arena, "%s%s", query->sql, connection->dialect->keep_order);
    return sp_arena_check(arena, error);
}
