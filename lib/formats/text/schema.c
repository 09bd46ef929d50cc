/* Working out, from a style, how each column is written. */
#include "formats/text/encoder.h"

enum {
    TYPE_COUNT = SPLITPLAN_TYPE_JSON + 1
};

typedef struct builder {
    sp_text_schema *schema;
    const sp_text_style *style;
    void *state;
    bool candidates[256];
} builder;

static sp_text_field build_field(builder *b, size_t column, splitplan_type type)
{
    sp_arena *arena = b->schema->arena;
    const sp_delimiters *delimiters = &b->schema->delimiters;
    const sp_slice end =
        column + 1 < b->schema->parts.column_count ? delimiters->field : delimiters->line;
    const sp_field_style s = b->style->describe(b->state, column, type);
    const sp_slice after = sp_text_join(arena, (sp_slice[]){s.quote, end}, 2);
    sp_text_field field = {
        .before = sp_text_join(arena, (sp_slice[]){s.name, s.quote}, 2),
        .after_size = after.size,
        .null = sp_text_join(arena, (sp_slice[]){s.name, s.null, end}, 3),
        .empty = sp_text_join(arena, (sp_slice[]){s.name, s.quote, s.empty, s.quote, end}, 5),
        .is_plain = !s.convert && !s.check.run,
        .is_quoted = s.quote.size > 0,
        .convert = s.convert,
        .escapes = s.escapes,
        .check = s.check,
    };
    memcpy(field.after, after.data, after.size);
    const size_t longest = field.null.size > field.empty.size ? field.null.size : field.empty.size;
    if (b->schema->slack < longest + SPLITPLAN_BATCH_PADDING)
        b->schema->slack = longest + SPLITPLAN_BATCH_PADDING;
    b->schema->has_prefixes |= field.before.size > 0;
    sp_escapes_list(s.escapes, b->candidates);
    return field;
}

static void build_column(builder *b, size_t column)
{
    sp_text_schema *schema = b->schema;
    schema->fields[column] = build_field(b, column, schema->parts.columns[column].type);
    schema->styles[column] =
        b->style->describe(b->state, column, schema->parts.columns[column].type);

    if (!schema->parts.columns[column].is_dynamic)
        return;

    sp_text_field *by_type = sp_arena_array(schema->arena, TYPE_COUNT, sizeof *by_type);
    for (int type = 0; by_type && type < TYPE_COUNT; type++) {
        by_type[type] = build_field(b, column, (splitplan_type)type);
        by_type[type].null = schema->fields[column].null;
    }
    schema->fields[column].by_type = by_type;
    schema->fields[column].is_plain = false;
}

/* The header is a row of the columns' names, escaped as their values are. */
static splitplan_status build_header(builder *b, splitplan_error *error)
{
    sp_text_schema *schema = b->schema;
    sp_text_encoder encoder = {.schema = schema};
    splitplan_status status = SPLITPLAN_OK;
    for (size_t i = 0; i < schema->parts.column_count && status == SPLITPLAN_OK; i++) {
        const sp_slice name = sp_slice_of(schema->parts.columns[i].name);
        status = sp_text_put_slowly(&encoder, i, &schema->fields[i],
                                    sp_text_join(schema->arena, &name, 1), error);
    }
    schema->header = sp_slice_of(sp_arena_take(schema->arena, &encoder.bytes));
    return status == SPLITPLAN_OK ? sp_arena_check(schema->arena, error) : status;
}

splitplan_status sp_text_new_schema(const sp_part_spec *parts, sp_arena *arena, const void **made,
                                    splitplan_error *error)
{
    const sp_text_style *style = parts->spec->format->style;
    const size_t count = parts->column_count;
    if (count == 0)
        return sp_refuse(error, "the source has no columns to write");
    sp_text_schema *schema = sp_arena_array(arena, 1, sizeof *schema);
    if (!schema)
        return sp_out_of_memory(error);
    *schema = (sp_text_schema){.parts = *parts, .arena = arena, .header = {"", 0}};
    schema->fields = sp_arena_array(arena, count, sizeof(sp_text_field));
    schema->styles = sp_arena_array(arena, count, sizeof(sp_field_style));

    builder b = {
        .schema = schema, .style = style, .state = sp_arena_array(arena, 1, style->state_size)};
    SP_TRY(sp_arena_check(arena, error));
    SP_TRY(style->prepare(schema, b.state, error));
    for (size_t column = 0; column < count && !arena->failed; column++)
        build_column(&b, column);
    sp_scanner_init(&schema->scanner, b.candidates);
    *made = schema;

    SP_TRY(sp_arena_check(arena, error));
    return parts->spec->format->has_header ? build_header(&b, error) : SPLITPLAN_OK;
}
