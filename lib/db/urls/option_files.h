/*
 * MySQL's option files, such as ~/.my.cnf. libmariadb would read them, but it ignores ssl-mode,
 * takes a bare ssl-verify-server-cert for false, and lets the files override the URL.
 */
#ifndef SP_DB_URLS_OPTION_FILES_H
#define SP_DB_URLS_OPTION_FILES_H

#include "db/urls/settings.h"

/* Adds the options for clients, later over earlier. Names have hyphens; a bare one has no text. */
splitplan_status sp_read_option_files(sp_arena *arena, sp_settings *options,
                                      splitplan_error *error);

/* Likewise for one file, which must exist. */
splitplan_status sp_read_option_file(sp_arena *arena, const char *path, sp_settings *options,
                                     splitplan_error *error);

#endif
