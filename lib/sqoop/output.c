#include "sqoop/command.h"

#include "base/text.h"
#include "db/urls/url.h"
#include "sqoop/decode.h"
#include "sqoop/hive.h"
#include "sqoop/zone.h"

#include <string.h>
#include <strings.h>

static splitplan_status translate_delimiters(splitplan_sqoop *command, splitplan_options *options,
                                             splitplan_error *error)
{
    const sp_arguments *arguments = &command->arguments;
    if (sp_argument(arguments, "mysql-delimiters")) {
        SP_TRY(splitplan_options_set(options, "escaped-by", "\\", error));
        return splitplan_options_set(options, "optionally-enclosed-by", "'", error);
    }

    static const char *const names[] = {"fields-terminated-by", "lines-terminated-by", "escaped-by",
                                        "enclosed-by", "optionally-enclosed-by"};
    bool any_given = false;
    for (size_t i = 0; i < SP_COUNT(names); i++) {
        const char *text = sp_argument(arguments, names[i]);
        if (!text)
            continue;
        any_given = true;
        SP_TRY(sp_decode_delimiter(options, &command->arena, names[i], text, &text, error));
        SP_TRY(splitplan_options_set(options, names[i], text, error));
    }
    if (sp_argument(arguments, "enclosed-by"))
        options->format.optionally_enclosed_by = NULL;
    if (!any_given && sp_argument(arguments, "hive-import"))
        options->format.fields_terminated_by = "\001";
    return SPLITPLAN_OK;
}

static splitplan_status translate_markers(splitplan_sqoop *command, splitplan_options *options,
                                          splitplan_error *error)
{
    const sp_arguments *arguments = &command->arguments;
    static const char *const names[] = {"null-string", "null-non-string"};
    for (size_t i = 0; i < SP_COUNT(names); i++) {
        const char *text = sp_argument(arguments, names[i]);
        /* A Hive table has one NULL marker, and Hive's own is rarer in text than Sqoop's. */
        if (!text && sp_argument(arguments, "hive-import"))
            text = sp_argument(arguments, names[1 - i]);
        if (!text && sp_argument(arguments, "hive-import") && !options->format.keep_raw_delimiters)
            text = "\\N";
        if (text)
            SP_TRY(sp_decode_java(&command->arena, names[i], text, &text, error));
        SP_TRY(splitplan_options_set(options, names[i], text, error));
    }

    const char *name = "hive-delims-replacement";
    const char *text = sp_argument(arguments, name);
    if (!text)
        return SPLITPLAN_OK;
    SP_TRY(sp_decode_java(&command->arena, name, text, &text, error));
    return splitplan_options_set(options, name, sp_decode_replacement(&command->arena, text),
                                 error);
}

/* Hadoop renamed its properties, and honours both names. */
static const char *property(const splitplan_sqoop *command, const char *key, const char *old_key)
{
    const char *value = sp_hadoop_property(&command->arguments.hadoop, key);
    return value ? value : sp_hadoop_property(&command->arguments.hadoop, old_key);
}

static const char *find_codec(const splitplan_sqoop *command)
{
    const char *named = sp_argument(&command->arguments, "compression-codec");
    if (named || sp_argument(&command->arguments, "compress"))
        return named ? named : "gzip";
    if (sp_argument(&command->arguments, "as-parquetfile"))
        return sp_hadoop_property(&command->arguments.hadoop, "parquet.compression");
    if (!sp_is_one_of(property(command, "mapreduce.output.fileoutputformat.compress",
                               "mapred.output.compress"),
                      "true"))
        return NULL;
    named = property(command, "mapreduce.output.fileoutputformat.compress.codec",
                     "mapred.output.compression.codec");
    return named ? named : "default";
}

static splitplan_status translate_codec(splitplan_sqoop *command, splitplan_options *options,
                                        splitplan_error *error)
{
    static const char *const codecs[][2] = {
        {"gzip", "gzip"},    {"bzip2", "bzip2"},         {"deflate|default", "deflate"},
        {"lz4", "lz4"},      {"zstandard|zstd", "zstd"}, {"none|uncompressed", "none"},
        {"snappy", "snappy"}};
    static const char package[] = "org.apache.hadoop.io.compress.";

    const char *given = find_codec(command);
    if (!given)
        return SPLITPLAN_OK;
    const char *name = sp_trimmed(&command->arena, given, strlen(given));
    name += strncasecmp(name, package, strlen(package)) == 0 ? strlen(package) : 0;
    size_t size = strlen(name);
    size -= size > 5 && strcasecmp(name + size - 5, "codec") == 0 ? 5 : 0;
    for (size_t i = 0; i < SP_COUNT(codecs); i++) {
        if (sp_word_index(codecs[i][0], name, size) >= 0)
            return splitplan_options_set(options, "compress", codecs[i][1], error);
    }
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "the codec \"%s\" is not supported", given);
    return sp_hint(error, "choose gzip, bzip2, deflate, zstd, snappy or lz4");
}

static splitplan_status translate_text(splitplan_sqoop *command, splitplan_options *options,
                                       splitplan_error *error)
{
    SP_TRY(translate_delimiters(command, options, error));
    SP_TRY(translate_markers(command, options, error));
    options->format.tinyint1_is_bit =
        !sp_mentions(options->connection.url, "tinyInt1isBit=false|tinyInt1isBit=no");
    options->format.decimal_exponents = sp_is_one_of(
        sp_hadoop_property(&command->arguments.hadoop, "sqoop.bigdecimal.format.string"), "false");
    return splitplan_options_set(options, "map-column-java",
                                 sp_argument(&command->arguments, "map-column-java"), error);
}

/* In Parquet, only a column that is mapped to String changes its type. */
static splitplan_status translate_parquet(splitplan_sqoop *command, splitplan_options *options,
                                          splitplan_error *error)
{
    sp_arena *arena = &command->arena;
    if (options->format.hive_drop_import_delims ||
        sp_argument(&command->arguments, "hive-delims-replacement"))
        sp_log_warning(&options->hooks,
                       "Parquet has no delimiters, so line breaks stay in the values");
    options->format.hive_drop_import_delims = options->format.keep_raw_delimiters =
        options->format.utc = false;

    sp_text_list mappings = {0};
    SP_TRY(sp_read_mappings(arena, &command->arguments, "map-column-java", &mappings, error));
    const char *as_text = options->format.as_text;
    for (size_t i = 0; i < mappings.count; i += 2) {
        if (sp_is_one_of(mappings.items[i + 1], "String|java.lang.String"))
            as_text = sp_list_with(arena, as_text, mappings.items[i]);
    }
    return splitplan_options_set(options, "as-text", as_text, error);
}

splitplan_status sp_translate_output(splitplan_sqoop *command, splitplan_options *options,
                                     splitplan_error *error)
{
    const bool is_parquet = sp_argument(&command->arguments, "as-parquetfile") != NULL;
    options->format.name = is_parquet ? "parquet" : "sqoop";
    SP_TRY(is_parquet ? translate_parquet(command, options, error)
                      : translate_text(command, options, error));
    SP_TRY(translate_codec(command, options, error));
    SP_TRY(sp_translate_zone(command, options, error));

    const char *base = sp_hadoop_property(&command->arguments.hadoop, "mapreduce.output.basename");
    const char *prefix = sp_arena_printf(&command->arena, "%s-m-", base ? base : "part");
    SP_TRY(splitplan_options_set(options, "part-prefix", prefix, error));
    return sp_hive_check(&command->arena, &command->arguments, options, error);
}
