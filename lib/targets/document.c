#include "targets/document.h"

#include "base/files.h"
#include "base/utf8.h"
#include "targets/names.h"
#include "values/types.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *sp_document_text(const char *text)
{
    if (!text)
        return json_null();
    sp_buffer clean = {0};
    sp_buffer_add_readable(&clean, text, strlen(text));
    const char *terminated = sp_buffer_text(&clean);
    json_t *string = clean.failed ? NULL : json_string(terminated);
    sp_buffer_free(&clean);
    return string;
}

json_t *sp_document_hash(uint64_t hash)
{
    char digits[17];
    (void)snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    return json_string(digits);
}

static bool read_hash(const json_t *string, uint64_t *hash)
{
    const char *digits = json_string_value(string);
    if (json_string_length(string) != 16 || strspn(digits, "0123456789abcdef") != 16)
        return false;
    *hash = strtoull(digits, NULL, 16);
    return true;
}

static bool read_count(const json_t *number, uint64_t *count)
{
    *count = (uint64_t)json_integer_value(number);
    return json_is_integer(number) && json_integer_value(number) >= 0;
}

json_t *sp_document_unless_failed(json_t *container, int failures)
{
    if (failures == 0)
        return container;
    json_decref(container);
    return NULL;
}

json_t *sp_document_columns(const splitplan_column *columns, size_t count)
{
    json_t *list = json_array();
    int failures = 0;
    for (const splitplan_column *c = columns; c < columns + count; c++) {
        json_t *column = json_object();
        failures |= json_object_set_new(column, "name", sp_document_text(c->name));
        failures |= json_object_set_new(column, "type", json_string(splitplan_type_name(c->type)));
        failures |= json_object_set_new(column, "native_type",
                                        sp_document_text(c->native_type ? c->native_type : ""));
        failures |= json_object_set_new(column, "precision", json_integer(c->precision));
        failures |= json_object_set_new(column, "scale", json_integer(c->scale));
        failures |= json_object_set_new(column, "unsigned", json_boolean(c->is_unsigned));
        failures |= json_object_set_new(column, "dynamic", json_boolean(c->is_dynamic));
        failures |= json_array_append_new(list, column);
    }
    return sp_document_unless_failed(list, failures);
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

bool sp_document_read_columns(const json_t *list, sp_arena *arena, const splitplan_column **columns,
                              size_t *count)
{
    *count = json_array_size(list);
    splitplan_column *read = sp_arena_array(arena, *count + 1, sizeof *read);
    *columns = read;
    for (size_t i = 0; read && i < *count; i++) {
        const json_t *column = json_array_get(list, i);
        const char *type = text_at(column, "type");
        read[i] = (splitplan_column){
            .name = sp_arena_text(arena, text_at(column, "name")),
            .native_type = sp_arena_text(arena, text_at(column, "native_type")),
            .precision = (uint32_t)json_integer_value(json_object_get(column, "precision")),
            .scale = (int32_t)json_integer_value(json_object_get(column, "scale")),
            .is_unsigned = json_is_true(json_object_get(column, "unsigned")),
            .is_dynamic = json_is_true(json_object_get(column, "dynamic")),
        };
        if (!read[i].name || !read[i].native_type || !type || !sp_type_parse(type, &read[i].type))
            return false;
    }
    return *count > 0 && !arena->failed;
}

json_t *sp_document_part(const sp_part *part)
{
    json_t *record = json_object();
    int failures = json_object_set_new(record, "file", sp_document_text(part->file));
    failures |= json_object_set_new(
        record, "rows", part->is_foreign ? json_null() : json_integer((json_int_t)part->rows));
    failures |= json_object_set_new(record, "bytes", json_integer((json_int_t)part->bytes));
    if (!part->lacks_checksum)
        failures |= json_object_set_new(record, "checksum", sp_document_hash(part->checksum));
    failures |= json_object_set_new(
        record, "row_digest", part->is_foreign ? json_null() : sp_document_hash(part->digest));
    failures |=
        json_object_set_new(record, "seconds", json_real(round(part->seconds * 1000) / 1000));
    return sp_document_unless_failed(record, failures);
}

bool sp_document_read_part(const json_t *record, sp_part *part)
{
    *part = (sp_part){
        .file = text_at(record, "file"),
        .seconds = json_number_value(json_object_get(record, "seconds")),
        .is_foreign = json_is_null(json_object_get(record, "rows")),
    };
    part->lacks_checksum = part->is_foreign && !json_object_get(record, "checksum");
    return part->file && part->file[0] && !sp_name_is_hidden(part->file) &&
           !strchr(part->file, '/') && read_count(json_object_get(record, "bytes"), &part->bytes) &&
           (part->lacks_checksum ||
            read_hash(json_object_get(record, "checksum"), &part->checksum)) &&
           (part->is_foreign || (read_count(json_object_get(record, "rows"), &part->rows) &&
                                 read_hash(json_object_get(record, "row_digest"), &part->digest)));
}

static const char *first_unmatched(json_t *a, const json_t *b)
{
    for (void *at = json_object_iter(a); at; at = json_object_iter_next(a, at)) {
        const char *key = json_object_iter_key(at);
        if (!json_equal(json_object_iter_value(at), json_object_get(b, key)))
            return key;
    }
    return NULL;
}

const char *sp_document_difference(json_t *a, json_t *b)
{
    const char *key = first_unmatched(a, b);
    return key ? key : first_unmatched(b, a);
}

static int append_dumped(const char *bytes, size_t size, void *text)
{
    sp_buffer_append(text, bytes, size);
    return ((sp_buffer *)text)->failed ? -1 : 0;
}

void sp_document_dump(const json_t *document, size_t flags, sp_buffer *text)
{
    if (!document ||
        json_dump_callback(document, append_dumped, text, flags | JSON_REAL_PRECISION(15)) != 0)
        text->failed = true;
    sp_buffer_add_char(text, '\n');
}

bool sp_document_write(const json_t *document, size_t flags, int directory, const char *name)
{
    sp_buffer text = {0};
    sp_document_dump(document, flags, &text);
    errno = ENOMEM;
    const bool is_saved = !text.failed && sp_file_save(directory, name, text.data, text.size);
    sp_buffer_free(&text);
    return is_saved;
}

bool sp_document_load_file(int directory, const char *name, json_t **document)
{
    sp_buffer text = {0};
    const bool is_loaded = sp_file_load(directory, name, &text);
    *document = is_loaded ? json_loadb(text.data, text.size, 0, NULL) : NULL;
    sp_buffer_free(&text);
    return is_loaded;
}

static splitplan_status parse_manifest(const char *path, const sp_buffer *text, json_t **manifest,
                                       splitplan_error *error)
{
    json_error_t fault;
    json_t *document = json_loadb(text->data, text->size, JSON_ALLOW_NUL, &fault);
    if (!document && json_error_code(&fault) == json_error_out_of_memory)
        return sp_out_of_memory(error);
    if (!document)
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "\"%s\" is damaged at line %d: %s", path,
                       fault.line, fault.text);

    const json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (version == SP_MANIFEST_VERSION && json_is_array(json_object_get(document, "parts"))) {
        *manifest = document;
        return SPLITPLAN_OK;
    }
    json_decref(document);
    if (version <= SP_MANIFEST_VERSION)
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "\"%s\" is not a splitplan manifest", path);
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "\"%s\" has version %lld, and this library reads version %d", path,
                    (long long)version, SP_MANIFEST_VERSION);
    return sp_hint(error, "use a newer splitplan");
}

splitplan_status sp_document_load(const char *directory, json_t **manifest, splitplan_error *error)
{
    *manifest = NULL;
    sp_buffer path = {0};
    sp_buffer text = {0};
    sp_buffer_printf(&path, "%s/" SP_MANIFEST_NAME, directory);
    splitplan_status status = sp_buffer_check(&path, error);
    if (status == SPLITPLAN_OK && sp_file_load(AT_FDCWD, path.data, &text))
        status = parse_manifest(path.data, &text, manifest, error);
    else if (status == SPLITPLAN_OK && errno != ENOENT && errno != ENOTDIR)
        status = sp_file_fail(error, "read \"%s\"", path.data);
    sp_buffer_free(&text);
    sp_buffer_free(&path);
    return status;
}

json_t *sp_document_parts_by_file(const json_t *manifest)
{
    const json_t *list = json_object_get(manifest, "parts");
    json_t *by_file = json_object();
    int failures = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *file = text_at(json_array_get(list, i), "file");
        if (file)
            failures |= json_object_set(by_file, file, json_array_get(list, i));
    }
    return sp_document_unless_failed(by_file, failures);
}

splitplan_status sp_document_load_parts(const char *directory, json_t **parts,
                                        splitplan_error *error)
{
    json_t *manifest = NULL;
    SP_TRY(sp_document_load(directory, &manifest, error));
    *parts = sp_document_parts_by_file(manifest);
    json_decref(manifest);
    return *parts ? SPLITPLAN_OK : sp_out_of_memory(error);
}
