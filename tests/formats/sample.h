/* Rows made in memory, and ways to put them through a format or a target with no database. */
#ifndef TEST_SAMPLE_H
#define TEST_SAMPLE_H

#include "support/support.h"
#include "targets/target.h"

/* Everything here lives until the program ends. */
typedef struct {
    splitplan_column *columns;
    size_t column_count;
    splitplan_value *values;
    size_t row_count;
} sample;

#define assert_ok(call, error) sample_check(call, error, __FILE__, __LINE__)
void sample_check(splitplan_status status, const splitplan_error *error, const char *file,
                  int line);

/* From names and values in turn:  SAMPLE_OPTIONS("format", "tsv") */
#define SAMPLE_OPTIONS(...) sample_options(TEST_LIST(__VA_ARGS__))
splitplan_options *sample_options(const char *const *pairs);

/* Everything that those options log from now on. */
const char *sample_log(const splitplan_options *options);

const splitplan_plan *sample_plan(size_t splits);

/* Text columns c0, c1 and so on, all NULL. */
sample sample_new(size_t rows, size_t columns);

/* Copies it, with exactly the promised padding, which is full of delimiters. */
void sample_set(sample *s, size_t row, size_t column, const char *data, size_t size);

/* NULLs and strings of every length round the vector sizes, made of `pieces`; "" stands for NUL. */
sample sample_random(uint64_t seed, size_t rows, size_t columns, const char *const *pieces);

/* Letters, digits and every format's delimiters, as UTF-8 with no NUL. */
sample sample_awkward(uint64_t seed, size_t rows, size_t columns);

test_rows sample_rows(const sample *s);

/* The header and the rows as a text format writes them; `data` is NULL if it fails. */
test_value sample_encode(const splitplan_options *options, const sample *s, splitplan_error *error);

/* One value in a table of one column, without its last character; or "refused: " and why. */
const char *sample_encode_value(const splitplan_options *options, splitplan_column column,
                                const char *text);

/* Opens the target that the options name, with "snapshot" as its token. Close it in any case. */
splitplan_status sample_open(const splitplan_options *options, sp_role role, sp_target **target,
                             splitplan_error *error);

/*
 * Opens a target and begins; close it even if this fails. The job is resumable unless "no-snapshot"
 * is set, and "snapshot" or "connect" is its origin.
 */
splitplan_status sample_begin(const splitplan_options *options, sp_role role, const sample *s,
                              const splitplan_plan *plan, sp_target **target,
                              splitplan_error *error);

/* Row r belongs to split r % splits. Writes one split as one chunk, and ends it. */
splitplan_status sample_write_split(sp_target *target, const sample *s, size_t split, size_t splits,
                                    splitplan_error *error);

/* A whole run, which writes the splits that the target does not have. */
splitplan_status sample_run(const splitplan_options *options, const sample *s, size_t splits,
                            splitplan_error *error);

/* The manifest's complaints about a directory, one a line. */
const char *sample_problems(const char *directory);

/* The directory's CSV parts hold these rows, and agree with their manifest. */
#define assert_holds(directory, s) sample_check_holds(directory, s, __FILE__, __LINE__)
void sample_check_holds(const char *directory, const sample *s, const char *file, int line);

/* Its entries, sorted, with a space after each. */
const char *sample_listing(const char *directory);

/* The rows of `first`, then those of `second`. */
sample sample_join(const sample *first, const sample *second);

#endif
