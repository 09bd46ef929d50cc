/*
 * A grid from nothing but ORDER BY, GROUP BY and counts. The server sorts the sample and says which
 * keys are equal; this file only counts the rows as they go by, and keeps the points among them.
 * Each query draws the sample again, with the same seed.
 */
#include "planner/points.h"
#include "source/ask.h"
#include "source/order.h"
#include "values/number.h"

#include <math.h>

/* The columns that follow the key's values. */
enum {
    SIDE,
    OWN_BYTES,
    LABEL
};

typedef struct stats {
    sp_source *source;
    const sp_grid_request *request;
    sp_grid *grid;
    double total;  /* of rows or bytes, whichever the points are spaced in */
    sp_point next; /* what lies before the next row */
    size_t ranked; /* the points that have their rank */
} stats;

typedef splitplan_status row_fn(stats *t, const splitplan_value *row, splitplan_error *error);

static double number_in(const splitplan_value *value)
{
    double number = 0;
    return value->data && sp_parse_double(value->data, value->size, &number) ? number : 0;
}

static splitplan_status fetch_rows(stats *t, row_fn *take, splitplan_error *error)
{
    for (;;) {
        splitplan_batch batch;
        SP_TRY(sp_connection_fetch(t->source->connection, &batch, error));
        if (batch.row_count == 0)
            return SPLITPLAN_OK;
        for (size_t row = 0; row < batch.row_count; row++)
            SP_TRY(take(t, &batch.values[row * batch.stride], error));
    }
}

static splitplan_status stream_rows(stats *t, sp_buffer *sql, row_fn *take, splitplan_error *error)
{
    sp_connection *connection = t->source->connection;
    const char *text = sp_arena_take(&t->source->arena, sql);
    SP_TRY(sp_arena_check(&t->source->arena, error));
    SP_TRY(sp_connection_query(connection, text, error));
    /* A key that the server changes while sorting, with a warning, can cost only balance. */
    connection->owes_check = false;
    const splitplan_status status = fetch_rows(t, take, error);
    sp_connection_finish(connection);
    return status;
}

static splitplan_status find_total(stats *t, const sp_sample_query *sample, splitplan_error *error)
{
    sp_buffer sql = {0};
    sp_rows total;
    sp_buffer_printf(&sql, "SELECT %s FROM (%s) sp_sample",
                     t->request->by_weight ? "SUM(sp_w)" : t->source->connection->count_rows,
                     sample->sql);
    SP_TRY(sp_ask(t->source, &sql, &total, error));
    t->total = fmax(sp_rows_number(&total, 0, 0), 1);
    return SPLITPLAN_OK;
}

static splitplan_status keep_point(stats *t, const splitplan_value *row, splitplan_error *error)
{
    const sp_order *order = t->request->order;
    const double label = number_in(&row[order->key.count + LABEL]);
    sp_point *point = &t->grid->points[t->grid->count++];
    *point = t->next;
    point->rank = point->position;
    point->label = (size_t)fmin(label, (double)t->request->mark_count);
    return sp_read_key_values(t->source, order, row, &point->key, error);
}

static splitplan_status take_row(stats *t, const splitplan_value *row, splitplan_error *error)
{
    const sp_grid_request *request = t->request;
    const splitplan_value *rest = row + request->order->key.count;
    const double bytes = number_in(&rest[OWN_BYTES]);
    const double size = request->by_weight ? bytes : 1;
    const double before = request->by_weight ? t->next.bytes : t->next.position;
    const double points = (double)request->points;

    t->next.lean += number_in(&rest[SIDE]);
    if (fmod((before + size - 1) * points, t->total) < size * points &&
        t->grid->count < request->points)
        SP_TRY(keep_point(t, row, error));
    t->next.position++;
    t->next.bytes += bytes;
    t->next.squares += bytes * bytes;
    return SPLITPLAN_OK;
}

static splitplan_status find_points(stats *t, const sp_sample_query *sample, const sp_key *key,
                                    splitplan_error *error)
{
    const sp_grid_request *request = t->request;
    const sp_dialect *dialect = t->source->dialect;
    sp_buffer sql = {0};
    sp_buffer_add(&sql, "SELECT ");
    sp_write_key_values(&sql, request->order);
    sp_buffer_printf(&sql, ", sp_side, %s, ", request->weight ? "sp_w" : "0");
    sp_write_label(&sql, &dialect->style, key, request->marks, request->mark_count);
    sp_buffer_printf(&sql, " FROM (%s) sp_sample ORDER BY ", sample->sql);
    sp_write_sort(&sql, dialect, key, key->count);
    return stream_rows(t, &sql, take_row, error);
}

static splitplan_status take_group(stats *t, const splitplan_value *row, splitplan_error *error)
{
    (void)error;
    const double end = t->next.rank + number_in(row);
    for (; t->ranked < t->grid->count && t->grid->points[t->ranked].position < end; t->ranked++)
        t->grid->points[t->ranked].rank = t->next.rank;
    t->next.rank = end;
    return SPLITPLAN_OK;
}

/* The sizes of the groups of equal keys, in order, show where each point's group starts. */
static splitplan_status find_ranks(stats *t, const sp_sample_query *sample, const sp_key *key,
                                   splitplan_error *error)
{
    const size_t parts = t->request->ranked_parts;
    sp_buffer sql = {0};
    sp_buffer_printf(&sql, "SELECT %s FROM (%s) sp_sample GROUP BY ",
                     t->source->connection->count_rows, sample->sql);
    for (size_t i = 0; i < parts; i++)
        sp_buffer_printf(&sql, "%s%s", i > 0 ? ", " : "", key->parts[i].expression);
    sp_buffer_add(&sql, " ORDER BY ");
    sp_write_sort(&sql, t->source->dialect, key, parts);
    return stream_rows(t, &sql, take_group, error);
}

splitplan_status sp_take_points_by_streaming(sp_source *source, const sp_grid_request *request,
                                             const sp_sample_query *sample, sp_grid *grid,
                                             splitplan_error *error)
{
    const sp_key key = sp_key_by_alias(&source->arena, &request->order->key);
    stats t = {.source = source, .request = request, .grid = grid};
    grid->points = sp_arena_array(&source->arena, request->points, sizeof *grid->points);
    SP_TRY(find_total(&t, sample, error));
    SP_TRY(find_points(&t, sample, &key, error));
    grid->rows = t.next.position;
    grid->bytes = t.next.bytes;
    grid->squares = t.next.squares;
    return request->ranked_parts > 0 ? find_ranks(&t, sample, &key, error) : SPLITPLAN_OK;
}
