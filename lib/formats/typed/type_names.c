#include "formats/typed/type_names.h"

#include "base/slice.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define DIGITS "0123456789"
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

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

void sp_add_column_argument(sp_buffer *out, const char *name)
{
    if (name[0] != '\0' && name[strspn(name, WORD)] == '\0') {
        sp_buffer_add(out, name);
        return;
    }
    sp_buffer_add(out, "'\"");
    for (; *name; name++) {
        if (*name == '\'')
            sp_buffer_add(out, "'\\''");
        else if (*name == '"')
            sp_buffer_add(out, "\"\"");
        else
            sp_buffer_add_char(out, *name);
    }
    sp_buffer_add(out, "\"'");
}

/* Passes over `symbol`, if it is next, and over the spaces around it. */
static bool take(const char **at, char symbol)
{
    *at += strspn(*at, SPACES);
    if (**at != symbol)
        return false;
    *at += 1 + strspn(*at + 1, SPACES);
    return true;
}

/* A name is bare, or in double quotes with each one inside it doubled. */
static bool take_name(const char **at, sp_buffer *name)
{
    const char *text = *at + strspn(*at, SPACES);
    if (*text != '"') {
        *at = text + strcspn(text, ",=");
        const sp_slice bare = sp_slice_trim((sp_slice){text, (size_t)(*at - text)});
        sp_buffer_append(name, bare.data, bare.size);
        return bare.size > 0;
    }
    for (text++; *text; text++) {
        if (*text == '"' && *++text != '"') {
            *at = text;
            return true;
        }
        sp_buffer_add_char(name, *text);
    }
    return false;
}

static bool take_number(const char **at, unsigned *number)
{
    const size_t size = strspn(*at, DIGITS);
    *number = (unsigned)strtoul(*at, NULL, 10);
    *at += size;
    return size > 0 && size <= 2;
}

static bool take_type(const char **at, sp_field *type)
{
    const char *word = *at;
    const size_t size = strspn(word, WORD);
    *at += size;
    for (size_t i = 0; i < SP_COUNT(types); i++) {
        if (sp_word_index(types[i].name, word, size) == 0) {
            *type = (sp_field){.kind = types[i].kind, .width = types[i].width};
            return true;
        }
    }

    unsigned precision = 0;
    unsigned scale = 0;
    if (sp_word_index("decimal|numeric", word, size) < 0 || !take(at, '(') ||
        !take_number(at, &precision) || (take(at, ',') && !take_number(at, &scale)))
        return false;
    *type = sp_decimal_field(precision, scale);
    return take(at, ')') && precision >= 1 && precision <= SP_DECIMAL256_DIGITS &&
           scale <= precision;
}

/* The field of that name, or else the only one whose name differs from it just in case. */
static splitplan_status find_field(const sp_schema *schema, const char *name, sp_field **field,
                                   splitplan_error *error)
{
    sp_nearest nearest = {.typed = name};
    size_t matches = 0;
    for (int ignore_case = 0; ignore_case <= 1 && matches == 0; ignore_case++) {
        for (size_t c = 0; c < schema->count; c++) {
            const char *candidate = schema->fields[c].column->name;
            sp_nearest_offer(&nearest, candidate);
            if ((ignore_case ? strcasecmp(candidate, name) : strcmp(candidate, name)) == 0) {
                *field = &schema->fields[c];
                matches++;
            }
        }
    }
    if (matches == 1)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "the source has %s column \"%s\"",
                    matches == 0 ? "no" : "more than one", name);
    if (matches == 0 && nearest.best)
        sp_hint(error, "did you mean \"%s\"?", nearest.best);
    return SPLITPLAN_ERROR_USAGE;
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

static splitplan_status apply_item(const char **at, bool has_types, sp_buffer *name,
                                   sp_schema *schema, splitplan_error *error)
{
    const char *item = *at;
    sp_field type = {.kind = SP_FIELD_TEXT};
    if (!take_name(at, name) || (has_types && !(take(at, '=') && take_type(at, &type))) ||
        (!take(at, ',') && **at != '\0'))
        return refuse_item(item, has_types, error);
    const char *text = sp_buffer_text(name);
    SP_TRY(sp_buffer_check(name, error));

    sp_field *field = NULL;
    SP_TRY(find_field(schema, text, &field, error));
    if (field->is_requested && (has_types || field->kind != SP_FIELD_TEXT))
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "column \"%s\" is given two types", text);
    type.column = field->column;
    type.is_requested = true;
    *field = type;
    return SPLITPLAN_OK;
}

static splitplan_status apply_list(const char *list, bool has_types, sp_schema *schema,
                                   splitplan_error *error)
{
    splitplan_status status = SPLITPLAN_OK;
    while (status == SPLITPLAN_OK && list && list[strspn(list, SPACES)] != '\0') {
        sp_buffer name = {0};
        status = apply_item(&list, has_types, &name, schema, error);
        sp_buffer_free(&name);
    }
    if (status != SPLITPLAN_OK)
        sp_error_prefix(error, "--%s", has_types ? "column-types" : "as-text");
    return status;
}

splitplan_status sp_schema_apply_requests(const sp_config *config, sp_schema *schema,
                                          splitplan_error *error)
{
    SP_TRY(apply_list(config->format.column_types, true, schema, error));
    return apply_list(config->format.as_text, false, schema, error);
}
