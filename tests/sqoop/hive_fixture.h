/* Stand-ins for Hive, and Spark SQL with its Hive support. */
#ifndef TEST_HIVE_FIXTURE_H
#define TEST_HIVE_FIXTURE_H

#include "imports.h"

/*
 * A command that moves the parts which a script loads to the directory `table`. If `description`
 * is not NULL, it lists every table and describes it so.
 */
const char *hive_stand_in(const char *table, const char *description);

/* A command that knows no tables, and queues each load in `work`, with its parts, for Spark. */
const char *hive_queue(const char *work);

/* A command that runs the queue, its script and then `queries` in one JVM, and keeps the output. */
const char *spark_command(const char *work, const char *queries);

/* Runs the queue and then `queries`, and returns the output. */
const char *spark_answers(const char *work, const char *queries);
const char *spark_answers_in(const char *zone, const char *work, const char *queries);

#endif
