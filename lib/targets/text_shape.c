#include "targets/text_shape.h"

#include "base/files.h"
#include "targets/peek.h"

#include <jansson.h>
#include <string.h>

enum {
    SAMPLE_SIZE = 1 << 20,
    SAMPLED_RECORDS = 100
};

/* Each is one character. An enclosure or an escape may be NULL. */
typedef struct delimiters {
    const char *field;
    const char *line;
    const char *enclosure;
    const char *escape;
} delimiters;

typedef struct cursor {
    const char *at;
    const char *end;
} cursor;

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static delimiters delimiters_of(const sp_config *config)
{
    if (strcmp(config->format.name, "csv") == 0)
        return (delimiters){",", "\n", "\"", NULL};
    if (strcmp(config->format.name, "sqoop") != 0)
        return (delimiters){strcmp(config->format.name, "tsv") == 0 ? "\t" : "\001", "\n", NULL,
                            "\\"};
    const char *always = unless_empty(config->format.enclosed_by);
    return (delimiters){config->format.fields_terminated_by,
                        config->format.lines_terminated_by ? config->format.lines_terminated_by
                                                           : "\n",
                        always ? always : unless_empty(config->format.optionally_enclosed_by),
                        unless_empty(config->format.escaped_by)};
}

/* Moves past the character if it comes next. Empty text stands for NUL. */
static bool take(cursor *text, const char *character)
{
    if (!character)
        return false;
    const size_t size = *character ? strlen(character) : 1;
    const bool is_next =
        (size_t)(text->end - text->at) >= size && memcmp(text->at, character, size) == 0;
    text->at += is_next ? size : 0;
    return is_next;
}

/* The fields of the next record; 0 if the text ends before it does. */
static size_t count_fields(cursor *text, const delimiters *d)
{
    size_t fields = 1;
    for (bool is_enclosed = false; text->at < text->end;) {
        if (take(text, d->enclosure))
            is_enclosed = !is_enclosed;
        else if (take(text, d->escape))
            text->at += text->at < text->end;
        else if (!is_enclosed && take(text, d->line))
            return fields;
        else if (!is_enclosed && take(text, d->field))
            fields++;
        else
            text->at++;
    }
    return 0;
}

/* Sqoop writes delimiters in values as they are, so some of its records may not fit. */
static const char *compare_records(cursor text, const sp_text_shape *shape, sp_arena *arena)
{
    const sp_config *config = shape->config;
    const delimiters d = delimiters_of(config);
    cursor start = text;
    if (unless_empty(config->format.enclosed_by) && !take(&start, config->format.enclosed_by))
        return "does not have its fields enclosed in this way";

    size_t records = 0;
    size_t fitting = 0;
    size_t other = 0;
    for (size_t fields = 0; records < SAMPLED_RECORDS && (fields = count_fields(&text, &d));
         records++) {
        if (fields == shape->column_count ||
            (config->format.keep_raw_delimiters && fields > shape->column_count))
            fitting++;
        else
            other = fields;
    }
    if (records == 0 && text.end - start.at < SAMPLE_SIZE / 2)
        return "does not have its records ended in this way";
    if (2 * fitting >= records)
        return NULL;
    return sp_arena_printf(arena, "has records of %zu field%s under these delimiters, not of %zu",
                           other, other == 1 ? "" : "s", shape->column_count);
}

static const char *compare_members(cursor text, const sp_text_shape *shape)
{
    const char *end = memchr(text.at, '\n', (size_t)(text.end - text.at));
    if (*text.at != '{')
        return "is not in the format jsonl";
    if (!end)
        return NULL;
    json_t *row = json_loadb(text.at, (size_t)(end - text.at),
                             JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    bool is_same = json_object_size(row) == shape->column_count;
    for (size_t i = 0; i < shape->column_count; i++)
        is_same = is_same && json_object_get(row, shape->columns[i].name);
    json_decref(row);
    return is_same ? NULL : "does not have the same columns";
}

static bool starts_with(cursor text, const char *bytes, size_t size)
{
    return (size_t)(text.end - text.at) >= size && memcmp(text.at, bytes, size) == 0;
}

/* Parquet, Avro, sequence files and gzip, where the name does not tell. */
static bool is_binary(cursor text)
{
    static const char *const marks[] = {"PAR1\025", "Obj\001", "SEQ\006", "\037\213"};
    bool is = false;
    for (size_t i = 0; i < SP_COUNT(marks); i++)
        is |= starts_with(text, marks[i], strlen(marks[i]));
    return is;
}

static const char *compare(cursor text, const sp_text_shape *shape, sp_arena *arena)
{
    const sp_buffer *header = shape->header;
    if (is_binary(text))
        return sp_arena_printf(arena, "is not in the format %s", shape->config->format.name);
    if (strcmp(shape->config->format.name, "jsonl") == 0)
        return compare_members(text, shape);
    if (header->size == 0)
        return compare_records(text, shape, arena);
    const bool has_header = starts_with(text, header->data, header->size);
    if (shape->config->format.no_header)
        return has_header ? "has a header, and with --no-header the new parts have none"
                          : compare_records(text, shape, arena);
    if (has_header)
        return NULL;
    return "does not start with the same header; if it has none, give --no-header";
}

splitplan_status sp_text_compare_shape(const char *path, const sp_text_shape *shape,
                                       sp_arena *arena, const char **difference,
                                       splitplan_error *error)
{
    sp_buffer stored = {0};
    sp_buffer plain = {0};
    splitplan_status status = SPLITPLAN_OK;
    if (!sp_file_load_start(AT_FDCWD, path, SAMPLE_SIZE, &stored))
        status = sp_file_fail(error, "read \"%s\"", path);
    else if (shape->config->format.compress)
        status = sp_decompress_start(shape->config->format.compress, &stored, SAMPLE_SIZE, &plain,
                                     error);

    const sp_buffer *text = shape->config->format.compress ? &plain : &stored;
    if (status == SPLITPLAN_OK && text->size > 0)
        *difference = compare((cursor){text->data, text->data + text->size}, shape, arena);
    sp_buffer_free(&stored);
    sp_buffer_free(&plain);
    return status;
}
