/*
 * Equal widths of text, bytes and UUIDs. What follows the prefix that both ends share is read as a
 * fraction, with one character or byte for each digit.
 */
#include "base/text.h"
#include "base/utf8.h"
#include "plan/widths.h"
#include "values/wide.h"

#include <string.h>

enum {
    TEXT_DIGITS = 8,
    BYTE_DIGITS = 16,
    UUID_TEXT_SIZE = 36,
    BASIC_PLANE_SIZE = 0x10000, /* Sqoop's base, kept wherever it can hold both ends */
    UNICODE_SIZE = 0x110000,
    FIRST_SURROGATE = 0xD800,
    AFTER_SURROGATES = 0xE000
};

typedef struct fractions {
    size_t prefix_size;
    sp_wide low;
    sp_wide high;
} fractions;

/* Text counts only as far as a cut could repeat it. */
static size_t usable_size(const splitplan_value *value)
{
    return value->type == SPLITPLAN_TYPE_TEXT
               ? sp_utf8_valid_size(value->data, strnlen(value->data, value->size))
               : value->size;
}

static size_t shared_size(const splitplan_value *a, const splitplan_value *b)
{
    const size_t a_size = usable_size(a);
    const size_t b_size = usable_size(b);
    size_t size = 0;
    while (size < a_size && size < b_size && a->data[size] == b->data[size])
        size++;
    return a->type == SPLITPLAN_TYPE_TEXT ? sp_utf8_valid_size(a->data, size) : size;
}

static void read_text(const splitplan_value *value, size_t at, sp_wide *number)
{
    const size_t size = usable_size(value);
    *number = (sp_wide){.base = BASIC_PLANE_SIZE, .size = TEXT_DIGITS};
    for (size_t i = 0; i < TEXT_DIGITS && at < size; i++) {
        at += sp_utf8_decode(value->data + at, size - at, &number->digits[i]);
        if (number->digits[i] >= BASIC_PLANE_SIZE)
            number->base = UNICODE_SIZE;
    }
}

static void read_bytes(const char *bytes, size_t size, sp_wide *number)
{
    *number = (sp_wide){.base = 256, .size = BYTE_DIGITS};
    for (size_t i = 0; i < BYTE_DIGITS && i < size; i++)
        number->digits[i] = (unsigned char)bytes[i];
}

static bool hyphen_precedes(size_t byte)
{
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

static splitplan_status read_uuid(const splitplan_value *value, sp_wide *number,
                                  splitplan_error *error)
{
    char bytes[BYTE_DIGITS] = {0};
    bool valid = value->size == UUID_TEXT_SIZE;
    for (size_t i = 0, at = 0; valid && i < BYTE_DIGITS; i++, at += 2)
        valid = (!hyphen_precedes(i) || value->data[at++] == '-') &&
                sp_decode_hex(value->data + at, 2, &bytes[i]);
    read_bytes(bytes, valid ? BYTE_DIGITS : 0, number);
    return valid ? SPLITPLAN_OK : sp_widths_refuse_value(value, error);
}

static splitplan_status read_ends(const sp_widths *widths, fractions *ends, splitplan_error *error)
{
    const splitplan_value *min = &widths->min;
    const splitplan_value *max = &widths->max;
    if (widths->type == SPLITPLAN_TYPE_UUID) {
        ends->prefix_size = 0;
        SP_TRY(read_uuid(min, &ends->low, error));
        return read_uuid(max, &ends->high, error);
    }

    const size_t shared = ends->prefix_size = shared_size(min, max);
    if (widths->type == SPLITPLAN_TYPE_BINARY) {
        read_bytes(min->data + shared, min->size - shared, &ends->low);
        read_bytes(max->data + shared, max->size - shared, &ends->high);
        return SPLITPLAN_OK;
    }
    read_text(min, shared, &ends->low);
    read_text(max, shared, &ends->high);
    if (ends->low.base != ends->high.base)
        ends->low.base = ends->high.base = UNICODE_SIZE;
    if (sp_wide_compare(&ends->low, &ends->high) > 0) {
        const sp_wide higher = ends->low;
        ends->low = ends->high;
        ends->high = higher;
    }
    return SPLITPLAN_OK;
}

/* Moves a cut to one that is valid text, keeping the order of cuts. */
static void make_valid_text(sp_wide *position)
{
    bool ended = false;
    for (size_t i = 0; i < position->size; i++) {
        const uint32_t digit = position->digits[i];
        const bool is_surrogate = digit >= FIRST_SURROGATE && digit < AFTER_SURROGATES;
        if (ended)
            position->digits[i] = 0;
        else if (is_surrogate)
            position->digits[i] = AFTER_SURROGATES;
        ended = ended || is_surrogate || digit == 0;
    }
}

static void write_cut(sp_buffer *text, splitplan_type type, const sp_wide *position)
{
    size_t size = position->size;
    while (type != SPLITPLAN_TYPE_UUID && size > 0 && position->digits[size - 1] == 0)
        size--;
    for (size_t i = 0; i < size; i++) {
        if (type == SPLITPLAN_TYPE_TEXT)
            sp_buffer_add_code_point(text, position->digits[i]);
        else if (type == SPLITPLAN_TYPE_BINARY)
            sp_buffer_add_char(text, (char)position->digits[i]);
        else
            sp_buffer_printf(text, "%s%02x", hyphen_precedes(i) ? "-" : "", position->digits[i]);
    }
}

splitplan_status sp_cut_strings(sp_widths *widths, splitplan_error *error)
{
    fractions ends;
    SP_TRY(read_ends(widths, &ends, error));
    if (sp_wide_compare(&ends.low, &ends.high) > 0)
        return sp_widths_refuse_reversed(error);

    sp_wide step = ends.high;
    sp_wide_subtract(&step, &ends.low);
    const size_t remainder = sp_wide_divide(&step, widths->splits);
    sp_wide position = ends.low;
    for (size_t i = 1; i < widths->splits; i++) {
        sp_wide_add(&position, &step);
        if (i * remainder % widths->splits < remainder)
            sp_wide_increment(&position);
        sp_wide cut = position;
        if (widths->type == SPLITPLAN_TYPE_TEXT)
            make_valid_text(&cut);
        if (sp_wide_compare(&cut, &ends.low) <= 0)
            continue;
        sp_buffer_append(&widths->text, widths->min.data, ends.prefix_size);
        write_cut(&widths->text, widths->type, &cut);
        sp_widths_cut(widths);
    }
    return SPLITPLAN_OK;
}
