/* Equal widths of numbers. Integers and decimals are cut where Sqoop cuts them, without overflow.
 */
#include "plan/widths.h"
#include "values/decimal.h"
#include "values/number.h"

#include <math.h>

enum {
    /* A division by at most 2^14 splits that ends at all ends within this many more digits. */
    LONGEST_EXACT_QUOTIENT = 14
};

/* Positions are kept as offsets from the minimum, which are never negative. */
typedef struct ruler {
    sp_wide origin;
    sp_wide span;
    sp_wide step;
    size_t remainder;
    long scale;
} ruler;

static void measure(const sp_decimal *min, const sp_decimal *max, long scale, size_t splits,
                    ruler *rule)
{
    const long magnitude = min->magnitude > max->magnitude ? min->magnitude : max->magnitude;
    sp_decimal_to_wide(min, magnitude, scale, &rule->origin);
    sp_decimal_to_wide(max, magnitude, scale, &rule->span);
    sp_wide_subtract(&rule->span, &rule->origin);
    rule->step = rule->span;
    rule->remainder = sp_wide_divide(&rule->step, splits);
    rule->scale = scale;
}

static void cut_at(sp_widths *widths, const ruler *rule, const sp_wide *offset)
{
    sp_wide cut = rule->origin;
    sp_wide_add(&cut, offset);
    sp_buffer_add_wide(&widths->text, &cut, rule->scale);
    sp_widths_cut(widths);
}

/* The first `remainder` ranges are one wider than the rest. */
static void cut_integers(sp_widths *widths, const ruler *rule)
{
    sp_wide offset = {.base = 10, .size = rule->span.size};
    for (size_t i = 1; i < widths->splits && sp_wide_compare(&offset, &rule->span) < 0; i++) {
        sp_wide_add(&offset, &rule->step);
        if (i <= rule->remainder)
            sp_wide_increment(&offset);
        cut_at(widths, rule, &offset);
    }
}

/* The step is exact if more digits can make it so, and is otherwise rounded up. */
static void cut_decimals(sp_widths *widths, const sp_decimal *min, const sp_decimal *max,
                         ruler *rule)
{
    long more = 0;
    size_t remainder = rule->remainder;
    for (; remainder != 0 && more < LONGEST_EXACT_QUOTIENT; more++)
        remainder = remainder * 10 % widths->splits;
    if (remainder == 0 && rule->scale + more <= SP_MAX_DECIMAL_DIGITS)
        measure(min, max, rule->scale + more, widths->splits, rule);
    else
        sp_wide_increment(&rule->step);

    sp_wide offset = rule->step;
    for (; sp_wide_compare(&offset, &rule->span) < 0; sp_wide_add(&offset, &rule->step))
        cut_at(widths, rule, &offset);
}

splitplan_status sp_cut_exact_numbers(sp_widths *widths, splitplan_error *error)
{
    sp_decimal min;
    sp_decimal max;
    SP_TRY(sp_decimal_parse(widths->min.data, widths->min.size, &min, error));
    SP_TRY(sp_decimal_parse(widths->max.data, widths->max.size, &max, error));
    if (sp_decimal_compare(&min, &max) > 0)
        return sp_widths_refuse_reversed(error);

    ruler rule;
    measure(&min, &max, min.scale > max.scale ? min.scale : max.scale, widths->splits, &rule);
    if (widths->type == SPLITPLAN_TYPE_INTEGER)
        cut_integers(widths, &rule);
    else
        cut_decimals(widths, &min, &max, &rule);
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
