/*
 * What the URLs of different databases have in common.
 *
 * A password that was typed without its escapes spills into the parts around it. So a message never
 * quotes a part that failed to parse, and a URL that could be read in two ways is refused.
 */
#ifndef SP_DB_URLS_URL_H
#define SP_DB_URLS_URL_H

#include "db/urls/settings.h"

#include <splitplan/driver.h>

enum {
    SP_MAX_HOSTS = 32
};

typedef enum sp_url_encoding {
    SP_URL_PERCENT, /* %41 */
    SP_URL_FORM,    /* also, a plus sign in a parameter is a space */
    SP_URL_PLAIN
} sp_url_encoding;

/* A host and a port, either of which may be empty. An IPv6 address has lost its brackets. */
typedef struct sp_address {
    const char *host;
    const char *port;
} sp_address;

/* A URL in its decoded parts. A part that is absent or empty is NULL. */
typedef struct sp_url {
    const char *user;
    const char *password;
    sp_address addresses[SP_MAX_HOSTS];
    size_t address_count; /* at least 1 */
    const char *database;
    sp_settings parameters;
} sp_url;

/* What follows "SCHEME:" for the first of "a|b|c" that the URL starts with, or NULL. */
const char *sp_url_after(const char *url, const char *schemes);

/* Reads [//[USER[:PASSWORD]@]HOST[:PORT][,...]][/DATABASE][?NAME=VALUE&...]. */
splitplan_status sp_url_parse(sp_arena *arena, const char *text, sp_url_encoding encoding,
                              sp_url *url, splitplan_error *error);

/* Reads HOST[:PORT] or [ADDRESS][:PORT], without decoding. */
splitplan_status sp_url_address(sp_arena *arena, const char *text, size_t size, sp_address *address,
                                splitplan_error *error);

/* Where USER[:PASSWORD] ends in the text after "//": its at sign, or NULL. */
const char *sp_url_user_end(const char *text);

/* Removes the escapes. Returns NULL if one is malformed, or stands for NUL. */
const char *sp_url_decode(sp_arena *arena, const char *text, size_t size, sp_url_encoding encoding);

/* Fails with "the URL's parameter NAME " and `reason`, but hides a name that may be a password. */
splitplan_status sp_url_refuse(const sp_settings *parameters, const char *name, const char *reason,
                               splitplan_error *error);

/* Whether a parameter's name sounds as if it secures the connection. */
bool sp_url_is_about_security(const char *name);

/* Fails, as such a parameter cannot be honoured. */
splitplan_status sp_url_refuse_security(const sp_settings *parameters, const char *name,
                                        splitplan_error *error);

/* Refuses every such parameter, other than `understood` ("a|b|c"). */
splitplan_status sp_url_refuse_other_security(const sp_settings *parameters, const char *understood,
                                              splitplan_error *error);

/* Reads a flag that has one of the names "a|b|c", if there is one. An empty value is true. */
splitplan_status sp_url_flag(const sp_settings *parameters, const char *names, bool *flag,
                             splitplan_error *error);

/* Replaces one of SQLAlchemy's URLs by one that the drivers serve, and leaves any other alone. */
splitplan_status sp_url_from_sqlalchemy(sp_arena *arena, const char **url, splitplan_error *error);

#endif
