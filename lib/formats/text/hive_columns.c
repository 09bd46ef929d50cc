#include "formats/text/hive_columns.h"

#include "base/utf8.h"
#include "formats/row.h"
#include "formats/text/convert.h"
#include "formats/text/hive_types.h"
#include "formats/text/sqoop.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct sp_hive_column {
    const sp_sqoop_settings *settings;
    const char *name;
    sp_slice type_name;
    sp_hive_type type;
    sp_slice null; /* the table's marker */
    char escape;
    bool is_first;
    bool always_fits; /* the source's own type keeps every value within the Hive type */
};

static splitplan_status refuse_marker(const sp_hive_column *column, splitplan_error *error)
{
    sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                    "column \"%s\" holds the text \"%s\", which Hive would read as NULL",
                    column->name, column->null.data);
    return sp_hint(error, "with --null-string '\\\\N' --escaped-by '\\\\' no text can be taken for "
                          "NULL; --keep-raw-delimiters writes the value as Sqoop does");
}

static splitplan_status refuse_type(const sp_hive_column *column, sp_slice text,
                                    splitplan_error *error)
{
    if (!sp_utf8_is_valid(text.data, text.size)) {
        sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                        "column \"%s\" holds text that is not UTF-8, which Hive would change",
                        column->name);
        return sp_hint(error, "make it a BINARY column, as with --map-column-hive");
    }
    sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                    "column \"%s\" holds %s, which a Hive %.*s cannot hold", column->name,
                    sp_excerpt_of(text).text, (int)column->type_name.size, column->type_name.data);
    return sp_hint(error, "give the Hive column a type that can, such as STRING, with "
                          "--map-column-hive or ALTER TABLE; or round or cast it in --query");
}

static splitplan_status check(const void *context, sp_slice text, splitplan_error *error)
{
    const sp_hive_column *column = context;
    if (sp_slice_equal(text, column->null))
        return refuse_marker(column, error);
    if (!column->always_fits && !sp_hive_type_holds(column->type, text, column->escape))
        return refuse_type(column, text, error);
    if (!column->is_first || text.size < 3 || memcmp(text.data, BYTE_ORDER_MARK, 3) != 0)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                    "column \"%s\" holds text that starts with a byte-order mark, which Hive drops "
                    "from the start of a file",
                    column->name);
    return sp_hint(error, "put another column first, or use --as-parquetfile");
}

/* A float's digits are the fewest that name it, so they need no slow proof. */
static bool always_fits(const splitplan_column *source, sp_hive_type type)
{
    return !source->is_dynamic && source->type == SPLITPLAN_TYPE_FLOAT &&
           type.kind == SP_HIVE_FLOAT && type.size == 64;
}

splitplan_status sp_hive_columns_read(const sp_part_spec *parts, sp_arena *arena,
                                      const sp_hive_column **columns, splitplan_error *error)
{
    const sp_sqoop_settings *settings = parts->spec->settings;
    const char *rest = settings->hive_types;
    sp_hive_column *items = sp_arena_array(arena, parts->column_count, sizeof *items);
    if (!items)
        return sp_out_of_memory(error);

    size_t count = 0;
    for (; *rest && count < parts->column_count; count++) {
        const sp_slice name = {rest, strcspn(rest, ";")};
        const sp_hive_type type = sp_hive_type_parse(name);
        items[count] = (sp_hive_column){.settings = settings,
                                        .name = parts->columns[count].name,
                                        .type_name = name,
                                        .type = type,
                                        .null = sp_slice_of(settings->null_string),
                                        .escape = sp_slice_of(settings->escaped_by).data[0],
                                        .is_first = count == 0,
                                        .always_fits = always_fits(&parts->columns[count], type)};
        rest += name.size + (rest[name.size] == ';');
    }
    *columns = items;
    if (*rest || count < parts->column_count)
        return sp_refuse(error,
                         "--hive-types must have one type for each of the source's %zu columns",
                         parts->column_count);
    return SPLITPLAN_OK;
}

static sp_convert_fn converter_for(sp_hive_kind kind, splitplan_type type, sp_convert_fn java)
{
    switch (kind) {
    case SP_HIVE_BINARY:
        return sp_convert_to_base64;
    case SP_HIVE_BOOLEAN:
        return sp_convert_to_boolean_if_bit;
    case SP_HIVE_INTEGER:
    case SP_HIVE_FLOAT:
    case SP_HIVE_DECIMAL:
        if (type == SPLITPLAN_TYPE_BOOLEAN)
            return sp_convert_to_java_integer;
        return java == sp_convert_to_boolean_if_bit ? NULL : java;
    default:
        return java;
    }
}

void sp_hive_column_adapt(const sp_hive_column *columns, size_t column, splitplan_type type,
                          sp_field_style *style)
{
    const sp_hive_column *hive = &columns[column];
    const sp_hive_kind kind = hive->type.kind;
    style->convert = converter_for(kind, type, style->convert);
    /* These read any other marker as a value. */
    if (kind == SP_HIVE_STRING || kind == SP_HIVE_BINARY)
        style->null = hive->null;
    if (!hive->settings->keep_raw_delimiters)
        style->check = (sp_field_check){check, hive};
}
