/* Dates and times as java.sql writes them, with none of its calendar's changes to their values. */
#include "formats/text/convert.h"

#include "values/moment.h"

enum {
    WHOLE_SECONDS_SIZE = sizeof "2024-02-29 13:14:15" - 1
};

static bool is_zero_date(sp_slice value)
{
    return value.size >= 10 && memcmp(value.data, "0000-00-00", 10) == 0;
}

/* Connector/J sees a timestamp with no offset, and takes it to be in the connection's zone. */
static void place_in_connection_zone(sp_moment *moment, const sp_zone *zone)
{
    moment->has_offset = zone && sp_moment_is_real(moment);
    if (moment->has_offset)
        moment->offset = sp_zone_clock_offset(zone, sp_moment_clock(moment));
}

static void move_to_zone(sp_moment *moment, const sp_zone *zone)
{
    const int64_t instant = sp_moment_clock(moment) - moment->offset;
    const int64_t offset = sp_zone_offset(zone, instant);
    if (offset != moment->offset)
        sp_moment_set_clock(moment, instant + offset);
}

/* A duration that no clock shows stays as it is. */
static bool is_on_a_clock(const sp_moment *moment)
{
    return !moment->is_negative && moment->seconds < INT64_C(100) * 60 * 60;
}

static const char *rewrite(sp_slice *value, sp_text_thread *thread, bool with_date, bool with_time)
{
    sp_moment moment;
    if (is_zero_date(*value)) {
        *value = (sp_slice){NULL, 0};
        return NULL;
    }
    if (!sp_moment_parse(*value, &moment) ||
        !(with_date ? moment.has_date : is_on_a_clock(&moment)))
        return NULL;
    const sp_text_schema *schema = thread->schema;
    if (schema->ignores_offsets)
        place_in_connection_zone(&moment, with_date && with_time ? schema->connection_zone : NULL);
    if (moment.has_offset && schema->client_zone)
        move_to_zone(&moment, schema->client_zone);

    moment.has_date = with_date;
    moment.has_time = with_time;
    moment.has_offset = false;
    if (with_date && moment.fraction.size == 0)
        moment.fraction = sp_slice_of("0");
    sp_buffer_add_moment(&thread->scratch, &moment);
    return sp_converted(value, thread);
}

const char *sp_convert_to_java_date(sp_slice *value, sp_text_thread *thread)
{
    if (value->size == 10 && !is_zero_date(*value))
        return NULL;
    return rewrite(value, thread, true, false);
}

const char *sp_convert_to_java_time(sp_slice *value, sp_text_thread *thread)
{
    return value->size == 8 ? NULL : rewrite(value, thread, false, true);
}

const char *sp_convert_to_java_timestamp(sp_slice *value, sp_text_thread *thread)
{
    if (value->size != WHOLE_SECONDS_SIZE || value->data[10] != ' ' || value->data[16] != ':' ||
        is_zero_date(*value) || thread->schema->connection_zone)
        return rewrite(value, thread, true, true);

    char *out = sp_buffer_reserve(&thread->scratch, WHOLE_SECONDS_SIZE + 2);
    if (out) {
        memcpy(out, value->data, WHOLE_SECONDS_SIZE);
        out[WHOLE_SECONDS_SIZE] = '.';
        out[WHOLE_SECONDS_SIZE + 1] = '0';
        *value = (sp_slice){out, WHOLE_SECONDS_SIZE + 2};
    }
    return NULL;
}

const char *sp_convert_to_zoneless_text(sp_slice *value, sp_text_thread *thread)
{
    (void)thread;
    for (size_t i = WHOLE_SECONDS_SIZE; i < value->size; i++) {
        if (value->data[i] == '+' || value->data[i] == '-')
            value->size = i;
    }
    return NULL;
}
