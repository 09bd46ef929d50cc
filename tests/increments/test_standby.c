/* Incremental jobs that read from a standby, which knows nothing of the primary's writers. */
#include "job.h"
#include "standby.h"

static job loaded_job(source *from, job_mode mode, const char *const *options)
{
    source_reset(from, TIME_FRACTIONS, GRANT_MONITORING);
    standby_catch_up();
    job loaded = job_new(from, mode);
    loaded.url = standby_url(from);
    loaded.options = options;
    job_run(&loaded);
    return loaded;
}

static void assert_converges_after_replay(const job *nightly)
{
    standby_catch_up();
    assert_converges(nightly);
}

static void a_row_arrives_whose_writer_was_open_on_the_primary(void **state)
{
    source *from = *state;
    const job nightly = loaded_job(from, APPEND_BY_ID, NULL);
    test_connection *writer = source_begin_overtaken(from);
    standby_catch_up();
    job_finish_then_commit(job_start(&nightly), writer);
    assert_converges_after_replay(&nightly);
}

static void a_change_arrives_that_had_not_been_replayed(void **state)
{
    source *from = *state;
    const job nightly = loaded_job(from, MODIFIED_APPEND, NULL);
    standby_pause();
    source_update(from->db->admin, 1, source_time(from, 0));
    job_run(&nightly);
    assert_converges_after_replay(&nightly);
}

/* The transaction is short. Only its commit is long in reaching the standby. */
static void replay_may_lag_by_more_than_the_overlap(void **state)
{
    source *from = *state;
    const job nightly = loaded_job(from, APPEND_BY_ID, TEST_LIST("--overlap", "2s"));
    test_connection *writer = source_begin_overtaken(from);
    standby_catch_up();
    standby_pause();
    test_sql(writer, "COMMIT");
    job_run(&nightly);
    test_sleep(2.2);
    job_run(&nightly);
    job_run(&nightly);
    assert_converges_after_replay(&nightly);
}

static tcp_fault stall_all_but_the_first(void *context, size_t connection)
{
    (void)context;
    return (tcp_fault){.kind = connection == 0 ? LINK_PASS : LINK_STALL};
}

/*
 * The first connection reaches the primary. For the others that address does not answer, so libpq
 * goes on to the standby. A run may fail on such a mixture, but must lose nothing.
 */
static void a_balancer_may_mix_the_primary_with_a_lagging_standby(void **state)
{
    source *from = *state;
    const job nightly = loaded_job(from, APPEND_BY_ID, TEST_LIST("--jobs", "1"));
    source_add_row(from);
    standby_catch_up();
    standby_pause();
    source_add_row(from);

    test_tcp_proxy *proxy = test_tcp_proxy_start(from->db->port, stall_all_but_the_first, NULL);
    assert_non_null(proxy);
    job balanced = nightly;
    balanced.url =
        test_format("postgresql://%s@127.0.0.1:%u,127.0.0.1:%u/postgres?connect_timeout=2",
                    from->user, test_tcp_proxy_port(proxy), standby_db()->port);
    job_try(&balanced);
    const uint64_t bytes_from_primary = test_tcp_proxy_bytes(proxy);
    test_tcp_proxy_stop(proxy);
    assert_true(bytes_from_primary > 0);
    assert_converges_after_replay(&nightly);
}

/* This test comes last, since it leaves no standby. */
static void a_job_goes_on_after_a_failover(void **state)
{
    source *from = *state;
    source_reset(from, TIME_FRACTIONS, GRANT_SELECT);
    job nightly = job_new(from, APPEND_BY_ID);
    job_run(&nightly);
    source_add_row(from);
    standby_catch_up();
    standby_promote();

    const source promoted = {.db = standby_db(), .kind = from->kind};
    source_add_row(&promoted);
    nightly.source = &promoted;
    nightly.url = standby_url(from);
    assert_converges(&nightly);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        source_test(a_row_arrives_whose_writer_was_open_on_the_primary),
        source_test(a_change_arrives_that_had_not_been_replayed),
        source_test(replay_may_lag_by_more_than_the_overlap),
        source_test(a_balancer_may_mix_the_primary_with_a_lagging_standby),
        source_test(a_job_goes_on_after_a_failover),
    };
    return STANDBY_RUN(tests);
}
