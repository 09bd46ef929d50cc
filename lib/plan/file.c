#include "plan/file.h"

#include "base/text_file.h"
#include "plan/plan.h"

#include <string.h>

static bool starts_with(const char *text, size_t size, const char *mark)
{
    return size >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0;
}

splitplan_status sp_plan_parse(const char *text, size_t size, splitplan_plan **plan,
                               splitplan_error *error)
{
    *plan = NULL;
    if (size > SP_MAX_PLAN_BYTES)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "it is larger than the limit of %d bytes",
                       SP_MAX_PLAN_BYTES);
    if (size == 0)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "it is empty");
    if (starts_with(text, size, "\xFF\xFE") || starts_with(text, size, "\xFE\xFF"))
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "it is saved as UTF-16, and must be UTF-8");

    const size_t mark_size = starts_with(text, size, "\xEF\xBB\xBF") ? 3 : 0;
    json_error_t fault;
    json_t *document =
        json_loadb(text + mark_size, size - mark_size, JSON_REJECT_DUPLICATES, &fault);
    /* The parser reports most failed allocations by saying nothing. */
    if (!document && (!fault.text[0] || json_error_code(&fault) == json_error_out_of_memory))
        return sp_out_of_memory(error);
    if (!document)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "it is not valid JSON: line %d, column %d: %s",
                       fault.line, fault.column, fault.text);
    const splitplan_status status = sp_plan_from_document(document, plan, error);
    json_decref(document);
    return status;
}

static splitplan_status read_file(const char *path, sp_buffer *text, splitplan_error *error)
{
    const int failure = sp_read_file(path, SP_MAX_PLAN_BYTES, text);
    if (failure)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "%s", strerror(failure));
    return sp_buffer_check(text, error);
}

splitplan_status splitplan_plan_load(const char *path, splitplan_plan **plan,
                                     splitplan_error *error)
{
    sp_buffer text = {0};
    *plan = NULL;
    splitplan_status status = read_file(path, &text, error);
    if (status == SPLITPLAN_OK)
        status = sp_plan_parse(text.data, text.size, plan, error);
    sp_buffer_free(&text);
    return status == SPLITPLAN_OK ? status
                                  : sp_error_prefix(error, "cannot load the plan \"%s\"", path);
}
