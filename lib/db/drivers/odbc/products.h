/* What particular ODBC drivers need, beyond the standard. */
#ifndef SP_DB_DRIVERS_ODBC_PRODUCTS_H
#define SP_DB_DRIVERS_ODBC_PRODUCTS_H

#include "db/urls/settings.h"
#include "sql/syntax.h"

/* For which columns the reported type and size bound the length of a value. */
typedef enum sp_odbc_trust {
    SP_ODBC_TRUST_FIXED_TYPES,
    SP_ODBC_TRUST_NOTHING,
    SP_ODBC_TRUST_DECLARED_SIZES
} sp_odbc_trust;

typedef enum sp_odbc_stop {
    SP_ODBC_CANCEL,
    SP_ODBC_CANCEL_SPARE, /* SQLCancel also closes its statement, so it gets one that is unused */
    SP_ODBC_KILL          /* MySQL's way, from a second connection */
} sp_odbc_stop;

/* One driver. Any text but the first may be NULL. */
typedef struct sp_odbc_product {
    const char *names;        /* "a|b": in the name of the driver, its library or its database */
    const char *install_hint; /* how to install it */

    const char *required;         /* settings that override the user's */
    const char *defaults;         /* settings that do not */
    const char *password_special; /* more characters that need braces */
    const char *amended;          /* the name of a setting that `amend` builds on the user's */
    const char *(*amend)(sp_arena *arena, const char *value);
    splitplan_status (*check)(const sp_settings *settings, splitplan_error *error);
    const char *setup;

    const sp_syntax *syntax; /* set if the driver would run a second statement */
    bool (*is_transient)(const char *state, unsigned code, const char *message);
    bool (*is_harmless)(const char *state, unsigned code); /* in a call that did not fail */
    bool lacks_native_codes; /* the driver makes up numbers, as its server has none */
    sp_odbc_trust trust;
    bool rereads;       /* SQLGetData gives the whole of a bound value that was cut */
    bool needs_cursor;  /* the driver's own streaming is unsafe, so we declare and fetch */
    bool needs_prepare; /* SQLExecDirect crashes if the connection is cut at the wrong byte */
    bool buffers_results;
    const char *streams_since; /* the SQL_DRIVER_VER from which our settings end that buffering */
    bool opens_file;           /* the setting Database names it, in SQLite's way */

    sp_odbc_stop stop;

    /* Whether both statements succeed tells whether a transaction is open. */
    const char *probe[2];
    bool probe_passes_inside;
} sp_odbc_product;

/* Finds the product that `name` mentions, or else one that only follows the standard. */
const sp_odbc_product *sp_odbc_product_find(const char *name);

#endif
