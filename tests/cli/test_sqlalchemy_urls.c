/* URLs as SQLAlchemy writes them. */
#include "db/urls/url.h"
#include "support/support.h"

static const char *url_of(const test_db *db)
{
    if (db->family == TEST_SQLITE)
        return test_format("sqlite+pysqlite:///%s?check_same_thread=false", db->name);
    const char *place = test_format("%s@%s:%u/%s", db->user, db->host, db->port, db->name);
    return test_format(
        db->family == TEST_POSTGRES
            ? "postgresql+psycopg2://%s?application_name=a&prepared_statement_cache_size=0"
            : "mysql+pymysql://%s?charset=utf8mb4&read_timeout=9&local_infile=0",
        place);
}

static void they_reach_the_database(void **state)
{
    const test_db *db = *state;
    test_sql(db->admin, "CREATE TABLE t (k int PRIMARY KEY); INSERT INTO t VALUES (7)");
    const test_result result =
        test_cli("run", "--connect", url_of(db), "--table", "t", "--target-dir", "-");
    assert_string_equal(assert_status(result, 0).out, "k\n7\n");
}

static void each_form_is_rewritten(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"postgresql+asyncpg://u:a?b@h/d?ssl=require", "postgresql://u:a?b@h/d?sslmode=require"},
        {"postgresql+pg8000://h/d", "postgresql://h/d"},
        {"mariadb+mariadbconnector://u@h/d", "mysql://u@h/d"},
        {"sqlite+aiosqlite:///near.db", "sqlite:near.db"},
        {"sqlite:///absolute.db", "sqlite:///absolute.db"},
        {"mssql+pyodbc://u:p%3B@h:1/d?driver=ODBC+Driver+18",
         "odbc:;Server=h,1;Database=d;UID=u;PWD={p;};driver=ODBC Driver 18"},
        {"mssql://u:p@source", "odbc:;DSN=source;UID=u;PWD=p"},
        {"mssql+pyodbc:///?odbc_connect=DSN%3Da%3BUID%3Du", "odbc:DSN=a;UID=u"},
        {"mssql+pymssql://u@h/d", "jdbc:sqlserver://;serverName=h;databaseName=d;user=u"},
        {"oracle+oracledb://u:p@h/?service_name=s", "jdbc:oracle:thin:u/\"p\"@h:1521/s"},
        {"oracle://u@h:1/X", "jdbc:oracle:thin:u@h:1:X"},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        sp_arena arena = {0};
        splitplan_error error;
        const char *url = cases[i][0];
        assert_int_equal(sp_url_from_sqlalchemy(&arena, &url, &error), SPLITPLAN_OK);
        assert_string_equal(url, cases[i][1]);
        sp_arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(they_reach_the_database),
                                       cmocka_unit_test(each_form_is_rewritten)};
    return TEST_RUN_ON_BACKENDS(tests, "postgres-libpq *-native", NULL);
}
