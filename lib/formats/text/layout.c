#include "formats/text/layout.h"

#include <stdlib.h>

enum {
    TYPE_COUNT = SPLITPLAN_TYPE_JSON + 1
};

typedef struct builder {
    sp_text_layout *layout;
    const sp_text_style *style;
    void *state;
    bool suspects[256];
} builder;

sp_slice sp_text_join(sp_arena *arena, const sp_slice *slices, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += slices[i].size;
    char *text = sp_arena_array(arena, size + SPLITPLAN_BATCH_PADDING, 1);
    if (!text)
        return sp_slice_of(NULL);
    for (size_t i = 0, at = 0; i < count; at += slices[i++].size) {
        if (slices[i].size > 0)
            memcpy(text + at, slices[i].data, slices[i].size);
    }
    return (sp_slice){text, size};
}

static sp_field build_field(builder *b, size_t column, splitplan_type type)
{
    sp_arena *arena = &b->layout->arena;
    const sp_field_style s = b->style->describe(b->layout, b->state, column, type);
    const sp_slice after = sp_text_join(arena, (sp_slice[]){s.quote, s.terminator}, 2);
    sp_field field = {
        .before = sp_text_join(arena, (sp_slice[]){s.name, s.quote}, 2),
        .after_size = after.size,
        .null = sp_text_join(arena, (sp_slice[]){s.name, s.null, s.terminator}, 3),
        .empty =
            sp_text_join(arena, (sp_slice[]){s.name, s.quote, s.empty, s.quote, s.terminator}, 5),
        .is_plain = !s.convert && !s.check.run,
        .is_quoted = s.quote.size > 0,
        .convert = s.convert,
        .escapes = s.escapes,
        .check = s.check,
    };
    memcpy(field.after, after.data, after.size);
    const size_t longest = field.null.size > field.empty.size ? field.null.size : field.empty.size;
    if (b->layout->slack < longest + SPLITPLAN_BATCH_PADDING)
        b->layout->slack = longest + SPLITPLAN_BATCH_PADDING;
    b->layout->has_prefixes |= field.before.size > 0;
    sp_escapes_list(s.escapes, b->suspects);
    return field;
}

static void build_column(builder *b, size_t column)
{
    sp_text_layout *layout = b->layout;
    layout->fields[column] = build_field(b, column, layout->columns[column].type);
    if (layout->header_fields)
        layout->header_fields[column] = build_field(b, column, SPLITPLAN_TYPE_TEXT);
    if (!layout->columns[column].is_dynamic)
        return;

    sp_field *by_type = sp_arena_array(&layout->arena, TYPE_COUNT, sizeof *by_type);
    for (int type = 0; by_type && type < TYPE_COUNT; type++) {
        by_type[type] = build_field(b, column, (splitplan_type)type);
        by_type[type].null = layout->fields[column].null;
    }
    layout->fields[column].by_type = by_type;
    layout->fields[column].is_plain = false;
}

static splitplan_status build(builder *b, splitplan_error *error)
{
    sp_text_layout *layout = b->layout;
    const size_t count = layout->column_count;
    if (count == 0)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "the source has no columns to write");

    b->state = sp_arena_array(&layout->arena, 1, b->style->state_size);
    layout->fields = sp_arena_array(&layout->arena, count, sizeof(sp_field));
    if (b->style->has_header && !layout->config->format.no_header)
        layout->header_fields = sp_arena_array(&layout->arena, count, sizeof(sp_field));
    SP_TRY(sp_arena_check(&layout->arena, error));
    SP_TRY(b->style->prepare(layout, b->state, error));

    for (size_t column = 0; column < count && !layout->arena.failed; column++)
        build_column(b, column);
    sp_scanner_init(&layout->scanner, b->suspects);
    return sp_arena_check(&layout->arena, error);
}

splitplan_status sp_text_new_layout(const sp_text_style *style, const sp_config *config,
                                    const splitplan_column *columns, size_t column_count,
                                    void **layout, splitplan_error *error)
{
    builder b = {.layout = malloc(sizeof *b.layout), .style = style};
    if (!b.layout)
        return sp_out_of_memory(error);
    *b.layout =
        (sp_text_layout){.config = config, .columns = columns, .column_count = column_count};

    const splitplan_status status = build(&b, error);
    if (status == SPLITPLAN_OK)
        *layout = b.layout;
    else
        sp_text_free_layout(b.layout);
    return status;
}

void sp_text_free_layout(void *layout)
{
    if (layout)
        sp_arena_free(&((sp_text_layout *)layout)->arena);
    free(layout);
}
