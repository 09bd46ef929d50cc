/*
 * Quantiles from nothing but ORDER BY, GROUP BY and counts. The server sorts the sample and says
 * which keys are equal; this file only counts the rows as they go by, and keeps the quantiles among
 * them. Each query draws the sample again, with the same seed.
 */
#include "planner/sampler.h"
#include "values/number.h"

#include <math.h>

/* The columns that follow the key's values. */
enum {
    SIDE,
    OWN_BYTES,
    LABEL
};

typedef struct stream {
    const sp_sampler *sampler;
    double total;     /* of rows or bytes, whichever the quantiles are spaced in */
    sp_quantile next; /* what lies before the next row */
    size_t ranked;    /* the quantiles that have their rank */
} stream;

typedef splitplan_status row_fn(stream *in, const splitplan_value *row, splitplan_error *error);

static double number_in(const splitplan_value *value)
{
    double number = 0;
    return value->data && sp_parse_double(value->data, value->size, &number) ? number : 0;
}

static splitplan_status stream_rows(stream *in, const char *sql, row_fn *take,
                                    splitplan_error *error)
{
    sp_connection *connection = in->sampler->set->connection;
    SP_TRY(sp_arena_check(in->sampler->set->arena, error));
    SP_TRY(sp_connection_query(connection, sql, error));
    /* A key that the server changes while sorting, with a warning, can cost only balance. */
    connection->owes_check = false;
    splitplan_status status;
    splitplan_batch batch;
    do {
        status = sp_connection_fetch(connection, &batch, error);
        for (size_t row = 0; status == SPLITPLAN_OK && row < batch.row_count; row++)
            status = take(in, &batch.values[row * batch.stride], error);
    } while (status == SPLITPLAN_OK && batch.row_count > 0);
    sp_connection_finish(connection);
    return status;
}

static splitplan_status take_row(stream *in, const splitplan_value *row, splitplan_error *error)
{
    const sp_sample_request *request = in->sampler->request;
    sp_sample *sample = in->sampler->sample;
    const splitplan_value *rest = row + request->order->key.count;
    const double bytes = number_in(&rest[OWN_BYTES]);
    const double size = request->by_weight ? bytes : 1;
    const double before = request->by_weight ? in->next.bytes : in->next.position;
    const double quantiles = (double)request->quantiles;

    in->next.drift += number_in(&rest[SIDE]);
    if (fmod((before + size - 1) * quantiles, in->total) < size * quantiles &&
        sample->count < request->quantiles) {
        sp_quantile *quantile = &sample->quantiles[sample->count++];
        *quantile = in->next;
        quantile->rank = quantile->position;
        quantile->label = (size_t)fmin(number_in(&rest[LABEL]), (double)request->boundary_count);
        SP_TRY(sp_read_key_values(in->sampler->set, request->order, row, &quantile->key, error));
    }
    sample->rows = ++in->next.position;
    sample->bytes = in->next.bytes += bytes;
    sample->squares = in->next.squares += bytes * bytes;
    return SPLITPLAN_OK;
}

/* The sizes of the groups of equal keys, in order, show where each quantile's group starts. */
static splitplan_status take_group(stream *in, const splitplan_value *row, splitplan_error *error)
{
    (void)error;
    const sp_sample *sample = in->sampler->sample;
    const double end = in->next.rank + number_in(row);
    for (; in->ranked < sample->count && sample->quantiles[in->ranked].position < end; in->ranked++)
        sample->quantiles[in->ranked].rank = in->next.rank;
    in->next.rank = end;
    return SPLITPLAN_OK;
}

splitplan_status sp_take_quantiles_by_streaming(sp_sampler *s, splitplan_error *error)
{
    sp_rowset *set = s->set;
    const sp_sample_request *request = s->request;
    const char *count = set->connection->count_rows;
    sp_rows total;
    SP_TRY(sp_run_query(set, &total, error, "SELECT %s FROM (%s) sp_sample",
                        request->by_weight ? "SUM(sp_w)" : count, s->query.sql));

    stream in = {.sampler = s, .total = fmax(sp_rows_number(&total, 0, 0), 1)};
    s->sample->quantiles = sp_arena_array(set->arena, request->quantiles, sizeof(sp_quantile));
    const char *rows =
        sp_arena_printf(set->arena, "SELECT %s, sp_side, %s, %s FROM (%s) sp_sample ORDER BY %s",
                        sp_key_values(set, request->order), request->weight ? "sp_w" : "0",
                        sp_label_sql(set, &s->key, request->boundaries, request->boundary_count),
                        s->query.sql, sp_sort_sql(set, &s->key, s->key.count));
    SP_TRY(stream_rows(&in, rows, take_row, error));
    if (request->ranked_parts == 0)
        return SPLITPLAN_OK;

    sp_buffer groups = {0};
    sp_buffer_printf(&groups, "SELECT %s FROM (%s) sp_sample GROUP BY ", count, s->query.sql);
    for (size_t i = 0; i < request->ranked_parts; i++)
        sp_buffer_printf(&groups, "%s%s", i > 0 ? ", " : "", s->key.parts[i].expression);
    sp_buffer_printf(&groups, " ORDER BY %s", sp_sort_sql(set, &s->key, request->ranked_parts));
    return stream_rows(&in, sp_arena_take(set->arena, &groups), take_group, error);
}
