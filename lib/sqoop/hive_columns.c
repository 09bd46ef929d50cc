/* The Hive type of each column: the existing table's, the one that the user maps, or an exact one.
 */
#include "sqoop/hive.h"

#include "base/text.h"
#include "db/urls/settings.h"
#include "formats/text/hive_types.h"
#include "formats/typed/field.h"
#include "sqoop/decode.h"

#include <string.h>
#include <strings.h>

static const char *mapped_type(const sp_text_list *mappings, const char *column)
{
    for (size_t i = 0; i + 1 < mappings->count; i += 2) {
        if (strcasecmp(mappings->items[i], column) == 0)
            return mappings->items[i + 1];
    }
    return NULL;
}

/* The place of a column among the first `count`, or `count`. Hive ignores case. */
static size_t find_column(const sp_hive_load *load, size_t count, const char *name)
{
    size_t c = 0;
    while (c < count && strcasecmp(load->columns[c].name, name) != 0)
        c++;
    return c;
}

static splitplan_status check_names(const sp_hive_load *load, const sp_text_list *mappings,
                                    splitplan_error *error)
{
    const char *key = sp_hive_partition_key(load);
    for (size_t c = 0; c < load->column_count; c++) {
        const char *name = load->columns[c].name;
        if (find_column(load, c, name) < c || (key && strcasecmp(key, name) == 0)) {
            sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                            "the Hive table would have two columns named \"%s\"", name);
            return sp_hint(error, "the partition key counts as one; leave the other out with "
                                  "--columns, or rename it with AS in --query");
        }
    }
    for (size_t i = 0; !load->arguments->all_tables && i < mappings->count; i += 2) {
        if (find_column(load, load->column_count, mappings->items[i]) == load->column_count)
            return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                           "--map-column-hive names \"%s\", which is not imported",
                           mappings->items[i]);
    }
    return SPLITPLAN_OK;
}

/* Text is read by position. A column may be renamed only where no other has come or gone. */
static bool keeps_place(const sp_hive_load *load, size_t column)
{
    const sp_text_list *names = &load->existing->names;
    if (column >= names->count)
        return false;
    const size_t namesake = find_column(load, load->column_count, names->items[column]);
    return namesake == column || (namesake == load->column_count && names->count == namesake);
}

static splitplan_status take_existing_types(sp_hive_load *load, splitplan_error *error)
{
    const sp_hive_table *table = load->existing;
    for (size_t i = 0; i < table->names.count; i++) {
        const size_t c =
            table->is_parquet ? find_column(load, load->column_count, table->names.items[i]) : i;
        if (c < load->column_count && (table->is_parquet || keeps_place(load, c)))
            load->types[c] = table->types.items[i];
    }
    for (size_t c = 0; c < load->column_count; c++) {
        if (load->types[c])
            continue;
        sp_error_format(error, SPLITPLAN_ERROR_USAGE, "the Hive table has no column \"%s\"%s",
                        load->columns[c].name,
                        table->is_parquet ? ""
                                          : sp_arena_printf(load->arena, " in place %zu", c + 1));
        return sp_hint(error, "list the table's columns in its order with --columns or --query, "
                              "alter the table, or name another with --hive-table");
    }
    return SPLITPLAN_OK;
}

static const char *integer_type(const sp_field *field)
{
    const unsigned width = field->is_unsigned ? 2 * field->width : field->width;
    if (width > 8)
        return "DECIMAL(20,0)";
    if (width == 8)
        return "BIGINT";
    return width == 1 ? "TINYINT" : "INT";
}

static const char *field_type(const sp_hive_load *load, const sp_field *field)
{
    const bool is_parquet = load->options->format.hive_parquet;
    switch (field->kind) {
    case SP_FIELD_BOOLEAN:
        return "BOOLEAN";
    case SP_FIELD_INTEGER:
        return integer_type(field);
    case SP_FIELD_FLOAT:
        return is_parquet && field->width == 4 ? "FLOAT" : "DOUBLE";
    case SP_FIELD_DECIMAL:
        return sp_arena_printf(load->arena, "DECIMAL(%u,%u)", field->precision, field->scale);
    case SP_FIELD_BINARY:
        return is_parquet ? "BINARY" : "STRING";
    case SP_FIELD_DATE:
        return is_parquet ? "DATE" : "STRING";
    case SP_FIELD_INSTANT:
    case SP_FIELD_TIMESTAMP:
        return is_parquet ? "TIMESTAMP" : "STRING";
    default:
        return "STRING";
    }
}

static bool is_flag(const splitplan_options *options, const splitplan_column *column)
{
    return sp_is_one_of(column->native_type, "bit(1)") ||
           (sp_is_one_of(column->native_type, "bit") && column->precision == 1) ||
           (sp_is_one_of(column->native_type, "tinyint(1)") && options->format.tinyint1_is_bit);
}

/* In text, Java's type decides what is written, so it decides how to read it. */
static const char *text_type(const sp_hive_load *load, const sp_field *field, const char *java)
{
    static const char *const types[][2] = {{"String", "STRING"},
                                           {"Boolean", "BOOLEAN"},
                                           {"Integer", "INT"},
                                           {"Long", "BIGINT"},
                                           {"Float|Double", "DOUBLE"}};
    const splitplan_column *column = field->column;
    if (!java && is_flag(load->options, column))
        return "BOOLEAN";
    if (java && sp_starts_with(java, "java.lang."))
        java += strlen("java.lang.");
    for (size_t i = 0; i < SP_COUNT(types); i++) {
        if (sp_is_one_of(java, types[i][0]))
            return types[i][1];
    }
    if (column->type == SPLITPLAN_TYPE_DECIMAL && field->kind == SP_FIELD_TEXT)
        sp_log_warning(
            &load->options->hooks,
            "column \"%s\" becomes a Hive STRING, as no DECIMAL is sure to hold its numbers; "
            "--map-column-hive can choose one",
            column->name);
    return field_type(load, field);
}

static splitplan_status choose_for_text(sp_hive_load *load, const sp_schema *schema,
                                        splitplan_error *error)
{
    sp_text_list java_types = {0};
    SP_TRY(sp_read_mappings(load->arena, load->arguments, "map-column-java", &java_types, error));
    sp_buffer list = {0};
    for (size_t c = 0; c < schema->count; c++) {
        if (!load->types[c])
            load->types[c] = text_type(load, &schema->fields[c],
                                       mapped_type(&java_types, load->columns[c].name));
        sp_buffer_printf(&list, "%s%s", c > 0 ? ";" : "", load->types[c]);
    }
    load->options->format.hive_types = sp_arena_take(load->arena, &list);
    return SPLITPLAN_OK;
}

/* The name in "column-types" of a type that holds just what the Hive type does, or NULL. */
static const char *stored_type(sp_arena *arena, const splitplan_column *column, sp_hive_type type)
{
    switch (type.kind) {
    case SP_HIVE_STRING:
        return type.size == 0 || (column->type == SPLITPLAN_TYPE_TEXT && !column->is_dynamic &&
                                  column->precision > 0 && (unsigned)column->precision <= type.size)
                   ? "text"
                   : NULL;
    case SP_HIVE_BINARY:
        return "binary";
    case SP_HIVE_BOOLEAN:
        return "boolean";
    case SP_HIVE_INTEGER:
        return sp_arena_printf(arena, "int%u", type.size);
    case SP_HIVE_FLOAT:
        return type.size == 64 ? "double" : NULL;
    case SP_HIVE_DECIMAL:
        return sp_arena_printf(arena, "decimal(%u,%u)", type.size, type.scale);
    case SP_HIVE_DATE:
        return "date";
    case SP_HIVE_TIMESTAMP:
        return "timestamp";
    default:
        return NULL;
    }
}

static bool is_same_type(sp_hive_type a, sp_hive_type b)
{
    return a.kind == b.kind && a.size == b.size && a.scale == b.scale;
}

/* Hive does not convert what it reads from Parquet, so the file must have the table's type. */
static splitplan_status store_as(sp_hive_load *load, const sp_field *field, const char *hive_type,
                                 splitplan_error *error)
{
    const sp_hive_type wanted = sp_hive_type_parse(sp_slice_of(hive_type));
    const char *own = field_type(load, field);
    if (is_same_type(wanted, sp_hive_type_parse(sp_slice_of(own))))
        return SPLITPLAN_OK;
    const char *name = field->column->name;
    const char *stored = stored_type(load->arena, field->column, wanted);
    if (!stored || field->is_requested) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                        "column \"%s\" is stored in Parquet as %s, which Hive cannot read as %s",
                        name, own, hive_type);
        return sp_hint(error, "make the Hive column a %s, or import text", own);
    }
    sp_buffer request = {0};
    sp_buffer_add_quoted(&request, '"', '"', name, strlen(name));
    sp_buffer_printf(&request, "=%s", stored);
    load->options->format.column_types = sp_list_with(
        load->arena, load->options->format.column_types, sp_arena_take(load->arena, &request));
    return SPLITPLAN_OK;
}

static splitplan_status choose_for_parquet(sp_hive_load *load, const sp_schema *schema,
                                           splitplan_error *error)
{
    for (size_t c = 0; c < schema->count; c++) {
        if (load->types[c])
            SP_TRY(store_as(load, &schema->fields[c], load->types[c], error));
        else
            load->types[c] = field_type(load, &schema->fields[c]);
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_hive_choose_types(sp_hive_load *load, splitplan_error *error)
{
    sp_text_list mappings = {0};
    SP_TRY(sp_read_mappings(load->arena, load->arguments, "map-column-hive", &mappings, error));
    SP_TRY(check_names(load, &mappings, error));
    load->types = sp_arena_array(load->arena, load->column_count + 1, sizeof *load->types);
    if (!load->types)
        return sp_out_of_memory(error);
    if (load->existing)
        SP_TRY(take_existing_types(load, error));
    for (size_t c = 0; !load->existing && c < load->column_count; c++)
        load->types[c] = mapped_type(&mappings, load->columns[c].name);

    splitplan_options quiet = *load->options;
    quiet.hooks.log = NULL;
    sp_schema schema = {0};
    SP_TRY(
        sp_schema_choose(load->arena, &quiet, load->columns, load->column_count, &schema, error));
    SP_TRY(load->options->format.hive_parquet ? choose_for_parquet(load, &schema, error)
                                              : choose_for_text(load, &schema, error));
    return sp_arena_check(load->arena, error);
}
