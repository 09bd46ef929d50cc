/* The statements that read a source's rows. Any thread may write them. */
#ifndef SP_SOURCE_STATEMENT_H
#define SP_SOURCE_STATEMENT_H

#include "source/source.h"

/* One query for the source's own columns. */
typedef struct sp_row_query {
    const sp_source *source;
    const sp_select_form *form;
    const char *condition;      /* optional */
    const char *label;          /* optional: an extra, last column */
    const sp_key *number_order; /* optional: the order in which a numbered source is numbered */
    uint64_t rows_before;       /* what is added to those numbers */
} sp_row_query;

/* Writes the query with its columns as the user would select them. */
void sp_write_rows(const sp_row_query *query, sp_buffer *sql);

/* Likewise, with the transfer expressions that the source's decoders expect. */
void sp_write_transfer(const sp_row_query *query, sp_buffer *sql);

/* SELECT `list` over the form's rows that meet `condition`, which may be NULL. */
void sp_write_select(const sp_select_form *form, const char *list, const char *condition,
                     sp_buffer *sql);

/* What follows ORDER BY, for the key's first `count` parts. */
void sp_write_sort(sp_buffer *sql, const sp_dialect *dialect, const sp_key *key, size_t count);

#endif
