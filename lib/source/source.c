#include "source/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_NAME_BYTES = 64
};

void sp_source_free(const sp_source *source)
{
    sp_source *owned = (sp_source *)source;
    if (owned)
        sp_arena_free(&owned->arena);
    free(owned);
}

sp_plan_source sp_plan_source_copy(sp_arena *arena, const sp_plan_source *named)
{
    return (sp_plan_source){.table = sp_arena_text(arena, named->table),
                            .columns = sp_arena_text(arena, named->columns),
                            .where = sp_arena_text(arena, named->where),
                            .query = sp_arena_text(arena, named->query),
                            .split_by = sp_arena_text(arena, named->split_by),
                            .key_min = sp_arena_text(arena, named->key_min),
                            .key_max = sp_arena_text(arena, named->key_max),
                            .dialect = sp_arena_text(arena, named->dialect)};
}

const char *sp_join_conditions(sp_arena *arena, const char *users, const char *added)
{
    /* The line break ends any comment that the user's condition ends in. */
    if (users && added)
        return sp_arena_printf(arena, "(%s\n) AND %s", users, added);
    return users ? users : added;
}

static void write_from(const sp_select_form *form, const char *condition, sp_buffer *sql)
{
    sp_buffer_printf(sql, " FROM %s", form->from);
    if (form->where)
        sp_buffer_printf(sql, " WHERE %s", form->where);
    if (condition && *condition)
        sp_buffer_printf(sql, " %s %s", form->where ? "AND" : "WHERE", condition);
}

void sp_write_select(const sp_select_form *form, const char *list, const char *condition,
                     sp_buffer *sql)
{
    sp_buffer_printf(sql, "SELECT %s", list);
    write_from(form, condition, sql);
}

void sp_write_sort(sp_buffer *sql, const sp_dialect *dialect, const sp_key *key, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const sp_key_part *part = &key->parts[i];
        sp_buffer_add(sql, i > 0 ? ", " : "");
        if (!part->not_null && part->nulls_last != (dialect->nulls_sort_last != part->descending)) {
            sp_buffer_add(sql, "CASE WHEN ");
            sp_write_is_null(sql, &dialect->style, part);
            sp_buffer_printf(sql, " THEN %d ELSE 0 END, ", part->nulls_last ? 1 : -1);
        }
        sp_buffer_printf(sql, "%s%s", part->expression, part->descending ? " DESC" : "");
    }
}

/* The row's number. Within a range of a total order, the server gives the same one every time. */
static void write_number(const sp_row_query *query, sp_buffer *sql)
{
    const sp_dialect *dialect = query->source->dialect;
    const sp_key *key = query->number_order;
    if (!query->source->numbers_rows) {
        sp_buffer_add(sql, "0");
        return;
    }
    sp_buffer_add(sql, "ROW_NUMBER() OVER (ORDER BY ");
    if (key && key->count > 0)
        sp_write_sort(sql, dialect, key, key->count);
    else
        sp_buffer_printf(sql, "(SELECT 0%s)", dialect->no_table);
    sp_buffer_printf(sql, ") + %" PRIu64, query->rows_before);
}

/* What follows the select list: the label, and the clauses. */
static void write_rest(const sp_row_query *query, sp_buffer *sql)
{
    if (query->label)
        sp_buffer_printf(sql, ", %s AS %s", query->label, query->source->label_alias);
    write_from(query->form, query->condition, sql);
    if (query->form->order)
        sp_buffer_printf(sql, " ORDER BY %s", query->form->order);
}

void sp_write_rows(const sp_row_query *query, sp_buffer *sql)
{
    const sp_numbered *numbered = query->source->numbered;
    if (!numbered) {
        sp_buffer_printf(sql, "SELECT %s", query->form->list);
        write_rest(query, sql);
        return;
    }
    sp_buffer_printf(sql, "SELECT %s", numbered->outer_list ? numbered->outer_list : "*");
    if (numbered->outer_list && query->label)
        sp_buffer_printf(sql, ", %s", query->source->label_alias);
    sp_buffer_printf(sql, " FROM (SELECT %s ", numbered->before);
    write_number(query, sql);
    sp_buffer_add(sql, numbered->after);
    write_rest(query, sql);
    sp_buffer_printf(sql, ") %s", numbered->outer_alias);
}

/* Whether each column can be named in a derived table, where long names are cut short. */
static bool has_usable_names(const sp_source *source)
{
    const splitplan_column *columns = source->columns;
    for (size_t i = 0; i < source->column_count; i++) {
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
    const size_t count = source->column_count;
    sp_buffer_printf(sql, "SELECT %s FROM (SELECT ", list);
    for (size_t i = 0; i < count; i++) {
        sp_buffer_add(sql, i > 0 ? ", " : "");
        sp_write_name(sql, source->dialect, source->columns[i].name);
        sp_buffer_printf(sql, " AS sp_c%zu", i);
    }
    if (has_label)
        sp_buffer_printf(sql, ", %s AS sp_c%zu", source->label_alias, count);
    sp_buffer_printf(sql, " FROM (%s) sp_named) sp_renamed", query);
}

/* Applies the transfer list to a derived table whose columns are named sp_c0, sp_c1, ... */
static void write_derived(const sp_row_query *query, sp_buffer *sql)
{
    const sp_source *source = query->source;
    const bool has_label = query->label != NULL;
    sp_buffer list = {0};
    sp_buffer rows = {0};
    sp_buffer_add(&list, source->transfer_list);
    if (has_label)
        sp_buffer_printf(&list, ", sp_c%zu", source->column_count);
    sp_write_rows(query, &rows);
    if (query->form->order)
        sp_buffer_add(&rows, source->dialect->keep_order);

    if (source->dialect->renaming_copies && has_usable_names(source))
        write_renamed_by_name(source, sp_buffer_text(&list), sp_buffer_text(&rows), has_label, sql);
    else
        source->dialect->write_renamed(sql, sp_buffer_text(&list), sp_buffer_text(&rows),
                                       source->column_count + has_label);
    sql->failed |= list.failed || rows.failed;
    sp_buffer_free(&list);
    sp_buffer_free(&rows);
}

void sp_write_transfer(const sp_row_query *query, sp_buffer *sql)
{
    if (!query->source->transfer_list) {
        sp_write_rows(query, sql);
    } else if (query->form->exact_list) {
        sp_buffer_printf(sql, "SELECT %s", query->form->exact_list);
        if (query->label)
            sp_buffer_printf(sql, ", %s", query->label);
        write_from(query->form, query->condition, sql);
    } else {
        write_derived(query, sql);
    }
}
