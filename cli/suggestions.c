/* Options that other programs have, and what to write in their place. */
#include "cli.h"

#include <string.h>

static const struct {
    const char *names;  /* between spaces */
    const char *option; /* the command must take this one for the advice to be of use */
    const char *advice;
} suggestions[] = {
    {"limit top head rows max-rows nrows offset sample", "query",
     "to read only some rows, give --where, or put LIMIT in a --query"},
    {"order-by order sort sort-by", "query", "put ORDER BY in a --query"},
    {"sql statement execute e", "query", "give the SELECT as --query"},
    {"filter condition predicate", "where", "give the condition as --where"},
    {"select fields cols column", "columns", "list the columns as --columns A,B"},
    {"schema t", "table", "name the table as --table NAME or --table SCHEMA.NAME"},
    {"key split-column partition-column partition-on", "split-by", "give the key as --split-by"},
    {"splits num-splits parts partitions num-partitions mappers chunks n", "num-mappers",
     "-m is the number of splits, and so of part files"},
    {"threads parallel parallelism workers connections concurrency", "jobs",
     "--jobs is the number of connections that read"},
    {"url uri dsn db database dbname host hostname port server jdbc-url", "connect",
     "--connect takes one URL, such as postgresql://user@host:5432/database"},
    {"user login u U", "username", "give the user as --username, or in the URL"},
    {"output out output-dir out-dir outdir output-file file dir directory dest destination path "
     "warehouse-dir o",
     "target-dir", "--target-dir names a directory for the parts, or - for standard output"},
    {"stdout", "target-dir", "--target-dir - writes to standard output"},
    {"force replace delete-target-dir", "overwrite", "--overwrite replaces an earlier extract"},
    {"delimiter delimiters delim separator sep field-delimiter field-separator d", "format",
     "--format tsv gives tabs; for any other character, give --format sqoop "
     "--fields-terminated-by CHAR"},
    {"quote quote-char quotechar", "format",
     "CSV quotes with \"; for another character, give --format sqoop --enclosed-by CHAR"},
    {"null null-value null-as na-rep", "format",
     "NULL is an empty field in CSV; for other text, give --format sqoop with --null-string and "
     "--null-non-string"},
    {"csv tsv json jsonl parquet as-parquetfile as-textfile output-format", "format",
     "choose the format as --format csv, tsv, hive, jsonl, parquet or sqoop"},
    {"gzip gz zstd zip codec compression compression-codec z", "compress",
     "choose the codec as --compress gzip, zstd and so on"},
    {"header headers with-header", "no-header",
     "CSV and TSV have a header unless --no-header is given"},
    {"encoding charset", "format", "text is always written as UTF-8"},
    {"dry-run", "target-dir", "\"splitplan explain\" shows a plan, and writes nothing"},
};

const char *cli_suggest(const cli_command *command, const char *name)
{
    for (size_t i = 0; i < CLI_COUNT(suggestions); i++) {
        const char *option = suggestions[i].option;
        if (cli_is_listed(suggestions[i].names, name) &&
            cli_takes(command, cli_option_index(option, strlen(option))))
            return suggestions[i].advice;
    }
    return NULL;
}
