/* The choices of strategy and of access, from facts alone. */
#include "planner/choice.h"
#include "support/support.h"

#define assert_strategy(expected, origin, ...)                                                   \
    do {                                                                                         \
        const sp_strategy_choice choice = sp_choose_strategy(&(sp_strategy_facts){__VA_ARGS__}); \
        assert_int_equal(choice.strategy, SPLITPLAN_STRATEGY_##expected);                        \
        assert_int_equal(choice.key, SP_KEY_##origin);                                           \
    } while (0)

#define UNIQUE .has_index = true, .has_unique_index = true
#define ADDRESS_IN_SNAPSHOT .has_address = true, .shares_snapshot = true

static void the_cheapest_key_is_chosen_when_none_is_named(void **state)
{
    (void)state;
    assert_strategy(PHYSICAL, CLUSTERED_INDEX, UNIQUE, .has_clustered_index = true);
    assert_strategy(PHYSICAL, ADDRESS, UNIQUE, ADDRESS_IN_SNAPSHOT);
    assert_strategy(QUANTILE, INDEX, UNIQUE, .has_address = true);
    assert_strategy(QUANTILE, INDEX, UNIQUE, ADDRESS_IN_SNAPSHOT, .is_portable = true);
    assert_strategy(QUANTILE, INDEX, UNIQUE, ADDRESS_IN_SNAPSHOT, .has_bounds = true);
    assert_strategy(PHYSICAL, ADDRESS, .has_address = true);
    assert_strategy(QUANTILE, COLUMNS, ADDRESS_IN_SNAPSHOT, .is_portable = true);
    assert_strategy(QUANTILE, COLUMNS, .buffers_results = true);
    assert_strategy(QUANTILE, NONE, .has_index = true);
}

static void a_named_key_or_strategy_is_followed(void **state)
{
    (void)state;
    assert_strategy(QUANTILE, USER, ADDRESS_IN_SNAPSHOT, .has_user_key = true);
    assert_strategy(UNIFORM, USER, .asked = SPLITPLAN_STRATEGY_UNIFORM, .has_user_key = true);
    assert_strategy(UNIFORM, INDEX, .asked = SPLITPLAN_STRATEGY_UNIFORM, .has_index = true);
    assert_strategy(QUANTILE, COLUMNS, .asked = SPLITPLAN_STRATEGY_QUANTILE, ADDRESS_IN_SNAPSHOT);
    assert_strategy(PHYSICAL, ADDRESS, .asked = SPLITPLAN_STRATEGY_PHYSICAL, .has_address = true,
                    .has_user_key = true);
    assert_strategy(PHYSICAL, NONE, .asked = SPLITPLAN_STRATEGY_PHYSICAL, UNIQUE);
    assert_strategy(STREAM, NONE, .asked = SPLITPLAN_STRATEGY_STREAM, .splits_by_rownum = true);
}

static void an_unsafe_source_is_streamed_whatever_was_asked(void **state)
{
    (void)state;
    assert_strategy(STREAM, NONE, .must_stream = true, UNIQUE, ADDRESS_IN_SNAPSHOT);
    assert_strategy(STREAM, USER, .must_stream = true, .asked = SPLITPLAN_STRATEGY_UNIFORM,
                    .has_user_key = true);
}

static void rows_are_counted_in_storage_order_unless_their_numbers_show(void **state)
{
    (void)state;
    assert_strategy(ROWNUM, ADDRESS, .splits_by_rownum = true, ADDRESS_IN_SNAPSHOT);
    assert_strategy(ROWNUM, NONE, .splits_by_rownum = true, ADDRESS_IN_SNAPSHOT,
                    .numbers_rows = true);
    assert_strategy(ROWNUM, NONE, .splits_by_rownum = true, .has_address = true);
    assert_strategy(ROWNUM, USER, .splits_by_rownum = true, .has_user_key = true);
}

#define CHOOSE(...) \
    sp_choose_access(&(sp_access_facts){.splits = 16, .connections = 8, __VA_ARGS__})
#define SHARED(...) CHOOSE(.shares_snapshot = true, __VA_ARGS__)
#define SCATTERED .support = SP_SUPPORT_SCATTERED_INDEX, .can_divide_storage = true

static void access_follows_what_supports_the_key(void **state)
{
    (void)state;
    assert_int_equal(SHARED(.support = SP_SUPPORT_STORAGE).access, SPLITPLAN_ACCESS_STORAGE_RANGE);
    assert_int_equal(SHARED(.support = SP_SUPPORT_ORDERED_INDEX, .can_divide_storage = true).access,
                     SPLITPLAN_ACCESS_INDEX_RANGE);
    assert_int_equal(SHARED(SCATTERED).access, SPLITPLAN_ACCESS_ROUTED);
    assert_int_equal(SHARED(.can_divide_storage = true).access, SPLITPLAN_ACCESS_ROUTED);
}

static void a_scattered_index_serves_where_routing_would_not(void **state)
{
    (void)state;
    const sp_access_choice choices[] = {
        SHARED(SCATTERED, .resumes = true),         SHARED(SCATTERED, .reads_few_splits = true),
        SHARED(SCATTERED, .is_ordered = true),      SHARED(.support = SP_SUPPORT_SCATTERED_INDEX),
        CHOOSE(SCATTERED, .waives_snapshot = true), CHOOSE(SCATTERED, .has_stable_ranges = true),
    };
    for (size_t i = 0; i < TEST_COUNT(choices); i++)
        assert_int_equal(choices[i].access, SPLITPLAN_ACCESS_INDEX_RANGE);
}

static void the_server_is_asked_only_before_full_scans(void **state)
{
    (void)state;
    const sp_access_choice unhelped = SHARED(.jobs = 0);
    assert_int_equal(unhelped.access, SPLITPLAN_ACCESS_FULL_SCAN);
    assert_int_equal(unhelped.scans, 4);
    assert_true(unhelped.asks_server);
    assert_int_equal(SHARED(.jobs = 12).scans, 8);
    assert_int_equal(SHARED(.server_seeks = true).access, SPLITPLAN_ACCESS_INDEX_RANGE);
    assert_false(SHARED(SCATTERED).asks_server);
}

static void consistency_is_the_best_that_the_facts_allow(void **state)
{
    (void)state;
    assert_int_equal(SHARED(.numbers_rows = true).consistency, SPLITPLAN_CONSISTENCY_SNAPSHOT);
    assert_int_equal(SHARED(.is_stream = true).consistency, SPLITPLAN_CONSISTENCY_TRANSACTION);
    assert_int_equal(CHOOSE(.waives_snapshot = true).consistency, SPLITPLAN_CONSISTENCY_WAIVED);
    assert_int_equal(CHOOSE(.waives_snapshot = true, .numbers_rows = true).consistency,
                     SPLITPLAN_CONSISTENCY_TRANSACTION);
    assert_int_equal(CHOOSE(.has_stable_ranges = true).consistency,
                     SPLITPLAN_CONSISTENCY_KEY_RANGES);
    assert_int_equal(CHOOSE(.lacks_isolation = true).consistency, SPLITPLAN_CONSISTENCY_STATEMENT);
}

static void one_connection_takes_several_queries_only_if_they_are_wanted_and_safe(void **state)
{
    (void)state;
    const sp_access_choice plain = CHOOSE(.support = SP_SUPPORT_STORAGE);
    assert_true(plain.one_connection && plain.whole_splits && plain.is_divisible);
    assert_int_equal(plain.access, SPLITPLAN_ACCESS_FULL_SCAN);
    assert_int_equal(plain.scans, 1);
    assert_false(CHOOSE(.buffers_results = true).whole_splits);
    assert_false(CHOOSE(.wants_small_queries = true).whole_splits);

    const sp_access_choice locked = CHOOSE(.wants_small_queries = true, .needs_lock = true);
    assert_true(locked.whole_splits && !locked.is_divisible);
    assert_false(CHOOSE(.wants_small_queries = true, .lacks_isolation = true).is_divisible);
}

static void without_labels_each_split_takes_a_scan(void **state)
{
    (void)state;
    const sp_access_choice choice = SHARED(SCATTERED, .lacks_labels = true);
    assert_int_equal(choice.access, SPLITPLAN_ACCESS_FULL_SCAN);
    assert_int_equal(choice.scans, 16);
    assert_int_equal(SHARED(.support = SP_SUPPORT_STORAGE, .lacks_labels = true).access,
                     SPLITPLAN_ACCESS_STORAGE_RANGE);
    assert_int_equal(SHARED(.is_stream = true, .lacks_labels = true).scans, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cheapest_key_is_chosen_when_none_is_named),
        cmocka_unit_test(a_named_key_or_strategy_is_followed),
        cmocka_unit_test(an_unsafe_source_is_streamed_whatever_was_asked),
        cmocka_unit_test(rows_are_counted_in_storage_order_unless_their_numbers_show),
        cmocka_unit_test(access_follows_what_supports_the_key),
        cmocka_unit_test(a_scattered_index_serves_where_routing_would_not),
        cmocka_unit_test(the_server_is_asked_only_before_full_scans),
        cmocka_unit_test(consistency_is_the_best_that_the_facts_allow),
        cmocka_unit_test(one_connection_takes_several_queries_only_if_they_are_wanted_and_safe),
        cmocka_unit_test(without_labels_each_split_takes_a_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
