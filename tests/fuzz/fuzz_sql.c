/* The SQL scanner and all that reads its tokens. The first two bytes choose the lexical rules. */
#include "sql/numbering.h"
#include "sql/tree.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static sp_syntax syntax_of(unsigned bits)
{
    return (sp_syntax){.folding = (sp_case_folding)((bits >> 12) % 3),
                       .backslash_escapes = bits & 1,
                       .escape_strings = bits & 2,
                       .dollar_quotes = bits & 4,
                       .q_quotes = bits & 8,
                       .double_quoted_strings = bits & 16,
                       .backtick_names = bits & 32,
                       .bracket_names = bits & 64,
                       .nested_comments = bits & 128,
                       .hash_comments = bits & 256,
                       .spaced_dash_comments = bits & 512,
                       .executable_comments = bits & 1024,
                       .at_variables = bits & 2048};
}

/* A clause is put into other statements, so it must be whole by itself. */
static void check_piece(sp_arena *arena, const sp_syntax *syntax, sp_span piece)
{
    if (sp_span_size(piece) == 0)
        return;
    sp_span again;
    splitplan_error error;
    const char *text = sp_arena_printf(arena, " %s ", sp_span_text_with(arena, piece, " x "));
    if (sp_scan(arena, syntax, text, &again, &error) != SPLITPLAN_OK)
        abort();
    (void)sp_collect_tables(arena, piece);
}

static void read_query(sp_arena *arena, const sp_syntax *syntax, sp_span query)
{
    const sp_token *unknown = NULL;
    if (!sp_parse_query(arena, query, &unknown) == !unknown ||
        !sp_parse_expression(arena, query, &unknown) == !unknown)
        abort();
    (void)sp_without_tuning_words(arena, query);
    const sp_select select = sp_parse_select(query);
    sp_numbering idiom;
    if (!sp_parse_numbering(query, &idiom))
        idiom = (sp_numbering){0};
    const sp_span pieces[] = {
        query,        select.list, select.from, select.where,     select.order,
        idiom.before, idiom.after, idiom.where, idiom.outer_list, idiom.order};
    for (size_t i = 0; i < SP_COUNT(pieces); i++)
        check_piece(arena, syntax, pieces[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    const sp_syntax syntax = syntax_of(data[0] | (unsigned)data[1] << 8);
    sp_arena arena = {0};
    sp_span query;
    splitplan_error error;
    const char *sql = sp_arena_bytes(&arena, (const char *)data + 2, size - 2);
    if (sp_scan(&arena, &syntax, sql, &query, &error) == SPLITPLAN_OK)
        read_query(&arena, &syntax, query);
    sp_arena_free(&arena);
    return 0;
}
