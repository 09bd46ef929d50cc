#include "targets/append.h"

#include "base/text.h"
#include "formats/codec.h"
#include "formats/format.h"
#include "targets/document.h"
#include "targets/local_time.h"
#include "targets/names.h"
#include "targets/parquet_schema.h"
#include "targets/text_shape.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct comparison {
    const sp_addition *addition;
    sp_config config; /* with the format and the codec under their usual names */
    const sp_format *format;
    const sp_codec *codec; /* around the whole part, or NULL */
    sp_buffer signature;   /* a part's header, even if it is left out, or Parquet's footer */
    sp_arena arena;
} comparison;

static splitplan_status refuse(const comparison *c, const char *difference, splitplan_error *error)
{
    SP_TRY(sp_arena_check(&c->arena, error));
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "cannot append to \"%s\": %s", c->addition->shown,
                    difference);
    return sp_hint(error, "write the same columns with the same options as before, or choose "
                          "another --target-dir");
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* A longer VARCHAR or a wider integer is written as before; Parquet's own types are compared later.
 */
static const char *find_other_column(comparison *c, const json_t *then, const json_t *now)
{
    if (json_array_size(then) != json_array_size(now))
        return sp_arena_printf(&c->arena, "its parts have %zu columns, and the new ones %zu",
                               json_array_size(then), json_array_size(now));
    for (size_t i = 0; i < json_array_size(now); i++) {
        const json_t *old = json_array_get(then, i);
        const json_t *column = json_array_get(now, i);
        if (strcmp(text_at(old, "name"), text_at(column, "name")) != 0 ||
            (!c->format->compresses_inside &&
             strcmp(text_at(old, "type"), text_at(column, "type")) != 0))
            return sp_arena_printf(
                &c->arena,
                "column %zu is \"%s\" (%s) in its parts, and \"%s\" (%s) in the new ones", i + 1,
                text_at(old, "name"), text_at(old, "type"), text_at(column, "name"),
                text_at(column, "type"));
    }
    return NULL;
}

static bool is_one_of(const char *words, const char *word)
{
    return sp_word_index(words, word, strlen(word)) >= 0;
}

static bool is_instant(const splitplan_column *column)
{
    return column->type == SPLITPLAN_TYPE_TIMESTAMP_TZ || column->type == SPLITPLAN_TYPE_TIME_TZ;
}

static bool is_timestamp(const splitplan_column *column)
{
    return column->type == SPLITPLAN_TYPE_TIMESTAMP || is_instant(column);
}

static bool is_tinyint_1(const splitplan_column *column)
{
    return column->native_type && strcmp(column->native_type, "tinyint(1)") == 0;
}

static bool has_column(const comparison *c, bool (*is_of_kind)(const splitplan_column *))
{
    bool has = false;
    for (size_t i = 0; i < c->addition->column_count; i++)
        has |= is_of_kind(&c->addition->columns[i]);
    return has;
}

/* Whether a reader need not know the option. Zones, and the schema of Parquet, are compared apart.
 */
static bool is_free_to_differ(const comparison *c, const char *option)
{
    if (c->format->compresses_inside)
        return true;
    if (strcmp(option, "no-header") == 0)
        return c->signature.size == 0;
    if (strcmp(option, "tinyint1-is-bit") == 0)
        return !has_column(c, is_tinyint_1);
    if (strcmp(option, "connection-zone") == 0)
        return !has_column(c, is_timestamp);
    return is_one_of("keep-raw-delimiters|refuse-line-breaks|hive-types|hive-drop-import-delims|"
                     "hive-delims-replacement|decimal-exponents|session-zone|"
                     "utc|client-zone|time-zone",
                     option);
}

static const char *describe_value(comparison *c, const json_t *value)
{
    if (json_is_string(value))
        return sp_arena_printf(&c->arena, "\"%s\"", json_string_value(value));
    return json_is_true(value) ? "given" : "not given";
}

/* An older manifest lacks the options that came later. */
static const char *find_other_option(comparison *c, const json_t *then, json_t *now)
{
    const char *first = "format";
    const char *other =
        json_equal(json_object_get(then, first), json_object_get(now, first)) ? NULL : first;
    for (void *at = json_object_iter(now); at && !other; at = json_object_iter_next(now, at)) {
        const char *option = json_object_iter_key(at);
        const json_t *old = json_object_get(then, option);
        if (old && !json_equal(old, json_object_iter_value(at)) && !is_free_to_differ(c, option))
            other = option;
    }
    if (!other)
        return NULL;
    return sp_arena_printf(&c->arena, "--%s was %s for its parts, and is %s now", other,
                           describe_value(c, json_object_get(then, other)),
                           describe_value(c, json_object_get(now, other)));
}

/* Two names, such as UTC and Etc/UTC, may stand for one zone. */
static splitplan_status check_zone(comparison *c, const json_t *manifest, const json_t *now,
                                   splitplan_error *error)
{
    const char *server = c->config.format.connection_zone;
    if (server ? strcmp(server, "LOCAL") == 0 || !has_column(c, is_timestamp)
               : !has_column(c, is_instant))
        return SPLITPLAN_OK;
    const sp_local_time before =
        sp_local_time_of(json_object_get(manifest, "format"),
                         json_string_value(json_object_get(manifest, "time_zone")));
    const sp_local_time after = sp_local_time_of(now, sp_local_time_name(now, &c->arena));
    const char *difference = NULL;
    SP_TRY(sp_local_time_compare(before, after, &c->arena, &difference, error));
    if (!difference)
        return SPLITPLAN_OK;
    (void)refuse(c, sp_arena_printf(&c->arena, "its parts hold local times in %s", difference),
                 error);
    return sp_hint(error, "set TZ as it was before, or choose another --target-dir");
}

static splitplan_status compare_descriptions(comparison *c, const json_t *manifest,
                                             const json_t *columns, json_t *format,
                                             splitplan_error *error)
{
    const json_t *earlier_format = json_object_get(manifest, "format");
    const char *difference = find_other_option(c, earlier_format, format);
    if (!difference)
        difference = find_other_column(c, json_object_get(manifest, "columns"), columns);
    return difference ? refuse(c, difference, error) : check_zone(c, manifest, format, error);
}

static splitplan_status check_manifest(comparison *c, const json_t *manifest,
                                       splitplan_error *error)
{
    const sp_addition *addition = c->addition;
    json_t *columns = sp_document_columns(addition->columns, addition->column_count);
    json_t *format = sp_document_format(&c->config, addition->columns, addition->column_count);
    const splitplan_status status = columns && format
                                        ? compare_descriptions(c, manifest, columns, format, error)
                                        : sp_out_of_memory(error);
    json_decref(columns);
    json_decref(format);
    return status;
}

/* Takes one of `suffixes` off the name's first `*size` bytes. Returns it with its dot, or "". */
static const char *take_suffix(comparison *c, const char *name, size_t *size, const char *suffixes)
{
    const char *dot = memrchr(name, '.', *size);
    const size_t suffix_size = dot ? *size - (size_t)(dot - name) : 0;
    if (!dot || sp_word_index(suffixes, dot + 1, suffix_size - 1) < 0)
        return "";
    *size -= suffix_size;
    return sp_arena_bytes(&c->arena, dot, suffix_size);
}

/* Readers choose a codec by the name. A name with no format in it, as Sqoop's, may be any text. */
static const char *judge_name(comparison *c, const char *name)
{
    size_t size = strlen(name);
    const char *codec = take_suffix(c, name, &size, SP_CODEC_SUFFIXES);
    const char *format = take_suffix(c, name, &size, "csv|tsv|jsonl|parquet|avro|orc|seq");
    const char *own_format = c->format->extension;
    if (*format && strcmp(format, own_format) != 0 && (*own_format || strcmp(format, ".csv") != 0))
        return sp_arena_printf(&c->arena, "is not in the format %s", c->format->name);
    if (strcmp(codec, c->codec ? c->codec->extension : "") != 0)
        return *codec ? "is compressed in another way" : "is not compressed";
    return NULL;
}

static splitplan_status judge_contents(comparison *c, const char *name, const char **difference,
                                       splitplan_error *error)
{
    const sp_addition *addition = c->addition;
    if (!addition->directory)
        return SPLITPLAN_OK;
    const char *path = sp_arena_printf(&c->arena, "%s/%s", addition->directory, name);
    SP_TRY(sp_arena_check(&c->arena, error));
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT ? SPLITPLAN_OK : sp_file_fail(error, "read \"%s\"", path);
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return SPLITPLAN_OK;
    if (c->format->compresses_inside)
        return sp_parquet_compare_schema(path, &c->signature, &c->arena, difference, error);
    const sp_text_shape shape = {&c->config, addition->columns, addition->column_count,
                                 &c->signature};
    return sp_text_compare_shape(path, &shape, &c->arena, difference, error);
}

static splitplan_status check_file(comparison *c, const char *name, splitplan_error *error)
{
    const char *difference = judge_name(c, name);
    if (!difference)
        SP_TRY(judge_contents(c, name, &difference, error));
    if (!difference)
        return SPLITPLAN_OK;
    return refuse(c, sp_arena_printf(&c->arena, "\"%s\" %s", name, difference), error);
}

/* The files that the manifest lists were compared with each other when they were added. */
static splitplan_status check_files(comparison *c, const json_t *manifest, const json_t *listed,
                                    const sp_listing *listing, splitplan_error *error)
{
    const sp_entry *sample = NULL;
    for (size_t i = 0; i < listing->count; i++) {
        if (json_object_get(listed, listing->entries[i].name))
            sample = &listing->entries[i];
    }
    if (sample)
        SP_TRY(check_manifest(c, manifest, error));
    if (sample && c->format->compresses_inside)
        SP_TRY(check_file(c, sample->name, error));

    for (size_t i = 0; i < listing->count; i++) {
        const sp_entry *entry = &listing->entries[i];
        if (!entry->is_directory && !json_object_get(listed, entry->name) &&
            sp_name_holds_rows(entry->name, c->config.target.part_prefix))
            SP_TRY(check_file(c, entry->name, error));
    }
    return sp_arena_check(&c->arena, error);
}

static splitplan_status write_signature(comparison *c, splitplan_error *error)
{
    const sp_format *format = c->format;
    sp_config variant = c->config;
    variant.format.no_header = false;
    variant.hooks.log = NULL; /* the format warns when the parts are written */
    void *layout = NULL;
    SP_TRY(format->new_layout(&variant, c->addition->columns, c->addition->column_count, &layout,
                              error));
    splitplan_status status = SPLITPLAN_OK;
    if (format->compresses_inside)
        status = format->write_footer(layout, NULL, 0, &c->signature, error);
    else if (format->write_header)
        status = format->write_header(layout, &c->signature, error);
    format->free_layout(layout);
    return status == SPLITPLAN_OK ? sp_buffer_check(&c->signature, error) : status;
}

splitplan_status sp_append_check(const sp_addition *addition, const json_t *manifest,
                                 const sp_listing *listing, splitplan_error *error)
{
    if (listing->count == 0)
        return SPLITPLAN_OK;
    comparison c = {.addition = addition, .config = *addition->config};
    SP_TRY(sp_document_choose_format(&c.config, &c.format, &c.codec, error));
    json_t *listed = sp_document_parts_by_file(manifest);
    splitplan_status status = listed ? write_signature(&c, error) : sp_out_of_memory(error);
    if (status == SPLITPLAN_OK)
        status = check_files(&c, manifest, listed, listing, error);
    json_decref(listed);
    sp_buffer_free(&c.signature);
    sp_arena_free(&c.arena);
    return status;
}
