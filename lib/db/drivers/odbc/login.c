#include "db/drivers/odbc/login.h"

#include "base/text.h"
#include "db/drivers/transport.h"
#include "db/urls/odbc.h"

#include <odbcinst.h>
#include <string.h>

/* What libmariadb 3.3 and 3.4 say of a certificate that is for another host. */
#define WRONG_HOST "Validation of SSL server certificate|Hostname verification"

enum {
    /* unixODBC's own, for SQLGetInfo. At this level it lets one call run at a time. */
    INFO_THREADING_LEVEL = 1028,
    SERIALISED_LEVEL = 3
};

/* SQLDrivers and SQLDataSources. */
typedef SQLRETURN (*lister)(SQLHENV, SQLUSMALLINT, SQLCHAR *, SQLSMALLINT, SQLSMALLINT *, SQLCHAR *,
                            SQLSMALLINT, SQLSMALLINT *);

static void list_names(const sp_odbc_connection *odbc, sp_arena *arena, lister next,
                       sp_settings *found)
{
    for (SQLUSMALLINT direction = SQL_FETCH_FIRST;; direction = SQL_FETCH_NEXT) {
        char name[256] = "";
        char details[2048] = "";
        SQLSMALLINT size = 0;
        if (!SQL_SUCCEEDED(next(odbc->environment, direction, (SQLCHAR *)name, sizeof name, &size,
                                (SQLCHAR *)details, sizeof details, &size)))
            return;
        sp_settings_set(found, sp_arena_text(arena, name), "");
    }
}

/* A value in one of unixODBC's files, or NULL. */
static const char *look_up(sp_arena *arena, const char *file, const char *section,
                           const char *entry)
{
    char value[4096] = "";
    if (section)
        SQLGetPrivateProfileString(section, entry, "", value, sizeof value, file);
    return *value ? sp_arena_text(arena, value) : NULL;
}

typedef struct attempt {
    sp_odbc_connection *odbc;
    sp_odbc_target target;
    sp_settings drivers; /* those that are installed */
    const char *source;  /* the URL's data source, or NULL */
    const char *driver;  /* or NULL */
} attempt;

/* As the driver will see it: from the URL, or else from its data source. */
static const char *setting(const attempt *self, const char *name)
{
    sp_arena *arena = self->target.arena;
    const char *value = sp_unbrace(arena, sp_settings_get(&self->target.settings, name));
    return value ? value : look_up(arena, "odbc.ini", self->source, name);
}

/* The driver is known before the login, even if the URL names only a data source. */
static void identify(attempt *self)
{
    sp_arena *arena = self->target.arena;
    self->source = sp_unbrace(arena, sp_settings_get(&self->target.settings, "DSN"));
    self->driver = setting(self, "Driver");
    const char *library = look_up(arena, "odbcinst.ini", self->driver, "Driver");
    if (!library)
        library = self->driver ? self->driver : "";
    const char *slash = strrchr(library, '/');
    self->odbc->product = sp_odbc_product_find(slash ? slash : library);
}

static splitplan_status add_settings(sp_odbc_target *target, const char *text, bool override,
                                     splitplan_error *error)
{
    sp_settings added = {0};
    SP_TRY(sp_settings_read(&added, target->arena, text ? text : "", error));
    for (size_t i = 0; i < added.count; i++)
        (override ? sp_settings_set : sp_settings_default)(&target->settings, added.items[i].name,
                                                           added.items[i].value);
    return sp_settings_check(&target->settings, error);
}

static splitplan_status complete_settings(attempt *self, splitplan_error *error)
{
    const sp_odbc_product *product = self->odbc->product;
    sp_odbc_target *target = &self->target;
    sp_settings *settings = &target->settings;
    if (target->user)
        sp_settings_remove(settings, "User|Username");
    sp_odbc_set(target, "UID", target->user);
    if (target->password)
        sp_settings_remove(settings, "Password");
    const char *special = product->password_special ? product->password_special : "";
    sp_settings_set(settings, "PWD", sp_brace(target->arena, target->password, special));
    if (product->amend)
        sp_odbc_set(target, product->amended,
                    product->amend(target->arena, setting(self, product->amended)));
    SP_TRY(add_settings(target, product->required, true, error));
    return add_settings(target, product->defaults, false, error);
}

static const char *connection_string(const sp_odbc_target *target)
{
    const sp_settings *settings = &target->settings;
    sp_buffer text = {0};
    for (size_t i = 0; i < settings->count; i++)
        sp_buffer_printf(&text, "%s=%s;", settings->items[i].name, settings->items[i].value);
    return sp_arena_take(target->arena, &text);
}

static bool is_on(const attempt *self, const char *name)
{
    return sp_is_one_of(setting(self, name), "1|true|yes");
}

/*
 * Unless it is to verify the certificate, MariaDB's driver sends the password to a server that has
 * no TLS, whatever FORCETLS says.
 */
static splitplan_status compose(attempt *self, sp_odbc_address *address, splitplan_error *error)
{
    sp_odbc_target *target = &self->target;
    SP_TRY(complete_settings(self, error));
    address->connection_string = connection_string(target);
    const bool has_authorities = setting(self, "SSLCA") || setting(self, "SSLCAPATH");
    const bool is_forced = self->odbc->product->stop == SP_ODBC_KILL && !target->prefers_tls &&
                           !setting(self, "SSLMODE") &&
                           (has_authorities || is_on(self, "FORCETLS"));
    target->needs_tls |= is_forced;
    if (is_forced && !is_on(self, "SSLVERIFY")) {
        sp_settings_set(&target->settings, "SSLVERIFY", "1");
        address->verifying = connection_string(target);
        address->excused = has_authorities ? WRONG_HOST : WRONG_HOST "|certificate";
    }
    SP_TRY(sp_settings_check(&target->settings, error));
    return sp_arena_check(target->arena, error);
}

splitplan_status sp_odbc_reach(sp_odbc_connection *odbc, const sp_odbc_address *address,
                               unsigned seconds, splitplan_error *error)
{
    if (address->verifying) {
        if (sp_odbc_connect(odbc, address->verifying, seconds, error) == SPLITPLAN_OK)
            return SPLITPLAN_OK;
        if (odbc->is_connected || !sp_mentions(error->message, address->excused))
            return error->status;
    }
    return sp_odbc_connect(odbc, address->connection_string, seconds, error);
}

/* The driver manager could not find the data source, or load the driver. */
static splitplan_status explain_missing(const attempt *self, splitplan_error *error)
{
    const bool lacks_source = self->source && !self->driver;
    sp_settings sources = {0};
    if (lacks_source)
        list_names(self->odbc, self->target.arena, SQLDataSources, &sources);
    const sp_settings *known = lacks_source ? &sources : &self->drivers;
    sp_nearest nearest = {.typed = lacks_source ? self->source : self->driver};
    if (!nearest.typed)
        return error->status;
    for (size_t i = 0; i < known->count; i++)
        sp_nearest_offer(&nearest, known->items[i].name);

    if (lacks_source)
        sp_error_reword(error, "there is no ODBC data source \"%s\"", self->source);
    else
        sp_error_prefix(error, "cannot load the ODBC driver \"%s\"", self->driver);
    if (nearest.best && nearest.distance > 0)
        return sp_hint(error, "did you mean \"%s\"?", nearest.best);
    if (lacks_source)
        return sp_hint(error, "`odbcinst -q -s` lists those in ~/.odbc.ini and /etc/odbc.ini");
    const char *install_hint = self->odbc->product->install_hint;
    return sp_hint(error, "%s; `odbcinst -q -d` lists the installed drivers",
                   install_hint ? install_hint : "install it");
}

static splitplan_status explain_failure(const attempt *self, splitplan_error *error)
{
    if (error->status == SPLITPLAN_ERROR_USAGE)
        return explain_missing(self, error);
    if (self->target.needs_tls && sp_mentions(error->message, WRONG_HOST))
        sp_hint(error,
                "this driver checks the host's name too; connect by one that the certificate has");
    return error->status;
}

static splitplan_status set_up(const attempt *self, splitplan_error *error)
{
    if (self->target.needs_tls) {
        char cipher[64];
        SP_TRY(sp_odbc_ask(self->odbc, "SHOW SESSION STATUS LIKE 'Ssl_cipher'", cipher,
                           sizeof cipher, error));
        if (!*cipher)
            return sp_fail_without_tls(error);
    }
    if (self->odbc->product->setup)
        SP_TRY(sp_odbc_execute(self->odbc, self->odbc->product->setup, error));
    return self->target.setup ? sp_odbc_execute(self->odbc, self->target.setup, error)
                              : SPLITPLAN_OK;
}

static splitplan_status log_in(sp_odbc_connection *odbc, sp_arena *arena,
                               const splitplan_login *login, sp_odbc_address *address,
                               splitplan_server *server, splitplan_error *error)
{
    attempt self = {.odbc = odbc, .target = {.arena = arena, .installed = &self.drivers}};
    SP_TRY(sp_odbc_allocate(odbc, error));
    list_names(odbc, arena, SQLDrivers, &self.drivers);
    SP_TRY(sp_odbc_translate(login, &self.target, error));
    identify(&self);
    server->warning = self.target.warning;
    SP_TRY(compose(&self, address, error));
    if (odbc->product->check)
        SP_TRY(odbc->product->check(&self.target.settings, error));

    const char *file_name = odbc->product->opens_file ? setting(&self, "Database") : NULL;
    server->file = file_name ? sp_sqlite_file(arena, file_name) : NULL;
    const splitplan_status status = sp_odbc_reach(odbc, address, sp_login_seconds(login), error);
    if (status != SPLITPLAN_OK)
        return explain_failure(&self, error);
    if (file_name)
        SP_TRY(sp_sqlite_check_same_file(arena, file_name, server->file, error));
    return set_up(&self, error);
}

static const char *info(const sp_odbc_connection *odbc, sp_arena *arena, SQLUSMALLINT which)
{
    char text[256] = "";
    SQLSMALLINT size = 0;
    SQLGetInfo(odbc->handle, which, text, sizeof text, &size);
    return sp_arena_text(arena, text);
}

/* ODBC writes 10.11.9 as 10.11.000009. */
static const char *plain_version(sp_arena *arena, const char *padded)
{
    sp_buffer version = {0};
    for (bool starts_part = true; *padded && *padded != ' '; padded++) {
        if (starts_part && *padded == '0' && padded[1] >= '0' && padded[1] <= '9')
            continue;
        sp_buffer_add_char(&version, *padded);
        starts_part = *padded == '.';
    }
    return sp_arena_take(arena, &version);
}

/* A host may have begun a transaction in SQL, of which ODBC knows nothing. */
static bool is_in_transaction(sp_odbc_connection *odbc)
{
    SQLULEN autocommit = SQL_AUTOCOMMIT_ON;
    SQLGetConnectAttr(odbc->handle, SQL_ATTR_AUTOCOMMIT, &autocommit, 0, NULL);
    const sp_odbc_product *product = odbc->product;
    if (autocommit == SQL_AUTOCOMMIT_OFF || !product->probe[0])
        return autocommit == SQL_AUTOCOMMIT_OFF;
    splitplan_error ignored;
    const bool passes = sp_odbc_execute(odbc, product->probe[0], &ignored) == SPLITPLAN_OK &&
                        sp_odbc_execute(odbc, product->probe[1], &ignored) == SPLITPLAN_OK;
    return passes == product->probe_passes_inside;
}

/* Streaming needs a forward-only cursor. ODBC pads the parts of a version with zeros. */
static bool start_streaming(const sp_odbc_connection *odbc, sp_arena *arena)
{
    const char *since = odbc->product->streams_since;
    return since && strcmp(info(odbc, arena, SQL_DRIVER_VER), since) >= 0 &&
           SQLSetStmtAttr(odbc->statement, SQL_ATTR_CURSOR_TYPE,
                          sp_odbc_number(SQL_CURSOR_FORWARD_ONLY), 0) == SQL_SUCCESS;
}

splitplan_status sp_odbc_open(sp_odbc_connection *odbc, sp_arena *arena,
                              const splitplan_login *login, sp_odbc_address *address,
                              splitplan_server *server, splitplan_error *error)
{
    odbc->product = sp_odbc_product_find("");
    odbc->handle = login->handle;
    if (login->handle) {
        if (sp_odbc_new_statement(odbc, &odbc->statement, error) != SPLITPLAN_OK)
            return sp_refuse(error, "the SQLHDBC is not connected");
        odbc->product = sp_odbc_product_find(info(odbc, arena, SQL_DRIVER_NAME));
        server->in_transaction = is_in_transaction(odbc);
    } else {
        SP_TRY(log_in(odbc, arena, login, address, server, error));
    }
    server->product = info(odbc, arena, SQL_DBMS_NAME);
    server->version = plain_version(arena, info(odbc, arena, SQL_DBMS_VER));
    server->alters_values = true;
    /* A host's connection lacks the settings that streaming needs. */
    server->buffers_results =
        odbc->product->buffers_results && (login->handle || !start_streaming(odbc, arena));
    SQLUSMALLINT level[4] = {0};
    SQLGetInfo(odbc->handle, INFO_THREADING_LEVEL, level, sizeof level, NULL);
    if (level[0] == SERIALISED_LEVEL)
        server->warning = "unixODBC lets only one connection work at a time; set Threading=2 for "
                          "this driver in odbcinst.ini";
    return sp_arena_check(arena, error);
}
