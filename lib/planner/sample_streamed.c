/*
 * A sample from nothing but ORDER BY, GROUP BY and counts. The server sorts the sample and says
 * which keys are equal; this file only counts the rows as they go by, and keeps the quantiles among
 * them. Each query draws the sample again, with the same seed.
 */
#include "planner/sampler.h"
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
    sp_rowset *set;
    const sp_sample_request *request;
    sp_sample *sample;
    double total;     /* of rows or bytes, whichever the quantiles are spaced in */
    sp_quantile next; /* what lies before the next row */
    size_t ranked;    /* the quantiles that have their rank */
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
        SP_TRY(sp_connection_fetch(t->set->connection, &batch, error));
        if (batch.row_count == 0)
            return SPLITPLAN_OK;
        for (size_t row = 0; row < batch.row_count; row++)
            SP_TRY(take(t, &batch.values[row * batch.stride], error));
    }
}

static splitplan_status stream_rows(stats *t, sp_buffer *sql, row_fn *take, splitplan_error *error)
{
    sp_connection *connection = t->set->connection;
    const char *text = sp_arena_take(t->set->arena, sql);
    SP_TRY(sp_arena_check(t->set->arena, error));
    SP_TRY(sp_connection_query(connection, text, error));
    /* A key that the server changes while sorting, with a warning, can cost only balance. */
    connection->owes_check = false;
    const splitplan_status status = fetch_rows(t, take, error);
    sp_connection_finish(connection);
    return status;
}

static splitplan_status find_total(stats *t, const sp_sample_query *query, splitplan_error *error)
{
    sp_buffer sql = {0};
    sp_rows total;
    sp_buffer_printf(&sql, "SELECT %s FROM (%s) sp_sample",
                     t->request->by_weight ? "SUM(sp_w)" : t->set->connection->count_rows,
                     query->sql);
    SP_TRY(sp_run_query(t->set, &sql, &total, error));
    t->total = fmax(sp_rows_number(&total, 0, 0), 1);
    return SPLITPLAN_OK;
}

static splitplan_status keep_quantile(stats *t, const splitplan_value *row, splitplan_error *error)
{
    const sp_order *order = t->request->order;
    const double label = number_in(&row[order->key.count + LABEL]);
    sp_quantile *quantile = &t->sample->quantiles[t->sample->count++];
    *quantile = t->next;
    quantile->rank = quantile->position;
    quantile->label = (size_t)fmin(label, (double)t->request->boundary_count);
    return sp_read_key_values(t->set, order, row, &quantile->key, error);
}

static splitplan_status take_row(stats *t, const splitplan_value *row, splitplan_error *error)
{
    const sp_sample_request *request = t->request;
    const splitplan_value *rest = row + request->order->key.count;
    const double bytes = number_in(&rest[OWN_BYTES]);
    const double size = request->by_weight ? bytes : 1;
    const double before = request->by_weight ? t->next.bytes : t->next.position;
    const double quantiles = (double)request->quantiles;

    t->next.drift += number_in(&rest[SIDE]);
    if (fmod((before + size - 1) * quantiles, t->total) < size * quantiles &&
        t->sample->count < request->quantiles)
        SP_TRY(keep_quantile(t, row, error));
    t->next.position++;
    t->next.bytes += bytes;
    t->next.squares += bytes * bytes;
    return SPLITPLAN_OK;
}

static splitplan_status find_quantiles(stats *t, const sp_sample_query *query, const sp_key *key,
                                       splitplan_error *error)
{
    const sp_sample_request *request = t->request;
    const sp_dialect *dialect = t->set->dialect;
    sp_buffer sql = {0};
    sp_buffer_add(&sql, "SELECT ");
    sp_write_key_values(&sql, request->order);
    sp_buffer_printf(&sql, ", sp_side, %s, ", request->weight ? "sp_w" : "0");
    sp_write_label(&sql, &dialect->style, key, request->boundaries, request->boundary_count);
    sp_buffer_printf(&sql, " FROM (%s) sp_sample ORDER BY ", query->sql);
    sp_write_sort(&sql, dialect, key, key->count);
    return stream_rows(t, &sql, take_row, error);
}

static splitplan_status take_group(stats *t, const splitplan_value *row, splitplan_error *error)
{
    (void)error;
    const double end = t->next.rank + number_in(row);
    for (; t->ranked < t->sample->count && t->sample->quantiles[t->ranked].position < end;
         t->ranked++)
        t->sample->quantiles[t->ranked].rank = t->next.rank;
    t->next.rank = end;
    return SPLITPLAN_OK;
}

/* The sizes of the groups of equal keys, in order, show where each quantile's group starts. */
static splitplan_status find_ranks(stats *t, const sp_sample_query *query, const sp_key *key,
                                   splitplan_error *error)
{
    const size_t parts = t->request->ranked_parts;
    sp_buffer sql = {0};
    sp_buffer_printf(&sql, "SELECT %s FROM (%s) sp_sample GROUP BY ",
                     t->set->connection->count_rows, query->sql);
    for (size_t i = 0; i < parts; i++)
        sp_buffer_printf(&sql, "%s%s", i > 0 ? ", " : "", key->parts[i].expression);
    sp_buffer_add(&sql, " ORDER BY ");
    sp_write_sort(&sql, t->set->dialect, key, parts);
    return stream_rows(t, &sql, take_group, error);
}

splitplan_status sp_take_quantiles_by_streaming(sp_rowset *set, const sp_sample_request *request,
                                                const sp_sample_query *query, sp_sample *sample,
                                                splitplan_error *error)
{
    const sp_key key = sp_key_by_alias(set->arena, &request->order->key);
    stats t = {.set = set, .request = request, .sample = sample};
    sample->quantiles = sp_arena_array(set->arena, request->quantiles, sizeof *sample->quantiles);
    SP_TRY(find_total(&t, query, error));
    SP_TRY(find_quantiles(&t, query, &key, error));
    sample->rows = t.next.position;
    sample->bytes = t.next.bytes;
    sample->squares = t.next.squares;
    return request->ranked_parts > 0 ? find_ranks(&t, query, &key, error) : SPLITPLAN_OK;
}
