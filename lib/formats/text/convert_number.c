/* Numbers are laid out again digit by digit. Only a change of precision goes through a double. */
#include "formats/text/convert.h"

#include "base/text.h"
#include "values/number.h"
#include "values/numeral.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    LARGEST_EXPONENT = 99999
};

static const char a_number[] = "a number";

/* A larger exponent would take too many zeros to write out. */
static bool parse(sp_slice text, sp_numeral *number)
{
    return sp_numeral_parse(text, number) && labs(number->exponent) <= LARGEST_EXPONENT;
}

static const char *unless_special(sp_slice text)
{
    return sp_word_index("NaN|Infinity|-Infinity", text.data, text.size) < 0 ? a_number : NULL;
}

/* Appends the sign and the digits from `first` to before `end`, with a point before `point`. */
static void add_digits(sp_buffer *buffer, const sp_numeral *number, long first, long point,
                       long end)
{
    char *out = sp_buffer_reserve(buffer, (size_t)(end - first) + 2);
    if (!out)
        return;
    if (number->is_negative)
        *out++ = '-';
    for (long i = first; i < end; i++) {
        if (i == point)
            *out++ = '.';
        *out++ = sp_numeral_digit(number, i);
    }
    buffer->size = (size_t)(out - buffer->data);
}

static long larger(long a, long b)
{
    return a > b ? a : b;
}

/* With no exponent, and at least one digit before the point. */
static void add_positional(sp_buffer *buffer, const sp_numeral *number, long end)
{
    const long point = sp_numeral_point(number);
    const long first = sp_numeral_first(number);
    const bool has_whole_part = first < point && first < sp_numeral_size(number);
    add_digits(buffer, number, has_whole_part ? first : point - 1, point, larger(end, point));
}

static void add_scientific(sp_buffer *buffer, const sp_numeral *number, long first, long end)
{
    add_digits(buffer, number, first, first + 1, end);
    sp_buffer_printf(buffer, "E%ld", sp_numeral_point(number) - first - 1);
}

const char *sp_convert_to_json_number(sp_slice *value, sp_text_thread *thread)
{
    sp_numeral number;
    if (!parse(*value, &number)) {
        if (unless_special(*value))
            return a_number;
        sp_buffer_add_quoted(&thread->scratch, '"', '"', value->data, value->size);
        return sp_converted(value, thread);
    }
    const size_t proper_size =
        number.is_negative + (number.whole.size > 0 ? number.whole.size : 1) +
        (number.fraction.size > 0 ? number.fraction.size + 1 : 0) + number.suffix.size;
    const char lead = value->data[number.is_negative];
    if (value->size == proper_size && lead != '+' && lead != '.')
        return NULL;

    number.exponent = 0;
    add_positional(&thread->scratch, &number, sp_numeral_size(&number));
    sp_buffer_append(&thread->scratch, number.suffix.data, number.suffix.size);
    return sp_converted(value, thread);
}

const char *sp_convert_to_java_notation(sp_slice *value, sp_text_thread *thread)
{
    sp_numeral number;
    if (!parse(*value, &number))
        return unless_special(*value);
    const long first = sp_numeral_first(&number);
    const long end = sp_numeral_end(&number);
    const long magnitude = sp_numeral_point(&number) - first - 1;
    if (first == end)
        sp_buffer_add(&thread->scratch, number.is_negative ? "-0.0" : "0.0");
    else if (magnitude >= -3 && magnitude < 7)
        add_positional(&thread->scratch, &number, larger(end, sp_numeral_point(&number) + 1));
    else
        add_scientific(&thread->scratch, &number, first, larger(end, first + 2));
    return sp_converted(value, thread);
}

static const char *round_to_binary(sp_slice *value, sp_text_thread *thread, bool is_single)
{
    double number = 0;
    if (!sp_parse_double(value->data, value->size, &number))
        return a_number;
    if (isinf(is_single ? (float)number : number) && unless_special(*value))
        return is_single ? "within the range of a Float" : "within the range of a Double";

    char text[SP_DOUBLE_TEXT_SIZE];
    number = is_single ? (float)number : number;
    sp_slice rounded = {text, is_single && isnormal((float)number)
                                  ? sp_format_float((float)number, text)
                                  : sp_format_double(number, text)};
    if (isfinite(number))
        (void)sp_convert_to_java_notation(&rounded, thread);
    else
        sp_buffer_add(&thread->scratch, text);
    return sp_converted(value, thread);
}

const char *sp_convert_to_java_double(sp_slice *value, sp_text_thread *thread)
{
    return round_to_binary(value, thread, false);
}

const char *sp_convert_to_java_float(sp_slice *value, sp_text_thread *thread)
{
    return round_to_binary(value, thread, true);
}

const char *sp_convert_real_to_java_notation(sp_slice *value, sp_text_thread *thread)
{
    sp_numeral number;
    const bool is_widened = value->size > FLT_DECIMAL_DIG && parse(*value, &number) &&
                            sp_numeral_size(&number) - sp_numeral_first(&number) > FLT_DECIMAL_DIG;
    return is_widened ? sp_convert_to_java_float(value, thread)
                      : sp_convert_to_java_notation(value, thread);
}

/* Cuts off the fraction. False if it is no number, or the rest needs more than so many bits. */
static bool cut_to_integer(sp_slice *value, sp_text_thread *thread, unsigned bits)
{
    sp_numeral number;
    const int truth = sp_word_index("f|t", value->data, value->size);
    if (!parse(truth < 0 ? *value : sp_slice_of(truth ? "1" : "0"), &number) ||
        !sp_numeral_fits(&number, bits))
        return false;
    const long first = sp_numeral_first(&number);
    number.is_negative &= first < sp_numeral_point(&number) && first < sp_numeral_size(&number);
    add_positional(&thread->scratch, &number, sp_numeral_point(&number));
    (void)sp_converted(value, thread);
    return true;
}

const char *sp_convert_to_java_long(sp_slice *value, sp_text_thread *thread)
{
    return cut_to_integer(value, thread, 64) ? NULL : "a number that a Long can hold";
}

const char *sp_convert_to_java_integer(sp_slice *value, sp_text_thread *thread)
{
    return cut_to_integer(value, thread, 32) ? NULL : "a number that an Integer can hold";
}

const char *sp_convert_to_plain_decimal(sp_slice *value, sp_text_thread *thread)
{
    sp_numeral number;
    if (!parse(*value, &number))
        return unless_special(*value);
    add_positional(&thread->scratch, &number, sp_numeral_size(&number));
    return sp_converted(value, thread);
}

const char *sp_convert_to_java_decimal(sp_slice *value, sp_text_thread *thread)
{
    sp_numeral number;
    if (!parse(*value, &number))
        return unless_special(*value);
    const long end = sp_numeral_size(&number);
    const long significant = sp_numeral_first(&number);
    const long first = significant < end ? significant : end - 1;
    if (sp_numeral_point(&number) - first - 1 < -6)
        add_scientific(&thread->scratch, &number, first, end);
    else
        add_positional(&thread->scratch, &number, end);
    return sp_converted(value, thread);
}
