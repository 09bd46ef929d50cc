/*
 * Every text format is a style: a description of each column, which one encoder carries out.
 *
 *     [name] open VALUE close terminator         or         [name] null terminator
 */
#ifndef SP_FORMATS_TEXT_SCHEMA_H
#define SP_FORMATS_TEXT_SCHEMA_H

#include "formats/format.h"
#include "formats/text/escape.h"
#include "values/zone.h"

/* What one worker's encoders share. */
typedef struct sp_text_thread {
    sp_buffer scratch; /* empty when a converter is called */
    const struct sp_text_schema *schema;
} sp_text_thread;

/*
 * Rewrites a value, as a rule into the scratch buffer; it may also make it NULL. Returns NULL, or
 * what the value should have been, such as "a number". Running out of memory fails the scratch.
 */
typedef const char *(*sp_convert_fn)(sp_slice *value, sp_text_thread *thread);

/* Sees each value but NULL as it was written, without its terminator, and may refuse it. */
typedef struct sp_field_check {
    splitplan_status (*run)(const void *context, sp_slice text, splitplan_error *error);
    const void *context;
} sp_field_check;

/* How one column's values of one type are written. All but `escapes` may be left zero. */
typedef struct sp_field_style {
    sp_slice name;
    sp_slice quote; /* opens and closes every value */
    sp_slice empty; /* in place of an empty value */
    sp_slice null;
    sp_convert_fn convert;
    const sp_escapes *escapes;
    sp_field_check check;
} sp_field_style;

/* A field style with its constant texts joined and padded. */
typedef struct sp_text_field {
    sp_slice before;
    char after[8]; /* a quote and a terminator, which are two characters at most */
    size_t after_size;
    sp_slice null;
    sp_slice empty;
    bool is_plain; /* its values are of one type, and are neither converted nor checked */
    bool is_quoted;
    sp_convert_fn convert;
    const sp_escapes *escapes;
    sp_field_check check;
    const struct sp_text_field *by_type; /* in a dynamic column */
} sp_text_field;

typedef struct sp_text_schema {
    sp_part_spec parts;
    sp_arena *arena; /* which holds all of this; only the style's functions add to it */
    sp_delimiters delimiters;
    sp_text_field *fields;
    sp_slice header; /* whatever "no-header" says; empty if the format has none */
    sp_scanner scanner;
    bool has_prefixes;              /* some field has something before it */
    size_t slack;                   /* the most that a field adds to its value, with the padding */
    const sp_zone *client_zone;     /* where Sqoop's text puts instants */
    const sp_zone *connection_zone; /* where it takes the server's timestamps to be */
    bool ignores_offsets;           /* as Connector/J does, which never sees them */
} sp_text_schema;

/* The `style` of a text format. */
typedef struct sp_text_style {
    size_t state_size;

    /* Checks the settings, and fills in the state and the schema's delimiters. */
    splitplan_status (*prepare)(sp_text_schema *schema, void *state, splitplan_error *error);

    sp_field_style (*describe)(const void *state, size_t column, splitplan_type type);

    /* In place of counting delimiters: why a file that starts so has other columns, or NULL. */
    const char *(*compare_start)(const sp_part_spec *parts, sp_slice text);
} sp_text_style;

#endif
