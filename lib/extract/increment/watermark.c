#include "extract/increment/watermark.h"

#include "base/text.h"
#include "formats/registry.h"
#include "values/moment.h"
#include "values/types.h"

#include <stdlib.h>
#include <time.h>

enum {
    DATE_SIZE = sizeof "2024-02-29" - 1,
    LAST_YEAR = 9999
};

/* Reads a date, with or without a time of day. `text` may be NULL. */
static bool read_moment(const char *text, sp_moment *moment)
{
    return sp_moment_parse(sp_slice_of(text), moment) && moment->has_date;
}

static const char *write_moment(sp_arena *arena, const sp_moment *moment)
{
    sp_buffer text = {0};
    sp_buffer_add_moment(&text, moment);
    return sp_arena_take(arena, &text);
}

/* Writes seconds since 1970, and the digits of a fraction, as a timestamp with no offset. */
static const char *write_clock(sp_arena *arena, int64_t clock, sp_slice fraction)
{
    sp_moment moment = {.has_date = true, .has_time = true, .fraction = fraction};
    sp_moment_set_clock(&moment, clock);
    return write_moment(arena, &moment);
}

/* Whether the text starts as 2024-02-29 does, so that it sorts among dates as text. */
static bool starts_with_padded_date(const char *text)
{
    sp_cursor cursor = {text, text + strlen(text)};
    sp_date date;
    return sp_scan_date(&cursor, &date) && date.year <= LAST_YEAR && cursor.at == text + DATE_SIZE;
}

/* Some formats show an instant with no offset. A watermark with none is in the same zone. */
static void assume_offset(const sp_config *config, sp_moment *moment)
{
    if (!sp_format_shows_only_wall_times(config->options))
        return;
    const time_t clock = (time_t)sp_moment_clock(moment);
    struct tm local = {0};
    gmtime_r(&clock, &local);
    local.tm_isdst = -1;
    moment->offset = !sp_option_is_set(config->options, "utc") && mktime(&local) != -1
                         ? local.tm_gmtoff / 60 * 60
                         : 0;
    moment->has_time = moment->has_offset = true;
}

/* Spells a date or a timestamp as every server reads it. Returns NULL if the text is neither. */
static const char *normalize_time(const sp_check_column *column, const char *text)
{
    const splitplan_column *own = &column->part.column;
    const bool is_date = own->type == SPLITPLAN_TYPE_DATE && !own->is_dynamic;
    /* MySQL's zero date is how scripts ask for every row. */
    if (sp_starts_with(text, "0000-00-00") && !text[strspn(text, "0-:. ")])
        return is_date ? "0000-00-00" : text;

    sp_moment moment;
    if (!read_moment(text, &moment) || moment.is_bc || moment.date.year > LAST_YEAR)
        return NULL;
    const sp_date real = sp_date_from_days(sp_days_from_date(moment.date));
    if (real.month != moment.date.month || real.day != moment.date.day)
        return NULL;
    /* An untyped column compares as text, so its watermarks keep their spelling. */
    if (own->is_dynamic)
        return starts_with_padded_date(text) ? text : NULL;

    if (is_date)
        moment.has_time = moment.has_offset = false;
    else if (column->reported.type == SPLITPLAN_TYPE_TIMESTAMP_TZ && !moment.has_offset)
        assume_offset(column->config, &moment);
    return write_moment(column->set->arena, &moment);
}

/* Some servers would read a mistyped value as 0 or NULL, and take every row or none. */
splitplan_status sp_watermark_parse(const sp_check_column *column, const char *text,
                                    splitplan_value *watermark, splitplan_error *error)
{
    const splitplan_column *own = &column->part.column;
    text += strspn(text, " \t\r\n'");
    size_t size = strlen(text);
    while (size > 0 && strchr(" \t\r\n'", text[size - 1]))
        size--;
    text = sp_arena_bytes(column->set->arena, text, size);
    const char *time = normalize_time(column, text);
    SP_TRY(sp_arena_check(column->set->arena, error));

    text = time ? time : text;
    *watermark = (splitplan_value){text, (uint32_t)strlen(text), own->type};
    const bool is_number = sp_is_numeral(watermark);
    if (own->is_dynamic && is_number)
        watermark->type = strpbrk(text, ".eE") ? SPLITPLAN_TYPE_FLOAT : SPLITPLAN_TYPE_INTEGER;
    else if (own->is_dynamic)
        watermark->type = SPLITPLAN_TYPE_TEXT;

    const bool holds_numbers = sp_type_is_number(own->type);
    if (is_number ? holds_numbers || own->is_dynamic : time && !holds_numbers)
        return SPLITPLAN_OK;
    return sp_refuse(error, "the last value \"%s\" is not %s, which the check column \"%s\" holds",
                     text, holds_numbers ? "a number" : "a time such as 2024-02-29 13:14:15",
                     own->name);
}

static const char *compare(const sp_check_column *column, const sp_key_part *part,
                           const char *relation, const char *text, uint32_t type)
{
    sp_buffer sql = {0};
    sp_buffer_printf(&sql, "%s %s ", part->expression, relation);
    column->set->dialect->style.write_literal(
        &sql, part, &(splitplan_value){text, (uint32_t)strlen(text), type});
    return sp_arena_take(column->set->arena, &sql);
}

const char *sp_watermark_condition(const sp_check_column *column, const char *relation,
                                   const splitplan_value *watermark)
{
    sp_arena *arena = column->set->arena;
    sp_moment moment;
    if (!column->ignores_offsets || !read_moment(watermark->data, &moment) || !moment.has_offset)
        return compare(column, &column->part, relation, watermark->data, watermark->type);

    const int64_t instant = sp_moment_clock(&moment) - moment.offset;
    const sp_slice fraction = moment.fraction;
    if (!column->seconds.expression)
        return compare(column, &column->part, relation,
                       write_clock(arena, instant + column->offset, fraction), watermark->type);

    const char *number =
        sp_arena_printf(arena, "%lld%s%.*s", (long long)instant, fraction.size ? "." : "",
                        (int)fraction.size, fraction.data);
    const char *exact = compare(column, &column->seconds, relation, number, SPLITPLAN_TYPE_DECIMAL);
    if (*relation == '<' || instant / SP_SECONDS_PER_DAY < 2)
        return exact;
    /* A second bound, a day earlier, holds in any zone, and lets an index skip the old rows. */
    const char *day_before = write_clock(arena, instant - SP_SECONDS_PER_DAY, sp_slice_of(NULL));
    return sp_arena_printf(arena, "%s AND %s",
                           compare(column, &column->part, ">", day_before, watermark->type), exact);
}

splitplan_status sp_watermark_highest(const sp_check_column *column, const char *condition,
                                      const char **highest, splitplan_error *error)
{
    const bool is_in_seconds = column->seconds.expression != NULL;
    const sp_key_part *part = is_in_seconds ? &column->seconds : &column->part;
    splitplan_value value = {0};
    SP_TRY(sp_inspect_aggregate(column->set, "MAX", part, condition, &value, error));
    *highest = value.data;
    if (is_in_seconds && value.data) {
        char *fraction = NULL;
        const int64_t clock = strtoll(value.data, &fraction, 10);
        *highest =
            sp_arena_printf(column->set->arena, "%s%s+00",
                            write_clock(column->set->arena, clock, sp_slice_of(NULL)), fraction);
    }
    return SPLITPLAN_OK;
}

/* A finer watermark could lie above the rounded time of a row that is written after it. */
splitplan_status sp_watermark_now(const sp_check_column *column, const char **now,
                                  splitplan_error *error)
{
    const splitplan_column *own = &column->part.column;
    const bool is_instant = own->type == SPLITPLAN_TYPE_TIMESTAMP_TZ;
    splitplan_value clock = {0};
    SP_TRY(sp_inspect_clock(column->set, is_instant ? &column->reported : NULL, &clock, error));
    sp_moment moment;
    if (!read_moment(clock.data, &moment) || !moment.has_time)
        return sp_fail(error, SPLITPLAN_ERROR_DATABASE, "the database did not tell its time");
    if (is_instant && !moment.has_offset) {
        (void)sp_refuse(
            error, "the check column \"%s\" holds instants, and the database's clock has no zone",
            own->name);
        return sp_hint(error, "use --incremental append, which needs no clock");
    }

    const size_t places = own->scale > 0 ? (size_t)own->scale : 0;
    moment.fraction.size = moment.fraction.size < places ? moment.fraction.size : places;
    moment.has_time = own->type != SPLITPLAN_TYPE_DATE;
    moment.has_offset = is_instant;
    *now = write_moment(column->set->arena, &moment);
    return SPLITPLAN_OK;
}

/* Finds out how the server must be made to compare the column, if that holds instants. */
static splitplan_status inspect_instants(sp_check_column *column, splitplan_error *error)
{
    sp_rowset *set = column->set;
    const char *name = sp_quote(set, column->part.column.name);
    SP_TRY(sp_inspect_expression(set, name, &column->reported, error));
    splitplan_column read = column->reported;
    (void)set->dialect->read_column(set->connection, column->set->arena, name, &read);
    if (read.type != SPLITPLAN_TYPE_TIMESTAMP_TZ)
        return SPLITPLAN_OK;

    /* As a key, the column may have been turned into seconds. */
    column->ignores_offsets = sp_type_is_number(column->part.column.type);
    if (column->ignores_offsets)
        column->seconds = column->part;
    column->part = (sp_key_part){.expression = name, .column = read};
    if (column->ignores_offsets || column->reported.type == SPLITPLAN_TYPE_TIMESTAMP_TZ)
        return SPLITPLAN_OK;

    /* If the server's clock shows no offset either, watermarks are sent as they are. */
    splitplan_value clock = {0};
    SP_TRY(sp_inspect_clock(set, &column->reported, &clock, error));
    sp_moment moment;
    column->ignores_offsets = read_moment(clock.data, &moment) && moment.has_offset;
    column->offset = moment.offset;
    return SPLITPLAN_OK;
}

splitplan_status sp_check_column_find(sp_check_column *column, splitplan_error *error)
{
    const sp_increment_config *config = &column->config->increment;
    if (sp_inspect_column(column->set, config->check_column, &column->part, error))
        return sp_error_prefix(error, "--check-column");
    SP_TRY(inspect_instants(column, error));

    splitplan_column *own = &column->part.column;
    splitplan_type type = own->type;
    /* An untyped column is judged by its highest value. */
    if (own->is_dynamic) {
        splitplan_value highest = {0};
        SP_TRY(sp_inspect_aggregate(column->set, "MAX", &column->part, NULL, &highest, error));
        if (!highest.data && !sp_type_is_number(type))
            type = SPLITPLAN_TYPE_TIMESTAMP;
        else if (highest.data && starts_with_padded_date(highest.data))
            type = own->type = type == SPLITPLAN_TYPE_DATE ? type : SPLITPLAN_TYPE_TIMESTAMP;
        else if (highest.data)
            type = (splitplan_type)highest.type;
    }
    const bool appends = config->kind == SP_INCREMENT_APPEND;
    if (sp_type_has_date(type) || (appends && sp_type_is_number(type)))
        return SPLITPLAN_OK;
    return sp_refuse(error, "the check column \"%s\" holds %s values, and --incremental %s",
                     own->name, splitplan_type_name(type),
                     appends ? "append needs numbers, dates or timestamps"
                             : "lastmodified needs dates or timestamps");
}
