/* PostgreSQL's URLs, as libpq's keywords. */
#ifndef SP_DB_URLS_POSTGRES_H
#define SP_DB_URLS_POSTGRES_H

#include "db/urls/url.h"

#define SP_POSTGRES_SCHEMES "postgresql|postgres|jdbc:postgresql"

/* Translates a login. The parameters of a URL that is not JDBC's are passed on unchecked. */
splitplan_status sp_postgres_keywords(sp_arena *arena, const splitplan_login *login,
                                      sp_settings *keywords, splitplan_error *error);

/*
 * A JDBC URL's currentSchema, or NULL. It is not among the keywords, since a pooler refuses or
 * drops settings that come with the login. The dialect sets it for each transaction.
 */
const char *sp_postgres_search_path(sp_arena *arena, const char *url);

#endif
