/* CSV, PostgreSQL's tab-separated text and Hive's text. */
#include "formats/text/encoder.h"

static splitplan_status prepare_csv(sp_text_schema *schema, void *state, splitplan_error *error)
{
    /* PostgreSQL's COPY takes \. alone on a line for the end of the data. */
    const char *const enclosed[] = {",", "\n", "\r",
                                    schema->parts.column_count == 1 ? "\\." : NULL};
    sp_escapes *escapes = state;
    for (size_t i = 0; i < SP_COUNT(enclosed); i++)
        sp_escapes_add(escapes, schema->arena, sp_slice_of(enclosed[i]), sp_slice_of(enclosed[i]),
                       SP_ENCLOSES);
    schema->delimiters =
        (sp_delimiters){{",", 1}, {"\n", 1}, .enclosure = {"\"", 1}, .escape = {"\"", 1}};
    escapes->enclosure = schema->delimiters.enclosure;
    sp_escapes_add(escapes, schema->arena, escapes->enclosure, sp_slice_of("\"\""), SP_ENCLOSES);
    return sp_arena_check(schema->arena, error);
}

static sp_field_style describe_csv(const void *escapes, size_t column, splitplan_type type)
{
    (void)column;
    return (sp_field_style){
        .empty = sp_slice_of("\"\""),
        .convert = type == SPLITPLAN_TYPE_BINARY ? sp_convert_to_hex : NULL,
        .escapes = escapes,
    };
}

static splitplan_status prepare_tsv(sp_text_schema *schema, void *escapes, splitplan_error *error)
{
    schema->delimiters = (sp_delimiters){{"\t", 1}, {"\n", 1}, .escape = {"\\", 1}};
    sp_escapes_add_backslashed(escapes, schema->arena, "\\\\\bb\ff\nn\rr\tt\vv");
    sp_escapes_add(escapes, schema->arena, (sp_slice){"", 1}, sp_slice_of("\\000"), 0);
    return sp_arena_check(schema->arena, error);
}

static sp_field_style describe_tsv(const void *escapes, size_t column, splitplan_type type)
{
    (void)column;
    return (sp_field_style){
        .null = sp_slice_of("\\N"),
        .convert = type == SPLITPLAN_TYPE_BINARY ? sp_convert_to_hex : NULL,
        .escapes = escapes,
    };
}

/* The state is the escapes of the first column, and those of the others. */
static splitplan_status prepare_hive(sp_text_schema *schema, void *state, splitplan_error *error)
{
    sp_escapes *escapes = state;
    schema->delimiters = (sp_delimiters){{"\001", 1}, {"\n", 1}, .escape = {"\\", 1}};
    sp_escapes_add_backslashed(&escapes[0], schema->arena, "\\\\\nn\rr\001\001");
    escapes[1] = escapes[0];
    /* Hadoop drops a byte-order mark from the start of a file, and any row may come first. */
    sp_escapes_add(&escapes[0], schema->arena, sp_slice_of("\xef\xbb\xbf"),
                   sp_slice_of("\\\xef\xbb\xbf"), 0);
    return sp_arena_check(schema->arena, error);
}

static sp_field_style describe_hive(const void *state, size_t column, splitplan_type type)
{
    const sp_escapes *escapes = state;
    sp_field_style style = {
        .null = sp_slice_of("\\N"),
        .escapes = &escapes[column > 0],
    };
    if (type == SPLITPLAN_TYPE_BINARY)
        style.convert = sp_convert_to_base64;
    else if (type == SPLITPLAN_TYPE_BOOLEAN)
        style.convert = sp_convert_to_boolean;
    return style;
}

const sp_format sp_csv_format = {
    .name = "csv",
    .extension = ".csv",
    .has_header = true,
    .style = &(const sp_text_style){sizeof(sp_escapes), prepare_csv, describe_csv, NULL},
    SP_TEXT_FORMAT_MEMBERS,
};

const sp_format sp_tsv_format = {
    .name = "tsv",
    .extension = ".tsv",
    .suffixes = "tsv",
    .has_header = true,
    .style = &(const sp_text_style){sizeof(sp_escapes), prepare_tsv, describe_tsv, NULL},
    SP_TEXT_FORMAT_MEMBERS,
};

const sp_format sp_hive_format = {
    .name = "hive",
    .extension = ".txt",
    .style = &(const sp_text_style){2 * sizeof(sp_escapes), prepare_hive, describe_hive, NULL},
    SP_TEXT_FORMAT_MEMBERS,
};
