/*
 * Incremental jobs beside writers that commit late and out of order, with runs killed at random.
 * At the end of each scenario the target must equal the source. The seed fixes the scenarios and
 * the writers' choices, but not how far a run has got when a writer moves.
 */
#include "job.h"
#include "standby.h"
#include "writers.h"

#include "base/thread.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SOURCE_COUNT = 5, /* the four databases and the standby, which share the increments equally */
    USUAL_INCREMENTS = 100,
    FINAL_RUNS = 2, /* of each scenario, once the writers have stopped */
    STEPS_BETWEEN_RUNS = 16,
    STEPS_DURING_A_RUN = 8,
    OVERLAP_SECONDS = 1,
    BATCH_ROWS = 40, /* more than a job always keeps above its low mark */
};

typedef struct {
    unsigned scenarios;
    unsigned wrong;
    unsigned increments; /* runs that succeeded */
    unsigned kills;
    unsigned rises; /* of the low mark */
    unsigned commits;
    unsigned rollbacks;
    long long rows;
} totals;

typedef struct {
    test_random random;
    bool on_standby;
    job job;
    writers writers;
    const char *description;
    double run_seconds; /* how long the last whole run took */
} job_scenario;

static totals total;

static unsigned seed(void)
{
    return test_number_variable("SPLITPLAN_TEST_SEED", 1);
}

/* Numbers that depend on the seed, the source and the scenario's number alone. */
static test_random random_for(const source *from, bool on_standby, unsigned number)
{
    const uint64_t place = (uint64_t)from->db->family * 2 + on_standby;
    test_random mixer = {(uint64_t)seed() << 32 | place << 24 | number};
    return (test_random){test_random_next(&mixer)};
}

/* The first scenario of each mode is short, so that a quick run has them all. */
static unsigned increments_of(unsigned number)
{
    return number < JOB_MODE_COUNT ? 5 : 12;
}

/* Every four scenarios have each mode, both kinds of user, and one short overlap. */
static void set_up(job_scenario *self, source *from, unsigned number)
{
    static const char *const kinds[] = {"fractions", "whole seconds", "dates", "instants"};
    static const char *const modes[] = {"append by id", "append by time", "lastmodified --append",
                                        "lastmodified --merge-key"};
    test_random round = random_for(from, self->on_standby, number - number % JOB_MODE_COUNT);
    const job_mode mode = number % JOB_MODE_COUNT;
    const bool is_short = test_random_below(&round, JOB_MODE_COUNT) == mode;
    const bool monitors = (test_random_below(&round, 2) + number) % 2;

    test_random *random = &self->random;
    const time_kind kind = (time_kind)test_random_below(random, TEST_COUNT(kinds));
    const bool is_gzip = one_in(random, 2);
    source_reset(from, kind, monitors ? GRANT_MONITORING : GRANT_SELECT);
    if (one_in(random, 3))
        source_begin_reading(from);

    self->job = job_new(from, mode);
    self->job.options = joined(TEST_LIST("--compress", is_gzip ? "gzip" : "none", "--num-mappers",
                                         one_in(random, 2) ? "1" : "3"),
                               NULL);
    if (is_short)
        self->job.options =
            joined(self->job.options, TEST_LIST("--overlap", test_format("%ds", OVERLAP_SECONDS)));
    if (self->on_standby) {
        self->job.url = standby_url(from);
        standby_catch_up();
    }
    self->writers = (writers){.source = from,
                              .random = random,
                              .updates = mode == MODIFIED_APPEND || mode == MODIFIED_MERGE,
                              .overlap = is_short ? OVERLAP_SECONDS : 0};
    writers_connect(&self->writers);
    self->description = test_format("%s, %s, %s, %s overlap, %s", modes[mode], kinds[kind],
                                    monitors ? "monitoring grants" : "only SELECT",
                                    is_short ? "short" : "default", is_gzip ? "gzip" : "plain");
}

static void write_between_runs(job_scenario *self)
{
    const bool is_locked = self->job.source->db->family == TEST_SQLITE;
    if (self->writers.overlap > 0) {
        if (is_locked)
            writers_commit_all(&self->writers);
        source_add_rows(self->job.source, BATCH_ROWS,
                        source_time(self->job.source, self->writers.offset_minutes));
    }
    for (unsigned i = 0; i < STEPS_BETWEEN_RUNS; i++) {
        if (self->on_standby && one_in(&self->random, STEPS_BETWEEN_RUNS))
            (one_in(&self->random, 2) ? standby_pause : standby_catch_up)();
        writers_step(&self->writers);
    }
}

/* The writers go on during the run. It is killed after `kill_step` of their steps, if it lasts. */
static test_result run_among_writers(job_scenario *self, unsigned kill_step)
{
    const double start = sp_now();
    test_process *process = job_start(&self->job);
    for (unsigned step = 0; step < STEPS_DURING_A_RUN; step++) {
        const double share = (double)test_random_below(&self->random, 200) / 100;
        job_ends_within(process, share * self->run_seconds / STEPS_DURING_A_RUN);
        if (step == kill_step)
            test_signal(process, SIGKILL);
        writers_step(&self->writers);
    }
    while (!job_ends_within(process, 0.01) && sp_now() - start < JOB_WAITING_SECONDS)
        writers_commit_old(&self->writers);
    if (test_is_running(process))
        writers_commit_all(&self->writers);
    else if (kill_step == UINT_MAX)
        self->run_seconds = sp_now() - start;
    return job_finish(process);
}

/* Returns what went wrong, or NULL. */
static const char *count_run(test_result result)
{
    if (result.status == 128 + SIGKILL)
        total.kills++;
    else if (result.status == 0)
        total.increments++;
    else
        return test_format("a run ended with status %d:\n%s", result.status, result.err);
    return NULL;
}

/* Makes one run that succeeds, perhaps after some that are killed. */
static const char *increment(job_scenario *self)
{
    const char *problem = NULL;
    for (const unsigned before = total.increments; !problem && total.increments == before;) {
        write_between_runs(self);
        self->job.zone = random_zone(&self->random);
        const unsigned step = (unsigned)test_random_below(&self->random, STEPS_DURING_A_RUN);
        problem = count_run(run_among_writers(self, one_in(&self->random, 3) ? step : UINT_MAX));
    }
    return problem;
}

/* Returns what went wrong, or NULL. */
static const char *play(job_scenario *self, unsigned increments)
{
    const char *problem = NULL;
    for (unsigned i = 0; !problem && i < increments - FINAL_RUNS; i++) {
        /* The overlap passes, so that the job may forget the rows so far. */
        if (self->writers.overlap > 0 && i % 4 == 1) {
            writers_commit_all(&self->writers);
            test_sleep(1.1 * self->writers.overlap);
        }
        const char *low_mark = job_state_text(&self->job, "low_mark");
        problem = increment(self);
        total.rises += strcmp(low_mark, job_state_text(&self->job, "low_mark")) != 0;
    }
    writers_commit_all(&self->writers);
    if (self->on_standby)
        standby_catch_up();
    for (unsigned i = 0; !problem && i < FINAL_RUNS; i++)
        problem = count_run(job_try(&self->job));
    return problem ? problem : job_difference(&self->job, "SELECT * FROM events");
}

static void run_scenario(source *from, bool on_standby, unsigned number)
{
    job_scenario self = {.random = random_for(from, on_standby, number),
                         .on_standby = on_standby,
                         .run_seconds = 0.05};
    set_up(&self, from, number);
    const char *problem = play(&self, increments_of(number));

    total.scenarios++;
    total.commits += self.writers.commits;
    total.rollbacks += self.writers.rollbacks;
    total.rows += test_query_number(from->db->admin, "SELECT count(*) FROM events");
    if (!problem)
        return;
    total.wrong++;
    printf("WRONG: %s%s: %s\nTo repeat it: SPLITPLAN_TEST_BACKENDS=%s SPLITPLAN_TEST_SEED=%u "
           "SPLITPLAN_TEST_CASE=%u %s\n\n",
           on_standby ? "on a standby, " : "", self.description, problem, from->db->backend, seed(),
           number, test_build_path("tests/increments-simulation"));
    fflush(stdout);
}

static void simulate(source *from, bool on_standby)
{
    const unsigned wrong_before = total.wrong;
    const unsigned only = test_number_variable("SPLITPLAN_TEST_CASE", UINT_MAX);
    const unsigned wanted = test_number_variable("SPLITPLAN_TEST_INCREMENTS", USUAL_INCREMENTS);
    if (only != UINT_MAX) {
        run_scenario(from, on_standby, only);
    } else {
        for (unsigned number = 0, done = 0; done * SOURCE_COUNT < wanted; number++) {
            run_scenario(from, on_standby, number);
            done += increments_of(number);
        }
    }
    if (total.wrong > wrong_before)
        test_fail("%u scenarios went wrong", total.wrong - wrong_before);
}

static void every_job_converges(void **state)
{
    simulate(*state, false);
}

static void every_job_converges_on_a_standby(void **state)
{
    simulate(*state, true);
}

int main(void)
{
    const struct CMUnitTest direct[] = {source_test(every_job_converges)};
    const struct CMUnitTest replicated[] = {source_test(every_job_converges_on_a_standby)};
    const int status = TEST_RUN_ON_BACKENDS(direct, SOURCE_BACKENDS, NULL);
    const int standby_status = STANDBY_RUN(replicated);
    printf(
        "seed %u: %u scenarios, %u wrong; %u increments, %u runs killed, %u rises of the low mark; "
        "%u commits, %u rollbacks, %lld rows\n",
        seed(), total.scenarios, total.wrong, total.increments, total.kills, total.rises,
        total.commits, total.rollbacks, total.rows);
    return standby_status == EXIT_FAILURE ? EXIT_FAILURE : status;
}
