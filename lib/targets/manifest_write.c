/* Writing the manifest. */
#include "plan/plan.h"
#include "targets/json.h"

#include <math.h>

static json_t *new_part(const sp_manifest_draft *draft, size_t split, const char *run_id)
{
    json_t *record = sp_part_to_json(&draft->parts[split]);
    record = sp_json_set(record, "split", json_integer((json_int_t)split));
    if (draft->resumed && draft->resumed[split])
        record = sp_json_set(record, "resumed", json_true());
    return run_id ? sp_json_set(record, "label", sp_json_text(run_id)) : record;
}

static json_int_t total(const json_t *parts, const char *key)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(parts); i++)
        sum += (uint64_t)json_integer_value(json_object_get(json_array_get(parts, i), key));
    return (json_int_t)sum;
}

json_t *sp_manifest_to_json(const sp_manifest_draft *draft, const char *run_id, json_t *parts)
{
    const sp_outcome *outcome = draft->outcome;
    const json_t *description = draft->description;
    if (draft->merged)
        parts = sp_json_append(parts, sp_part_to_json(draft->merged));
    for (size_t split = 0; !draft->merged && split < draft->plan->info.split_count; split++)
        parts = sp_json_append(parts, new_part(draft, split, run_id));

    /* clang-format off */
    json_t *manifest = json_pack(
        "{s:i, s:I, s:I, s:f, s:s, s:o, s:I, s:I, s:b, s:O, s:O}",
        "version", SP_MANIFEST_VERSION,
        "rows", total(parts, "rows"),
        "bytes", total(parts, "bytes"),
        "seconds", round(outcome->seconds * 1000) / 1000,
        "consistency", splitplan_consistency_name(outcome->consistency),
        "consistency_note", sp_json_text(outcome->consistency_note ? outcome->consistency_note : ""),
        "connections", (json_int_t)outcome->connections,
        "retries", (json_int_t)outcome->retries,
        "verified", outcome->verified,
        "job", json_object_get(description, "job"),
        "format", json_object_get(description, "format"));
    /* clang-format on */
    if (outcome->left_out.rows > 0)
        manifest = sp_json_set(manifest, "left_out",
                               json_pack("{s:I, s:o}", "rows", (json_int_t)outcome->left_out.rows,
                                         "row_digest", sp_hash_to_json(outcome->left_out.digest)));
    if (draft->merged)
        manifest = sp_json_set(manifest, "merge_key", sp_json_text(draft->merge_key));
    if (draft->time_zone)
        manifest = sp_json_set(manifest, "time_zone", sp_json_text(draft->time_zone));
    manifest =
        sp_json_set(manifest, "columns", json_incref(json_object_get(description, "columns")));
    manifest = sp_json_set(manifest, "parts", parts);
    return sp_json_set(manifest, "plan", sp_plan_to_document(draft->plan));
}
