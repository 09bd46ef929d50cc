#include "sql/scan.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>
#include <strings.h>

#define MARKER "$CONDITIONS"
#define SPACES " \t\n\r\f\v"

/* Each skip_ function returns the end of what starts at `at`, or NULL if it is never closed. */

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (unsigned char)c >= 0x80;
}

static const char *skip_word(const char *at)
{
    while (is_letter(*at) || is_digit(*at) || *at == '$')
        at++;
    return at;
}

/* With its point, so that the word after "1." is not taken for a column. */
static const char *skip_number(const char *at)
{
    while (is_digit(*at))
        at++;
    return skip_word(*at == '.' ? at + 1 : at);
}

static const char *skip_quoted(const char *at, char close, bool backslashes)
{
    for (at++; *at; at++) {
        if ((backslashes && at[0] == '\\' && at[1]) || (at[0] == close && at[1] == close))
            at++;
        else if (*at == close)
            return at + 1;
    }
    return NULL;
}

static const char *skip_past(const char *at, const char *closer, size_t closer_size)
{
    for (; *at; at++) {
        if (*at == *closer && strncmp(at, closer, closer_size) == 0)
            return at + closer_size;
    }
    return NULL;
}

static const char *skip_block_comment(const char *at, bool nested)
{
    size_t depth = 1;
    for (at += 2; *at; at++) {
        if (at[0] == '*' && at[1] == '/') {
            at++;
            if (--depth == 0)
                return at + 1;
        } else if (nested && at[0] == '/' && at[1] == '*') {
            at++;
            depth++;
        }
    }
    return NULL;
}

/* `at` is at the quote of q'[...]'. */
static const char *skip_q_string(const char *at)
{
    static const char pairs[] = "[]{}<>()";
    if (!at[1])
        return NULL;
    const char *pair = strchr(pairs, at[1]);
    const char closer[] = {*(pair && (pair - pairs) % 2 == 0 ? pair + 1 : at + 1), '\''};
    return skip_past(at + 2, closer, sizeof closer);
}

/* The size of the $tag$ at `at`, or 0. */
static size_t dollar_tag_size(const char *at)
{
    size_t size = 1;
    while (is_letter(at[size]) || (size > 1 && is_digit(at[size])))
        size++;
    return at[size] == '$' ? size + 1 : 0;
}

static bool is_executable_comment(const sp_syntax *syntax, const char *at)
{
    return syntax->executable_comments && (sp_starts_with(at, "/*!") || sp_starts_with(at, "/*M!"));
}

static bool is_line_comment(const sp_syntax *syntax, const char *at)
{
    if (at[0] == '-' && at[1] == '-')
        return !syntax->spaced_dash_comments || (unsigned char)at[2] <= ' ';
    return at[0] == '#' && syntax->hash_comments;
}

/* Servers differ on whether a lone carriage return ends it, so no text may follow one. */
static const char *skip_line_comment(const char *at)
{
    at += strcspn(at, "\r\n");
    at += strspn(at, " \t\r");
    return *at == '\n' || !*at ? at : NULL;
}

static const char *skip_blanks(const sp_syntax *syntax, const char *at)
{
    while (at) {
        at += strspn(at, SPACES);
        if (is_line_comment(syntax, at))
            at = skip_line_comment(at);
        else if (sp_starts_with(at, "/*") && !is_executable_comment(syntax, at))
            at = skip_block_comment(at, syntax->nested_comments);
        else
            break;
    }
    return at;
}

static const char *skip_word_or_string(const sp_syntax *syntax, const char *at, sp_token_kind *kind)
{
    const char *end = skip_word(at);
    const size_t size = (size_t)(end - at);
    *kind = SP_TOKEN_STRING;
    if (*end == '\'' && syntax->escape_strings && sp_word_index("e", at, size) >= 0)
        return skip_quoted(end, '\'', true);
    if (*end == '\'' && syntax->q_quotes && sp_word_index("q|nq", at, size) >= 0)
        return skip_q_string(end);
    *kind = SP_TOKEN_WORD;
    return end;
}

static const char *skip_token(const sp_syntax *syntax, const char *at, sp_token_kind *kind)
{
    if (is_letter(*at))
        return skip_word_or_string(syntax, at, kind);

    *kind = SP_TOKEN_STRING;
    if (*at == '\'' || (*at == '"' && syntax->double_quoted_strings))
        return skip_quoted(at, *at, syntax->backslash_escapes);
    if (*at == '$' && syntax->dollar_quotes && dollar_tag_size(at) > 0)
        return skip_past(at + dollar_tag_size(at), at, dollar_tag_size(at));

    *kind = SP_TOKEN_QUOTED_NAME;
    if (*at == '"' || (*at == '`' && syntax->backtick_names))
        return skip_quoted(at, *at, false);
    if (*at == '[' && syntax->bracket_names)
        return skip_quoted(at, ']', false);

    *kind = SP_TOKEN_EXECUTABLE_COMMENT;
    if (is_executable_comment(syntax, at))
        return skip_block_comment(at, false);

    *kind = SP_TOKEN_NUMBER;
    if (is_digit(*at))
        return skip_number(at);

    if (*at == '@' && syntax->at_variables)
        *kind = SP_TOKEN_VARIABLE;
    else if (*at == '$' && sp_word_index(MARKER, at, (size_t)(skip_word(at) - at)) >= 0)
        *kind = SP_TOKEN_MARKER;
    else
        *kind = SP_TOKEN_SYMBOL;
    return *kind == SP_TOKEN_SYMBOL ? at + 1 : skip_word(at + 1);
}

/* With NULL for `tokens`, only counts them. */
static splitplan_status tokenise(const sp_syntax *syntax, const char *at, sp_token *tokens,
                                 size_t *count, splitplan_error *error)
{
    for (*count = 0;; ++*count) {
        at = skip_blanks(syntax, at);
        if (!at)
            return sp_refuse(error,
                             "a comment is never closed, or ends in a carriage return alone");
        if (!*at)
            return SPLITPLAN_OK;
        sp_token_kind kind = SP_TOKEN_EDGE;
        const char *end = skip_token(syntax, at, &kind);
        if (!end)
            return sp_refuse(error, "the quote at %.40s is never closed", at);
        if (tokens)
            tokens[*count] = (sp_token){kind, at, (size_t)(end - at), 1};
        at = end;
    }
}

static splitplan_status match_brackets(sp_token *tokens, size_t count, splitplan_error *error)
{
    size_t open[SP_MAX_NESTING];
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) {
        if (tokens[i].kind != SP_TOKEN_SYMBOL)
            continue;
        const char symbol = tokens[i].text[0];
        if (symbol == ';')
            return sp_refuse(error, "more follows a semicolon");
        if (symbol == '(' || symbol == '[') {
            if (depth == SP_MAX_NESTING)
                return sp_refuse(error, "parentheses are nested deeper than the limit of %d",
                                 SP_MAX_NESTING);
            open[depth++] = i;
        } else if (symbol == ')' || symbol == ']') {
            if (depth == 0 || tokens[open[depth - 1]].text[0] != (symbol == ')' ? '(' : '['))
                return sp_refuse(error, "a \"%c\" closes nothing", symbol);
            depth--;
            tokens[open[depth]].extent = i - open[depth] + 1;
        }
    }
    if (depth > 0)
        return sp_refuse(error, "the bracket at %.40s is never closed",
                         tokens[open[depth - 1]].text);
    return SPLITPLAN_OK;
}

splitplan_status sp_scan(sp_arena *arena, const sp_syntax *syntax, const char *sql, sp_span *span,
                         splitplan_error *error)
{
    sql = sp_skip_bom(sql);

    size_t count = 0;
    SP_TRY(tokenise(syntax, sql, NULL, &count, error));
    sp_token *edge = sp_arena_array(arena, count + 2, sizeof *edge);
    if (!edge)
        return sp_out_of_memory(error);
    sp_token *tokens = edge + 1;
    SP_TRY(tokenise(syntax, sql, tokens, &count, error));

    while (count > 0 && sp_token_is_symbol(&tokens[count - 1], ';'))
        count--;
    tokens[count] = *edge = (sp_token){SP_TOKEN_EDGE, "", 0, 1};
    *span = (sp_span){tokens, tokens + count};
    return match_brackets(tokens, count, error);
}

bool sp_token_is(const sp_token *token, const char *words)
{
    return token->kind == SP_TOKEN_WORD && !sp_token_is_symbol(token - 1, '.') &&
           sp_word_index(words, token->text, token->size) >= 0;
}

bool sp_token_is_symbol(const sp_token *token, char symbol)
{
    return token->kind == SP_TOKEN_SYMBOL && token->text[0] == symbol;
}

bool sp_token_is_name(const sp_token *token)
{
    return token->kind == SP_TOKEN_WORD || token->kind == SP_TOKEN_QUOTED_NAME;
}

bool sp_token_could_be(const sp_token *a, const sp_token *b)
{
    const size_t a_quote = a->kind == SP_TOKEN_QUOTED_NAME;
    const size_t b_quote = b->kind == SP_TOKEN_QUOTED_NAME || b->kind == SP_TOKEN_STRING;
    const size_t size = a->size - 2 * a_quote;
    return sp_token_is_name(a) && size == b->size - 2 * b_quote &&
           strncasecmp(a->text + a_quote, b->text + b_quote, size) == 0;
}

static char fold(char c, sp_case_folding folding)
{
    if (folding == SP_FOLD_LOWER && c >= 'A' && c <= 'Z')
        return (char)(c - 'A' + 'a');
    if (folding == SP_FOLD_UPPER && c >= 'a' && c <= 'z')
        return (char)(c - 'a' + 'A');
    return c;
}

static const char *unquote(sp_arena *arena, const sp_token *token, sp_case_folding folding)
{
    char *name = sp_arena_array(arena, token->size + 1, 1);
    if (!name)
        return "";
    const size_t quote = token->kind != SP_TOKEN_WORD;
    size_t size = 0;
    for (size_t i = quote; i + quote < token->size; i++) {
        name[size++] = fold(token->text[i], folding);
        i += quote && token->text[i] == token->text[token->size - 1];
    }
    return name;
}

const char *sp_token_name(sp_arena *arena, const sp_syntax *syntax, const sp_token *token)
{
    return unquote(arena, token, token->kind == SP_TOKEN_WORD ? syntax->folding : SP_FOLD_NONE);
}

const char *sp_token_lower_case(sp_arena *arena, const sp_token *token)
{
    return unquote(arena, token, SP_FOLD_LOWER);
}

sp_span sp_token_inside(const sp_token *open)
{
    return (sp_span){open + 1, open + open->extent - 1};
}

const sp_token *sp_span_find(sp_span span, const char *words)
{
    while (span.first != span.end && !sp_token_is(span.first, words))
        span.first += span.first->extent;
    return span.first;
}

bool sp_span_has(sp_span span, sp_token_kind kind)
{
    for (const sp_token *token = span.first; token != span.end; token++) {
        if (token->kind == kind)
            return true;
    }
    return false;
}

bool sp_span_has_symbol(sp_span span, char symbol)
{
    for (const sp_token *token = span.first; token != span.end; token++) {
        if (sp_token_is_symbol(token, symbol))
            return true;
    }
    return false;
}

bool sp_span_has_word(sp_span span, const char *words)
{
    for (const sp_token *token = span.first; token != span.end; token++) {
        if (sp_token_is(token, words))
            return true;
    }
    return false;
}

bool sp_span_uses(sp_span span, const sp_token *name)
{
    for (const sp_token *token = span.first; token != span.end; token++) {
        if (sp_token_could_be(token, name) && !sp_token_is_symbol(token - 1, '.'))
            return true;
    }
    return false;
}

const char *sp_span_text_with(sp_arena *arena, sp_span span, const char *condition)
{
    if (sp_span_size(span) == 0)
        return NULL;
    sp_buffer text = {0};
    const char *copied = span.first->text;
    for (const sp_token *token = span.first; token != span.end; token++) {
        if (token->kind == SP_TOKEN_MARKER) {
            sp_buffer_append(&text, copied, (size_t)(token->text - copied));
            sp_buffer_add(&text, condition);
            copied = token->text + token->size;
        }
    }
    const sp_token *last = span.end - 1;
    sp_buffer_append(&text, copied, (size_t)(last->text + last->size - copied));
    return sp_arena_take(arena, &text);
}

const char *sp_span_text(sp_arena *arena, sp_span span)
{
    return sp_span_text_with(arena, span, "(1=1)");
}
