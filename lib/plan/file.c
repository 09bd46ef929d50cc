/* A plan as the text of a file. */
#include "base/json.h"
#include "base/text_file.h"
#include "plan/plan.h"

splitplan_status splitplan_plan_to_json(const splitplan_plan *plan, char **json,
                                        splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    sp_buffer text = {0};
    json_t *document = sp_plan_to_document(plan);
    sp_json_dump(document, JSON_INDENT(2) | JSON_REAL_PRECISION(6), &text);
    json_decref(document);
    sp_buffer_add_char(&text, '\0');

    splitplan_status status = sp_buffer_check(&text, error);
    if (text.size > SP_MAX_PLAN_BYTES) {
        (void)sp_refuse(error, "the plan is past the limit of %d bytes as JSON", SP_MAX_PLAN_BYTES);
        status = sp_hint(error, "ask for fewer splits, or put a long query in a view");
    }
    if (status != SPLITPLAN_OK)
        sp_buffer_free(&text);
    *json = text.data;
    return status;
}

splitplan_status splitplan_plan_from_json(const char *json, size_t size, splitplan_plan **plan,
                                          splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    json_t *document = NULL;
    *plan = NULL;
    if (size > SP_MAX_PLAN_BYTES)
        return sp_refuse(error, "it is larger than the limit of %d bytes", SP_MAX_PLAN_BYTES);
    SP_TRY(sp_json_parse(json, size, JSON_REJECT_DUPLICATES, &document, error));
    const splitplan_status status = sp_plan_from_document(document, plan, error);
    json_decref(document);
    return status;
}

splitplan_status splitplan_plan_load(const char *path, splitplan_plan **plan,
                                     splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    sp_buffer text = {0};
    *plan = NULL;
    const int failure = sp_read_file(path, SP_MAX_PLAN_BYTES, &text);
    splitplan_status status =
        failure ? sp_refuse(error, "%s", strerror(failure)) : sp_buffer_check(&text, error);
    if (status == SPLITPLAN_OK)
        status = splitplan_plan_from_json(text.data, text.size, plan, error);
    sp_buffer_free(&text);
    return status == SPLITPLAN_OK ? status
                                  : sp_error_prefix(error, "cannot load the plan \"%s\"", path);
}
