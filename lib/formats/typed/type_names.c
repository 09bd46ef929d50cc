#include "formats/typed/type_names.h"

#include "base/text.h"
#include "values/cursor.h"
#include "values/names.h"

enum {
    LARGEST_SIZE = 100000000
};

static const struct {
    const char *name;
    sp_field_kind kind;
    unsigned width;
} types[] = {
    {"text", SP_FIELD_TEXT, 0},           {"binary", SP_FIELD_BINARY, 0},
    {"boolean", SP_FIELD_BOOLEAN, 1},     {"int8", SP_FIELD_INTEGER, 1},
    {"int16", SP_FIELD_INTEGER, 2},       {"int32", SP_FIELD_INTEGER, 4},
    {"int64", SP_FIELD_INTEGER, 8},       {"double", SP_FIELD_FLOAT, 8},
    {"date", SP_FIELD_DATE, 4},           {"time", SP_FIELD_TIME, 8},
    {"timestamp", SP_FIELD_TIMESTAMP, 8}, {"timestamp_tz", SP_FIELD_INSTANT, 8},
    {"uuid", SP_FIELD_UUID, 16},          {"json", SP_FIELD_JSON, 0},
};

void sp_add_type_name(sp_buffer *out, const sp_field *field)
{
    if (field->kind == SP_FIELD_DECIMAL) {
        sp_buffer_printf(out, "decimal(%u,%u)", field->precision, field->scale);
        return;
    }
    const char *name = "float"; /* the one that cannot be asked for */
    for (size_t i = 0; i < SP_COUNT(types); i++)
        if (types[i].kind == field->kind && types[i].width == field->width)
            name = types[i].name;
    sp_buffer_printf(out, "%s%s", field->is_unsigned ? "u" : "", name);
}

/* Passes a number and the spaces around it. A number that is too large stays too large. */
static bool take_number(sp_cursor *in, unsigned *number)
{
    const sp_slice rest = sp_slice_trim((sp_slice){in->at, (size_t)(in->end - in->at)});
    in->at = rest.data;
    const sp_slice digits = sp_take_digits(in);
    for (size_t i = 0; i < digits.size && *number < LARGEST_SIZE; i++)
        *number = *number * 10 + (unsigned)(digits.data[i] - '0');
    in->at = sp_slice_trim((sp_slice){in->at, (size_t)(in->end - in->at)}).data;
    return digits.size > 0;
}

sp_type_name sp_type_name_parse(sp_slice text)
{
    const char *bracket = memchr(text.data, '(', text.size);
    const sp_slice word = {text.data, bracket ? (size_t)(bracket - text.data) : text.size};
    sp_type_name name = {sp_slice_trim(word), bracket != NULL, .is_well_formed = true};
    if (bracket) {
        sp_cursor in = {bracket + 1, text.data + text.size};
        name.is_well_formed = take_number(&in, &name.size) &&
                              (!sp_scan_symbol(&in, ',') || take_number(&in, &name.scale)) &&
                              sp_scan_symbol(&in, ')') && in.at == in.end;
    }
    return name;
}

static bool parse_type(const char *text, sp_field *type)
{
    const sp_type_name name = sp_type_name_parse(sp_slice_of(text));
    for (size_t i = 0; i < SP_COUNT(types); i++) {
        *type = (sp_field){.kind = types[i].kind, .width = types[i].width};
        if (sp_is_one_of(text, types[i].name))
            return true;
    }
    *type = sp_decimal_field(name.size, name.scale);
    return sp_word_index("decimal|numeric", name.word.data, name.word.size) >= 0 &&
           name.is_well_formed && name.size >= 1 && name.size <= SP_DECIMAL256_DIGITS &&
           name.scale <= name.size;
}

/* A name is not empty, and it closes a quote that it opens. */
static bool is_name(const char *text)
{
    return *text && (*text != '"' || (text[1] && text[strlen(text) - 1] == '"'));
}

static splitplan_status refuse_item(const char *item, bool has_types, splitplan_error *error)
{
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "expected %s at \"%s\"",
                    has_types ? "COLUMN=TYPE" : "a column's name", item);
    if (!has_types)
        return sp_hint(error, "a name with a comma or an equals sign goes in double quotes");

    sp_buffer names = {0};
    for (size_t i = 0; i < SP_COUNT(types); i++)
        sp_buffer_printf(&names, "%s, ", types[i].name);
    sp_hint(error, "the types are %sand decimal(P,S) with up to %d digits", sp_buffer_text(&names),
            SP_DECIMAL256_DIGITS);
    sp_buffer_free(&names);
    return SPLITPLAN_ERROR_USAGE;
}

static splitplan_status apply_list(const sp_schema_request *request, bool has_types,
                                   sp_arena *arena, sp_schema *schema, splitplan_error *error)
{
    const sp_texts items = sp_split_names(arena, has_types ? request->settings.column_types
                                                           : request->settings.as_text);
    for (size_t i = 0; i < items.count; i++) {
        const char *name = items.items[i];
        const char *type_name = "text";
        sp_field type;
        size_t column = 0;
        if (sp_split_pair(arena, name, &name, &type_name) != has_types || !is_name(name) ||
            !parse_type(type_name, &type))
            return refuse_item(items.items[i], has_types, error);
        name = sp_unquote_name(arena, name);
        SP_TRY(sp_arena_check(arena, error));
        SP_TRY(sp_column_index(request->columns, request->column_count, name, &column, error));

        sp_field *field = &schema->fields[column];
        if (field->is_requested && (has_types || field->kind != SP_FIELD_TEXT))
            return sp_refuse(error, "column \"%s\" is given two types", name);
        type.column = field->column;
        type.is_requested = true;
        *field = type;
    }
    return sp_arena_check(arena, error);
}

splitplan_status sp_schema_apply_requests(const sp_schema_request *request, sp_arena *arena,
                                          sp_schema *schema, splitplan_error *error)
{
    if (apply_list(request, true, arena, schema, error) != SPLITPLAN_OK)
        return sp_error_prefix(error, "--column-types");
    if (apply_list(request, false, arena, schema, error) != SPLITPLAN_OK)
        return sp_error_prefix(error, "--as-text");
    return SPLITPLAN_OK;
}
