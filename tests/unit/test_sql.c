/* Reading the user's SQL: tokens, clauses, the grammar that can be split, and numbering idioms. */
#include "base/limits.h"
#include "sql/numbering.h"
#include "sql/tree.h"
#include "support/support.h"

#include <string.h>

static const sp_syntax standard = {.folding = SP_FOLD_UPPER};
static const sp_syntax dollars = {
    .escape_strings = true, .dollar_quotes = true, .nested_comments = true};
static const sp_syntax backslashes = {.backslash_escapes = true,
                                      .double_quoted_strings = true,
                                      .backtick_names = true,
                                      .hash_comments = true,
                                      .spaced_dash_comments = true,
                                      .executable_comments = true,
                                      .at_variables = true};
static const sp_syntax brackets = {.bracket_names = true, .q_quotes = true};

static sp_arena arena;

static sp_span scan(const sp_syntax *syntax, const char *sql)
{
    sp_span span;
    splitplan_error error;
    if (sp_scan(&arena, syntax, sql, &span, &error) != SPLITPLAN_OK)
        test_fail("%s: %s", sql, error.message);
    return span;
}

static const char *text(sp_span span)
{
    return sp_span_size(span) > 0 ? sp_span_text(&arena, span) : "";
}

/* The token at which a query leaves the grammar, or NULL. */
static const char *unknown_in(const sp_syntax *syntax, const char *sql)
{
    const sp_token *unknown = NULL;
    const sp_query *query = sp_parse_query(&arena, scan(syntax, sql), &unknown);
    assert_true(!query != !unknown);
    return unknown ? test_format("%.*s", (int)unknown->size, unknown->text) : NULL;
}

static void words_in_strings_comments_and_names_are_not_keywords(void **state)
{
    (void)state;
    const struct {
        const sp_syntax *syntax;
        const char *harmless;
    } cases[] = {
        {&standard, "'it''s limit' \"a\"\"limit\" /* limit */, 'a\\' -- limit\n, t.limit"},
        {&dollars, "$$ limit $$, $a$ $$ limit $a$, E'\\' limit' /* /* */ limit */"},
        {&backslashes, "'\\' limit', \"\\\" limit\" `limit` # limit\n"},
        {&brackets, "[limit]]x], q'[ ' limit]', nq'! limit !'"},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        const char *query = test_format("SELECT %s FROM t", cases[i].harmless);
        assert_null(unknown_in(cases[i].syntax, query));
        assert_string_equal(unknown_in(cases[i].syntax, test_format("%s Limit 1", query)), "Limit");
    }
}

static void ordinary_sql_is_in_the_grammar(void **state)
{
    (void)state;
    const char *const queries[] = {
        "select top, sample, offset, -.5e-3, t.*, a<-1, x is not distinct from y from t offset 0",
        "select distinct a b from only s.t x natural join (u left join v on p) using (k), lateral "
        "f(x) with ordinality g(h, i) where $CONDITIONS order by 1 desc nulls last limit all",
        "with c(n) as not materialized (values (1), (2)) (select n from c) union all select 3",
        "select a::numeric(9, 2)[], cast(b as timestamp(3) with time zone) at time zone 'UTC', "
        "date '2020-01-01' + interval '1' day, c collate s.\"C\", d[1:2], array[1], e->>'f' from t",
        "select count(*) filter (where a not between 1 and 2), extract(year from b), trim(both "
        "from "
        "c), position('a' in d), left(e, 1), f(g => 1), convert(h using utf8) from t group by 1",
        "select case a when 1 then 2 else 3 end from t use index (i) where not exists (select 1 "
        "from u limit 1) and a not in (select 1) or b = any (c) and d(+) not like 'x' escape '!'",
    };
    for (size_t i = 0; i < TEST_COUNT(queries); i++)
        assert_null(unknown_in(&dollars, queries[i]));
}

static void what_depends_on_the_order_of_rows_is_outside_the_grammar(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"sum(x) OVER w FROM t", "OVER"},
        {"x FROM t OFFSET 5 ROWS", "OFFSET"},
        {"x FROM t WHERE x > 1. LIMIT 1", "LIMIT"},
        {"x FROM t FETCH FIRST 3 ROWS ONLY", "FETCH"},
        {"x FROM t WHERE x IN (SELECT y FROM u LIMIT 1)", "LIMIT"},
        {"x FROM t WHERE EXISTS (SELECT y FROM u LIMIT 1, 1)", ","},
        {"TOP 3 x FROM t", "3"},
        {"DISTINCT ON (a) b FROM t", "ON"},
        {"@n := @n + 1", "@n"},
        {"x FROM t /*! LIMIT 1 */", "/*! LIMIT 1 */"},
        {"x FROM t TABLESAMPLE SYSTEM (1)", "TABLESAMPLE"},
        {"x FROM t SAMPLE BLOCK (1)", "SAMPLE"},
        {"x FROM t u (NOLOCK)", "("},
        {"x FROM t FOR SHARE SKIP LOCKED", "FOR"},
        {"NEXT VALUE FOR s", "FOR"},
        {"x FROM t GROUP BY x WITH ROLLUP", "WITH"},
        {"max(x) KEEP (DENSE_RANK FIRST ORDER BY y) FROM t", "("},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++)
        assert_string_equal(unknown_in(&backslashes, test_format("SELECT %s", cases[i][0])),
                            cases[i][1]);
}

static void tuning_words_are_left_out(void **state)
{
    (void)state;
    const char *query =
        "SELECT /*!40001 SQL_NO_CACHE */ DISTINCT high_priority a, sql_cache FROM t "
        "WHERE $CONDITIONS";
    assert_string_equal(sp_without_tuning_words(&arena, scan(&backslashes, query)),
                        "SELECT DISTINCT a, sql_cache FROM t WHERE $CONDITIONS");
    assert_null(
        sp_without_tuning_words(&arena, scan(&backslashes, "SELECT /*! SQL_CACHE a, */ b")));
}

static void broken_sql_is_refused(void **state)
{
    (void)state;
    char deep[SP_MAX_NESTING + 2] = {0};
    memset(deep, '(', SP_MAX_NESTING + 1);
    const char *const cases[][2] = {{"'a", "never closed"},    {"$x$ a", "never closed"},
                                    {"/* /* */", "comment"},   {"(a", "never closed"},
                                    {"(a]", "closes nothing"}, {"a; b", "semicolon"},
                                    {deep, "limit"},           {"a -- b\rc", "carriage return"}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        sp_span span;
        splitplan_error error;
        assert_int_equal(sp_scan(&arena, &dollars, cases[i][0], &span, &error),
                         SPLITPLAN_ERROR_USAGE);
        assert_contains(error.message, cases[i][1]);
    }
}

static void a_plain_select_falls_into_its_clauses(void **state)
{
    (void)state;
    const sp_select select = sp_parse_select(
        scan(&dollars, "(select a is distinct from b, (select 1 from u limit 1) from s.t x "
                       "where a or $CONDITIONS order by 1) ; -- end"));
    assert_true(select.is_plain);
    assert_string_equal(text(select.list), "a is distinct from b, (select 1 from u limit 1)");
    assert_string_equal(text(select.from), "s.t x");
    assert_string_equal(text(select.where), "a or (1=1)");
    assert_string_equal(text(select.order), "1");

    const char *const others[] = {"select 1",
                                  "select distinct a from t",
                                  "select a from t where",
                                  "select a from t group by a",
                                  "select a from t for update",
                                  "with x as (select 1) select * from x",
                                  "select a from t union select a from u"};
    for (size_t i = 0; i < TEST_COUNT(others); i++)
        assert_false(sp_parse_select(scan(&standard, others[i])).is_plain);
}

static void columns_are_traced_to_their_items(void **state)
{
    (void)state;
    const sp_span list = scan(&standard, "a, t.*, b, u.*, c, d");
    const char *const items[] = {"a", "u.*", "u.*", "u.*", "u.*", "u.*", "c", "d"};
    for (size_t i = 0; i < TEST_COUNT(items); i++)
        assert_string_equal(text(sp_item_of_column(list, i, TEST_COUNT(items))), items[i]);
}

static void tables_and_calls_are_collected(void **state)
{
    (void)state;
    const sp_span span = scan(
        &standard,
        "select extract(day from x), x is distinct from y, cast(y as char(3)) from a, (s.b join "
        "\"c\" on "
        "p, q) z, r() with ordinality, u use index for order by (i), v "
        "where x in (with h as (select 1), i as (select 2) select y, w from only d) order by e, g");
    const sp_paths mentions = sp_collect_tables(&arena, span);
    const char *names = "";
    for (size_t i = 0; i < mentions.count; i++)
        names =
            test_format("%s%s ", names, sp_token_name(&arena, &standard, mentions.items[i].name));
    assert_string_equal(names, "A B c Q U V D ");

    const sp_span calls = scan(&standard, "F(f, s.\"G\"(1), k IN (1) AS c(2), x(+), h(+1))");
    const char *joined = "";
    for (const sp_token *token = calls.first; token != calls.end; token++) {
        if (sp_starts_call(token))
            joined = test_format("%s%s ", joined, sp_token_name(&arena, &standard, token));
    }
    assert_string_equal(joined, "F S H ");
}

static void only_safe_numberings_are_recognised(void **state)
{
    (void)state;
    sp_numbering found;
    assert_true(sp_parse_numbering(
        scan(&standard, "select a from (select b, rownum n, t.* from (select * from s.t where c "
                        "order by d desc) t) where 1=1 and ($CONDITIONS)"),
        &found));
    assert_false(found.is_output);
    assert_string_equal(text(found.before), "b,");
    assert_string_equal(text(found.after), ", t.*");
    assert_string_equal(text(found.where), "c");
    assert_string_equal(text(found.order), "d desc");

    const char *const others[] = {
        "select a from (select rownum n, t.* from t) where n < 5",
        "select a from (select rownum n, t.* from t) where 1=1 and not $CONDITIONS",
        "select rownum + 1 n from t",
        "select rownum n, a from t order by a",
        "select rownum n from t, u",
        "select row_number() over (partition by a) n from t",
        "select rownum n from (select * from t order by 1) x",
        "select rownum n from (select a from t) x",
        "select x.*, 1 from (select rownum n from t) x",
    };
    for (size_t i = 0; i < TEST_COUNT(others); i++)
        assert_false(sp_parse_numbering(scan(&standard, others[i]), &found));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_in_strings_comments_and_names_are_not_keywords),
        cmocka_unit_test(ordinary_sql_is_in_the_grammar),
        cmocka_unit_test(what_depends_on_the_order_of_rows_is_outside_the_grammar),
        cmocka_unit_test(tuning_words_are_left_out),
        cmocka_unit_test(broken_sql_is_refused),
        cmocka_unit_test(a_plain_select_falls_into_its_clauses),
        cmocka_unit_test(columns_are_traced_to_their_items),
        cmocka_unit_test(tables_and_calls_are_collected),
        cmocka_unit_test(only_safe_numberings_are_recognised),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sp_arena_free(&arena);
    return failed;
}
