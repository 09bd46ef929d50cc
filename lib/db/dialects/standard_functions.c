/* What SQL means on a server of which nothing is known. */
#include "db/dialects/semantics.h"

const sp_semantics sp_standard_semantics = {
    .varying_words = "rownum|sysdate|systimestamp",
    .clock_words = "now|today|tomorrow|yesterday",
    .clock_calls = "date|time|timestamp|datetime",
    .casts_read_clock = true,
    .clock_without_arguments = "date|time|timestamp|datetime",
    .takes_first_row = true,
    .decimals_are_floats = true,
    .views_have_own_scope = true,
};
