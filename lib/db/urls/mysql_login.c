/* The URLs of MySQL and MariaDB, for whichever driver serves them. */
#include "db/drivers/transport.h"
#include "db/urls/mysql.h"
#include "values/zone.h"

#include <stdlib.h>
#include <string.h>

#define SOCKET_NAMES "socket|unix_socket|localSocket"
#define TIMEOUT_NAMES "connect_timeout|connect-timeout|connection_timeout"
#define COMPRESS_NAMES "compress|useCompression"
#define OPTION_FILE_NAMES "read_default_file|option_files"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define COLLATION_NAMES "connectionCollation|collation"

static const char login_names[] =
    SOCKET_NAMES "|" TIMEOUT_NAMES "|" COMPRESS_NAMES "|" OPTION_FILE_NAMES
                 "|user|password|connectTimeout|odbcDriver";

/* These parameters become settings of the session. */
static const char honoured[] =
    "sessionVariables|sql_mode|timezone|forceConnectionTimeZoneToSession|" COLLATION_NAMES;

/* These say how Java converts a value. The dialect and Sqoop's command line read them. */
static const char java_conversions[] =
    "zeroDateTimeBehavior|tinyInt1isBit|transformedBitIsBoolean|yearIsDateType|serverTimezone|"
    "connectionTimeZone|preserveInstants|useLegacyDatetimeCode|useTimezone|"
    "useJDBCCompliantTimezoneShift|useGmtMillisForDatetimes|useSSPSCompatibleTimezoneShift|"
    "noTimezoneConversionForDateType|noTimezoneConversionForTimeType";

/* These tune a client, or say how it encodes text, which here is always lossless UTF-8. */
static const char harmless[] =
    "charset|characterEncoding|useUnicode|use_unicode|allowPublicKeyRetrieval|autoReconnect|"
    "autoReconnectForPools|maxReconnects|initialTimeout|failOverReadOnly|retriesAllDown|"
    "socketTimeout|read_timeout|write_timeout|netTimeoutForStreamingResults|tcpKeepAlive|"
    "tcpNoDelay|tcpRcvBuf|tcpSndBuf|useCursorFetch|defaultFetchSize|useServerPrepStmts|"
    "cachePrepStmts|prepStmtCacheSize|prepStmtCacheSqlLimit|cacheCallableStmts|"
    "cacheResultSetMetadata|cacheServerConfiguration|useLocalSessionState|"
    "useLocalTransactionState|elideSetAutoCommits|maintainTimeStats|rewriteBatchedStatements|"
    "useBulkStmts|allowMultiQueries|allowLoadLocalInfile|allowLocalInfile|allowUrlInLocalInfile|"
    "local_infile|useAffectedRows|jdbcCompliantTruncation|dontTrackOpenResources|"
    "enableQueryTimeouts|maxAllowedPacket|max_allowed_packet|useInformationSchema|"
    "nullCatalogMeansCurrent|nullDatabaseMeansCurrent|nullNamePatternMatchesAll|"
    "useOldAliasMetadataBehavior|treatUtilDateAsTimestamp|sendFractionalSeconds|autoDeserialize|"
    "createDatabaseIfNotExist|interactiveClient|connectionAttributes|program_name|profileSQL|"
    "logger|logSlowQueries|permitMysqlScheme|disableMariaDbDriver|pool|minPoolSize|maxPoolSize|"
    "autocommit|binary_prefix|use_pure|buffered|auth_plugin";

/* These would change values or rows, and are refused unless they have a neutral value. */
static const struct {
    const char *names;
    const char *neutral;
    const char *hint;
} refused[] = {
    {"maxRows", "-1|0", "write LIMIT in a query"},
    {"padCharsWithSpace", "false|no|0", "use RPAD in a query"},
    {"blobsAreStrings|functionsNeverReturnBlobs|useBlobToStoreUTF8OutsideBMP|useOldUTF8Behavior",
     "false|no|0", "use CONVERT(column USING utf8mb4) in a query"},
    {"characterSetResults", "utf8|utf-8|utf8mb4", "text always arrives as UTF-8, so take it out"},
    {"noDatetimeStringSync|emulateLocators|treatMysqlDatetimeAsTimestamp", "false|no|0",
     "take it out"},
    {"initSql|init_command", "", "put the settings in sessionVariables=NAME=VALUE,..."},
    {"queryInterceptors|statementInterceptors|propertiesTransform", "",
     "Java classes cannot run here, so take it out"},
};

/* Workers must all reach one server, so of several hosts only the first is used. */
static splitplan_status read_address(const sp_url *url, bool is_jdbc, sp_mysql_login *parsed,
                                     splitplan_error *error)
{
    const sp_address *address = &url->addresses[0];
    if (strpbrk(address->host, "(=")) {
        (void)sp_refuse(error, "the URL gives its host as a list of settings");
        return sp_hint(error, "write //HOST:PORT/DATABASE?NAME=VALUE");
    }
    parsed->socket = sp_settings_get(&url->parameters, SOCKET_NAMES);
    if (*address->host == '/')
        parsed->socket = address->host;
    if (parsed->socket) {
        parsed->host = "localhost";
        return SPLITPLAN_OK;
    }
    parsed->host = *address->host ? address->host : NULL;
    parsed->port = (unsigned)strtoul(address->port, NULL, 10);
    parsed->needs_tcp = is_jdbc || parsed->port > 0;
    return SPLITPLAN_OK;
}

static unsigned connect_seconds(const sp_settings *parameters, unsigned otherwise)
{
    const char *seconds = sp_settings_get(parameters, TIMEOUT_NAMES);
    const char *milliseconds = sp_settings_get(parameters, "connectTimeout");
    if (seconds)
        return (unsigned)strtoul(seconds, NULL, 10);
    return milliseconds ? (unsigned)((strtoul(milliseconds, NULL, 10) + 999) / 1000) : otherwise;
}

/* A JDBC URL is shared with Java programs, so a parameter that is not known gets only a warning. */
static splitplan_status check_parameter(sp_arena *arena, const sp_setting *item, bool is_jdbc,
                                        sp_mysql_login *parsed, splitplan_error *error)
{
    const char *name = item->name;
    for (size_t i = 0; i < SP_COUNT(refused); i++) {
        if (!sp_is_one_of(name, refused[i].names))
            continue;
        if (!*item->value || sp_is_one_of(item->value, refused[i].neutral))
            return SPLITPLAN_OK;
        sp_url_refuse(&parsed->parameters, name, "would change the result, and cannot be honoured",
                      error);
        return sp_hint(error, "%s", refused[i].hint);
    }
    if (sp_is_one_of(name, login_names) || sp_mysql_is_tls_parameter(name) ||
        sp_is_one_of(name, honoured) || sp_is_one_of(name, java_conversions) ||
        sp_is_one_of(name, harmless))
        return SPLITPLAN_OK;
    if (sp_mentions(name, SP_SECURITY_WORDS))
        return sp_url_refuse_security(&parsed->parameters, name, error);
    sp_url_refuse(&parsed->parameters, name, "is not known", error);
    if (!is_jdbc)
        return sp_hint(error, "the usual ones are socket, ssl-mode, ssl-ca and sql_mode");
    parsed->warning =
        sp_arena_printf(arena, "%s%s%s, and is ignored", parsed->warning ? parsed->warning : "",
                        parsed->warning ? "; " : "", error->message);
    return SPLITPLAN_OK;
}

/* Adds to the SET statement that the session starts with. */
static void assign(sp_arena *arena, sp_mysql_login *parsed, const char *assignment)
{
    if (*assignment)
        parsed->setup = parsed->setup ? sp_arena_printf(arena, "%s, %s", parsed->setup, assignment)
                                      : sp_arena_printf(arena, "SET %s", assignment);
}

/* JDBC separates the variables by commas or semicolons, and SET by commas. */
static void read_variables(sp_arena *arena, sp_mysql_login *parsed)
{
    sp_buffer list = {0};
    char quote = '\0';
    for (const char *at = sp_settings_get(&parsed->parameters, "sessionVariables"); at && *at;
         at++) {
        if (!quote && at[strspn(at, ",; ")] == '\0')
            break;
        if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? '\0' : *at);
        sp_buffer_add_char(&list, (char)(*at == ';' && !quote ? ',' : *at));
    }
    assign(arena, parsed, sp_arena_take(arena, &list));
}

static splitplan_status read_mode(sp_arena *arena, sp_mysql_login *parsed, splitplan_error *error)
{
    const char *mode = sp_lower_case(arena, sp_settings_get(&parsed->parameters, "sql_mode"));
    if (!mode)
        return SPLITPLAN_OK;
    mode += *mode == '\'';
    const int size = (int)strspn(mode, WORD_CHARACTERS ",");
    if (mode[size] && strcmp(mode + size, "'") != 0)
        return sp_url_refuse(&parsed->parameters, "sql_mode", "must be a list of modes", error);
    assign(arena, parsed, sp_arena_printf(arena, "sql_mode = '%.*s'", size, mode));
    return SPLITPLAN_OK;
}

/* Under another character set's collation, a literal in the SQL would lose characters. */
static splitplan_status read_collation(sp_arena *arena, sp_mysql_login *parsed,
                                       splitplan_error *error)
{
    const char *name = sp_lower_case(arena, sp_settings_get(&parsed->parameters, COLLATION_NAMES));
    if (!name)
        return SPLITPLAN_OK;
    const size_t set_size = strcspn(name, "_");
    if (name[strspn(name, WORD_CHARACTERS)] ||
        !sp_is_one_of(sp_arena_bytes(arena, name, set_size), "utf8|utf8mb3|utf8mb4"))
        return sp_refuse(error, "the URL's collation must be one of UTF-8, such as utf8mb4_bin");
    assign(arena, parsed,
           sp_arena_printf(arena, "collation_connection = 'utf8mb4%s'", name + set_size));
    return SPLITPLAN_OK;
}

static splitplan_status read_zone(sp_arena *arena, sp_mysql_login *parsed, splitplan_error *error)
{
    const sp_settings *parameters = &parsed->parameters;
    bool is_forced = false;
    SP_TRY(sp_url_flag(parameters, "forceConnectionTimeZoneToSession", &is_forced, error));
    const char *named = sp_settings_get(parameters, "connectionTimeZone|serverTimezone");
    const char *zone = sp_settings_get(parameters, "timezone");
    if (!zone && is_forced)
        zone = named ? named : "LOCAL";
    if (!zone || sp_is_one_of(zone, "disable|disabled|SERVER"))
        return SPLITPLAN_OK;
    zone =
        sp_zone_for_mysql(arena, sp_is_one_of(zone, "LOCAL|auto") ? sp_zone_local_name(arena)
                                                                  : sp_zone_from_java(arena, zone));
    if (strpbrk(zone, "'\\"))
        return sp_refuse(error, "the URL's time zone must be such as Europe/Paris or +08:00");
    parsed->zone = zone;
    return SPLITPLAN_OK;
}

static const char *either(const char *preferred, const char *other)
{
    return preferred ? preferred : other;
}

splitplan_status sp_mysql_login_parse(sp_arena *arena, const splitplan_login *login,
                                      sp_mysql_login *parsed, splitplan_error *error)
{
    const bool is_jdbc = sp_url_after(login->url, "jdbc") != NULL;
    const bool is_mariadb_jdbc = sp_url_after(login->url, "jdbc:mariadb") != NULL;
    const char *text = sp_url_after(login->url, SP_MYSQL_SCHEMES);
    text = either(sp_url_after(text, "loadbalance|replication|sequential|failover|aurora"), text);
    sp_url_encoding encoding = SP_URL_PERCENT;
    if (is_jdbc)
        encoding = is_mariadb_jdbc ? SP_URL_PLAIN : SP_URL_FORM;
    sp_url url;
    SP_TRY(sp_url_parse(arena, text, encoding, &url, error));

    const sp_settings *parameters = &url.parameters;
    *parsed = (sp_mysql_login){
        .user = either(login->user, either(sp_settings_get(parameters, "user"), url.user)),
        .password =
            either(login->password, either(sp_settings_get(parameters, "password"), url.password)),
        .database = url.database,
        .connect_seconds = connect_seconds(parameters, sp_login_seconds(login)),
        .odbc_driver = sp_settings_get(parameters, "odbcDriver"),
        .verifies_by_default = is_mariadb_jdbc,
        .parameters = *parameters,
    };
    for (size_t i = 0; i < parameters->count; i++)
        SP_TRY(check_parameter(arena, &parameters->items[i], is_jdbc, parsed, error));
    SP_TRY(read_address(&url, is_jdbc, parsed, error));
    SP_TRY(sp_url_flag(parameters, COMPRESS_NAMES, &parsed->compress, error));
    SP_TRY(read_zone(arena, parsed, error));
    read_variables(arena, parsed);
    SP_TRY(read_mode(arena, parsed, error));
    SP_TRY(read_collation(arena, parsed, error));
    SP_TRY(sp_arena_check(arena, error));
    return sp_mysql_read_tls(parsed, error);
}

splitplan_status sp_mysql_login_complete(sp_arena *arena, const splitplan_login *login,
                                         sp_mysql_login *parsed, splitplan_error *error)
{
    SP_TRY(sp_mysql_login_parse(arena, login, parsed, error));
    const char *file = sp_settings_get(&parsed->parameters, OPTION_FILE_NAMES);
    sp_settings *options = &parsed->options;
    SP_TRY(sp_read_option_files(arena, file, options, error));
    parsed->uses_options = !parsed->password;
    if (parsed->uses_options) {
        parsed->user = either(parsed->user, sp_settings_text(options, "user"));
        parsed->password = sp_settings_text(options, "password");
        parsed->database = either(parsed->database, sp_settings_text(options, "database"));
        parsed->host = either(parsed->host, sp_settings_text(options, "host"));
        const char *port = sp_settings_text(options, "port");
        if (parsed->port == 0 && port)
            parsed->port = (unsigned)strtoul(port, NULL, 10);
        parsed->needs_tcp |=
            !parsed->socket && sp_is_one_of(sp_settings_text(options, "protocol"), "tcp");
        if (!parsed->needs_tcp && (!parsed->host || sp_is_one_of(parsed->host, "localhost")))
            parsed->socket = either(parsed->socket, sp_settings_text(options, "socket"));
    }
    return sp_mysql_read_tls(parsed, error);
}
