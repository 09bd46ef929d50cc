/* The public session: an sp_session, with a reader and a copy of the options for each source. */
#include <splitplan/session.h>

#include "extract/run.h"
#include "targets/hadoop/hadoop.h"

#include <stdlib.h>

struct splitplan_source {
    splitplan_source *next;
    splitplan_options *options;
    sp_config config;
    const splitplan_plan *saved;
    sp_reader reader;
    sp_increment increment;
    bool is_extracted; /* or its extraction has failed on the way */
};

struct splitplan_session {
    splitplan_options *options;
    sp_config config;
    sp_session *session;
    splitplan_source *sources;
};

static splitplan_status log_in(splitplan_session *self, const splitplan_options *options,
                               splitplan_error *error)
{
    SP_TRY(splitplan_options_copy(options, &self->options, error));
    SP_TRY(sp_config_make(self->options, SP_CALL_OPEN_SESSION, NULL, &self->config, error));
    return sp_session_open(&self->config, &self->session, error);
}

splitplan_status splitplan_session_open(const splitplan_options *options,
                                        splitplan_session **session, splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    *session = calloc(1, sizeof **session);
    const splitplan_status status =
        *session ? log_in(*session, options, error) : sp_out_of_memory(error);
    if (status != SPLITPLAN_OK) {
        splitplan_session_close(*session);
        *session = NULL;
    }
    return status;
}

static void free_source(splitplan_source *source)
{
    sp_reader_close(&source->reader);
    sp_increment_close(&source->increment);
    splitplan_options_free(source->options);
    free(source);
}

void splitplan_session_close(splitplan_session *session)
{
    if (!session)
        return;
    sp_session_close(session->session);
    while (session->sources) {
        splitplan_source *source = session->sources;
        session->sources = source->next;
        free_source(source);
    }
    splitplan_options_free(session->options);
    free(session);
}

static splitplan_status resolve(splitplan_source *source, splitplan_session *session,
                                const splitplan_options *options, splitplan_error *error)
{
    const splitplan_plan *saved = source->saved;
    SP_TRY(sp_options_for_source(session->options, options, &source->options, error));
    SP_TRY(sp_config_make(source->options, SP_CALL_ADD_SOURCE, saved, &source->config, error));
    source->reader = (sp_reader){.session = session->session, .shares_session = true};
    source->increment.config = &source->config;
    SP_TRY(sp_increment_open(&source->increment, &(sp_hadoop){0}, error));
    SP_TRY(sp_reader_resolve(&source->reader, &source->config, saved, error));
    SP_TRY(sp_increment_prepare(&source->increment, &source->reader, error));
    return sp_reader_open(&source->reader, &source->config, saved, 0, error);
}

splitplan_status splitplan_session_add(splitplan_session *session, const splitplan_options *options,
                                       const splitplan_plan *plan, splitplan_source **source,
                                       splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    *source = NULL;
    if (sp_session_has_begun(session->session)) {
        (void)sp_refuse(error, "a source cannot be added once the session's snapshot has begun");
        return sp_hint(error, "add every source before any is planned or extracted");
    }
    splitplan_source *added = calloc(1, sizeof *added);
    if (!added)
        return sp_out_of_memory(error);
    added->saved = plan;
    const splitplan_status status = resolve(added, session, options, error);
    if (status != SPLITPLAN_OK) {
        free_source(added);
        return status;
    }
    added->next = session->sources;
    *source = session->sources = added;
    return SPLITPLAN_OK;
}

static splitplan_status check_unread(const splitplan_source *source, splitplan_error *error)
{
    return source->is_extracted ? sp_refuse(error, "a session extracts each source only once")
                                : SPLITPLAN_OK;
}

splitplan_status splitplan_source_plan(splitplan_source *source, splitplan_plan **plan,
                                       splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    *plan = NULL;
    SP_TRY(check_unread(source, error));
    if (source->config.increment.kind != SP_INCREMENT_NONE)
        return sp_refuse(error, "--incremental does not apply to planning");
    return sp_reader_preview(&source->reader, NULL, plan, error);
}

splitplan_status splitplan_source_run(splitplan_source *source, const splitplan_sink *sink,
                                      splitplan_report **report, splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    if (report)
        *report = NULL;
    SP_TRY(check_unread(source, error));
    SP_TRY(sp_config_make(source->options, sink ? SP_CALL_RUN_TO_SINK : SP_CALL_RUN, source->saved,
                          &source->config, error));
    const sp_run_request request = {.config = &source->config,
                                    .plan = source->saved,
                                    .sink = sink,
                                    .reader = &source->reader,
                                    .increment = &source->increment};
    const splitplan_status status = sp_run(&request, report, error);
    source->is_extracted = status == SPLITPLAN_OK || source->reader.read_plan;
    return status;
}

splitplan_status splitplan_source_arrow_stream(splitplan_source *source,
                                               struct ArrowArrayStream *stream,
                                               splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    *stream = (struct ArrowArrayStream){0};
    SP_TRY(check_unread(source, error));
    source->is_extracted = true;
    return sp_arrow_stream_open(source->options, source->saved, SPLITPLAN_ALL_SPLITS,
                                &source->reader, stream, error);
}
