#include "hive_fixture.h"

/* Sets `from` to the directory that the script loads, if it has one. */
#define FIND_PARTS "from=$(sed -n \"s|^LOAD DATA INPATH 'file://\\([^']*\\)'.*|\\1|p\" \"$2\")\n"

const char *hive_stand_in(const char *table, const char *description)
{
    const char *home = test_temp_dir();
    if (description)
        test_write_text(test_path(home, "description"), description);
    return write_script(home, "hive",
                        test_format("PATH=/usr/bin:/bin\n%s"
                                    "if [ -n \"$from\" ]; then mv \"$from\"/part-* '%s'\n"
                                    "elif [ ! -e '%s/description' ]; then :\n"
                                    "elif grep -q ^SHOW \"$2\"; then cut -d \"'\" -f 2 \"$2\"\n"
                                    "else cat '%s/description'; fi",
                                    FIND_PARTS, table, home, home));
}

const char *hive_queue(const char *work)
{
    return write_script(work, "hive",
                        test_format("grep -q ^SHOW \"$2\" && exit\n%s"
                                    "held=$(mktemp -d -p '%s')\n"
                                    "mv \"$from\"/part-* \"$held\" || exit\n"
                                    "sed \"s|$from|$held|\" \"$2\" >>'%s/queue'",
                                    FIND_PARTS, work, work));
}

static const char *command_in(const char *zone, const char *work, const char *queries)
{
    test_require_program("java");
    test_write_text(test_path(work, "queries"), queries);
    return write_script(
        work, "spark sql",
        test_format(
            "grep -q ^SHOW \"$2\" && exit\n"
            "cd '%s' && touch queue && cat queue \"$2\" queries >all.sql || exit\n"
            "export SPARK_HOME='%s' SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost\n"
            "export TZ=%s LC_ALL=C.UTF-8\n"
            "\"$SPARK_HOME/bin/spark-sql\" --master 'local[1]' --driver-memory 640m"
            " --driver-java-options '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'"
            " -c spark.ui.enabled=false -c spark.sql.codegen.wholeStage=false"
            " -c spark.sql.shuffle.partitions=1 -c spark.local.dir=\"$PWD\""
            " --hiveconf hive.exec.scratchdir=\"$PWD/scratch\""
            " --hiveconf 'javax.jdo.option.ConnectionURL=jdbc:derby:memory:hive;create=true'"
            " -f all.sql >answers && cat answers",
            work, spark_home(), zone));
}

const char *spark_command(const char *work, const char *queries)
{
    return command_in("UTC", work, queries);
}

const char *spark_answers_in(const char *zone, const char *work, const char *queries)
{
    return assert_status(test_program(command_in(zone, work, queries), "-f", "/dev/null"), 0).out;
}

const char *spark_answers(const char *work, const char *queries)
{
    return spark_answers_in("UTC", work, queries);
}
