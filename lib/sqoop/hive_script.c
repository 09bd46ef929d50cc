/*
 * Hive's clients cut a script at semicolons and substitute ${...} before any parsing, and differ in
 * which quotes they heed. So strings spell all such characters in octal, and a name, which has no
 * escapes, is refused if it holds one.
 */
#include "sqoop/hive.h"

#include "base/text.h"
#include "sqoop/decode.h"

#include <string.h>

/* `words`, and then `text` as a string. */
static void write_clause(sp_buffer *sql, const char *words, const char *text)
{
    sp_buffer_printf(sql, "%s'", words);
    for (; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (byte < ' ' || strchr("'\"`\\;$", byte) || sp_starts_with(text, "--"))
            sp_buffer_printf(sql, "\\%03o", byte);
        else
            sp_buffer_add_char(sql, *text);
    }
    sp_buffer_add_char(sql, '\'');
}

static splitplan_status check_name(const char *name, splitplan_error *error)
{
    bool is_safe = *name && !strpbrk(name, "'\"`\\;") && !strstr(name, "${") && !strstr(name, "--");
    for (const char *c = name; *c; c++)
        is_safe = is_safe && (unsigned char)*c >= ' ';
    if (is_safe)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "Hive cannot take the name \"%s\"", name);
    return sp_hint(error, "rename a table with --hive-table, and a column with AS in --query");
}

/* A name as scripts give it, which may have its own backticks. NULL stays NULL. */
static const char *given_name(sp_arena *arena, const char *name)
{
    return name ? sp_unquote(arena, sp_trimmed(arena, name, strlen(name)), '`') : NULL;
}

const char *sp_hive_partition_key(const sp_hive_load *load)
{
    return given_name(load->arena, sp_argument(load->arguments, "hive-partition-key"));
}

static sp_hive_name name_of(const sp_hive_load *load)
{
    sp_arena *arena = load->arena;
    const char *given = sp_argument(load->arguments, "hive-table");
    const char *dot = given ? strchr(given, '.') : NULL;
    if (dot)
        return (sp_hive_name){
            given_name(arena, sp_arena_bytes(arena, given, (size_t)(dot - given))),
            given_name(arena, dot + 1)};
    return (sp_hive_name){given_name(arena, sp_argument(load->arguments, "hive-database")),
                          given ? given_name(arena, given) : load->table};
}

splitplan_status sp_hive_name_table(sp_hive_load *load, splitplan_error *error)
{
    load->name = name_of(load);
    SP_TRY(sp_arena_check(load->arena, error));
    if (load->name.database)
        SP_TRY(check_name(load->name.database, error));
    return check_name(load->name.table, error);
}

/* `words`, and then the table's name. */
static void write_table(sp_buffer *sql, const char *words, sp_hive_name name)
{
    sp_buffer_add(sql, words);
    if (name.database)
        sp_buffer_printf(sql, "`%s`.", name.database);
    sp_buffer_printf(sql, "`%s`", name.table);
}

const char *sp_hive_listing_script(const sp_hive_load *load)
{
    sp_buffer sql = {0};
    sp_buffer_add(&sql, "SHOW TABLES");
    if (load->name.database)
        sp_buffer_printf(&sql, " IN `%s`", load->name.database);
    write_clause(&sql, " LIKE ", load->name.table);
    sp_buffer_add(&sql, ";\n");
    return sp_arena_take(load->arena, &sql);
}

static void write_describe(sp_buffer *sql, const sp_hive_load *load)
{
    write_table(sql, "DESCRIBE FORMATTED ", load->name);
    sp_buffer_add(sql, ";\n");
}

const char *sp_hive_description_script(const sp_hive_load *load)
{
    sp_buffer sql = {0};
    write_describe(&sql, load);
    return sp_arena_take(load->arena, &sql);
}

static void write_storage(sp_buffer *sql, const sp_hive_load *load)
{
    const splitplan_options *options = load->options;
    if (!options->format.hive_parquet) {
        /* An empty terminator is NUL, so its one byte is always written. */
        sp_buffer_printf(sql, " ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\%03o'",
                         (unsigned char)*options->format.fields_terminated_by);
        if (options->format.escaped_by && *options->format.escaped_by)
            write_clause(sql, " ESCAPED BY ", options->format.escaped_by);
        sp_buffer_add(sql, " LINES TERMINATED BY '\\012'");
    }
    sp_buffer_add(sql, options->format.hive_parquet ? " STORED AS PARQUET" : " STORED AS TEXTFILE");
    if (load->location)
        write_clause(sql, " LOCATION ", load->location);
    if (options->format.hive_parquet)
        return;
    write_clause(sql, " TBLPROPERTIES ('serialization.null.format'=", options->format.null_string);
    sp_buffer_add_char(sql, ')');
}

static void write_create(sp_buffer *sql, const sp_hive_load *load, const char *key)
{
    /* A dry run has not asked Hive. A real one must fail if there is a table that it has not
     * checked. */
    const bool may_exist = sp_argument(load->arguments, "dry-run") &&
                           !sp_argument(load->arguments, "create-hive-table");
    sp_buffer_add(sql, load->location ? "CREATE EXTERNAL TABLE " : "CREATE TABLE ");
    write_table(sql, may_exist ? "IF NOT EXISTS " : "", load->name);
    for (size_t c = 0; c < load->column_count; c++)
        sp_buffer_printf(sql, "%s`%s` %s", c == 0 ? " (" : ", ", load->columns[c].name,
                         load->types[c]);
    sp_buffer_add(sql, ") COMMENT 'Imported by splitplan'");
    if (key)
        sp_buffer_printf(sql, " PARTITIONED BY (`%s` STRING)", key);
    write_storage(sql, load);
    sp_buffer_add(sql, ";\n");
}

static void write_load(sp_buffer *sql, const sp_hive_load *load, const char *key)
{
    write_clause(sql, "LOAD DATA INPATH ", load->from);
    sp_buffer_add(sql, sp_argument(load->arguments, "hive-overwrite") ? " OVERWRITE" : "");
    write_table(sql, " INTO TABLE ", load->name);
    if (key) {
        sp_buffer_printf(sql, " PARTITION (`%s`", key);
        write_clause(sql, "=", sp_argument(load->arguments, "hive-partition-value"));
        sp_buffer_add_char(sql, ')');
    }
    sp_buffer_add(sql, ";\n");
}

splitplan_status sp_hive_write_script(sp_hive_load *load, splitplan_error *error)
{
    const char *key = sp_hive_partition_key(load);
    SP_TRY(sp_arena_check(load->arena, error));
    if (key)
        SP_TRY(check_name(key, error));
    for (size_t c = 0; !load->existing && c < load->column_count; c++)
        SP_TRY(check_name(load->columns[c].name, error));

    sp_buffer sql = {0};
    if (!load->existing)
        write_create(&sql, load, key);
    if (load->is_in_place)
        write_describe(&sql, load);
    else
        write_load(&sql, load, key);
    load->script = sp_arena_take(load->arena, &sql);
    return sp_arena_check(load->arena, error);
}
