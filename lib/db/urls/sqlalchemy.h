/* SQLAlchemy's URLs, which name a Python driver after the database: postgresql+psycopg2://... */
#ifndef SP_DB_URLS_SQLALCHEMY_H
#define SP_DB_URLS_SQLALCHEMY_H

#include "db/urls/url.h"

/* Replaces such a URL by one that the drivers serve, and leaves any other alone. */
splitplan_status sp_url_from_sqlalchemy(sp_arena *arena, const char **url, splitplan_error *error);

#endif
