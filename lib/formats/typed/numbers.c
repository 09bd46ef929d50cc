/* Booleans, numbers and UUIDs. */
#include "formats/typed/scalar.h"

#include "base/text.h"
#include "values/number.h"
#include "values/numeral.h"
#include "values/types.h"

#include <float.h>
#include <string.h>

bool sp_convert_boolean(const sp_field *field, const splitplan_value *value, char *out)
{
    (void)field;
    if (value->size != 1) {
        const int index = sp_word_index("false|true", value->data, value->size);
        *out = (char)index;
        return index >= 0;
    }
    const char letter = value->data[0];
    *out = (char)(letter == 't' || letter == '1');
    return *out || letter == 'f' || letter == '0';
}

static inline bool parse_integer(const splitplan_value *value, bool *negative, uint64_t *magnitude)
{
    sp_cursor cursor = sp_cursor_of(value);
    *negative = sp_scan_symbol(&cursor, '-');
    const char *first = cursor.at;
    uint64_t sum = 0;
    for (unsigned digit = 0; sp_scan_digit(&cursor, &digit); sum = sum * 10 + digit)
        if (sum >= UINT64_MAX / 10 && (sum > UINT64_MAX / 10 || digit > UINT64_MAX % 10))
            return false;
    *magnitude = sum;
    return cursor.at > first && cursor.at == cursor.end;
}

bool sp_convert_integer(const sp_field *field, const splitplan_value *value, char *out)
{
    bool negative = false;
    uint64_t magnitude = 0;
    if (!parse_integer(value, &negative, &magnitude))
        return false;
    const uint64_t bits = negative ? 0 - magnitude : magnitude;
    memcpy(out, &bits, sizeof bits);

    const uint64_t all_ones = UINT64_MAX >> (64 - 8 * field->width);
    if (field->is_unsigned)
        return magnitude <= (negative ? 0 : all_ones);
    return magnitude <= all_ones / 2 + negative;
}

static bool is_exact_as_double(const splitplan_value *integer)
{
    bool negative = false;
    uint64_t magnitude = 0;
    if (!parse_integer(integer, &negative, &magnitude))
        return false;
    return magnitude == 0 || (magnitude >> __builtin_ctzll(magnitude)) >> DBL_MANT_DIG == 0;
}

bool sp_convert_float(const sp_field *field, const splitplan_value *value, char *out)
{
    if (field->width == sizeof(float)) {
        float single = 0;
        const bool is_number = sp_parse_float(value->data, value->size, &single);
        memcpy(out, &single, sizeof single);
        return is_number;
    }

    const splitplan_type type = sp_value_type(field->column, value);
    double number = 0;
    if (!(type == SPLITPLAN_TYPE_FLOAT ||
          (type == SPLITPLAN_TYPE_INTEGER && is_exact_as_double(value))) ||
        !sp_parse_double(value->data, value->size, &number))
        return false;
    memcpy(out, &number, sizeof number);
    return true;
}

/* Up to 256 bits. The newest digits wait in `low`, so that most numbers need no long arithmetic. */
typedef struct long_number {
    uint32_t limbs[8];
    uint64_t low;
    uint64_t low_unit; /* 10 to the number of digits in `low` */
} long_number;

static void carry_low_digits(long_number *number)
{
    uint64_t carry = number->low;
    for (size_t i = 0; i < SP_COUNT(number->limbs); i++) {
        carry += number->limbs[i] * number->low_unit;
        number->limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
    number->low = 0;
    number->low_unit = 1;
}

static inline void push_digit(long_number *number, char digit)
{
    if (number->low_unit == 1000000000)
        carry_low_digits(number);
    number->low = number->low * 10 + (unsigned)(digit - '0');
    number->low_unit *= 10;
}

static void negate(long_number *number)
{
    uint64_t carry = 1;
    for (size_t i = 0; i < SP_COUNT(number->limbs); i++) {
        carry += (uint32_t)~number->limbs[i];
        number->limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

bool sp_convert_decimal(const sp_field *field, const splitplan_value *value, char *out)
{
    sp_numeral numeral;
    if (!sp_numeral_parse(sp_value_text(value), &numeral) || numeral.suffix.size > 0 ||
        numeral.whole.size + field->scale > field->precision)
        return false;
    const sp_slice fraction = numeral.fraction;
    for (size_t i = field->scale; i < fraction.size; i++)
        if (fraction.data[i] != '0')
            return false;

    long_number number = {.low_unit = 1};
    for (size_t i = 0; i < numeral.whole.size; i++)
        push_digit(&number, numeral.whole.data[i]);
    for (size_t i = 0; i < field->scale; i++)
        push_digit(&number, (char)(i < fraction.size ? fraction.data[i] : '0'));
    carry_low_digits(&number);
    if (numeral.is_negative)
        negate(&number);
    memcpy(out, number.limbs, field->width);
    return true;
}

bool sp_convert_uuid(const sp_field *field, const splitplan_value *value, char *out)
{
    (void)field;
    static const size_t group_sizes[] = {8, 4, 4, 4, 12};
    if (value->size != 36)
        return false;
    const char *group = value->data;
    for (size_t g = 0; g < SP_COUNT(group_sizes); g++) {
        if ((g > 0 && group[-1] != '-') || !sp_decode_hex(group, group_sizes[g], out))
            return false;
        group += group_sizes[g] + 1;
        out += group_sizes[g] / 2;
    }
    return true;
}
