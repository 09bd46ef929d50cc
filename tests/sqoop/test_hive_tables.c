/* Loading into a Hive table that exists already. */
#include "hive_fixture.h"

#include <string.h>

#define TEXT " ROW FORMAT DELIMITED FIELDS TERMINATED BY "
#define USUAL "(id int, price decimal(5,2), note string)"

typedef struct {
    const char *definition;
    const char *option; /* may be NULL */
    int status;
    const char *result; /* the rows, or a piece of the error */
} table_case;

static const table_case cases[] = {
    {USUAL TEXT "'\\011'", NULL, 0, "1\t2.50\ta|b\n2\t\\N\t\\N\n"},
    {USUAL TEXT "'|' ESCAPED BY '\\134' TBLPROPERTIES ('serialization.null.format'='null')", NULL,
     0, "1|2.50|a\\|b\n2|null|null\n"},
    {"(a bigint, b double, c varchar(3))"
     " ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'"
     " WITH SERDEPROPERTIES ('field.delim'=',', 'serialization.null.format'='') STORED AS TEXTFILE",
     NULL, 0, "1,2.50,a|b\n2,,\n"},
    {USUAL " PARTITIONED BY (day string) STORED AS TEXTFILE", "--hive-partition-key=day", 0,
     "1\0012.50\001a|b\n2\001\\N\001\\N\n"},
    {USUAL TEXT "','", "--fields-terminated-by=;", 2,
     "has ',' where --fields-terminated-by is ';'"},
    {USUAL TEXT "','", "--null-string=", 2, "has '\\\\N' where --null-string is ''"},
    {USUAL TEXT "','", "--escaped-by=\\", 2, "--escaped-by"},
    {USUAL TEXT "','", "--as-parquetfile", 2, "it holds text"},
    {USUAL TEXT "','", "--external-table-dir=/elsewhere", 2, "not at --external-table-dir"},
    {"(id int, note string, price decimal(5,2))" TEXT "','", NULL, 2, "\"price\" in place 2"},
    {"(id int, price decimal(5,2))" TEXT "','", NULL, 2, "\"note\" in place 3"},
    {"(id int, price int, note string)" TEXT "','", NULL, 1, "column \"price\" holds \"2.50\""},
    {USUAL " STORED AS PARQUET", NULL, 2, "needs --as-parquetfile"},
    {"(id int, price decimal(5,2)) STORED AS PARQUET", "--as-parquetfile", 2, "no column \"note\""},
    {USUAL " STORED AS ORC", NULL, 2, "OrcSerde"},
    {USUAL " STORED AS SEQUENCEFILE", NULL, 2, "not plain text"},
    {USUAL " CLUSTERED BY (id) INTO 2 BUCKETS STORED AS TEXTFILE", NULL, 2, "buckets"},
    {USUAL TEXT "',' TBLPROPERTIES ('skip.header.line.count'='1')", NULL, 2, "skips"},
    {USUAL " PARTITIONED BY (day string) STORED AS TEXTFILE", NULL, 2, "--hive-partition-key day"},
};

static int load_table(void **state)
{
    const test_db *db = *state;
    test_sql(db->admin, "CREATE TABLE t (id int PRIMARY KEY, price numeric(5,2), note text);"
                        "INSERT INTO t VALUES (1, 2.5, 'a|b'), (2, NULL, NULL)");
    return 0;
}

static void check(const test_db *db, const char *description, const table_case *expected)
{
    const char *table = test_temp_dir();
    const char *target = new_target();
    const bool has_key = expected->option && strstr(expected->option, "partition");
    const test_result result =
        import(db, "--table=t", "-m2", "--hive-import", "--target-dir", target, "--hive-command",
               hive_stand_in(table, description), expected->option,
               has_key ? "--hive-partition-value=1" : NULL);
    assert_status(result, expected->status);
    assert_string_equal(read_parts(table), expected->status == 0 ? expected->result : "");
    assert_contains(result.err, expected->status == 0 ? "Hive import complete" : expected->result);
    assert_false(test_exists(target));
}

static void tables_as_spark_describes_them(void **state)
{
    const char *script = "";
    for (size_t i = 0; i < TEST_COUNT(cases); i++)
        script = test_format("%sCREATE TABLE t%zu %s;\nDESCRIBE FORMATTED t%zu;\nSET next=table;\n",
                             script, i, cases[i].definition, i);
    const char *rest = spark_answers(test_temp_dir(), script);
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        const char *end = strstr(rest, "next\ttable\n");
        assert_non_null(end);
        check(*state, test_format("%.*s", (int)(end - rest), rest), &cases[i]);
        rest = end + strlen("next\ttable\n");
    }
}

static const char *const hive_rows[][3] = {
    {"# col_name", "data_type", "comment"},
    {"", NULL, NULL},
    {"id", "int", "the key | or not"},
    {"price", "decimal(5,2)", ""},
    {"note", "string", ""},
    {"", NULL, NULL},
    {"# Detailed Table Information", NULL, NULL},
    {"Location:", "hdfs://cluster/warehouse/t", NULL},
    {"Table Parameters:", NULL, NULL},
    {"", "serialization.null.format", "\\\\0"},
    {"# Storage Information", NULL, NULL},
    {"SerDe Library:", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", NULL},
    {"InputFormat:", "org.apache.hadoop.mapred.TextInputFormat", NULL},
    {"Num Buckets:", "-1", NULL},
    {"Storage Desc Params:", NULL, NULL},
    {"", "escape.delim", "\\u0002"},
    {"", "field.delim", "|"},
    {"", "line.delim", "\\n"},
};

static const char *or_else(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

static void tables_as_hive_and_beeline_describe_them(void **state)
{
    const char *hive = "OK\n";
    const char *beeline = "0: jdbc:hive2://> DESCRIBE FORMATTED `t`;\n+---+---+---+\n"
                          "|  col_name  |  data_type  |  comment  |\n+---+---+---+\n";
    for (size_t i = 0; i < TEST_COUNT(hive_rows); i++) {
        const char *const *cells = hive_rows[i];
        hive = test_format("%s%-*s\t%-20s\t%-20s\n", hive, *cells[0] ? 20 : 0, cells[0],
                           or_else(cells[1], ""), or_else(cells[2], ""));
        beeline = test_format("%s| %-30s | %-50s | %-20s |\n", beeline, cells[0],
                              or_else(cells[1], "NULL"), or_else(cells[2], "NULL"));
    }
    const table_case expected = {.result = "1|2.50|a\002|b\n2|\\0|\\0\n"};
    check(*state, hive, &expected);
    check(*state, beeline, &expected);
    check(*state, "id,int,\nprice,double,\n", &(table_case){.status = 1, .result = "cannot check"});
}

static void a_table_that_hive_did_not_list_must_be_new(void **state)
{
    const char *script = test_path(test_temp_dir(), "script");
    const char *hive = write_script(test_temp_dir(), "hive", test_format("cp \"$2\" '%s'", script));
    import(*state, "--table=t", "--hive-import", "--hive-command", hive, "--target-dir",
           new_target());
    assert_contains(test_read_file(script, NULL), "CREATE TABLE `t` (");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_as_spark_describes_them),
        cmocka_unit_test(tables_as_hive_and_beeline_describe_them),
        cmocka_unit_test(a_table_that_hive_did_not_list_must_be_new),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-libpq", load_table);
}
