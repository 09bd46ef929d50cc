/*
 * The second read shares as little as it can with the first: it is one query, with no range
 * predicates, no chunks and no queue to get wrong. Its rows go through the same encoder, and what
 * is compared is the sum of their hashes, which a doubled row changes as surely as a lost one.
 */
#include "extract/compare.h"

#include "extract/selection.h"

#include <stdio.h>
#include <string.h>

enum {
    FINDINGS_SHOWN = 3,
    FINDING_SIZE = 250
};

void sp_findings_add(sp_findings *findings, const char *format, ...)
{
    char finding[4 * FINDING_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(finding, sizeof finding, format, arguments);
    va_end(arguments);

    sp_log_warning(&findings->config->hooks, "%s", finding);
    const size_t used = strlen(findings->first_few);
    if (findings->count++ < FINDINGS_SHOWN)
        (void)snprintf(findings->first_few + used, sizeof findings->first_few - used, "%s%.*s",
                       used > 0 ? "; " : "", FINDING_SIZE, finding);
}

splitplan_status sp_findings_judge(const sp_findings *findings, const char *summary,
                                   splitplan_error *error)
{
    if (findings->count == 0)
        return SPLITPLAN_OK;
    if (findings->count <= FINDINGS_SHOWN)
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "%s: %s", summary, findings->first_few);
    return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "%s: %s; and %zu more", summary,
                   findings->first_few, findings->count - FINDINGS_SHOWN);
}

static splitplan_status read_unsplit(const sp_reader *reader, sp_store *digests, const bool *wanted,
                                     sp_arena *arena, splitplan_error *error)
{
    const size_t split_count = reader->plan->info.split_count;
    sp_buffer sql = {0};
    const sp_range everything = {.last_split = split_count - 1};
    const sp_read_plan read_plan = {.routing =
                                        sp_source_write_unsplit(reader->source, wanted, &sql),
                                    .ranges = &everything,
                                    .range_count = 1,
                                    .max_connections = reader->read_plan->max_connections};
    /* Rows that have no label are dealt out to every split. */
    const bool *receives =
        reader->read_plan->lacks_labels ? sp_selection_flags(NULL, 0, split_count, arena) : wanted;
    sp_exec_request request = sp_reader_exec_request(reader, sp_store_sink(digests), receives);
    request.read_plan = &read_plan;
    request.may_race = true;
    request.only_compares = true;
    request.sql = sp_arena_take(arena, &sql);
    sp_exec_stats stats = {.split_rows =
                               sp_arena_array(arena, split_count, sizeof *stats.split_rows)};
    SP_TRY(sp_arena_check(arena, error));

    sp_log_info(&reader->config->hooks, "reading the source again, to compare it");
    SP_TRY(sp_reader_begin_sink(reader, request.sink, error));
    return sp_exec_run(reader->pool, &request, &stats, error);
}

static void compare_part(sp_findings *findings, const char *name, const char *range,
                         const sp_part *copied, const sp_part *read)
{
    const unsigned long long copied_rows = copied->rows;
    const unsigned long long read_rows = read->rows;
    if (copied_rows != read_rows)
        sp_findings_add(findings, "%s has %llu rows where the source has %llu%s", name, copied_rows,
                        read_rows, range);
    else if (copied->digest != read->digest)
        sp_findings_add(findings,
                        "%s has as many rows as the source, %llu, but not the same ones%s", name,
                        copied_rows, range);
}

static void add_part(sp_part *total, const sp_part *part)
{
    total->rows += part->rows;
    total->digest += part->digest;
}

static splitplan_status judge(const sp_reader *reader, const sp_copy *copy, const sp_store *digests,
                              sp_arena *arena, splitplan_error *error)
{
    const splitplan_plan_info *plan = &reader->plan->info;
    const bool rows_may_move = reader->read_plan->lacks_labels ||
                               (copy->is_same_moment ? sp_reader_why_read_once(reader)
                                                     : sp_reader_why_snapshot_bound(reader));
    sp_findings findings = {.config = reader->config};
    sp_part copied = {0};
    sp_part read = {0};
    for (size_t split = 0; split < plan->split_count; split++) {
        if (copy->wanted[split] || reader->read_plan->lacks_labels)
            add_part(&read, sp_store_part(digests, split));
        if (!copy->wanted[split])
            continue;
        add_part(&copied, &copy->parts[split]);
        if (!rows_may_move)
            compare_part(&findings, sp_arena_printf(arena, "split %zu", split),
                         sp_arena_printf(arena, ", in %s", plan->splits[split].predicate),
                         &copy->parts[split], sp_store_part(digests, split));
    }
    if (rows_may_move)
        compare_part(&findings, "as a whole it", "", &copied, &read);
    SP_TRY(sp_arena_check(arena, error));
    if (sp_findings_judge(&findings, "the copy differs from the source", error) == SPLITPLAN_OK)
        return SPLITPLAN_OK;

    const char *volatility = sp_source_volatility(reader->source);
    if (volatility)
        return sp_hint(error, "two reads of this source need not agree: %s", volatility);
    if (!copy->is_same_moment)
        return sp_hint(error, "the source was read at another point in time, so rows that have "
                              "changed since count as differences");
    return error->status;
}

splitplan_status sp_compare(const sp_reader *reader, const sp_copy *copy, splitplan_error *error)
{
    sp_arena arena = {0};
    sp_store *digests = NULL;
    sp_copy compared = *copy;
    if (!compared.wanted)
        compared.wanted = sp_selection_flags(NULL, 0, reader->plan->info.split_count, &arena);
    if (!compared.wanted)
        return sp_out_of_memory(error);

    splitplan_status status = sp_store_open(copy->format, SP_STORE_DIGEST, &digests, error);
    if (status == SPLITPLAN_OK)
        status = read_unsplit(reader, digests, compared.wanted, &arena, error);
    if (status == SPLITPLAN_OK)
        status = judge(reader, &compared, digests, &arena, error);
    sp_store_close(digests, status);
    sp_arena_free(&arena);
    return status;
}

splitplan_status sp_compare_store(const sp_reader *reader, const sp_store *store,
                                  const bool *wanted, splitplan_consistency consistency,
                                  splitplan_error *error)
{
    const size_t split_count = reader->plan->info.split_count;
    sp_arena arena = {0};
    sp_part *parts = sp_arena_array(&arena, split_count, sizeof *parts);
    if (!parts)
        return sp_out_of_memory(error);
    for (size_t split = 0; split < split_count; split++) {
        if (!wanted || wanted[split])
            parts[split] = *sp_store_part(store, split);
    }
    const sp_copy copy = {parts, wanted, sp_store_config(store),
                          consistency == SPLITPLAN_CONSISTENCY_SNAPSHOT ||
                              consistency == SPLITPLAN_CONSISTENCY_TRANSACTION};
    const splitplan_status status = sp_compare(reader, &copy, error);
    sp_arena_free(&arena);
    return status;
}

static splitplan_status drop_outdated(const sp_reader *reader, sp_store *store, sp_store *digests,
                                      const bool *kept, sp_exec_stats *stats,
                                      splitplan_error *error)
{
    sp_exec_request request = sp_reader_exec_request(reader, sp_store_sink(digests), kept);
    request.may_race = true;
    SP_TRY(sp_reader_begin_sink(reader, request.sink, error));
    SP_TRY(sp_exec_run(reader->pool, &request, stats, error));

    /* With no isolation, the parts could be outdated again before the others are read. */
    const bool lasts = reader->plan->info.consistency != SPLITPLAN_CONSISTENCY_STATEMENT;
    size_t dropped = 0;
    for (size_t split = 0; split < reader->plan->info.split_count; split++) {
        const sp_part *then = sp_store_part(store, split);
        const sp_part *now = sp_store_part(digests, split);
        if (!kept[split] || (lasts && then->rows == now->rows && then->digest == now->digest))
            continue;
        SP_TRY(sp_store_drop_split(store, split, error));
        dropped++;
    }
    if (dropped > 0)
        sp_log_warning(&reader->config->hooks,
                       "rows have changed in %zu of the finished parts, which are read again",
                       dropped);
    return SPLITPLAN_OK;
}

splitplan_status sp_compare_kept_parts(const sp_reader *reader, sp_store *store,
                                       sp_exec_stats *stats, splitplan_error *error)
{
    const size_t split_count = reader->plan->info.split_count;
    sp_arena arena = {0};
    sp_store *digests = NULL;
    bool *kept = sp_arena_array(&arena, split_count, sizeof *kept);
    stats->split_rows = sp_arena_array(&arena, split_count, sizeof *stats->split_rows);
    for (size_t split = 0; kept && split < split_count; split++)
        kept[split] = sp_store_has_split(store, split);

    sp_log_info(&reader->config->hooks, "comparing the finished parts with the source");
    splitplan_status status = kept && stats->split_rows ? SPLITPLAN_OK : sp_out_of_memory(error);
    if (status == SPLITPLAN_OK)
        status = sp_store_open(sp_store_config(store), SP_STORE_DIGEST, &digests, error);
    if (status == SPLITPLAN_OK)
        status = drop_outdated(reader, store, digests, kept, stats, error);
    sp_store_close(digests, status);
    stats->split_rows = NULL;
    sp_arena_free(&arena);
    return status;
}
