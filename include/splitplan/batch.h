/* Columns, values and batches of rows: what drivers deliver and sinks receive. */
#ifndef SPLITPLAN_BATCH_H
#define SPLITPLAN_BATCH_H

#include <splitplan/api.h>

SPLITPLAN_BEGIN_DECLS

/* Each type, and the text in which a sink receives it, whichever driver read it. */
typedef enum splitplan_type {
    SPLITPLAN_TYPE_OTHER = 0,    /* the server's own text: enums, arrays, intervals, ... */
    SPLITPLAN_TYPE_BOOLEAN,      /* t or f */
    SPLITPLAN_TYPE_INTEGER,      /* -12; up to 64 bits, signed or not */
    SPLITPLAN_TYPE_DECIMAL,      /* -12.50, at any width; NaN, Infinity, -Infinity */
    SPLITPLAN_TYPE_FLOAT,        /* digits that read back as the same value; NaN, Infinity */
    SPLITPLAN_TYPE_TEXT,         /* may hold NUL bytes */
    SPLITPLAN_TYPE_BINARY,       /* the bytes themselves */
    SPLITPLAN_TYPE_DATE,         /* 2024-02-29, or as stored: infinity, 0000-00-00, ... BC */
    SPLITPLAN_TYPE_TIME,         /* 13:14:15.25; may be a signed duration of over 24 hours */
    SPLITPLAN_TYPE_TIME_TZ,      /* 13:14:15.25+05:30 */
    SPLITPLAN_TYPE_TIMESTAMP,    /* 2024-02-29 13:14:15.25 */
    SPLITPLAN_TYPE_TIMESTAMP_TZ, /* 2024-02-29 13:14:15.25+00: an instant, with its offset */
    SPLITPLAN_TYPE_UUID,         /* lower case, with hyphens */
    SPLITPLAN_TYPE_JSON
} splitplan_type;

typedef struct splitplan_column {
    const char *name;
    const char *native_type; /* the database's name for the type, in lower case; may be empty */
    splitplan_type type;
    uint32_t precision; /* bits of an integer or float, digits of a decimal, characters of text;
                           0 if unlimited or unknown */
    int32_t scale;      /* digits after the point */
    bool is_unsigned;
    bool is_dynamic; /* `type` is only what was declared: each value states its own */
    SPLITPLAN_RESERVED;
} splitplan_column;

/* A lent slice, not terminated. `data` is NULL for SQL NULL. */
typedef struct splitplan_value {
    const char *data;
    uint32_t size;
    uint32_t type; /* a splitplan_type; meaningful only in a dynamic column */
} splitplan_value;

/* How far past its end each value of a padded batch may be read, for vector code. */
#define SPLITPLAN_BATCH_PADDING 32

/* Rows, lent. Column c of row r is values[r * stride + c]. */
typedef struct splitplan_batch {
    const splitplan_value *values;
    size_t row_count;
    size_t column_count;
    size_t stride;
    bool is_padded; /* always true of the batches that a sink receives */
    SPLITPLAN_RESERVED;
} splitplan_batch;

/* "integer", "timestamp_tz" and so on: the names in plans and manifests. */
SPLITPLAN_API const char *splitplan_type_name(splitplan_type type);

SPLITPLAN_END_DECLS

#endif
