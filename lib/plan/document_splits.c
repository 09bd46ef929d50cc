/*
 * The splits of a plan's JSON. They must be the ranges between one list of cuts. That the cuts rise
 * is checked here as far as they are exact numbers; only the server can order the rest.
 */
#include "plan/document.h"
#include "values/decimal.h"
#include "values/types.h"

#include <stdio.h>
#include <string.h>

static splitplan_status read_type(const json_t *name, splitplan_type *type, bool *is_hex,
                                  splitplan_error *error)
{
    char plain[32];
    (void)snprintf(plain, sizeof plain, "%s", json_is_string(name) ? json_string_value(name) : "");
    char *suffix = strchr(plain, ':');
    *is_hex = suffix && strcmp(suffix, SP_HEX_TYPE_SUFFIX) == 0;
    if (*is_hex)
        *suffix = '\0';
    return sp_type_parse(plain, type) ? SPLITPLAN_OK
                                      : sp_refuse(error, "there is no type \"%s\"", plain);
}

static splitplan_status read_value(const json_t *item, const json_t *type_name, splitplan_type type,
                                   sp_arena *arena, splitplan_value *value, splitplan_error *error)
{
    bool is_hex = false;
    if (type_name)
        SP_TRY(read_type(type_name, &type, &is_hex, error));
    value->type = type;
    if (json_is_null(item))
        return SPLITPLAN_OK;
    if (!json_is_string(item))
        return sp_refuse(error, "a key's values are written as strings, so that they stay exact");
    sp_slice bytes = {json_string_value(item), json_string_length(item)};
    if (is_hex || type == SPLITPLAN_TYPE_BINARY)
        SP_TRY(sp_json_read_hex(item, arena, &bytes, error));
    *value = sp_value_copy(arena, (splitplan_value){bytes.data, (uint32_t)bytes.size, type});
    return sp_arena_check(arena, error);
}

static splitplan_status read_bound(const json_t *split, const char *name, const char *types_name,
                                   splitplan_plan *plan, splitplan_bound *bound,
                                   splitplan_error *error)
{
    const json_t *list = json_object_get(split, name);
    const json_t *types = json_object_get(split, types_name);
    const size_t count = json_array_size(list);
    if (json_is_null(list))
        return SPLITPLAN_OK;
    if (count == 0)
        return sp_refuse(error, "\"%s\" must be null or a list of values", name);
    if (count > plan->key.count)
        return sp_refuse(error, "\"%s\" has more values than the key has parts", name);
    if (types && json_array_size(types) != count)
        return sp_refuse(error, "\"%s\" must have a type for each value", types_name);

    splitplan_value *values = sp_arena_array(&plan->arena, count, sizeof *values);
    if (!values)
        return sp_out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        SP_TRY(read_value(json_array_get(list, i), json_array_get(types, i),
                          plan->key.parts[i].column.type, &plan->arena, &values[i], error));
    *bound = (splitplan_bound){values, count};
    return SPLITPLAN_OK;
}

static splitplan_status read_split(const json_t *object, size_t position, splitplan_plan *plan,
                                   splitplan_split *split, splitplan_error *error)
{
    int64_t index = (int64_t)position;
    SP_TRY(sp_json_read_count(object, "index", SP_MAX_SPLITS, &index, error));
    if (index != (int64_t)position) {
        (void)sp_refuse(error, "its index is %d, so splits are missing, repeated or out of order",
                        (int)index);
        return sp_hint(error, "keep the plan whole, and choose splits with --split");
    }
    SP_TRY(read_bound(object, "lower", "lower_types", plan, &split->lower, error));
    SP_TRY(read_bound(object, "upper", "upper_types", plan, &split->upper, error));
    SP_TRY(sp_json_read_text(object, "predicate", &plan->arena, &split->predicate, error));
    SP_TRY(sp_json_read_text(object, "query", &plan->arena, &split->query, error));
    for (const sp_member *member = sp_split_counts; member->name; member++) {
        int64_t *count = (int64_t *)(void *)((char *)split + member->offset);
        *count = -1;
        SP_TRY(sp_json_read_count(object, member->name, INT64_MAX, count, error));
    }
    return SPLITPLAN_OK;
}

static splitplan_status read_list(const json_t *list, splitplan_plan *plan,
                                  splitplan_split **splits, splitplan_error *error)
{
    const size_t count = json_array_size(list);
    if (count > SP_MAX_SPLITS)
        return sp_refuse(error, "it has %zu splits, and the limit is %d", count, SP_MAX_SPLITS);
    *splits = sp_arena_array(&plan->arena, count + 1, sizeof **splits);
    if (!*splits)
        return sp_out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        if (read_split(json_array_get(list, i), i, plan, &(*splits)[i], error) != SPLITPLAN_OK)
            return sp_error_prefix(error, "split %zu", i);
    return SPLITPLAN_OK;
}

static bool read_exact_number(const splitplan_value *value, sp_decimal *number)
{
    splitplan_error ignored;
    return value->data &&
           (value->type == SPLITPLAN_TYPE_INTEGER || value->type == SPLITPLAN_TYPE_DECIMAL) &&
           sp_decimal_parse(value->data, value->size, number, &ignored) == SPLITPLAN_OK;
}

/* Whether `a` is known to come after `b`. */
static bool is_after(const sp_key *key, splitplan_bound a, splitplan_bound b)
{
    const size_t part = sp_shared_values(a, b);
    sp_decimal left;
    sp_decimal right;
    if (part == a.count || part == b.count)
        return part > 0 && a.count > b.count;
    if (!read_exact_number(&a.values[part], &left) || !read_exact_number(&b.values[part], &right))
        return false;
    const int order = sp_decimal_compare(&left, &right);
    return key->parts[part].descending ? order < 0 : order > 0;
}

static splitplan_status check_join(const sp_key *key, splitplan_bound upper, splitplan_bound lower,
                                   size_t index, splitplan_error *error)
{
    const char *fault = "overlap or leave a gap";
    if (upper.count == 0 || lower.count == 0 || is_after(key, upper, lower))
        fault = "overlap";
    else if (sp_is_same_cut(upper, lower))
        return SPLITPLAN_OK;
    else if (is_after(key, lower, upper))
        fault = "leave a gap";
    (void)sp_refuse(error, "splits %zu and %zu %s", index - 1, index, fault);
    return sp_hint(error, "each split's \"lower\" must be the \"upper\" of the one before");
}

static splitplan_status check_cover(const splitplan_plan *plan, splitplan_error *error)
{
    const splitplan_split *splits = plan->splits;
    const size_t count = plan->info.split_count;
    if (splits[0].lower.count > 0)
        return sp_refuse(error,
                         "it leaves a gap before the first split, whose \"lower\" is not null");
    if (splits[count - 1].upper.count > 0)
        return sp_refuse(error,
                         "it leaves a gap after the last split, whose \"upper\" is not null");
    for (size_t i = 1; i < count; i++) {
        if (plan->info.strategy != SPLITPLAN_STRATEGY_STREAM)
            SP_TRY(check_join(&plan->key, splits[i - 1].upper, splits[i].lower, i, error));
        else if (splits[i - 1].upper.count > 0 || splits[i].lower.count > 0)
            return sp_refuse(error, "it is a stream plan, which can have no cuts");
        if (is_after(&plan->key, splits[i].lower, splits[i].upper))
            return sp_refuse(error, "split %zu ends before it starts, so its neighbours overlap",
                             i);
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_read_splits(const json_t *document, splitplan_plan *plan,
                                splitplan_error *error)
{
    const json_t *list = json_object_get(document, "splits");
    splitplan_split *splits = NULL;
    if (json_array_size(list) == 0)
        return sp_refuse(error, "it has no \"splits\"");
    SP_TRY(read_list(list, plan, &splits, error));
    SP_TRY(sp_plan_set_splits(plan, splits, json_array_size(list), error));
    SP_TRY(check_cover(plan, error));
    for (size_t i = 0; i < plan->info.split_count; i++)
        if (!plan->splits[i].predicate)
            return sp_refuse(error, "split %zu has no \"predicate\"", i);

    list = json_object_get(document, "uniform_splits");
    if (read_list(list, plan, &splits, error) != SPLITPLAN_OK)
        return sp_error_prefix(error, "\"uniform_splits\"");
    plan->info.uniform_splits = splits;
    plan->info.uniform_split_count = json_array_size(list);
    return SPLITPLAN_OK;
}
