/* Telling from its first records whether a text file is written as a new part would be. */
#include "formats/input.h"
#include "formats/text/encoder.h"

enum {
    SAMPLE_SIZE = 1 << 20,
    SAMPLED_RECORDS = 100
};

static bool starts_with(sp_slice text, sp_slice start)
{
    return start.size > 0 && text.size >= start.size &&
           memcmp(text.data, start.data, start.size) == 0;
}

/* Passes the character if it comes next. */
static bool take(sp_slice *text, sp_slice character)
{
    if (!starts_with(*text, character))
        return false;
    *text = (sp_slice){text->data + character.size, text->size - character.size};
    return true;
}

/* The fields of the next record; 0 if the text ends before it does. */
static size_t count_fields(sp_slice *text, const sp_delimiters *d)
{
    size_t fields = 1;
    for (bool is_enclosed = false; text->size > 0;) {
        if (take(text, d->enclosure)) {
            is_enclosed = !is_enclosed;
            continue;
        }
        const bool is_data = take(text, d->escape) || is_enclosed;
        if (!is_data && take(text, d->line))
            return fields;
        if (!is_data && take(text, d->field))
            fields++;
        else
            (void)take(text, (sp_slice){text->data, 1});
    }
    return 0;
}

/* Whether each field of the first record is between quotes that mean nothing to the new parts. */
static bool has_other_enclosure(sp_slice text, const sp_delimiters *d, size_t columns)
{
    const sp_slice quote = {text.data, 1};
    if ((*quote.data != '"' && *quote.data != '\'') || sp_slice_equal(quote, d->enclosure))
        return false;
    for (size_t field = 1; take(&text, quote); field++) {
        const char *close = memchr(text.data, *quote.data, text.size);
        if (!close)
            return false;
        text = (sp_slice){close + 1, text.size - (size_t)(close + 1 - text.data)};
        if (!take(&text, d->field))
            return field == columns && columns > 1 && starts_with(text, d->line);
    }
    return false;
}

/* Sqoop writes delimiters in values as they are, so only most of its records need to fit. */
static const char *compare_records(const sp_text_schema *schema, sp_slice text, sp_arena *arena)
{
    const sp_delimiters *d = &schema->delimiters;
    const size_t columns = schema->parts.column_count;
    const bool is_short = text.size < SAMPLE_SIZE / 2;
    if (d->always_encloses && !starts_with(text, d->enclosure))
        return "does not have its fields enclosed in this way";
    if (has_other_enclosure(text, d, columns))
        return "has its fields enclosed in another way";

    size_t records = 0;
    size_t fitting = 0;
    size_t other = 0;
    for (size_t fields = 0; records < SAMPLED_RECORDS && (fields = count_fields(&text, d));
         records++) {
        if (fields == columns || (d->may_be_in_values && fields > columns))
            fitting++;
        else
            other = fields;
    }
    if (records == 0 && is_short)
        return "does not have its records ended in this way";
    if (2 * fitting >= records)
        return NULL;
    return sp_arena_printf(arena, "has records of %zu field%s under these delimiters, not of %zu",
                           other, other == 1 ? "" : "s", columns);
}

static const char *compare(const sp_text_schema *schema, sp_slice text, sp_arena *arena)
{
    /* Parquet, Avro, sequence files and gzip, where the name does not tell. */
    static const char *const magic_numbers[] = {"PAR1\025", "Obj\001", "SEQ\006", "\037\213"};
    const sp_format_spec *spec = schema->parts.spec;
    const sp_text_style *style = spec->format->style;
    for (size_t i = 0; i < SP_COUNT(magic_numbers); i++) {
        if (starts_with(text, sp_slice_of(magic_numbers[i])))
            return sp_arena_printf(arena, "is not in the format %s", spec->format->name);
    }
    if (style->compare_start)
        return style->compare_start(&schema->parts, text);
    if (starts_with(text, schema->header))
        return spec->no_header ? "has a header, and with --no-header the new parts have none"
                               : NULL;
    if (schema->header.size == 0 || spec->no_header)
        return compare_records(schema, text, arena);
    return "does not start with the same header; if it has none, give --no-header";
}

/* Fills `text` with the file's first plain bytes. A damaged file is judged by what it gives. */
static splitplan_status read_start(const char *path, const sp_codec *codec, sp_buffer *text,
                                   splitplan_error *error)
{
    sp_input input;
    splitplan_error failure;
    splitplan_status status = sp_input_open(&input, path, codec, &failure);
    if (status == SPLITPLAN_OK)
        status = sp_input_fill(&input, text, SAMPLE_SIZE, &failure);
    sp_input_close(&input);
    if (status == SPLITPLAN_OK || status == SPLITPLAN_ERROR_VALUE)
        return SPLITPLAN_OK;
    *error = failure;
    return status;
}

splitplan_status sp_text_compare_file(const void *schema, const char *path, sp_arena *arena,
                                      const char **difference, splitplan_error *error)
{
    const sp_text_schema *self = schema;
    sp_buffer text = {0};
    const splitplan_status status = read_start(path, self->parts.spec->codec, &text, error);
    if (status == SPLITPLAN_OK && text.size > 0)
        *difference = compare(self, (sp_slice){text.data, text.size}, arena);
    sp_buffer_free(&text);
    return status;
}
