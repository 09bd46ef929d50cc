/*
 * The pieces of JSON that manifests, journals and receipts share. A function that makes one returns
 * NULL if memory runs out; one that reads returns false if the JSON is not what it expects.
 */
#ifndef SP_TARGETS_DOCUMENT_H
#define SP_TARGETS_DOCUMENT_H

#include "formats/codec.h"
#include "formats/format.h"
#include "targets/manifest.h"

enum {
    SP_MANIFEST_VERSION = 1
};

/* Passes the container on if it is whole, and otherwise frees it. */
json_t *sp_document_unless_failed(json_t *container, int failures);

/* Bytes that are not UTF-8 become \xNN, and NULL becomes null. */
json_t *sp_document_text(const char *text);

/* Sixteen hex digits, as JSON's numbers cannot be trusted with 64 bits. */
json_t *sp_document_hash(uint64_t hash);

json_t *sp_document_columns(const splitplan_column *columns, size_t count);
bool sp_document_read_columns(const json_t *list, sp_arena *arena, const splitplan_column **columns,
                              size_t *count);

/* The name of the file is lent from the JSON. */
json_t *sp_document_part(const sp_part *part);
bool sp_document_read_part(const json_t *record, sp_part *part);

/* The first key whose value differs between two objects, or NULL. */
const char *sp_document_difference(json_t *a, json_t *b);

/* Appends it and a line feed. A NULL document fails the buffer. */
void sp_document_dump(const json_t *document, size_t flags, sp_buffer *text);

/* As in files.h. A NULL document is out of memory; one that cannot be parsed is loaded as NULL. */
bool sp_document_write(const json_t *document, size_t flags, int directory, const char *name);
#define sp_document_save(document, ...) sp_document_write((document), JSON_COMPACT, __VA_ARGS__)
bool sp_document_load_file(int directory, const char *name, json_t **document);

/* A directory's manifest, of a version that this library reads; NULL if it has none. */
splitplan_status sp_document_load(const char *directory, json_t **manifest, splitplan_error *error);

/* A manifest's parts, as an object keyed by their files. NULL has none. */
json_t *sp_document_parts_by_file(const json_t *manifest);
splitplan_status sp_document_load_parts(const char *directory, json_t **parts,
                                        splitplan_error *error);

#endif
