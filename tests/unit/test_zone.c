/* Time zones, against the C library's. */
#include "support/support.h"
#include "values/zone.h"

#include <stdlib.h>
#include <time.h>

static const sp_zone *load(sp_arena *arena, const char *name)
{
    const sp_zone *zone = NULL;
    splitplan_error error;
    assert_int_equal(sp_zone_load(arena, name, &zone, &error), SPLITPLAN_OK);
    return zone;
}

static void compare_from(const char *name, time_t start)
{
    sp_arena arena = {0};
    const sp_zone *zone = load(&arena, name);
    assert_int_equal(setenv("TZ", name, 1), 0);
    tzset();
    /* An odd number of half hours reaches every time of day. */
    for (time_t instant = start; instant < 2500000000; instant += (time_t)23 * 1800) {
        struct tm local;
        if (localtime_r(&instant, &local)->tm_gmtoff != sp_zone_offset(zone, instant))
            test_fail("%s differs at %lld", name, (long long)instant);
    }
    sp_arena_free(&arena);
}

static void offsets_are_the_c_librarys(void **state)
{
    (void)state;
    for (const char *const *name = TEST_LIST("America/New_York", "Australia/Lord_Howe",
                                             "Europe/Dublin", "Asia/Shanghai", "America/Nuuk");
         *name; name++)
        compare_from(*name, -3000000000);
    for (const char *const *rule =
             TEST_LIST("UTC", "UTC-8", "<+0545>-5:45", "CET-1CEST,M3.5.0,M10.5.0/3",
                       "NZST-12NZDT,M9.5.0,M4.1.0/3", "AAA3BBB1,J60/-1,300");
         *rule; rule++)
        compare_from(*rule, 1000000000);
}

static void a_repeated_or_skipped_time_takes_the_earlier_offset(void **state)
{
    (void)state;
    sp_arena arena = {0};
    const sp_zone *zone = load(&arena, "America/New_York");
    assert_int_equal(sp_zone_clock_offset(zone, 1710037800), -5 * 3600); /* 2024-03-10 02:30 */
    assert_int_equal(sp_zone_clock_offset(zone, 1710039600), -4 * 3600); /* 03:00 */
    assert_int_equal(sp_zone_clock_offset(zone, 1730597400), -4 * 3600); /* 2024-11-03 01:30 */
    assert_int_equal(sp_zone_clock_offset(zone, 1730599200), -5 * 3600); /* 02:00 */
    sp_arena_free(&arena);
}

static void names_are_translated_or_refused(void **state)
{
    (void)state;
    sp_arena arena = {0};
    assert_string_equal(sp_zone_from_java(&arena, "GMT+0530"), "GMT-05:30");
    assert_string_equal(sp_zone_from_java(&arena, "Etc/GMT+5"), "Etc/GMT+5");
    assert_string_equal(sp_zone_for_mysql(&arena, "GMT-8"), "+08:00");
    assert_string_equal(sp_zone_for_mysql(&arena, "UTC"), "+00:00");
    assert_string_equal(sp_zone_for_mysql(&arena, "Europe/Paris"), "Europe/Paris");
    for (const char *const *name = TEST_LIST("Mars/Olympus", "Europe", "zone.tab", "CET-1CEST,M13");
         *name; name++) {
        const sp_zone *zone = NULL;
        splitplan_error error;
        assert_int_equal(sp_zone_load(&arena, *name, &zone, &error), SPLITPLAN_ERROR_USAGE);
    }
    sp_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_are_the_c_librarys),
        cmocka_unit_test(a_repeated_or_skipped_time_takes_the_earlier_offset),
        cmocka_unit_test(names_are_translated_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
