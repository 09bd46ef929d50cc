#include "extract/increment/job_identity.h"

#include <string.h>
#include <strings.h>

/* A name without its quotes, which `run` and `import` may spell differently. */
static const char *bare_name(sp_arena *arena, const char *name)
{
    sp_buffer bare = {0};
    for (; name && *name; name++) {
        if (!strchr("\"`[] ", *name))
            sp_buffer_add_char(&bare, *name);
    }
    return sp_arena_take(arena, &bare);
}

/* SQL, which may be NULL, without its comments, layout, or the case of its words. */
static splitplan_status plain_sql(const sp_rowset *set, const char *sql, const char **plain,
                                  splitplan_error *error)
{
    sp_span span = {0};
    SP_TRY(sp_scan(set->arena, &set->connection->syntax, sql ? sql : "", &span, error));
    sp_buffer text = {0};
    for (const sp_token *token = span.first; token != span.end; token++) {
        if (token == span.first && sp_token_is(token, "where"))
            continue;
        sp_buffer_add(&text, text.size > 0 ? " " : "");
        if (token->kind == SP_TOKEN_WORD)
            sp_buffer_add(&text, sp_token_lower_case(set->arena, token));
        else
            sp_buffer_append(&text, token->text, token->size);
    }
    *plain = sp_arena_take(set->arena, &text);
    return SPLITPLAN_OK;
}

splitplan_status sp_job_identify(const sp_check_column *column, const char *database,
                                 sp_job_identity *job, splitplan_error *error)
{
    const sp_rowset *set = &column->set;
    const sp_plan_source *named = &set->source->named;
    const sp_table *table = named->table ? set->form.table : NULL;
    *job = (sp_job_identity){
        .mode = column->config->increment.kind == SP_INCREMENT_APPEND ? "append" : "lastmodified",
        .database = sp_arena_printf(set->arena, "%s:%s", set->dialect->name, database),
        .table = bare_name(set->arena, table ? table->sql : named->table),
        .column = bare_name(set->arena, column->config->increment.check_column)};
    SP_TRY(plain_sql(set, named->query, &job->query, error));
    SP_TRY(plain_sql(set, named->where, &job->where, error));
    if (sp_has_key_bounds(set->source))
        job->where = sp_arena_printf(set->arena, "%s; keys from %s to %s", job->where,
                                     named->key_min ? named->key_min : "any",
                                     named->key_max ? named->key_max : "any");
    return sp_arena_check(set->arena, error);
}

/* One spelling may leave out the schema, but two schemas must agree. */
static bool may_be_same_name(const char *a, const char *b)
{
    const char *shorter = strlen(a) < strlen(b) ? a : b;
    const char *longer = shorter == a ? b : a;
    const char *tail = longer + strlen(longer) - strlen(shorter);
    return strcasecmp(tail, shorter) == 0 && (tail == longer || tail[-1] == '.');
}

static bool differs(const char *saved, const char *own)
{
    return saved && strcmp(saved, own) != 0;
}

static splitplan_status refuse_other(const char *path, const char *what, const char *member,
                                     const char *saved, splitplan_error *error)
{
    (void)sp_refuse(error, "the state file \"%s\" belongs to a job with another %s: %s", path, what,
                    *saved ? saved : "none");
    return sp_hint(error,
                   "give each job a file of its own; if this job is meant to go on where that one "
                   "stopped, remove the line \"%s\" from the file",
                   member);
}

splitplan_status sp_job_check_identity(const sp_job_identity *job, const sp_job_identity *saved,
                                       const char *path, splitplan_error *error)
{
    if (differs(saved->mode, job->mode) ||
        (saved->column && !may_be_same_name(saved->column, job->column)) ||
        (saved->table && *saved->table && *job->table &&
         !may_be_same_name(saved->table, job->table))) {
        (void)sp_refuse(
            error, "the state file \"%s\" belongs to --incremental %s on the column %s of %s", path,
            saved->mode, saved->column, saved->table && *saved->table ? saved->table : "a query");
        return sp_hint(error, "give each job a file of its own");
    }
    if (differs(saved->database, job->database))
        return refuse_other(path, "database", "database", saved->database, error);
    if (differs(saved->query, job->query))
        return refuse_other(path, "--query", "query", saved->query, error);
    if (differs(saved->where, job->where))
        return refuse_other(path, "--where", "where", saved->where, error);
    return SPLITPLAN_OK;
}
