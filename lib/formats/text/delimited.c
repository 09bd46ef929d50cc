/* CSV, PostgreSQL's tab-separated text and Hive's text. */
#include "formats/text/convert.h"
#include "formats/text/encoder.h"
#include "formats/text/styles.h"

static sp_slice terminator(const sp_text_layout *layout, size_t column, const char *separator)
{
    return sp_slice_of(column + 1 < layout->column_count ? separator : "\n");
}

static splitplan_status prepare_csv(sp_text_layout *layout, void *state, splitplan_error *error)
{
    /* PostgreSQL's COPY takes \. alone on a line for the end of the data. */
    const char *const enclosed[] = {",", "\n", "\r", layout->column_count == 1 ? "\\." : NULL};
    sp_escapes *escapes = state;
    for (size_t i = 0; i < SP_COUNT(enclosed); i++)
        sp_escapes_add(escapes, &layout->arena, sp_slice_of(enclosed[i]), sp_slice_of(enclosed[i]),
                       SP_ENCLOSES);
    escapes->enclosure = sp_slice_of("\"");
    sp_escapes_add(escapes, &layout->arena, escapes->enclosure, sp_slice_of("\"\""), SP_ENCLOSES);
    return sp_arena_check(&layout->arena, error);
}

static sp_field_style describe_csv(sp_text_layout *layout, const void *escapes, size_t column,
                                   splitplan_type type)
{
    return (sp_field_style){
        .empty = sp_slice_of("\"\""),
        .terminator = terminator(layout, column, ","),
        .convert = type == SPLITPLAN_TYPE_BINARY ? sp_convert_to_hex : NULL,
        .escapes = escapes,
    };
}

static splitplan_status prepare_tsv(sp_text_layout *layout, void *escapes, splitplan_error *error)
{
    sp_escapes_add_backslashed(escapes, &layout->arena, "\\\\\bb\ff\nn\rr\tt\vv");
    sp_escapes_add(escapes, &layout->arena, (sp_slice){"", 1}, sp_slice_of("\\000"), 0);
    return sp_arena_check(&layout->arena, error);
}

static sp_field_style describe_tsv(sp_text_layout *layout, const void *escapes, size_t column,
                                   splitplan_type type)
{
    return (sp_field_style){
        .null = sp_slice_of("\\N"),
        .terminator = terminator(layout, column, "\t"),
        .convert = type == SPLITPLAN_TYPE_BINARY ? sp_convert_to_hex : NULL,
        .escapes = escapes,
    };
}

/* The state is the escapes of the first column, and those of the others. */
static splitplan_status prepare_hive(sp_text_layout *layout, void *state, splitplan_error *error)
{
    sp_escapes *escapes = state;
    sp_escapes_add_backslashed(&escapes[0], &layout->arena, "\\\\\nn\rr\001\001");
    escapes[1] = escapes[0];
    /* Hadoop drops a byte-order mark from the start of a file, and any row may come first. */
    sp_escapes_add(&escapes[0], &layout->arena, sp_slice_of("\xef\xbb\xbf"),
                   sp_slice_of("\\\xef\xbb\xbf"), 0);
    return sp_arena_check(&layout->arena, error);
}

static sp_field_style describe_hive(sp_text_layout *layout, const void *state, size_t column,
                                    splitplan_type type)
{
    const sp_escapes *escapes = state;
    sp_field_style style = {
        .null = sp_slice_of("\\N"),
        .terminator = terminator(layout, column, "\001"),
        .escapes = &escapes[column > 0],
    };
    if (type == SPLITPLAN_TYPE_BINARY)
        style.convert = sp_convert_to_base64;
    else if (type == SPLITPLAN_TYPE_BOOLEAN)
        style.convert = sp_convert_to_boolean;
    return style;
}

static splitplan_status new_csv_layout(const sp_config *config, const splitplan_column *columns,
                                       size_t count, void **layout, splitplan_error *error)
{
    static const sp_text_style csv = {true, sizeof(sp_escapes), prepare_csv, describe_csv};
    return sp_text_new_layout(&csv, config, columns, count, layout, error);
}

static splitplan_status new_tsv_layout(const sp_config *config, const splitplan_column *columns,
                                       size_t count, void **layout, splitplan_error *error)
{
    static const sp_text_style tsv = {true, sizeof(sp_escapes), prepare_tsv, describe_tsv};
    return sp_text_new_layout(&tsv, config, columns, count, layout, error);
}

static splitplan_status new_hive_layout(const sp_config *config, const splitplan_column *columns,
                                        size_t count, void **layout, splitplan_error *error)
{
    static const sp_text_style hive = {false, 2 * sizeof(sp_escapes), prepare_hive, describe_hive};
    return sp_text_new_layout(&hive, config, columns, count, layout, error);
}

const sp_format sp_csv_format = SP_TEXT_FORMAT("csv", ".csv", new_csv_layout);
const sp_format sp_tsv_format = SP_TEXT_FORMAT("tsv", ".tsv", new_tsv_layout);
const sp_format sp_hive_format = SP_TEXT_FORMAT("hive", ".txt", new_hive_layout);
