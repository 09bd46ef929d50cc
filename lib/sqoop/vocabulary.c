#include "sqoop/vocabulary.h"

#include "base/process.h"
#include "base/text.h"

#include <splitplan/options.h>

#include <string.h>

#define FLAGS(...) false, SP_ARGUMENTS(__VA_ARGS__)
#define VALUES(...) true, SP_ARGUMENTS(__VA_ARGS__)
#define NAMES FLAGS /* a refused option's value is never read */

static const struct {
    sp_treatment treatment;
    bool takes_value;
    const char *const *names;
    const char *remedy;
} groups[] = {
    {SP_TERM_PASSED,
     FLAGS("append", "hive-drop-import-delims", "keep-raw-delimiters", "utc", "allow-row-security"),
     NULL},
    {SP_TERM_PASSED,
     VALUES("table", "columns", "where", "query", "incremental", "check-column", "last-value",
            "state", "as-text", "column-types"),
     NULL},
    {SP_TERM_TRANSLATED,
     FLAGS("help", "verbose", "dry-run", "P", "direct", "delete-target-dir", "validate",
           "as-textfile", "as-parquetfile", "compress", "mysql-delimiters"),
     NULL},
    {SP_TERM_TRANSLATED,
     VALUES("password-file", "connection-param-file", "driver", "connection-manager",
            "oracle-escaping-disabled", "schema", "num-mappers", "boundary-query", "split-limit",
            "target-dir", "warehouse-dir", "exclude-tables", "merge-key", "validator",
            "validation-threshold", "validation-failurehandler", "compression-codec",
            "fields-terminated-by", "lines-terminated-by", "enclosed-by", "optionally-enclosed-by",
            "escaped-by", "null-string", "null-non-string", "hive-delims-replacement",
            "map-column-java"),
     NULL},
    {SP_TERM_TRANSLATED, FLAGS("hive-import", "hive-overwrite", "create-hive-table"), NULL},
    {SP_TERM_TRANSLATED,
     VALUES("hive-table", "hive-database", "hive-partition-key", "hive-partition-value",
            "map-column-hive", "external-table-dir", "hive-home", "hive-command"),
     NULL},
    {SP_TERM_TRANSLATED, VALUES("D", "conf", "fs", "hadoop-home"), NULL},
    {SP_TERM_IGNORED,
     FLAGS("skip-dist-cache", "throw-on-error", "autoreset-to-one-mapper", "relaxed-isolation",
           "non-resilient", "resilient"),
     NULL},
    {SP_TERM_IGNORED,
     VALUES("jt", "files", "libjars", "archives", "hadoop-mapred-home", "hcatalog-home",
            "mapreduce-job-name", "temporary-rootdir", "outdir", "bindir", "class-name",
            "package-name", "escape-mapping-column-names", "fetch-size", "inline-lob-limit",
            "direct-split-size", "metadata-transaction-isolation-level", "table-hints",
            "default-character-set", "input-fields-terminated-by", "input-lines-terminated-by",
            "input-enclosed-by", "input-optionally-enclosed-by", "input-escaped-by",
            "input-null-string", "input-null-non-string"),
     NULL},
    {SP_TERM_REFUSED, NAMES("as-avrodatafile", "as-sequencefile"),
     "write text, or use --as-parquetfile"},
    {SP_TERM_REFUSED,
     NAMES("create-hcatalog-table", "drop-and-create-hcatalog-table", "hcatalog-table",
           "hcatalog-database", "hcatalog-partition-keys", "hcatalog-partition-values",
           "hcatalog-storage-stanza"),
     "import into a staging table with --hive-import, and INSERT from there"},
    {SP_TERM_REFUSED,
     NAMES("hbase-create-table", "hbase-bulkload", "hbase-table", "column-family", "hbase-row-key",
           "accumulo-create-table", "accumulo-table", "accumulo-column-family", "accumulo-row-key",
           "accumulo-visibility", "accumulo-batch-size", "accumulo-max-latency",
           "accumulo-zookeepers", "accumulo-instance", "accumulo-user", "accumulo-password"),
     "import into files, and load those"},
    {SP_TERM_REFUSED, NAMES("jar-file"),
     "give the delimiter and NULL options that the class was generated with"},
    {SP_TERM_REFUSED, NAMES("password-alias"), "use --password-file or SPLITPLAN_PASSWORD"},
};

static const struct {
    char letter;
    const char *name;
} letters[] = {
    {'m', "num-mappers"}, {'e', "query"}, {'z', "compress"}, {'j', "jobs"}, {'h', "help"}};

/* The library's own ways to connect, plan and read are open to an import too. */
static bool is_shared(const splitplan_option_info *option)
{
    return option->group == SPLITPLAN_OPTION_CONNECTION || option->group == SPLITPLAN_OPTION_PLAN ||
           option->group == SPLITPLAN_OPTION_READ;
}

sp_term sp_find_term(const char *name, size_t size)
{
    for (size_t i = 0; i < SP_COUNT(letters); i++) {
        if (size == 1 && *name == letters[i].letter)
            return sp_find_term(letters[i].name, strlen(letters[i].name));
    }
    for (size_t i = 0; i < SP_COUNT(groups); i++) {
        for (const char *const *known = groups[i].names; *known; known++) {
            if (strlen(*known) == size && strncmp(*known, name, size) == 0)
                return (sp_term){*known, groups[i].treatment, groups[i].takes_value,
                                 groups[i].remedy};
        }
    }
    for (size_t i = 0; splitplan_option_at(i); i++) {
        const splitplan_option_info *option = splitplan_option_at(i);
        if (is_shared(option) && strlen(option->name) == size &&
            strncmp(option->name, name, size) == 0)
            return (sp_term){option->name, SP_TERM_PASSED, option->argument != NULL, NULL};
    }
    return (sp_term){0};
}

const char *sp_nearest_term(const char *name)
{
    sp_nearest nearest = {.typed = name};
    for (size_t i = 0; i < SP_COUNT(groups); i++) {
        for (const char *const *known = groups[i].names; *known; known++)
            sp_nearest_offer(&nearest, *known);
    }
    for (size_t i = 0; splitplan_option_at(i); i++) {
        if (is_shared(splitplan_option_at(i)))
            sp_nearest_offer(&nearest, splitplan_option_at(i)->name);
    }
    return nearest.best;
}
