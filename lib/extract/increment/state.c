#include "extract/increment/state.h"

#include "base/files.h"
#include "base/json.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    STATE_VERSION = 1
};

/* Through any symbolic link, so that every name of the file has the same value and lock. */
static const char *real_path(const sp_state *state)
{
    char real[PATH_MAX];
    const char *given = state->config->increment.state;
    return realpath(given, real) ? sp_arena_printf(state->arena, "%s", real) : given;
}

splitplan_status sp_state_lock(sp_state *state, splitplan_error *error)
{
    const char *path = sp_arena_printf(state->arena, "%s.lock", real_path(state));
    SP_TRY(sp_arena_check(state->arena, error));
    state->is_locked = sp_file_lock(AT_FDCWD, path, LOCK_EX, &state->lock);
    if (state->is_locked)
        return SPLITPLAN_OK;
    if (errno != EWOULDBLOCK)
        return sp_file_fail(error, "lock \"%s\"", path);
    return sp_fail(error, SPLITPLAN_ERROR_OUTPUT, "another run is using the state file \"%s\"",
                   state->config->increment.state);
}

void sp_state_close(sp_state *state)
{
    if (state->is_locked)
        close(state->lock);
    state->is_locked = false;
}

static const char *mode_name(const sp_config *config)
{
    return config->increment.kind == SP_INCREMENT_APPEND ? "append" : "lastmodified";
}

/* One spelling may leave out the schema, but two schemas must agree. */
static bool may_be_same(const char *a, const char *b)
{
    const char *shorter = strlen(a) < strlen(b) ? a : b;
    const char *longer = shorter == a ? b : a;
    const char *tail = longer + strlen(longer) - strlen(shorter);
    return strcasecmp(tail, shorter) == 0 && (tail == longer || tail[-1] == '.');
}

static splitplan_status read_document(sp_state *state, json_t *document, splitplan_error *error)
{
    const char *path = state->config->increment.state;
    const json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (version > STATE_VERSION)
        return sp_refuse(error,
                         "the state file \"%s\" has version %lld, and needs a newer splitplan",
                         path, (long long)version);

    const char *mode = NULL;
    const char *table = NULL;
    const char *column = NULL;
    const char *last_value = NULL;
    const char *pending_value = NULL;
    sp_pending_run pending = {0};
    json_error_t problem;
    if (json_unpack_ex(document, &problem, 0, "{s:i, s:s, s?s, s:s, s?s, s?{s:s, s:s, s:s, s?s}}",
                       "version", &(int){0}, "incremental", &mode, "table", &table, "check_column",
                       &column, "last_value", &last_value, "pending", "last_value", &pending_value,
                       "label", &pending.run_id, "target", &pending.target, "owner",
                       &pending.owner) != 0)
        return sp_refuse(error, "\"%s\" is not a state file: %s", path, problem.text);

    sp_arena *arena = state->arena;
    if (strcmp(mode, mode_name(state->config)) != 0 || !may_be_same(column, state->column) ||
        (table && state->table && !may_be_same(table, state->table))) {
        (void)sp_refuse(error,
                        "the state file \"%s\" belongs to --incremental %s on the column %s of %s",
                        path, mode, column, table ? table : "a query");
        return sp_hint(error, "give each job a file of its own");
    }
    state->last_value = sp_arena_text(arena, last_value);
    state->pending_value = sp_arena_text(arena, pending_value);
    state->pending =
        (sp_pending_run){sp_arena_text(arena, pending.run_id), sp_arena_text(arena, pending.target),
                         sp_arena_text(arena, pending.owner)};
    return sp_arena_check(arena, error);
}

/* A name without its quotes, which `run` and `import` may spell differently. */
static const char *bare_name(sp_arena *arena, const char *name)
{
    if (!name)
        return NULL;
    sp_buffer bare = {0};
    for (; *name; name++) {
        if (!strchr("\"`[] ", *name))
            sp_buffer_add_char(&bare, *name);
    }
    return sp_arena_take(arena, &bare);
}

splitplan_status sp_state_read(sp_state *state, splitplan_error *error)
{
    const char *path = state->config->increment.state;
    state->table = bare_name(state->arena, state->config->source.table);
    state->column = bare_name(state->arena, state->config->increment.check_column);
    if (sp_is_missing(path))
        return sp_arena_check(state->arena, error);

    char *text = NULL;
    SP_TRY(sp_read_text_file(state->arena, "state file", path, &text, error));
    json_error_t problem;
    json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!document)
        return sp_refuse(error, "\"%s\" is not a state file: line %d is not JSON", path,
                         problem.line);
    const splitplan_status status = read_document(state, document, error);
    json_decref(document);
    return status;
}

static json_t *write_document(const sp_state *state)
{
    const sp_pending_run *run = &state->pending;
    json_t *document =
        json_pack("{s:i, s:s, s:s*, s:s}", "version", STATE_VERSION, "incremental",
                  mode_name(state->config), "table", state->table, "check_column", state->column);
    if (state->last_value)
        document = sp_json_set(document, "last_value", json_string(state->last_value));
    if (!state->pending_value)
        return document;
    json_t *pending = json_pack("{s:s, s:s, s:s}", "last_value", state->pending_value, "label",
                                run->run_id, "target", run->target);
    if (run->owner)
        pending = sp_json_set(pending, "owner", json_string(run->owner));
    return sp_json_set(document, "pending", pending);
}

splitplan_status sp_state_write(const sp_state *state, splitplan_error *error)
{
    json_t *document = write_document(state);
    sp_buffer json = {0};
    sp_json_dump(document, JSON_INDENT(2), &json);
    json_decref(document);
    const char *text = sp_arena_take(state->arena, &json);

    const char *path = real_path(state);
    const char *slash = strrchr(path, '/');
    const char *directory =
        slash ? sp_arena_bytes(state->arena, path, (size_t)(slash - path) + 1) : ".";
    const char *fresh = sp_arena_printf(state->arena, "%s.new", path);
    SP_TRY(sp_arena_check(state->arena, error));
    if (sp_file_save(AT_FDCWD, fresh, text, strlen(text)) && rename(fresh, path) == 0 &&
        sp_file_sync(AT_FDCWD, directory))
        return SPLITPLAN_OK;
    return sp_file_fail(error, "write the state file \"%s\"", path);
}
