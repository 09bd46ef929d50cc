/* What Oracle's SQL means. A function that is called with no parentheses is found as no column. */
#include "db/dialects/semantics.h"

static const char *const repeatable[] = {
    "number|varchar2|nvarchar2|raw|day|second|year",
    "bitand|decode|lnnvl|nanvl|nvl|nvl2|ora_hash|remainder|standard_hash|vsize|width_bucket",
    "asciistr|chr|convert|initcap|instr|instrb|lengthb|nchr|nls_lower|nls_upper|nlssort|"
    "regexp_count|regexp_instr|regexp_like|regexp_replace|regexp_substr|substrb|unistr",
    "add_months|from_tz|last_day|months_between|next_day|numtodsinterval|numtoyminterval|"
    "sys_extract_utc",
    "chartorowid|hextoraw|rawtohex|rowidtochar|to_binary_double|to_binary_float|to_char|"
    "to_clob|to_date|to_nchar|to_number|to_timestamp|to_timestamp_tz|json_query|json_value",
    NULL,
};

const sp_semantics sp_oracle_semantics = {
    .repeatable = repeatable,
    .varying = "median|prior|subpartition|pivot|unpivot|sys_guid|sys_context",
    .varying_words = "rownum|sysdate|systimestamp|level",
    .constants = "user|uid",
    .addresses = "rowid",
    .converts_branches = true,
    .views_have_own_scope = true,
};
