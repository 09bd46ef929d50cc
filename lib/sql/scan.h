/* The user's SQL as tokens, so that no word in a string, comment or quoted name is a keyword. */
#ifndef SP_SQL_SCAN_H
#define SP_SQL_SCAN_H

#include "base/arena.h"
#include "sql/syntax.h"

typedef enum sp_token_kind {
    SP_TOKEN_EDGE, /* stands before the first token and after the last, so both have neighbours */
    SP_TOKEN_WORD,
    SP_TOKEN_QUOTED_NAME,
    SP_TOKEN_STRING,
    SP_TOKEN_NUMBER,
    SP_TOKEN_SYMBOL,
    SP_TOKEN_MARKER, /* $CONDITIONS */
    SP_TOKEN_VARIABLE,
    SP_TOKEN_EXECUTABLE_COMMENT
} sp_token_kind;

typedef struct sp_token {
    sp_token_kind kind;
    const char *text;
    size_t size;
    size_t extent; /* tokens up to the next one at this depth: more than 1 for an opening bracket */
} sp_token;

/* Tokens whose brackets balance. */
typedef struct sp_span {
    const sp_token *first;
    const sp_token *end;
} sp_span;

/*
 * Scans one statement or fragment, which must outlive the tokens. Final semicolons are dropped.
 * Anything left open, a second statement, or nesting past the limit is a usage error.
 */
splitplan_status sp_scan(sp_arena *arena, const sp_syntax *syntax, const char *sql, sp_span *span,
                         splitplan_error *error);

static inline size_t sp_span_size(sp_span span)
{
    return span.first ? (size_t)(span.end - span.first) : 0;
}

/* Whether it is one of "a|b|c", in any case, and not a name that follows a dot. */
bool sp_token_is(const sp_token *token, const char *words);

bool sp_token_is_symbol(const sp_token *token, char symbol);

bool sp_token_is_name(const sp_token *token);

/* Whether `a` is the name `b`, whatever the quotes and the case. An alias `b` may be a string. */
bool sp_token_could_be(const sp_token *a, const sp_token *b);

/* A name as the catalog would store it: unquoted, or else folded. */
const char *sp_token_name(sp_arena *arena, const sp_syntax *syntax, const sp_token *token);

/* A name without its quotes, in lower case. */
const char *sp_token_lower_case(sp_arena *arena, const sp_token *token);

/* What the opening bracket `open` encloses. */
sp_span sp_token_inside(const sp_token *open);

/* The first of "a|b|c" that is outside all brackets, or the span's end. */
const sp_token *sp_span_find(sp_span span, const char *words);

/* These four look at every depth. The last is for a name that no table qualifies. */
bool sp_span_has(sp_span span, sp_token_kind kind);
bool sp_span_has_symbol(sp_span span, char symbol);
bool sp_span_has_word(sp_span span, const char *words);
bool sp_span_uses(sp_span span, const sp_token *name);

/* Its text, with `condition` in place of each marker. NULL for an empty span. */
const char *sp_span_text_with(sp_arena *arena, sp_span span, const char *condition);

/* Likewise, with markers that every row meets. */
const char *sp_span_text(sp_arena *arena, sp_span span);

#endif
