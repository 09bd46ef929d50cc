/* The words that mean the same on every database. */
#include "db/dialects/semantics.h"

#include "base/text.h"

#define CLOCK_WORDS "current_date|current_time|current_timestamp|localtime|localtimestamp"
#define TYPE_NAMES                                                                               \
    "bigint|binary|bit|char|character|date|datetime|dec|decimal|double|float|int|integer|nchar|" \
    "numeric|real|smallint|time|timestamp|varbinary|varchar|varying"

static const char *const repeatable_calls[] = {
    "array|row",
    TYPE_NAMES,
    "abs|acos|ascii|asin|atan|atan2|avg|bit_length|ceil|ceiling|char_length|character_length|"
    "coalesce|concat|concat_ws|cos|cosh|cot|count|degrees|exp|extract|floor|greatest|least|left|"
    "length|ln|log|log10|log2|lower|lpad|ltrim|max|min|mod|nullif|octet_length|overlay|pi|"
    "position|power|radians|repeat|replace|reverse|right|round|rpad|rtrim|sign|sin|sinh|soundex|"
    "sqrt|stddev|stddev_pop|stddev_samp|substr|substring|sum|tan|tanh|translate|trim|trunc|upper|"
    "var_pop|var_samp|variance",
    NULL,
};

static const char varying_calls[] = CLOCK_WORDS
    "|array_agg|cube|cume_dist|dense_rank|first_value|group|grouping|lag|last_value|lead|listagg|"
    "nth_value|ntile|percent_rank|percentile_cont|percentile_disc|rank|rollup|row_number|"
    "string_agg";

static bool is_in_any(const char *const *lists, const char *word)
{
    while (lists && *lists && !sp_is_one_of(word, *lists))
        lists++;
    return lists && *lists;
}

sp_function_kind sp_listed_function(const sp_semantics *semantics, const char *name)
{
    if (is_in_any(repeatable_calls, name) || is_in_any(semantics->repeatable, name))
        return SP_FUNCTION_REPEATABLE;
    const bool varies = sp_is_one_of(name, varying_calls) || sp_is_one_of(name, semantics->varying);
    return varies ? SP_FUNCTION_VARYING : SP_FUNCTION_UNKNOWN;
}

bool sp_is_varying_word(const sp_semantics *semantics, const char *word)
{
    return sp_is_one_of(word, CLOCK_WORDS) || sp_is_one_of(word, semantics->varying_words);
}

bool sp_is_constant_word(const sp_semantics *semantics, const char *word)
{
    return sp_is_one_of(word, TYPE_NAMES) || sp_is_one_of(word, semantics->constants) ||
           sp_is_one_of(word,
                        "year|quarter|month|week|day|hour|minute|second|millisecond|microsecond|"
                        "current_user|session_user");
}
