/* The options that a manifest or a journal records. */
#include "targets/document.h"

#include "config/options.h"
#include "targets/local_time.h"

#include <math.h>
#include <string.h>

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

/* The one format that an option belongs to, or NULL. */
static const char *format_of(const sp_option *option)
{
    if (option->offset == offsetof(sp_config, format.as_text) ||
        option->offset == offsetof(sp_config, format.column_types) ||
        option->offset == offsetof(sp_config, format.hive_parquet))
        return "parquet";
    return option->info.group == SPLITPLAN_OPTION_TEXT ? "sqoop" : NULL;
}

/* In that format, or with NULL in any. */
static bool shapes_parts(const sp_option *option, const char *format)
{
    if (format_of(option))
        return !format || strcmp(format, format_of(option)) == 0;
    return option->offset == offsetof(sp_config, format.name) ||
           option->offset == offsetof(sp_config, format.compress) ||
           option->offset == offsetof(sp_config, connection.session_zone) ||
           option->offset == offsetof(sp_config, format.no_header);
}

json_t *sp_document_format(const sp_config *config, const splitplan_column *columns, size_t count)
{
    json_t *format = json_object();
    int failures = 0;
    for (size_t i = 0; sp_option_at(i); i++) {
        const sp_option *option = sp_option_at(i);
        if (shapes_parts(option, config->format.name))
            failures |=
                json_object_set_new(format, option->info.name, option_value(config, option));
    }
    failures |= sp_local_time_describe(format, config, columns, count);
    return sp_document_unless_failed(format, failures);
}

bool sp_document_read_format(const json_t *format, sp_config *variant)
{
    const char *own_zone = variant->connection.session_zone;
    for (size_t i = 0; sp_option_at(i); i++) {
        const sp_option *option = sp_option_at(i);
        const json_t *value = json_object_get(format, option->info.name);
        void *field = (char *)variant + option->offset;
        if (shapes_parts(option, NULL) && option->kind == SP_OPTION_FLAG)
            *(bool *)field = json_is_true(value);
        else if (shapes_parts(option, NULL) && option->kind == SP_OPTION_TEXT)
            *(const char **)field =
                json_is_string(value) ? json_string_value(value) : option->info.default_value;
    }
    if (!variant->connection.session_zone)
        variant->connection.session_zone = own_zone;
    return json_is_string(json_object_get(format, "format"));
}

static bool is_set(const sp_config *config, const sp_option *option)
{
    const void *field = (const char *)config + option->offset;
    if (option->kind == SP_OPTION_FLAG)
        return *(const bool *)field;
    const char *text = option->kind == SP_OPTION_TEXT ? *(const char *const *)field : NULL;
    return text && (!option->info.default_value || strcmp(text, option->info.default_value) != 0);
}

splitplan_status sp_document_check_format(const sp_config *config, splitplan_error *error)
{
    for (size_t i = 0; sp_option_at(i); i++) {
        const sp_option *option = sp_option_at(i);
        if (format_of(option) && !shapes_parts(option, config->format.name) &&
            is_set(config, option)) {
            sp_error_format(error, SPLITPLAN_ERROR_USAGE, "--%s does not apply to --format %s",
                            option->info.name, config->format.name);
            return sp_hint(error, "it belongs to --format %s", format_of(option));
        }
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_document_choose_format(sp_config *variant, const sp_format **format,
                                           const sp_codec **codec, splitplan_error *error)
{
    SP_TRY(sp_format_find(variant, format, error));
    SP_TRY(sp_codec_find(variant->format.compress, codec, error));
    variant->format.name = (*format)->name;
    if (*codec)
        variant->format.compress = (*codec)->name;
    else if (variant->format.compress)
        variant->format.compress = (*format)->compresses_inside ? "none" : NULL;
    if ((*format)->compresses_inside)
        *codec = NULL;
    return SPLITPLAN_OK;
}
