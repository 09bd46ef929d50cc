/*
 * Random DDL and writes in the middle of a run. A proxy on the driver holds the run at a chosen
 * call until the statements have finished, or wait for a lock. The run must then publish a state
 * that the source really had, or fail and publish nothing.
 */
#include "changes.h"
#include "writer.h"

#include <stdio.h>

enum {
    USUAL_RUNS = 6,
    PAUSES = 2
};

/* Calls are counted by phase, since the connections' calls interleave in no set order. */
typedef enum {
    PLANNING, /* statements of the first connection, before any rows are read */
    JOINING,  /* statements of the other connections */
    READING,  /* queries for rows */
    PHASES
} phase;

static const char *const phase_names[] = {"planning", "joining", "reading"};

typedef struct {
    phase phase;
    size_t call;
    size_t steps; /* how many the writer has made when the run goes on */
} pause_point;

typedef struct {
    size_t calls[PHASES];
    pause_point pauses[PAUSES];
    size_t pauses_made;
    writer *writer; /* NULL while the calls are only counted */
    const char *account;
} schedule;

static splitplan_status hold(test_proxy_driver *proxy, const test_proxy_event *event,
                             splitplan_error *error)
{
    (void)error;
    schedule *self = proxy->context;
    phase now = READING;
    if (event->call == PROXY_STATEMENT && (event->connection > 0 || event->reads == 0))
        now = event->connection > 0 ? JOINING : PLANNING;
    else if (event->call != PROXY_READ)
        return SPLITPLAN_OK;
    self->calls[now]++;

    const pause_point *next = &self->pauses[self->pauses_made];
    if (self->writer && self->pauses_made < PAUSES && next->phase == now &&
        self->calls[now] > next->call) {
        writer_advance(self->writer, next->steps);
        self->pauses_made++;
        self->account = test_format("%s%zu steps allowed and %zu made while %s, before: %.100s\n",
                                    self->account, next->steps, (size_t)self->writer->done,
                                    phase_names[now], event->sql);
    }
    return SPLITPLAN_OK;
}

static settings draw_settings(test_random *random, const scenario *scene)
{
    settings list = {0};
    settings_add(&list, scene->option, scene->source);
    settings_add(&list, "split-by", ONE_OF(random, "id", "id", "id", "r, id", "v", ""));
    settings_add(&list, "strategy", ONE_OF(random, "", "", "", "", "uniform", "rownum"));
    settings_add(&list, "num-mappers", ONE_OF(random, "4", "6", "8"));
    settings_add(&list, "jobs", ONE_OF(random, "1", "2", "2", "3", "3", "4"));
    return list;
}

static void add_writes(writer *user, test_random *random)
{
    for (unsigned i = below(random, 3); i > 0; i--)
        user->steps[user->step_count++] = (writer_step){random_write(random), true};
}

/* Returns how many of the steps come before the second pause. */
static size_t draw_steps(writer *user, test_random *random, const scenario *scene)
{
    size_t first_part = 0;
    add_writes(user, random);
    for (const char *const *step = scene->steps; *step; step++) {
        user->steps[user->step_count++] = (writer_step){*step, false};
        add_writes(user, random);
        if (step == scene->steps || chance(random, 25))
            first_part = user->step_count;
    }
    return first_part;
}

static pause_point draw_pause(test_random *random, const size_t *calls, phase in, size_t steps)
{
    if (calls[in] == 0)
        in = READING;
    return (pause_point){in, below(random, calls[in]), steps};
}

typedef struct {
    test_proxy_driver proxy;
    unsigned right;
    unsigned parallel;
    unsigned failed;
} run_counts;

static test_outcome run_on_schedule(const search *self, run_counts *so_far, schedule *plan,
                                    const settings *list, const char *target)
{
    so_far->proxy.context = plan;
    const test_request request =
        test_proxied_extract(&so_far->proxy, self->db->url, target, list->items);
    return test_extract_with(&request);
}

/* An undisturbed run, which must succeed, shows how many calls each phase has. */
static schedule draw_schedule(const search *self, run_counts *so_far, test_random *random,
                              const settings *list, writer *user, size_t first_part)
{
    schedule counted = {0};
    assert_outcome(run_on_schedule(self, so_far, &counted, list, test_new_target()), SPLITPLAN_OK);
    static const phase firsts[] = {PLANNING, PLANNING, PLANNING, JOINING, READING, READING};
    schedule plan = {.writer = user, .account = ""};
    plan.pauses[0] =
        draw_pause(random, counted.calls, firsts[below(random, TEST_COUNT(firsts))], first_part);
    plan.pauses[1] =
        draw_pause(random, counted.calls, chance(random, 25) ? plan.pauses[0].phase : READING,
                   user->step_count);
    /* A quarter of the changes are not undone while the run lasts. */
    if (chance(random, 25))
        plan.pauses[1].steps = first_part;
    return plan;
}

static const char *fault_in(const test_outcome *outcome, const char *target, const writer *user)
{
    if (outcome->status != SPLITPLAN_OK)
        return test_list_files(test_parent(target), "*").count > 0 ? "the failed run left files"
                                                                   : NULL;
    test_rows rows = test_csv_read_parts(target, true);
    const char *difference = writer_difference(user, &rows);
    test_rows_free(&rows);
    return difference ? test_format("the consistency is \"%s\"\n%s%s",
                                    splitplan_consistency_name(outcome->report.consistency),
                                    outcome->warnings, difference)
                      : NULL;
}

static const char *describe(const scenario *scene, const settings *list, const writer *user)
{
    const char *text = test_format("%s, with %s\n", scene->name, settings_text(list));
    for (size_t i = 0; i < user->step_count; i++)
        text = test_format("%sstep %zu: %s\n", text, i + 1, user->steps[i].sql);
    return text;
}

static void check_run(search *self, run_counts *so_far, unsigned number)
{
    test_random random = search_random(self, "ddl", number);
    const scenario scene = random_scenario(self->db, &random);
    const settings list = draw_settings(&random, &scene);
    writer user = {.db = self->db, .unsplit = scene.unsplit};
    const size_t first_part = draw_steps(&user, &random, &scene);
    if (self->is_single)
        printf("%s\n%s", scene.setup, describe(&scene, &list, &user));
    test_sql(self->db->admin, scene.setup);
    schedule plan = draw_schedule(self, so_far, &random, &list, &user, first_part);

    const char *target = test_new_target();
    writer_start(&user);
    const test_outcome outcome = run_on_schedule(self, so_far, &plan, &list, target);
    writer_finish(&user);
    const char *fault = fault_in(&outcome, target, &user);
    if (fault) {
        search_wrong(self, number,
                     test_format("%s%s%s", describe(&scene, &list, &user), plan.account, fault));
    } else if (outcome.status != SPLITPLAN_OK) {
        search_note(self, number, "failed", outcome.error.message);
        so_far->failed++;
    } else {
        so_far->right++;
        so_far->parallel +=
            outcome.report.consistency == SPLITPLAN_CONSISTENCY_SNAPSHOT && plan.calls[READING] > 1;
    }
    writer_free(&user);
}

static void runs_beside_ddl_publish_a_real_state_or_nothing(void **state)
{
    search self = search_begin(*state, "generated-ddl", "SPLITPLAN_TEST_DDL_RUNS", USUAL_RUNS);
    run_counts so_far = {.proxy = {.see = hold}};
    for (unsigned number = self.first; number < self.end; number++)
        check_run(&self, &so_far, number);
    const unsigned runs = self.end - self.first;
    printf("%s, seed %u: %u runs: %u right (%u of them in several queries), %u failed cleanly, "
           "%u wrong\n",
           self.db->backend, self.seed, runs, so_far.right, so_far.parallel, so_far.failed,
           self.wrong);
    search_end(&self);
    search_require_share("runs were right in several queries", so_far.parallel, runs, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_beside_ddl_publish_a_real_state_or_nothing)};
    return TEST_RUN_ON_BACKENDS(tests, "postgres-* mariadb-* mysql-* sqlite-*", NULL);
}
