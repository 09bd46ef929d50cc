/* What the dialects share in writing samples. sampling.h declares it. */
#include "db/dialects/statements.h"
#include "db/dialects/writing.h"
#include "values/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The range over the golden ratio: its multiples spread out more evenly than any other step's. */
enum {
    GOLDEN_STEP = 10368887
};

uint32_t sp_spread_seed(uint32_t seed)
{
    uint64_t bits = (seed + UINT64_C(1)) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return (uint32_t)(bits >> 33);
}

uint32_t sp_hash_threshold(double fraction)
{
    return (uint32_t)fmin(fmax(ceil(fraction * SP_HASH_RANGE), 1), SP_HASH_RANGE);
}

static const char *in_range(const sp_connection *connection, sp_arena *arena, const char *number)
{
    return sp_remainder(connection->dialect, arena, number,
                        sp_arena_printf(arena, "%d", SP_HASH_RANGE));
}

/*
 * The square breaks up any rhythm that the numbers share with the step. Adding a multiple of the
 * range changes no remainder, and keeps a server from multiplying in 32 bits.
 */
const char *sp_hash_expression(const sp_connection *connection, sp_arena *arena, const char *number,
                               uint32_t seed)
{
    const int64_t wide = INT64_C(256) * SP_HASH_RANGE;
    const uint32_t spread = sp_spread_seed(seed);
    const char *x = in_range(connection, arena, number);
    const char *line =
        sp_arena_printf(arena, "%s * %" PRId64 " + %" PRIu32, x, GOLDEN_STEP + wide, spread);
    const char *square =
        sp_arena_printf(arena, "(%s + %" PRId64 ") * %s + %" PRIu32,
                        in_range(connection, arena, line), wide, x, sp_spread_seed(spread));
    return in_range(connection, arena, square);
}

const char *sp_number_text(sp_arena *arena, double number)
{
    char text[SP_DOUBLE_TEXT_SIZE];
    return sp_arena_bytes(arena, text, sp_format_double(number, text));
}

double sp_longest_extent(const sp_table *table)
{
    double longest = 0;
    for (size_t i = 0; i < table->extent_count; i++)
        longest = fmax(longest, table->extents[i]);
    return longest;
}

double sp_share_of_blocks(const sp_sampling *sampling)
{
    const sp_table *table = sampling->table;
    if (!table || table->blocks <= 0)
        return 0;
    const double share = fmax(sampling->fraction, (double)sampling->least_blocks / table->blocks);
    return share <= 0.25 ? share : 0;
}

void sp_write_sample_rows(sp_buffer *sql, const sp_sampling *sampling, const char *side,
                          const char *from)
{
    sp_buffer_printf(sql, "SELECT %s, %s AS sp_side FROM %s", sampling->select_list, side, from);
    if (sampling->where)
        sp_buffer_printf(sql, " WHERE %s", sampling->where);
}

sp_sample_query sp_sample_where(sp_arena *arena, const sp_sampling *sampling, const char *from,
                                const char *filter, double fraction)
{
    sp_buffer sql = {0};
    sp_write_sample_rows(&sql, sampling, "0", from);
    if (filter)
        sp_buffer_printf(&sql, " %s %s", sampling->where ? "AND" : "WHERE", filter);
    return (sp_sample_query){.sql = sp_arena_take(arena, &sql), .fraction = fraction};
}

/* `sp_side` carries the choice out of the derived table, since no other column may be added. */
sp_sample_query sp_sample_by_position(const sp_connection *connection, sp_arena *arena,
                                      const sp_sampling *sampling, const char *row_number)
{
    const uint32_t threshold = sp_hash_threshold(sampling->fraction);
    const char *hash = sp_hash_expression(connection, arena, row_number, sampling->seed);
    const char *side =
        sp_arena_printf(arena, "CASE WHEN %s < %" PRIu32 " THEN 0 ELSE 1 END", hash, threshold);

    sp_buffer sql = {0};
    sp_buffer_add(&sql, "SELECT * FROM (");
    sp_write_sample_rows(&sql, sampling, side, sampling->from);
    sp_buffer_add(&sql, ") sp_drawn WHERE sp_side = 0");
    return (sp_sample_query){.sql = sp_arena_take(arena, &sql),
                             .fraction = (double)threshold / SP_HASH_RANGE};
}

void sp_add_cut(sp_arena *arena, splitplan_bound *cuts, size_t *count, const char *text,
                splitplan_type type)
{
    if (*count > 0 && strcmp(cuts[*count - 1].values->data, text) == 0)
        return;
    splitplan_value *value = sp_arena_array(arena, 1, sizeof *value);
    if (value) {
        *value = (splitplan_value){text, (uint32_t)strlen(text), type};
        cuts[(*count)++] = (splitplan_bound){value, 1};
    }
}

/* Drops the query if the server refuses it. */
static splitplan_status check_sample(sp_connection *connection, sp_arena *arena,
                                     sp_sample_query *query, splitplan_error *error)
{
    splitplan_column *columns = NULL;
    size_t count = 0;
    if (query->sql)
        SP_TRY(sp_try_describe(connection, arena,
                               sp_arena_printf(arena, "(%s) sp_sample", query->sql), &columns,
                               &count, error));
    if (count == 0)
        query->sql = NULL;
    return SPLITPLAN_OK;
}

splitplan_status sp_portable_sample(sp_connection *connection, sp_arena *arena,
                                    const sp_sampling *sampling, const char *row_number,
                                    sp_sample_query *query, splitplan_error *error)
{
    SP_TRY(check_sample(connection, arena, query, error));
    if (query->sql)
        return SPLITPLAN_OK;
    *query = sp_sample_by_position(connection, arena, sampling, row_number);
    SP_TRY(check_sample(connection, arena, query, error));
    if (!query->sql)
        *query = sp_sample_where(arena, sampling, sampling->from, NULL, 1);
    return sp_arena_check(arena, error);
}

enum {
    PROBES = 256,
    PROBE_LENGTH = 16,
    MOST_INTEGERS_PER_ROW = 8 /* in a dense table */
};

/* Few enough rows for a segment's start to be worked out in 64 bits, and in a double. */
#define WIDEST_DENSE_SPAN 1e11

/* From each stretch of `slots` segments of `length` integers, one segment. */
typedef struct layout {
    double length;
    double slots;
    uint32_t seed;
} layout;

static void write_segments(sp_buffer *sql, const sp_connection *connection, sp_arena *arena,
                           layout segments, const sp_sampling *sampling)
{
    const sp_table *table = sampling->table;
    const double stretch = segments.length * segments.slots;
    const char *hash = sp_hash_expression(connection, arena, "sp_segment", segments.seed);
    const char *slot = sp_remainder(connection->dialect, arena, hash,
                                    sp_arena_printf(arena, "%.0f", segments.slots));
    const char *start = sp_arena_printf(arena, "%" PRId64 " + sp_segment * %.0f + %.0f * %s",
                                        table->first_block, stretch, segments.length, slot);
    connection->dialect->join_segments(
        sql, sampling->select_list, (size_t)ceil(table->blocks / stretch), start, sampling->from);
    if (segments.length > 1)
        sp_buffer_printf(sql, " WHERE %s BETWEEN sp_start AND sp_start + %.0f", table->block_key,
                         segments.length - 1);
    else
        sp_buffer_printf(sql, " WHERE %s = sp_start", table->block_key);
}

splitplan_status sp_measure_density(sp_connection *connection, sp_arena *arena, sp_table *table,
                                    splitplan_error *error)
{
    sp_rows found;
    SP_TRY(sp_try_fetch_rows(connection, arena, &found, error,
                             "SELECT (SELECT MIN(%s) FROM %s), (SELECT MAX(%s) FROM %s)",
                             table->block_key, table->sql, table->block_key, table->sql));
    const int64_t first = strtoll(sp_rows_string(&found, 0, 0), NULL, 10);
    const int64_t last = strtoll(sp_rows_string(&found, 0, 1), NULL, 10);
    const double span = (double)((uint64_t)last - (uint64_t)first) + 1;
    if (span > WIDEST_DENSE_SPAN || last > INT64_MAX / 2)
        return SPLITPLAN_OK;
    table->first_block = first;
    table->blocks = span;

    const layout probes = {PROBE_LENGTH, ceil(span / (PROBES * PROBE_LENGTH)), 0};
    const sp_sampling counting = {.select_list = "COUNT(*)", .from = table->sql, .table = table};
    sp_buffer sql = {0};
    write_segments(&sql, connection, arena, probes, &counting);
    SP_TRY(sp_try_fetch_rows(connection, arena, &found, error, "%s", sp_arena_take(arena, &sql)));
    const double rows = sp_rows_number(&found, 0, 0) * probes.slots;
    if (rows * MOST_INTEGERS_PER_ROW >= span)
        table->rows = fmin(rows, span);
    else
        table->blocks = 0;
    return SPLITPLAN_OK;
}

/* CASE keeps the source's condition from choosing an index, which each segment would scan. */
sp_sample_query sp_sample_segments(const sp_connection *connection, sp_arena *arena,
                                   const sp_sampling *sampling)
{
    const double slots = floor(1 / sampling->fraction);
    const double places = fmax((double)sampling->least_blocks, 1);
    const layout segments = {fmax(floor(sampling->table->blocks / slots / places), 1), slots,
                             sampling->seed};
    sp_sampling sided = *sampling;
    sided.select_list = sp_arena_printf(
        arena, "%s, sp_segment, CASE sp_segment & 1 WHEN 0 THEN 1 ELSE -1 END AS sp_side",
        sampling->select_list);

    sp_buffer sql = {0};
    write_segments(&sql, connection, arena, segments, &sided);
    if (sampling->where)
        sp_buffer_printf(&sql, " AND CASE WHEN %s THEN 1 END", sampling->where);
    return (sp_sample_query){sp_arena_take(arena, &sql), 1 / slots, true};
}
