#include "plan/offline.h"

#include "base/utf8.h"
#include "values/decimal.h"

#include <string.h>

static const struct {
    splitplan_type type;
    const char *least; /* NULL unless the keys are whole numbers */
    const char *most;
} kinds[] = {
    [SPLITPLAN_KEY_INT] = {SPLITPLAN_TYPE_INTEGER, "-9223372036854775808", "18446744073709551615"},
    [SPLITPLAN_KEY_NUMBER] = {SPLITPLAN_TYPE_DECIMAL, NULL, NULL},
    [SPLITPLAN_KEY_TEXT] = {SPLITPLAN_TYPE_TEXT, NULL, NULL},
    [SPLITPLAN_KEY_ROWNUM] = {SPLITPLAN_TYPE_INTEGER, "0", "9223372036854775806"},
};

static bool is_plain_name(const char *text)
{
    return !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")];
}

splitplan_status sp_offline_plan_new(const sp_plan_config *config, splitplan_key_kind kind,
                                     splitplan_strategy strategy, splitplan_plan **plan,
                                     splitplan_error *error)
{
    if ((size_t)kind >= SP_COUNT(kinds))
        return sp_refuse(error, "there is no kind of key %d", (int)kind);
    SP_TRY(sp_plan_new(strategy, config->num_mappers, plan, error));

    sp_arena *arena = &(*plan)->arena;
    const bool is_named = config->split_by && *config->split_by;
    const char *name = sp_arena_text(arena, is_named ? config->split_by : "k");
    (*plan)->info.key = name;
    (*plan)->source.split_by = is_named ? name : NULL;
    (*plan)->key.count = 1;
    (*plan)->key.is_order_assumed = kind == SPLITPLAN_KEY_TEXT;
    (*plan)->key.parts[0] = (sp_key_part){
        .expression = is_plain_name(name) ? name : sp_arena_printf(arena, "(%s)", name),
        .column = {.name = name, .native_type = "", .type = kinds[kind].type},
        .not_null = kind == SPLITPLAN_KEY_ROWNUM};
    return SPLITPLAN_OK;
}

int sp_offline_compare(const splitplan_value *a, const splitplan_value *b)
{
    if (a->type == SPLITPLAN_TYPE_TEXT) {
        const int order = memcmp(a->data, b->data, a->size < b->size ? a->size : b->size);
        return order != 0 ? order : (a->size > b->size) - (a->size < b->size);
    }
    splitplan_error ignored;
    sp_decimal left;
    sp_decimal right;
    (void)sp_decimal_parse(a->data, a->size, &left, &ignored);
    (void)sp_decimal_parse(b->data, b->size, &right, &ignored);
    return sp_decimal_compare(&left, &right);
}

static int compare_with(const splitplan_value *value, const char *number)
{
    const splitplan_value other = {number, (uint32_t)strlen(number), value->type};
    return sp_offline_compare(value, &other);
}

static splitplan_status check_number(splitplan_key_kind kind, splitplan_value *value,
                                     splitplan_error *error)
{
    const uint32_t blanks = (uint32_t)strspn(value->data, " \t\r\n");
    value->data += blanks;
    value->size -= blanks;
    while (value->size > 0 && strchr(" \t\r\n", value->data[value->size - 1]))
        value->size--;
    sp_decimal number;
    SP_TRY(sp_decimal_parse(value->data, value->size, &number, error));
    if (value->data[0] == '+') {
        value->data++;
        value->size--;
    }
    if (!kinds[kind].least || (number.scale == 0 && compare_with(value, kinds[kind].least) >= 0 &&
                               compare_with(value, kinds[kind].most) <= 0))
        return SPLITPLAN_OK;
    (void)sp_refuse(error, "%.*s is not a whole number from %s to %s", (int)value->size,
                    value->data, kinds[kind].least, kinds[kind].most);
    return sp_hint(error, "the key type \"number\" takes wider numbers and fractions");
}

splitplan_status sp_offline_key(splitplan_key_kind kind, const char *text, splitplan_value *value,
                                splitplan_error *error)
{
    if (!text)
        return sp_refuse(error, "it is NULL");
    const size_t size = strnlen(text, SP_MAX_OPTION_BYTES + 1);
    if (size > SP_MAX_OPTION_BYTES)
        return sp_refuse(error, "it is longer than the limit of %d bytes", SP_MAX_OPTION_BYTES);
    *value = (splitplan_value){text, (uint32_t)size, kinds[kind].type};
    if (kind != SPLITPLAN_KEY_TEXT)
        return check_number(kind, value, error);
    return sp_utf8_is_valid(text, size) ? SPLITPLAN_OK : sp_refuse(error, "it is not valid UTF-8");
}

enum {
    LATIN_LEAD = 0xc3, /* in UTF-8, the first byte of U+00C0 to U+00FF */
    LATIN_MASK = 0x3f
};

/* The plain letter of each of those characters, or a dash if it has none. */
static const char latin_letters[] =
    "aaaaaa-ceeeeiiii-nooooo--uuuuy--aaaaaa-ceeeeiiii-nooooo--uuuuy-y";

/* The byte at `*at`, or the plain lower-case letter that starts there. Moves past it. */
static unsigned char next_folded(const splitplan_value *text, size_t *at)
{
    const unsigned char c = (unsigned char)text->data[(*at)++];
    if (c >= 'A' && c <= 'Z')
        return (unsigned char)(c - 'A' + 'a');
    if (c != LATIN_LEAD || *at == text->size || latin_letters[text->data[*at] & LATIN_MASK] == '-')
        return c;
    return (unsigned char)latin_letters[text->data[(*at)++] & LATIN_MASK];
}

static bool is_letter_or_digit(unsigned char c)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

sp_text_trend sp_dictionary_trend(const splitplan_value *a, const splitplan_value *b)
{
    size_t in_a = 0;
    size_t in_b = 0;
    while (in_a < a->size && in_b < b->size) {
        const unsigned char left = next_folded(a, &in_a);
        const unsigned char right = next_folded(b, &in_b);
        if (left == right)
            continue;
        if (!is_letter_or_digit(left) || !is_letter_or_digit(right))
            return SP_TEXT_UNDECIDED;
        return left < right ? SP_TEXT_RISES : SP_TEXT_FALLS;
    }
    if (in_a < a->size && is_letter_or_digit(next_folded(a, &in_a)))
        return SP_TEXT_FALLS;
    return in_b < b->size ? SP_TEXT_RISES : SP_TEXT_UNDECIDED;
}
