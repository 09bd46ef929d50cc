/* Pieces of SQL that several dialects have in common. */
#ifndef SP_DB_DIALECTS_WRITING_H
#define SP_DB_DIALECTS_WRITING_H

#include "base/text.h"
#include "db/dialects/dialect.h"
#include "values/types.h"

void sp_write_name(sp_buffer *sql, const sp_dialect *dialect, const char *name);

/* What follows ORDER BY to skip `offset` rows and return one. */
void sp_write_one_row(sp_buffer *sql, const sp_dialect *dialect, uint64_t offset);

/* `dividend` modulo `divisor`, for integers that are not negative. */
const char *sp_remainder(const sp_dialect *dialect, sp_arena *arena, const char *dividend,
                         const char *divisor);

/* The terms added in pairs, since servers limit the depth of an expression. 0 if there is none. */
void sp_write_sum(sp_buffer *sql, const char *const *terms, size_t count);

/* Writes (sp_c0, sp_c1, ...). */
void sp_write_column_names(sp_buffer *sql, size_t count);

/* `write_renamed` through a derived table's column list, and through a WITH query's. */
void sp_write_renamed_by_alias(sp_buffer *sql, const char *list, const char *query, size_t count);
void sp_write_renamed_by_with(sp_buffer *sql, const char *list, const char *query, size_t count);

/* `open`, the value's bytes in hex, and `close`. */
void sp_write_hex(sp_buffer *sql, const char *open, const splitplan_value *value,
                  const char *close);

/* '...', with quotes doubled, as far as the first NUL byte. */
void sp_write_string(sp_buffer *sql, const splitplan_value *value);

/* How to write a string whose lowest bytes cannot stand between quotes. */
typedef struct sp_splicing {
    const char *prefix;   /* of each quoted piece */
    const char *join;     /* the operator between pieces */
    const char *function; /* makes a character from its code */
    unsigned char lowest; /* the lowest byte that can be quoted; at least 1 */
} sp_splicing;

void sp_write_spliced(sp_buffer *sql, const splitplan_value *value, const sp_splicing *splicing);

/* A numeral, with an exponent if it is for a float. */
void sp_write_numeral(sp_buffer *sql, splitplan_type type, const splitplan_value *value);

/* Printable ASCII with no quote or backslash: between quotes it means the same in every mode. */
bool sp_is_plain_text(const splitplan_value *value);

/* Whether the column's native type is one of "a|b|c". */
bool sp_has_native_type(const splitplan_column *column, const char *names);

/* `pattern` with `expression` in place of each @. */
const char *sp_fill(sp_arena *arena, const char *pattern, const char *expression);

/* A name in the dialect's quotes. */
const char *sp_quote_name(const sp_dialect *dialect, sp_arena *arena, const char *name);

/* The name, qualified if it has a schema, in the dialect's quotes. */
const char *sp_quote_table(const sp_connection *connection, sp_arena *arena, sp_table_name name);

/* `text` as a literal of the dialect. */
const char *sp_quote_text(const sp_connection *connection, sp_arena *arena, const char *text);

#endif
