/* The options that a manifest or a journal records. */
#include "targets/document.h"

#include "config/options.h"

#include <math.h>

static json_t *option_value(const sp_config *config, const sp_option *option)
{
    const void *field = (const char *)config + option->offset;
    switch (option->kind) {
    case SP_OPTION_FLAG:
        return json_boolean(*(const bool *)field);
    case SP_OPTION_TEXT:
        return sp_document_text(*(const char *const *)field);
    case SP_OPTION_COUNT:
        return json_integer((json_int_t) * (const uint64_t *)field);
    case SP_OPTION_NUMBER:
        return json_integer(llround(*(const double *)field * 1e9));
    default:
        return json_integer(*(const int *)field);
    }
}

json_t *sp_document_request(const sp_config *config)
{
    json_t *request = json_object();
    int failures = 0;
    for (size_t i = 0; sp_option_at(i); i++) {
        const sp_option *option = sp_option_at(i);
        /* Only portable plans are resumed, whether or not that was asked for. */
        if (option->offset != offsetof(sp_config, plan.portable) &&
            (option->info.group == SPLITPLAN_OPTION_SOURCE ||
             option->info.group == SPLITPLAN_OPTION_PLAN))
            failures |=
                json_object_set_new(request, option->info.name, option_value(config, option));
    }
    return sp_document_unless_failed(request, failures);
}
