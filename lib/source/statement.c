/* The statements that read a source's rows. They only read the source, so any thread may call. */
#include "source/order.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_NAME_BYTES = 64
};

/* What one statement adds to the shape. Any text may be NULL. */
typedef struct additions {
    const char *condition;
    const char *label;
    uint64_t rows_before; /* for a numbering */
} additions;

static void write_from(const sp_source *source, const char *condition, sp_buffer *sql)
{
    const sp_shape *shape = &source->shape;
    sp_buffer_printf(sql, " FROM %s", shape->from);
    if (shape->where)
        sp_buffer_printf(sql, " WHERE %s", shape->where);
    if (condition && *condition)
        sp_buffer_printf(sql, " %s %s", shape->where ? "AND" : "WHERE", condition);
}

void sp_source_write_select(const sp_source *source, const char *list, const char *condition,
                            sp_buffer *sql)
{
    sp_buffer_printf(sql, "SELECT %s", list);
    write_from(source, condition, sql);
}

/* Within a range of a total order, the server numbers the rows the same way every time. */
static void write_number(const sp_source *source, uint64_t rows_before, sp_buffer *sql)
{
    if (!source->numbered->is_output) {
        sp_buffer_add(sql, "0");
        return;
    }
    sp_buffer_add(sql, "ROW_NUMBER() OVER (ORDER BY ");
    if (source->plan && source->plan->key.count > 0)
        sp_write_sort(sql, source->dialect, &source->plan->key, source->plan->key.count);
    else
        sp_buffer_printf(sql, "(SELECT 0%s)", source->dialect->no_table);
    sp_buffer_printf(sql, ") + %" PRIu64, source->numbered->skipped + rows_before);
}

static void write_numbered(const sp_source *source, const additions *added, sp_buffer *sql)
{
    const sp_numbered *numbered = source->numbered;
    sp_buffer_printf(sql, "SELECT %s", numbered->outer_list ? numbered->outer_list : "*");
    if (numbered->outer_list && added->label)
        sp_buffer_printf(sql, ", %s", source->label_alias);
    sp_buffer_printf(sql, " FROM (SELECT %s ", numbered->before);
    write_number(source, added->rows_before, sql);
    sp_buffer_printf(sql, " AS %s%s", numbered->name, numbered->after);
    if (added->label)
        sp_buffer_printf(sql, ", %s AS %s", added->label, source->label_alias);
    write_from(source, added->condition, sql);
    sp_buffer_printf(sql, ") %s", numbered->outer_alias);
}

static void write_rows(const sp_source *source, const additions *added, sp_buffer *sql)
{
    if (source->numbered) {
        write_numbered(source, added, sql);
        return;
    }
    sp_buffer_printf(sql, "SELECT %s", source->shape.list);
    if (added->label)
        sp_buffer_printf(sql, ", %s AS %s", added->label, source->label_alias);
    write_from(source, added->condition, sql);
    if (source->shape.order)
        sp_buffer_printf(sql, " ORDER BY %s", source->shape.order);
}

void sp_source_write_rows(const sp_source *source, const char *condition, sp_buffer *sql)
{
    write_rows(source, &(additions){.condition = condition}, sql);
}

static uint64_t rows_before(const sp_source *source, size_t split)
{
    uint64_t rows = 0;
    for (size_t i = 0; source->info.numbers_rows && i < split; i++)
        rows += (uint64_t)source->plan->splits[i].rows;
    return rows;
}

void sp_source_write_split(const sp_source *source, size_t split, sp_buffer *sql)
{
    const additions added = {.condition = source->plan->splits[split].predicate,
                             .rows_before = rows_before(source, split)};
    write_rows(source, &added, sql);
}

/* Whether each column can be named in a derived table, where long names are cut short. */
static bool has_usable_names(const sp_source *source)
{
    const splitplan_column *columns = source->info.columns;
    for (size_t i = 0; i < source->info.column_count; i++) {
        if (!*columns[i].name || strlen(columns[i].name) > LONGEST_NAME_BYTES)
            return false;
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcasecmp(columns[earlier].name, columns[i].name) == 0)
                return false;
        }
    }
    return true;
}

/* As the dialect's `write_renamed`, in a form that the server merges into one query. */
static void write_renamed_by_name(const sp_source *source, const char *list, const char *query,
                                  bool has_label, sp_buffer *sql)
{
    const size_t count = source->info.column_count;
    sp_buffer_printf(sql, "SELECT %s FROM (SELECT ", list);
    for (size_t i = 0; i < count; i++) {
        sp_buffer_add(sql, i > 0 ? ", " : "");
        source->dialect->write_name(sql, source->info.columns[i].name);
        sp_buffer_printf(sql, " AS sp_c%zu", i);
    }
    if (has_label)
        sp_buffer_printf(sql, ", %s AS sp_c%zu", source->label_alias, count);
    sp_buffer_printf(sql, " FROM (%s) sp_named) sp_renamed", query);
}

static void write_exact(const sp_source *source, const additions *added, sp_buffer *sql)
{
    sp_buffer_printf(sql, "SELECT %s", source->shape.exact_list);
    if (added->label)
        sp_buffer_printf(sql, ", %s", added->label);
    write_from(source, added->condition, sql);
}

static void write_guarded(const sp_source *source, const additions *added, sp_buffer *sql)
{
    const size_t count = source->info.column_count;
    sp_buffer list = {0};
    sp_buffer rows = {0};
    sp_buffer_add(&list, source->guards);
    if (added->label)
        sp_buffer_printf(&list, ", sp_c%zu", count);
    write_rows(source, added, &rows);
    if (source->shape.order)
        sp_buffer_add(&rows, source->dialect->keep_order);

    if (source->dialect->renaming_copies && has_usable_names(source))
        write_renamed_by_name(source, sp_buffer_text(&list), sp_buffer_text(&rows),
                              added->label != NULL, sql);
    else
        source->dialect->write_renamed(sql, sp_buffer_text(&list), sp_buffer_text(&rows),
                                       count + (added->label != NULL));
    sql->failed |= list.failed || rows.failed;
    sp_buffer_free(&list);
    sp_buffer_free(&rows);
}

static void write_values(const sp_source *source, const additions *added, sp_buffer *sql)
{
    if (source->guards && source->shape.exact_list)
        write_exact(source, added, sql);
    else if (source->guards)
        write_guarded(source, added, sql);
    else
        write_rows(source, added, sql);
}

static void add_range(const sp_source *source, const sp_key *key, splitplan_bound lower,
                      splitplan_bound upper, sp_buffer *condition)
{
    if (lower.count + upper.count == 0)
        return;
    sp_buffer_add(condition, condition->size > 0 ? " AND " : "");
    sp_write_range(condition, &source->dialect->style, key, lower, upper);
}

static void write_read(const sp_source *source, const sp_extent *extent, const sp_range *step,
                       bool labelled, sp_buffer *sql)
{
    const splitplan_plan *plan = source->plan;
    sp_buffer condition = {0};
    sp_buffer label = {0};
    add_range(source, source->storage_key, extent->storage_lower, extent->storage_upper,
              &condition);
    add_range(source, &plan->key, extent->lower, extent->upper, &condition);
    if (labelled) {
        const size_t cut_count = step->last_split - step->first_split;
        if (step->first_split > 0)
            sp_buffer_printf(&label, "%zu + ", step->first_split);
        sp_write_label(&label, &source->dialect->style, &plan->key,
                       cut_count > 0 ? &plan->cuts[step->first_split] : NULL, cut_count);
    }

    const additions added = {sp_buffer_text(&condition), labelled ? sp_buffer_text(&label) : NULL,
                             rows_before(source, step->first_split)};
    write_values(source, &added, sql);
    sql->failed |= condition.failed || label.failed;
    sp_buffer_free(&condition);
    sp_buffer_free(&label);
}

void sp_source_write_ranges(const sp_source *source, size_t first, size_t end, sp_buffer *sql)
{
    sp_extent extent = source->extents[first];
    extent.upper = source->extents[end - 1].upper;
    extent.storage_upper = source->extents[end - 1].storage_upper;
    write_read(source, &extent, &source->read_plan.ranges[first],
               source->read_plan.routing == SP_ROUTE_BY_LABEL, sql);
}

/* The label that cannot be returned leaves out the other splits' rows instead. */
static void write_wanted(const sp_source *source, const bool *wanted, sp_buffer *sql)
{
    const splitplan_plan *plan = source->plan;
    sp_buffer others = {0};
    for (size_t split = 0; split < plan->info.split_count; split++) {
        if (!wanted[split])
            sp_buffer_printf(&others, "%s%zu", others.size > 0 ? ", " : "", split);
    }
    sp_buffer condition = {0};
    if (others.size > 0) {
        sp_write_label(&condition, &source->dialect->style, &plan->key, plan->cuts,
                       plan->info.split_count - 1);
        sp_buffer_printf(&condition, " NOT IN (%s)", sp_buffer_text(&others));
    }
    write_values(source, &(additions){.condition = sp_buffer_text(&condition)}, sql);
    sql->failed |= others.failed || condition.failed;
    sp_buffer_free(&others);
    sp_buffer_free(&condition);
}

sp_routing sp_source_write_unsplit(const sp_source *source, const bool *wanted, sp_buffer *sql)
{
    if (source->read_plan.routing == SP_ROUTE_ROUND_ROBIN || source->read_plan.lacks_labels) {
        write_wanted(source, wanted, sql);
        return SP_ROUTE_ROUND_ROBIN;
    }
    const sp_range everything = {.last_split = source->plan->info.split_count - 1};
    write_read(source, &(sp_extent){0}, &everything, true, sql);
    return SP_ROUTE_BY_LABEL;
}
