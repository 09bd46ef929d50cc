/* The parameters of a MySQL or MariaDB URL that could change the values or rows of a session. */
#include "db/urls/mysql_login.h"

#include "values/zone.h"

#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define COLLATION_NAMES "connectionCollation|collation"

/* They become settings of the session here. */
static const char honoured[] =
    "sessionVariables|sql_mode|timezone|forceConnectionTimeZoneToSession|" COLLATION_NAMES;

/* They say how Java converts a value. The dialect and Sqoop's command line read them. */
static const char java_conversions[] =
    "zeroDateTimeBehavior|tinyInt1isBit|transformedBitIsBoolean|yearIsDateType|serverTimezone|"
    "connectionTimeZone|preserveInstants|useLegacyDatetimeCode|useTimezone|"
    "useJDBCCompliantTimezoneShift|useGmtMillisForDatetimes|useSSPSCompatibleTimezoneShift|"
    "noTimezoneConversionForDateType|noTimezoneConversionForTimeType";

/* They tune a client, or say how it encodes text, which here is always UTF-8 and so loses none. */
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

/* They are refused unless they have one of the values that change nothing. */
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

bool sp_mysql_is_session_parameter(const char *name)
{
    for (size_t i = 0; i < SP_COUNT(refused); i++) {
        if (sp_is_one_of(name, refused[i].names))
            return true;
    }
    return sp_is_one_of(name, honoured) || sp_is_one_of(name, java_conversions) ||
           sp_is_one_of(name, harmless);
}

static splitplan_status refuse_changes(const sp_settings *parameters, const sp_setting *item,
                                       splitplan_error *error)
{
    for (size_t i = 0; i < SP_COUNT(refused); i++) {
        if (sp_is_one_of(item->name, refused[i].names) && *item->value &&
            !sp_is_one_of(item->value, refused[i].neutral)) {
            sp_url_refuse(parameters, item->name, "would change the result, and cannot be honoured",
                          error);
            return sp_hint(error, "%s", refused[i].hint);
        }
    }
    return SPLITPLAN_OK;
}

static const char *separator(const sp_buffer *list)
{
    return list->size > 0 ? ", " : "";
}

/* JDBC separates the variables by commas or semicolons, and SET by commas. */
static void add_variables(sp_buffer *sql, const char *variables)
{
    char quote = '\0';
    for (const char *at = variables; *at; at++) {
        if (!quote && at[strspn(at, ",; ")] == '\0')
            break;
        if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? '\0' : *at);
        sp_buffer_add_char(sql, (char)(*at == ';' && !quote ? ',' : *at));
    }
}

static splitplan_status add_mode(sp_arena *arena, const sp_settings *parameters, sp_buffer *list,
                                 splitplan_error *error)
{
    const char *mode = sp_lower_case(arena, sp_settings_get(parameters, "sql_mode"));
    if (!mode)
        return SPLITPLAN_OK;
    mode += *mode == '\'';
    const int size = (int)strspn(mode, WORD_CHARACTERS ",");
    if (mode[size] && strcmp(mode + size, "'") != 0)
        return sp_url_refuse(parameters, "sql_mode", "must be a list of modes", error);
    sp_buffer_printf(list, "%ssql_mode = '%.*s'", separator(list), size, mode);
    return SPLITPLAN_OK;
}

/* Under another character set's collation, a literal in the SQL would lose characters. */
static splitplan_status add_collation(sp_arena *arena, const sp_settings *parameters,
                                      sp_buffer *list, splitplan_error *error)
{
    const char *name = sp_lower_case(arena, sp_settings_get(parameters, COLLATION_NAMES));
    if (!name)
        return SPLITPLAN_OK;
    const size_t set_size = strcspn(name, "_");
    if (name[strspn(name, WORD_CHARACTERS)] ||
        !sp_is_one_of(sp_arena_bytes(arena, name, set_size), "utf8|utf8mb3|utf8mb4"))
        return sp_refuse(error, "the URL's collation must be one of UTF-8, such as utf8mb4_bin");
    sp_buffer_printf(list, "%scollation_connection = 'utf8mb4%s'", separator(list),
                     name + set_size);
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

static splitplan_status list_settings(sp_arena *arena, const sp_settings *parameters,
                                      sp_buffer *list, splitplan_error *error)
{
    const char *variables = sp_settings_get(parameters, "sessionVariables");
    add_variables(list, variables ? variables : "");
    SP_TRY(add_mode(arena, parameters, list, error));
    return add_collation(arena, parameters, list, error);
}

splitplan_status sp_mysql_read_session(sp_arena *arena, sp_mysql_login *parsed,
                                       splitplan_error *error)
{
    const sp_settings *parameters = &parsed->parameters;
    for (size_t i = 0; i < parameters->count; i++)
        SP_TRY(refuse_changes(parameters, &parameters->items[i], error));
    SP_TRY(read_zone(arena, parsed, error));
    sp_buffer list = {0};
    const splitplan_status status = list_settings(arena, parameters, &list, error);
    const char *assignments = sp_arena_take(arena, &list);
    if (*assignments)
        parsed->setup = sp_arena_printf(arena, "SET %s", assignments);
    return status;
}
