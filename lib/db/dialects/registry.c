/* The table of dialects. */
#include "db/dialects/dialect.h"

#include "base/text.h"

/* The last serves every product that no other does. */
static const sp_dialect *const dialects[] = {&sp_postgres_dialect,  &sp_mysql_dialect,
                                             &sp_sqlite_dialect,    &sp_oracle_dialect,
                                             &sp_sqlserver_dialect, &sp_standard_dialect};

const sp_dialect *sp_dialect_of(const char *product)
{
    size_t i = 0;
    while (i + 1 < SP_COUNT(dialects) && !sp_is_one_of(product, dialects[i]->products))
        i++;
    return dialects[i];
}

splitplan_status sp_dialect_named(const char *name, const sp_dialect **dialect,
                                  splitplan_error *error)
{
    for (size_t i = 0; i < SP_COUNT(dialects); i++) {
        if (sp_is_one_of(name, dialects[i]->name) || sp_is_one_of(name, dialects[i]->products)) {
            *dialect = dialects[i];
            return SPLITPLAN_OK;
        }
    }
    sp_buffer names = {0};
    for (size_t i = 0; i < SP_COUNT(dialects); i++)
        sp_buffer_printf(&names, "%s%s", i > 0 ? ", " : "", dialects[i]->name);
    (void)sp_refuse(error, "there is no dialect \"%s\"", name);
    sp_hint(error, "the dialects are %s", sp_buffer_text(&names));
    sp_buffer_free(&names);
    return SPLITPLAN_ERROR_USAGE;
}
