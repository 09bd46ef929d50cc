/* Keeping passwords out of messages and files, in a URL of any form, well formed or not. */
#ifndef SP_DB_URLS_SECRETS_H
#define SP_DB_URLS_SECRETS_H

#include "base/arena.h"

#include <splitplan/driver.h>

/* The URL with each password as "***". */
const char *sp_url_without_password(sp_arena *arena, const char *url);

/* Replaces the login's passwords, as typed or as decoded, in a failure. Returns its status. */
splitplan_status sp_hide_passwords(const splitplan_login *login, splitplan_error *error);

#endif
