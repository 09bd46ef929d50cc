/* Numbers are laid out again digit by digit. Only a change of precision goes through a double. */
#include "formats/text/convert.h"

#include "base/text.h"
#include "values/cursor.h"
#include "values/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LARGEST_EXPONENT = 99999
};

static const char a_number[] = "a number";

/* [-] whole [. fraction] [e exponent] */
typedef struct numeral {
    bool is_negative;
    sp_slice whole; /* with no leading zeros */
    sp_slice fraction;
    sp_slice suffix; /* the exponent as it was written, with its letter */
    long exponent;
} numeral;

static sp_slice take_digits(sp_cursor *in)
{
    const char *start = in->at;
    return (sp_slice){start, sp_scan_digits(in)};
}

static bool parse(sp_slice text, numeral *number)
{
    sp_cursor in = {text.data, text.data + text.size};
    *number = (numeral){.is_negative = sp_scan_sign(&in)};
    number->whole = take_digits(&in);
    (void)sp_scan_symbol(&in, '.');
    number->fraction = take_digits(&in);
    if (number->whole.size + number->fraction.size == 0)
        return false;
    while (number->whole.size > 0 && number->whole.data[0] == '0')
        number->whole = (sp_slice){number->whole.data + 1, number->whole.size - 1};

    number->suffix = (sp_slice){in.at, (size_t)(in.end - in.at)};
    if (in.at == in.end)
        return true;
    if ((*in.at++ | 0x20) != 'e')
        return false;
    const long sign = sp_scan_sign(&in) ? -1 : 1;
    const sp_slice digits = take_digits(&in);
    for (size_t i = 0; i < digits.size && number->exponent <= LARGEST_EXPONENT; i++)
        number->exponent = number->exponent * 10 + (digits.data[i] - '0');
    const bool is_valid =
        in.at == in.end && digits.size > 0 && number->exponent <= LARGEST_EXPONENT;
    number->exponent *= sign;
    return is_valid;
}

static const char *unless_special(sp_slice text)
{
    return sp_word_index("NaN|Infinity|-Infinity", text.data, text.size) < 0 ? a_number : NULL;
}

/* Digits are counted from the first of `whole`; there are zeros on both sides of them. */
static long digit_count(const numeral *number)
{
    return (long)(number->whole.size + number->fraction.size);
}

static char digit_at(const numeral *number, long index)
{
    if (index < 0 || index >= digit_count(number))
        return '0';
    if ((size_t)index < number->whole.size)
        return number->whole.data[index];
    return number->fraction.data[(size_t)index - number->whole.size];
}

/* The index of the first digit after the point. */
static long point_of(const numeral *number)
{
    return (long)number->whole.size + number->exponent;
}

/* The index of the first digit that is not 0, or the count if there is none. */
static long first_significant(const numeral *number)
{
    long first = 0;
    while (first < digit_count(number) && digit_at(number, first) == '0')
        first++;
    return first;
}

/* Appends the sign and the digits from `first` to before `end`, with a point before `point`. */
static void add_digits(sp_buffer *buffer, const numeral *number, long first, long point, long end)
{
    char *out = sp_buffer_reserve(buffer, (size_t)(end - first) + 2);
    if (!out)
        return;
    if (number->is_negative)
        *out++ = '-';
    for (long i = first; i < end; i++) {
        if (i == point)
            *out++ = '.';
        *out++ = digit_at(number, i);
    }
    buffer->size = (size_t)(out - buffer->data);
}

static long larger(long a, long b)
{
    return a > b ? a : b;
}

/* With no exponent, and at least one digit before the point. */
static void add_positional(sp_buffer *buffer, const numeral *number, long end)
{
    const long point = point_of(number);
    const long first = first_significant(number);
    const bool has_whole_part = first < point && first < digit_count(number);
    add_digits(buffer, number, has_whole_part ? first : point - 1, point, larger(end, point));
}

static void add_scientific(sp_buffer *buffer, const numeral *number, long first, long end)
{
    add_digits(buffer, number, first, first + 1, end);
    sp_buffer_printf(buffer, "E%ld", point_of(number) - first - 1);
}

const char *sp_convert_to_json_number(sp_slice *value, sp_text_workspace *workspace)
{
    numeral number;
    if (!parse(*value, &number)) {
        if (unless_special(*value))
            return a_number;
        sp_buffer_add_quoted(&workspace->scratch, '"', '"', value->data, value->size);
        return sp_converted(value, workspace);
    }
    const size_t proper_size =
        number.is_negative + (number.whole.size > 0 ? number.whole.size : 1) +
        (number.fraction.size > 0 ? number.fraction.size + 1 : 0) + number.suffix.size;
    const char lead = value->data[number.is_negative];
    if (value->size == proper_size && lead != '+' && lead != '.')
        return NULL;

    number.exponent = 0;
    add_positional(&workspace->scratch, &number, digit_count(&number));
    sp_buffer_append(&workspace->scratch, number.suffix.data, number.suffix.size);
    return sp_converted(value, workspace);
}

const char *sp_convert_to_java_layout(sp_slice *value, sp_text_workspace *workspace)
{
    numeral number;
    if (!parse(*value, &number))
        return unless_special(*value);
    const long first = first_significant(&number);
    long end = digit_count(&number);
    while (end > first && digit_at(&number, end - 1) == '0')
        end--;

    const long magnitude = point_of(&number) - first - 1;
    if (first == end)
        sp_buffer_add(&workspace->scratch, number.is_negative ? "-0.0" : "0.0");
    else if (magnitude >= -3 && magnitude < 7)
        add_positional(&workspace->scratch, &number, larger(end, point_of(&number) + 1));
    else
        add_scientific(&workspace->scratch, &number, first, larger(end, first + 2));
    return sp_converted(value, workspace);
}

/* The fewest digits that read back as `real`. They have no point, which the locale would choose. */
static size_t format_float(float real, char text[SP_DOUBLE_TEXT_SIZE])
{
    if (!isnormal(real))
        return sp_format_double(real, text);
    size_t size = 0;
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        char printed[SP_DOUBLE_TEXT_SIZE];
        (void)snprintf(printed, sizeof printed, "%.*e", digits - 1, (double)real);
        const char *letter = strchr(printed, 'e');
        size = (size_t)snprintf(text, SP_DOUBLE_TEXT_SIZE, "%.*s%.*se%ld", real < 0 ? 2 : 1,
                                printed, digits - 1, letter - (digits - 1),
                                strtol(letter + 1, NULL, 10) - (digits - 1));
        double back = 0;
        if (sp_parse_double(text, size, &back) && !islessgreater((float)back, real))
            break;
    }
    return size;
}

static const char *round_to_binary(sp_slice *value, sp_text_workspace *workspace, bool is_single)
{
    double number = 0;
    if (!sp_parse_double(value->data, value->size, &number))
        return a_number;
    if (isinf(is_single ? (float)number : number) && unless_special(*value))
        return is_single ? "within the range of a Float" : "within the range of a Double";

    char text[SP_DOUBLE_TEXT_SIZE];
    sp_slice rounded = {text, is_single ? format_float((float)number, text)
                                        : sp_format_double(number, text)};
    if (isfinite(number))
        (void)sp_convert_to_java_layout(&rounded, workspace);
    else
        sp_buffer_add(&workspace->scratch, text);
    return sp_converted(value, workspace);
}

const char *sp_convert_to_java_double(sp_slice *value, sp_text_workspace *workspace)
{
    return round_to_binary(value, workspace, false);
}

const char *sp_convert_to_java_float(sp_slice *value, sp_text_workspace *workspace)
{
    return round_to_binary(value, workspace, true);
}

const char *sp_convert_real_to_java_layout(sp_slice *value, sp_text_workspace *workspace)
{
    numeral number;
    const bool is_widened = value->size > FLT_DECIMAL_DIG && parse(*value, &number) &&
                            digit_count(&number) - first_significant(&number) > FLT_DECIMAL_DIG;
    return is_widened ? sp_convert_to_java_float(value, workspace)
                      : sp_convert_to_java_layout(value, workspace);
}

/* Cuts off the fraction. False if it is no number, or the rest is past `largest` or its negative.
 */
static bool cut_to_integer(sp_slice *value, sp_text_workspace *workspace, uint64_t largest)
{
    numeral number;
    const int truth = sp_word_index("f|t", value->data, value->size);
    if (!parse(truth < 0 ? *value : sp_slice_of(truth ? "1" : "0"), &number))
        return false;
    uint64_t magnitude = 0;
    for (long i = 0; i < point_of(&number); i++) {
        if (magnitude > largest / 10)
            return false;
        magnitude = magnitude * 10 + (uint64_t)(digit_at(&number, i) - '0');
    }
    if (magnitude > largest + number.is_negative)
        return false;
    number.is_negative &= magnitude > 0;
    add_positional(&workspace->scratch, &number, point_of(&number));
    (void)sp_converted(value, workspace);
    return true;
}

const char *sp_convert_to_java_long(sp_slice *value, sp_text_workspace *workspace)
{
    return cut_to_integer(value, workspace, INT64_MAX) ? NULL : "a number that a Long can hold";
}

const char *sp_convert_to_java_integer(sp_slice *value, sp_text_workspace *workspace)
{
    return cut_to_integer(value, workspace, INT32_MAX) ? NULL : "a number that an Integer can hold";
}

const char *sp_convert_to_plain_decimal(sp_slice *value, sp_text_workspace *workspace)
{
    numeral number;
    if (!parse(*value, &number))
        return unless_special(*value);
    add_positional(&workspace->scratch, &number, digit_count(&number));
    return sp_converted(value, workspace);
}

const char *sp_convert_to_java_decimal(sp_slice *value, sp_text_workspace *workspace)
{
    numeral number;
    if (!parse(*value, &number))
        return unless_special(*value);
    const long end = digit_count(&number);
    const long significant = first_significant(&number);
    const long first = significant < end ? significant : end - 1;
    if (point_of(&number) - first - 1 < -6)
        add_scientific(&workspace->scratch, &number, first, end);
    else
        add_positional(&workspace->scratch, &number, end);
    return sp_converted(value, workspace);
}
