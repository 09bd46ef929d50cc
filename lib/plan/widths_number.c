/* Equal widths of numbers. Exact ones are cut where Sqoop cuts them, without overflow. */
#include "plan/widths.h"
#include "values/decimal.h"
#include "values/number.h"

#include <math.h>

enum {
    /* A division by at most 2^14 splits that ends at all ends within this many more digits. */
    LONGEST_EXACT_QUOTIENT = 14
};

/* Positions are kept as offsets from the minimum, which are never negative. */
typedef struct division {
    sp_wide origin;
    sp_wide span;
    sp_wide step;
    size_t remainder;
    long scale;
} division;

static void measure(const sp_decimal *min, const sp_decimal *max, long scale, size_t splits,
                    division *parts)
{
    const long magnitude = min->magnitude > max->magnitude ? min->magnitude : max->magnitude;
    sp_decimal_to_wide(min, magnitude, scale, &parts->origin);
    sp_decimal_to_wide(max, magnitude, scale, &parts->span);
    sp_wide_subtract(&parts->span, &parts->origin);
    parts->step = parts->span;
    parts->remainder = sp_wide_divide(&parts->step, splits);
    parts->scale = scale;
}

static void cut_at(sp_widths *widths, const division *parts, const sp_wide *offset)
{
    sp_wide cut = parts->origin;
    sp_wide_add(&cut, offset);
    sp_buffer_add_wide(&widths->text, &cut, parts->scale);
    sp_widths_cut(widths);
}

/* The first `remainder` ranges are one wider than the rest. */
static void cut_integers(sp_widths *widths, const division *parts)
{
    sp_wide offset = {.base = 10, .size = parts->span.size};
    for (size_t i = 1; i < widths->splits && sp_wide_compare(&offset, &parts->span) < 0; i++) {
        sp_wide_add(&offset, &parts->step);
        if (i <= parts->remainder)
            sp_wide_increment(&offset);
        cut_at(widths, parts, &offset);
    }
}

/* The step is exact if more digits can make it so, and is otherwise rounded up. */
static void cut_decimals(sp_widths *widths, const sp_decimal *min, const sp_decimal *max,
                         division *parts)
{
    long more = 0;
    size_t remainder = parts->remainder;
    for (; remainder != 0 && more < LONGEST_EXACT_QUOTIENT; more++)
        remainder = remainder * 10 % widths->splits;
    if (remainder == 0 && parts->scale + more <= SP_MAX_DECIMAL_DIGITS)
        measure(min, max, parts->scale + more, widths->splits, parts);
    else
        sp_wide_increment(&parts->step);

    sp_wide offset = parts->step;
    for (; sp_wide_compare(&offset, &parts->span) < 0; sp_wide_add(&offset, &parts->step))
        cut_at(widths, parts, &offset);
}

splitplan_status sp_cut_exact_numbers(sp_widths *widths, splitplan_error *error)
{
    sp_decimal min;
    sp_decimal max;
    SP_TRY(sp_decimal_parse(widths->min.data, widths->min.size, &min, error));
    SP_TRY(sp_decimal_parse(widths->max.data, widths->max.size, &max, error));
    if (sp_decimal_compare(&min, &max) > 0)
        return sp_widths_refuse_reversed(error);

    division parts;
    measure(&min, &max, min.scale > max.scale ? min.scale : max.scale, widths->splits, &parts);
    if (widths->type == SPLITPLAN_TYPE_INTEGER)
        cut_integers(widths, &parts);
    else
        cut_decimals(widths, &min, &max, &parts);
    return SPLITPLAN_OK;
}

static splitplan_status parse_finite(const splitplan_value *value, double *number,
                                     splitplan_error *error)
{
    if (sp_parse_double(value->data, value->size, number) && isfinite(*number))
        return SPLITPLAN_OK;
    return sp_widths_refuse_value(value, error);
}

splitplan_status sp_cut_floats(sp_widths *widths, splitplan_error *error)
{
    double min = 0;
    double max = 0;
    SP_TRY(parse_finite(&widths->min, &min, error));
    SP_TRY(parse_finite(&widths->max, &max, error));
    if (min > max)
        return sp_widths_refuse_reversed(error);

    double previous = min;
    for (size_t i = 1; i < widths->splits; i++) {
        /* A weighted mean, because max - min can overflow. */
        const double weight = (double)i / (double)widths->splits;
        const double cut = min * (1 - weight) + max * weight;
        if (cut <= previous || cut > max)
            continue;
        char text[SP_DOUBLE_TEXT_SIZE];
        sp_buffer_append(&widths->text, text, sp_format_double(cut, text));
        sp_widths_cut(widths);
        previous = cut;
    }
    return SPLITPLAN_OK;
}
