/*
 * Extracts tables at one point in time, each into DIRECTORY/TABLE:
 *
 *   several_tables URL DIRECTORY TABLE...
 */
#include <splitplan/splitplan.h>
#include <stdio.h>
#include <stdlib.h>

static splitplan_status add_table(splitplan_session *session, const char *directory,
                                  const char *table, splitplan_source **source,
                                  splitplan_error *error)
{
    char target[4096];
    if (snprintf(target, sizeof target, "%s/%s", directory, table) >= (int)sizeof target)
        return splitplan_error_set(error, SPLITPLAN_ERROR_USAGE, "the path is too long");

    splitplan_options *options = NULL;
    const bool failed = splitplan_options_new(&options, error) ||
                        splitplan_options_set(options, "table", table, error) ||
                        splitplan_options_set(options, "target-dir", target, error) ||
                        splitplan_session_add(session, options, NULL, source, error);
    splitplan_options_free(options);
    return failed ? error->status : SPLITPLAN_OK;
}

int main(int argc, char **argv)
{
    splitplan_error error = {.message = "usage: several_tables URL DIRECTORY TABLE..."};
    splitplan_options *options = NULL;
    splitplan_session *session = NULL;
    splitplan_source **sources = calloc((size_t)argc, sizeof(splitplan_source *));

    bool failed = argc < 4 || !sources || splitplan_options_new(&options, &error) ||
                  splitplan_options_set(options, "connect", argv[1], &error) ||
                  splitplan_session_open(options, &session, &error);

    /* Every table is added before the first is read, so that one snapshot covers them all. */
    for (int i = 3; i < argc && !failed; i++)
        failed = add_table(session, argv[2], argv[i], &sources[i], &error);

    for (int i = 3; i < argc && !failed; i++) {
        splitplan_report *report = NULL;
        failed = splitplan_source_run(sources[i], NULL, &report, &error);
        if (!failed)
            printf("%s: %llu rows\n", argv[i],
                   (unsigned long long)splitplan_report_get_info(report)->rows);
        splitplan_report_free(report);
    }

    if (failed)
        fprintf(stderr, "%s\n%s\n", error.message, error.hint);
    splitplan_session_close(session);
    splitplan_options_free(options);
    free(sources);
    return failed;
}
