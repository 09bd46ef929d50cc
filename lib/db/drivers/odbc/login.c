#include "db/drivers/odbc/login.h"

#include "base/text.h"
#include "db/drivers/transport.h"
#include "db/urls/odbc.h"

#include <odbcinst.h>
#include <string.h>

/* What libmariadb 3.3 and 3.4 say of a certificate that is for another host. */
#define WRONG_HOST "Validation of SSL server certificate|Hostname verification"

/* SQLDrivers and SQLDataSources. */
typedef SQLRETURN (*lister)(SQLHENV, SQLUSMALLINT, SQLCHAR *, SQLSMALLINT, SQLSMALLINT *, SQLCHAR *,
                            SQLSMALLINT, SQLSMALLINT *);

static void list_names(const sp_odbc_link *link, sp_arena *arena, lister next, sp_settings *found)
{
    for (SQLUSMALLINT direction = SQL_FETCH_FIRST;; direction = SQL_FETCH_NEXT) {
        char name[256] = "";
        char details[2048] = "";
        SQLSMALLINT size = 0;
        if (!SQL_SUCCEEDED(next(link->environment, direction, (SQLCHAR *)name, sizeof name, &size,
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
    sp_odbc_link *link;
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
    self->link->product = sp_odbc_product_find(slash ? slash : library);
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
    const sp_odbc_product *product = self->link->product;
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
    const bool is_forced = self->link->product->stop == SP_ODBC_KILL && !target->prefers_tls &&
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

splitplan_status sp_odbc_reach(sp_odbc_link *link, const sp_odbc_address *address, unsigned seconds,
                               splitplan_error *error)
{
    if (address->verifying) {
        if (sp_odbc_connect(link, address->verifying, seconds, error) == SPLITPLAN_OK)
            return SPLITPLAN_OK;
        if (link->is_connected || !sp_mentions(error->message, address->excused))
            return error->status;
    }
    return sp_odbc_connect(link, address->connection_string, seconds, error);
}

/* The driver manager could not find the data source, or load the driver. */
static splitplan_status explain_missing(const attempt *self, splitplan_error *error)
{
    const bool lacks_source = self->source && !self->driver;
    sp_settings sources = {0};
    if (lacks_source)
        list_names(self->link, self->target.arena, SQLDataSources, &sources);
    const sp_settings *known = lacks_source ? &sources : &self->drivers;
    sp_nearest nearest = {.typed = lacks_source ? self->source : self->driver};
    if (!nearest.typed)
        return error->status;
    for (size_t i = 0; i < known->count; i++)
        sp_nearest_offer(&nearest, known->items[i].name);

    if (lacks_source)
        sp_error_format(error, SPLITPLAN_ERROR_USAGE, "there is no ODBC data source \"%s\"",
                        self->source);
    else
        sp_error_prefix(error, "cannot load the ODBC driver \"%s\"", self->driver);
    if (nearest.best && nearest.distance > 0)
        return sp_hint(error, "did you mean \"%s\"?", nearest.best);
    if (lacks_source)
        return sp_hint(error, "`odbcinst -q -s` lists those in ~/.odbc.ini and /etc/odbc.ini");
    const char *advice = self->link->product->advice;
    return sp_hint(error, "%s; `odbcinst -q -d` lists the installed drivers",
                   advice ? advice : "install it");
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
        SP_TRY(sp_odbc_ask(self->link, "SHOW SESSION STATUS LIKE 'Ssl_cipher'", cipher,
                           sizeof cipher, error));
        if (!*cipher)
            return sp_lacks_tls(error);
    }
    if (self->link->product->setup)
        SP_TRY(sp_odbc_execute(self->link, self->link->product->setup, error));
    return self->target.setup ? sp_odbc_execute(self->link, self->target.setup, error)
                              : SPLITPLAN_OK;
}

splitplan_status sp_odbc_log_in(sp_odbc_link *link, sp_arena *arena, const splitplan_login *login,
                                sp_odbc_address *address, splitplan_server *server,
                                splitplan_error *error)
{
    attempt self = {.link = link, .target = {.arena = arena, .installed = &self.drivers}};
    SP_TRY(sp_odbc_allocate(link, error));
    list_names(link, arena, SQLDrivers, &self.drivers);
    SP_TRY(sp_odbc_translate(login, &self.target, error));
    identify(&self);
    server->warning = self.target.warning;
    SP_TRY(compose(&self, address, error));
    if (link->product->check)
        SP_TRY(link->product->check(&self.target.settings, error));

    const char *file_name = link->product->opens_file ? setting(&self, "Database") : NULL;
    server->file = file_name ? sp_sqlite_file(arena, file_name) : NULL;
    const splitplan_status status = sp_odbc_reach(link, address, sp_login_seconds(login), error);
    if (status != SPLITPLAN_OK)
        return explain_failure(&self, error);
    if (file_name)
        SP_TRY(sp_sqlite_check_same_file(arena, file_name, server->file, error));
    return set_up(&self, error);
}
