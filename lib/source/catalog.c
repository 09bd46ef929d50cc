#include "source/catalog.h"

#include "base/text.h"
#include "db/dialects/statements.h"

#include <string.h>
#include <strings.h>

typedef struct sp_known_table {
    sp_table_name name;
    sp_table *table; /* or NULL */
    struct sp_known_table *next;
} sp_known_table;

static sp_table_name name_of(sp_source *source, sp_path path)
{
    const sp_syntax *syntax = &source->connection->syntax;
    return (sp_table_name){
        .schema = path.qualifier ? sp_token_name(&source->arena, syntax, path.qualifier) : NULL,
        .name = sp_token_name(&source->arena, syntax, path.name),
    };
}

static bool same_name(sp_table_name a, sp_table_name b)
{
    return strcmp(a.name, b.name) == 0 &&
           (a.schema && b.schema ? strcmp(a.schema, b.schema) == 0 : a.schema == b.schema);
}

/* The schema that a name in the view means if it has none of its own, or NULL for the connection's.
 */
static const char *own_schema(const sp_source *source, const sp_table *view)
{
    return view && source->dialect->semantics->views_have_own_scope ? view->name.schema : NULL;
}

static splitplan_status find_table(sp_source *source, sp_table_name name, const sp_table **table,
                                   splitplan_error *error)
{
    sp_known_table *known = source->tables;
    while (known && !same_name(known->name, name))
        known = known->next;
    if (!known) {
        known = sp_arena_array(&source->arena, 1, sizeof *known);
        if (source->arena.failed)
            return sp_out_of_memory(error);
        *known = (sp_known_table){.name = name, .next = source->tables};
        SP_TRY(source->dialect->find_table(source->connection, &source->arena, name, &known->table,
                                           error));
        source->tables = known;
    }
    *table = known->table;
    return SPLITPLAN_OK;
}

splitplan_status sp_find_mentioned_table(sp_source *source, sp_path path, const sp_table *view,
                                         const sp_table **table, splitplan_error *error)
{
    sp_table_name name = name_of(source, path);
    if (!name.schema)
        name.schema = own_schema(source, view);
    *table = NULL;
    return find_table(source, name, table, error);
}

/* The text without the END of a block, which would follow a semicolon. */
static const char *without_end(sp_arena *arena, const char *text)
{
    const char *semicolon = NULL;
    for (const char *at = strchr(text, ';'); at; at = strchr(at + 1, ';')) {
        if (strncasecmp(at + 1 + strspn(at + 1, " \t\r\n"), "end", 3) == 0)
            semicolon = at;
    }
    const char *end = semicolon ? strcasestr(semicolon, "end") + 3 : text;
    const bool is_last = semicolon && !end[strspn(end, "; \t\r\n")];
    return is_last ? sp_arena_bytes(arena, text, (size_t)(semicolon - text)) : text;
}

/* The expression of [BEGIN [ATOMIC]] RETURN|SELECT expression, or NULL for any other body. */
static const sp_node *parse_body(sp_source *source, const char *text)
{
    splitplan_error unreadable;
    const sp_token *unknown = NULL;
    sp_span span;
    if (sp_scan(&source->arena, &source->connection->syntax, without_end(&source->arena, text),
                &span, &unreadable) != SPLITPLAN_OK)
        return NULL;
    while (sp_token_is(span.first, "begin|atomic"))
        span.first++;
    if (!sp_token_is(span.first, "return|select"))
        return NULL;
    span.first++;
    return sp_span_has_word(span, "select|values")
               ? NULL
               : sp_parse_expression(&source->arena, span, &unknown);
}

static void read_bodies(sp_source *source, const sp_rows *rows, sp_known_function *function)
{
    sp_body *bodies = sp_arena_array(&source->arena, rows->row_count, sizeof *bodies);
    function->bodies = bodies;
    for (size_t i = 0; bodies && i < rows->row_count; i++) {
        const char *text = sp_rows_string(rows, i, SP_BODY_TEXT);
        const sp_node *expression = parse_body(source, text);
        if (expression)
            bodies[function->body_count++] =
                (sp_body){text, expression, sp_rows_text(rows, i, SP_BODY_PARAMETERS)};
        else
            function->kind = SP_FUNCTION_UNKNOWN;
    }
}

static splitplan_status judge_function(sp_source *source, sp_known_function *known,
                                       splitplan_error *error)
{
    const sp_semantics *semantics = source->dialect->semantics;
    sp_function function = {0};
    if (!known->name.schema)
        function.kind = sp_listed_function(semantics, known->name.name);
    if (semantics->find_function)
        SP_TRY(semantics->find_function(source->connection, &source->arena, known->name, &function,
                                        error));
    known->kind = function.kind;
    known->is_users = function.bodies.row_count > 0;
    known->returns_set = function.returns_set;
    read_bodies(source, &function.bodies, known);
    return sp_arena_check(&source->arena, error);
}

splitplan_status sp_find_named_function(sp_source *source, sp_table_name name,
                                        const sp_known_function **function, splitplan_error *error)
{
    sp_known_function *known = source->functions;
    while (known && !same_name(known->name, name))
        known = known->next;
    if (!known) {
        known = sp_arena_array(&source->arena, 1, sizeof *known);
        if (source->arena.failed)
            return sp_out_of_memory(error);
        *known = (sp_known_function){.name = name, .next = source->functions};
        SP_TRY(judge_function(source, known, error));
        source->functions = known;
    }
    *function = known;
    return SPLITPLAN_OK;
}

/* In a view's definition, only the names of users' functions are in quotes. */
splitplan_status sp_find_function(sp_source *source, sp_path path, const sp_table *view,
                                  const sp_known_function **function, splitplan_error *error)
{
    sp_table_name name = name_of(source, path);
    if (!name.schema && path.name->kind == SP_TOKEN_QUOTED_NAME)
        name.schema = own_schema(source, view);
    return sp_find_named_function(source, name, function, error);
}

bool sp_has_bodies(const sp_source *source)
{
    const sp_known_function *known = source->functions;
    while (known && known->body_count == 0)
        known = known->next;
    return known != NULL;
}

static bool same_function(const sp_known_function *a, const sp_known_function *b)
{
    bool same = a->kind == b->kind && a->body_count == b->body_count;
    for (size_t i = 0; same && i < a->body_count; i++)
        same = strcmp(a->bodies[i].text, b->bodies[i].text) == 0;
    return same;
}

splitplan_status sp_check_functions(sp_source *source, splitplan_error *error)
{
    for (const sp_known_function *known = source->functions; known; known = known->next) {
        if (known->body_count == 0)
            continue;
        sp_known_function now = {.name = known->name};
        SP_TRY(judge_function(source, &now, error));
        if (!same_function(known, &now)) {
            sp_error_format(error, SPLITPLAN_ERROR_DATABASE,
                            "the function %s changed as the read began", known->name.name);
            return sp_hint(error, "run it again");
        }
    }
    return SPLITPLAN_OK;
}
