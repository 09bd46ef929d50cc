/*
 * Equal widths of decimals, and of every other type. The input is a type, a number of splits, and
 * two bounds with a bar between them. Exact numbers must give cuts that rise within the bounds.
 */
#include "plan/uniform.h"
#include "values/decimal.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int compare(const splitplan_value *a, const splitplan_value *b)
{
    splitplan_error error;
    sp_decimal left;
    sp_decimal right;
    if (sp_decimal_parse(a->data, a->size, &left, &error) != SPLITPLAN_OK ||
        sp_decimal_parse(b->data, b->size, &right, &error) != SPLITPLAN_OK)
        abort();
    return sp_decimal_compare(&left, &right);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    const char *bar = size > 2 ? memchr(text + 2, '|', size - 2) : NULL;
    if (!bar)
        return 0;
    const uint32_t type = data[0] % (SPLITPLAN_TYPE_JSON + 1);
    const size_t splits = (size_t)data[1] + 1;
    const splitplan_value min = {text + 2, (uint32_t)(bar - text - 2), type};
    const splitplan_value max = {bar + 1, (uint32_t)(text + size - bar - 1), type};

    sp_arena arena = {0};
    splitplan_error error;
    splitplan_bound *cuts = NULL;
    size_t count = 0;
    (void)sp_uniform_cuts(&arena, min, max, splits, &cuts, &count, &error);
    if (count >= splits)
        abort();
    const bool is_exact = type == SPLITPLAN_TYPE_INTEGER || type == SPLITPLAN_TYPE_DECIMAL;
    for (size_t i = 0; is_exact && i < count; i++)
        if (compare(i > 0 ? cuts[i - 1].values : &min, cuts[i].values) >= 0 ||
            compare(cuts[i].values, &max) > 0)
            abort();
    sp_arena_free(&arena);
    return 0;
}
