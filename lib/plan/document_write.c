/* A plan as JSON. Every function here returns NULL if memory runs out, and passes a NULL on. */
#include "base/utf8.h"
#include "plan/document.h"

#include <string.h>

const sp_member sp_source_texts[] = {{"table", offsetof(sp_plan_source, table)},
                                     {"columns", offsetof(sp_plan_source, columns)},
                                     {"where", offsetof(sp_plan_source, where)},
                                     {"query", offsetof(sp_plan_source, query)},
                                     {"split_by", offsetof(sp_plan_source, split_by)},
                                     {"key_min", offsetof(sp_plan_source, key_min)},
                                     {"key_max", offsetof(sp_plan_source, key_max)},
                                     {"dialect", offsetof(sp_plan_source, dialect)},
                                     {NULL, 0}};

const sp_member sp_part_flags[] = {{"unsigned", offsetof(sp_key_part, column.is_unsigned)},
                                   {"dynamic", offsetof(sp_key_part, column.is_dynamic)},
                                   {"not_null", offsetof(sp_key_part, not_null)},
                                   {"descending", offsetof(sp_key_part, descending)},
                                   {"nulls_last", offsetof(sp_key_part, nulls_last)},
                                   {"address", offsetof(sp_key_part, is_address)},
                                   {"tie_breaker", offsetof(sp_key_part, is_tie_breaker)},
                                   {NULL, 0}};

const sp_member sp_split_counts[] = {
    {"estimated_rows", offsetof(splitplan_split, estimated_rows)},
    {"estimated_low", offsetof(splitplan_split, estimated_low)},
    {"estimated_high", offsetof(splitplan_split, estimated_high)},
    {"estimated_bytes", offsetof(splitplan_split, estimated_bytes)},
    {"rows", offsetof(splitplan_split, rows)},
    {NULL, 0}};

/* These two take over both arguments, and return the container or NULL. */

static json_t *with(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *appended(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *take_string(sp_buffer *buffer)
{
    const char *text = sp_buffer_text(buffer);
    json_t *string = buffer->failed ? NULL : json_string(text);
    sp_buffer_free(buffer);
    return string;
}

static bool is_plain(const char *text, size_t size)
{
    return strnlen(text, size) == size && sp_utf8_is_valid(text, size);
}

static json_t *hex_string(const char *bytes, size_t size)
{
    sp_buffer hex = {0};
    sp_buffer_add(&hex, "\\x");
    sp_buffer_add_hex(&hex, bytes, size);
    return take_string(&hex);
}

static json_t *exact_text(const char *text)
{
    if (!text)
        return json_null();
    return is_plain(text, strlen(text))
               ? json_string(text)
               : with(json_object(), "hex", hex_string(text, strlen(text)));
}

static json_t *prose(const char *text)
{
    sp_buffer readable = {0};
    if (text)
        sp_buffer_add_readable(&readable, text, strlen(text));
    return take_string(&readable);
}

static bool needs_hex(const splitplan_value *value)
{
    return value->data && value->type != SPLITPLAN_TYPE_BINARY &&
           !is_plain(value->data, value->size);
}

static json_t *write_value(const splitplan_value *value)
{
    if (!value->data)
        return json_null();
    return value->type == SPLITPLAN_TYPE_BINARY || needs_hex(value)
               ? hex_string(value->data, value->size)
               : json_stringn(value->data, value->size);
}

static json_t *write_type(const splitplan_value *value)
{
    sp_buffer name = {0};
    sp_buffer_add(&name, splitplan_type_name((splitplan_type)value->type));
    sp_buffer_add(&name, needs_hex(value) ? SP_HEX_TYPE_SUFFIX : "");
    return take_string(&name);
}

static json_t *write_each(splitplan_bound bound, json_t *(*write)(const splitplan_value *))
{
    json_t *array = bound.count > 0 ? json_array() : json_null();
    for (size_t i = 0; i < bound.count; i++)
        array = appended(array, write(&bound.values[i]));
    return array;
}

static bool needs_types(const sp_key *key, splitplan_bound bound)
{
    for (size_t i = 0; i < bound.count; i++) {
        const splitplan_value *value = &bound.values[i];
        if (needs_hex(value) || (value->data && value->type != key->parts[i].column.type))
            return true;
    }
    return false;
}

static json_t *write_split(const sp_key *key, const splitplan_split *split, size_t index)
{
    json_t *object = with(json_object(), "index", json_integer((json_int_t)index));
    object = with(object, "lower", write_each(split->lower, write_value));
    if (needs_types(key, split->lower))
        object = with(object, "lower_types", write_each(split->lower, write_type));
    object = with(object, "upper", write_each(split->upper, write_value));
    if (needs_types(key, split->upper))
        object = with(object, "upper_types", write_each(split->upper, write_type));
    if (split->predicate)
        object = with(object, "predicate", exact_text(split->predicate));
    if (split->query)
        object = with(object, "query", exact_text(split->query));

    /* This one is always there. */
    object = with(object, "estimated_rows", json_null());
    for (const sp_member *member = sp_split_counts; member->name; member++) {
        const int64_t count =
            *(const int64_t *)(const void *)((const char *)split + member->offset);
        if (count >= 0)
            object = with(object, member->name, json_integer(count));
    }
    return object;
}

static json_t *write_splits(const sp_key *key, const splitplan_split *splits, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; array && i < count; i++)
        array = appended(array, write_split(key, &splits[i], i));
    return array;
}

static json_t *write_source(const splitplan_plan *plan)
{
    json_t *object = with(json_object(), "description", prose(plan->info.source));
    for (const sp_member *member = sp_source_texts; member->name; member++) {
        const char *text =
            *(const char *const *)(const void *)((const char *)&plan->source + member->offset);
        if (text)
            object = with(object, member->name, exact_text(text));
    }
    return object;
}

static json_t *write_part(const sp_key_part *part)
{
    const splitplan_column *column = &part->column;
    json_t *object = with(json_object(), "expression", exact_text(part->expression));
    object = with(object, "name", exact_text(column->name));
    object = with(object, "type", json_string(splitplan_type_name(column->type)));
    object = with(object, "native_type", exact_text(column->native_type));
    object = with(object, "precision", json_integer(column->precision));
    object = with(object, "scale", json_integer(column->scale));
    for (const sp_member *member = sp_part_flags; member->name; member++)
        object = with(object, member->name,
                      json_boolean(*(const bool *)((const char *)part + member->offset)));
    return object;
}

static json_t *write_key(const splitplan_plan *plan)
{
    json_t *parts = json_array();
    for (size_t i = 0; i < plan->key.count; i++)
        parts = appended(parts, write_part(&plan->key.parts[i]));
    return with(with(json_object(), "description", prose(plan->info.key)), "parts", parts);
}

static json_t *write_ratio(double ratio)
{
    return ratio > 0 ? json_real(ratio) : json_null();
}

static json_t *write_skew(const splitplan_plan_info *info)
{
    json_t *object = with(json_object(), "ratio", write_ratio(info->ratio));
    object = with(object, "flagged", json_boolean(info->flagged));
    object = with(object, "uniform_ratio", write_ratio(info->uniform_ratio));
    object = with(object, "balances_bytes", json_boolean(info->balances_bytes));
    return with(object, "byte_ratio", write_ratio(info->byte_ratio));
}

static json_t *write_warnings(const splitplan_plan_info *info)
{
    json_t *array = json_array();
    for (size_t i = 0; i < info->warning_count; i++) {
        json_t *object = with(json_object(), "code", prose(info->warnings[i].code));
        object = with(object, "message", prose(info->warnings[i].message));
        array = appended(array, with(object, "remedy", prose(info->warnings[i].remedy)));
    }
    return array;
}

json_t *sp_plan_to_document(const splitplan_plan *plan)
{
    const splitplan_plan_info *info = &plan->info;
    json_t *root = with(json_object(), "version", json_integer(SP_PLAN_VERSION));
    root = with(root, "strategy", json_string(splitplan_strategy_name(info->strategy)));
    root = with(root, "method", prose(info->method));
    root = with(root, "source", write_source(plan));
    root = with(root, "key", write_key(plan));
    root = with(root, "requested_splits", json_integer((json_int_t)info->requested_splits));
    root = with(root, "splits", write_splits(&plan->key, info->splits, info->split_count));
    root = with(root, "null_split",
                info->null_split == SIZE_MAX ? json_null()
                                             : json_integer((json_int_t)info->null_split));
    root = with(root, "skew", write_skew(info));
    root = with(root, "access", json_string(splitplan_access_name(info->access)));
    root = with(root, "passes", json_integer((json_int_t)info->passes));
    root = with(root, "consistency", json_string(splitplan_consistency_name(info->consistency)));
    root = with(root, "consistency_note", prose(info->consistency_note));
    root = with(root, "warnings", write_warnings(info));
    return with(root, "uniform_splits",
                write_splits(&plan->key, info->uniform_splits, info->uniform_split_count));
}

static int collect(const char *bytes, size_t size, void *buffer)
{
    sp_buffer_append(buffer, bytes, size);
    return 0;
}

splitplan_status splitplan_plan_to_json(const splitplan_plan *plan, char **json,
                                        splitplan_error *error)
{
    sp_buffer text = {0};
    json_t *document = sp_plan_to_document(plan);
    const size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(6);
    const bool written = document && json_dump_callback(document, collect, &text, flags) == 0;
    json_decref(document);
    sp_buffer_append(&text, "\n", sizeof "\n");

    *json = NULL;
    if (written && !text.failed && text.size <= SP_MAX_PLAN_BYTES) {
        *json = text.data;
        return SPLITPLAN_OK;
    }
    const bool too_large = text.size > SP_MAX_PLAN_BYTES;
    sp_buffer_free(&text);
    if (!too_large)
        return sp_out_of_memory(error);
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "the plan is past the limit of %d bytes as JSON",
                    SP_MAX_PLAN_BYTES);
    return sp_hint(error, "ask for fewer splits, or put a long query in a view");
}
