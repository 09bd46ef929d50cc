/* What the seeded searches share: numbered cases, random choices, and counts of outcomes. */
#ifndef TEST_SEARCH_H
#define TEST_SEARCH_H

#include "conformance/checking_sink.h"
#include "conformance/split_run.h"

typedef struct {
    const char *text;
    unsigned count;
    unsigned first_case;
} search_reason;

typedef struct {
    const test_db *db;
    const char *program;
    unsigned seed;
    unsigned first; /* the cases to run are `first` to `end` - 1 */
    unsigned end;
    bool is_single; /* one case was asked for, so it is printed in full */
    unsigned wrong;
    search_reason reasons[64];
    size_t reason_count;
} search;

/* `variable` may ask for another number of cases than `usual`. */
search search_begin(const test_db *db, const char *program, const char *variable, unsigned usual);

/* Numbers that depend only on the seed, the backend, the purpose and `number`. */
test_random search_random(const search *self, const char *purpose, unsigned number);

/* Counts a case under a reason. Reasons that differ only in quoted names and numbers are one. */
void search_note(search *self, unsigned number, const char *kind, const char *reason);

/* Prints a wrong case, and the command that repeats it. The search goes on. */
void search_wrong(search *self, unsigned number, const char *account);

/* Prints the reasons, and fails the test if any case was wrong. */
void search_end(const search *self);

/* Fails the test if `part` is under `percent` of `whole`, unless there are too few to judge. */
void search_require_share(const char *what, unsigned part, unsigned whole, unsigned percent);

/* Settings of the form "name=value", which end in NULL. */
typedef struct {
    const char *items[16];
    size_t count;
} settings;

/* Adds the setting, unless its value is NULL or empty. */
void settings_add(settings *list, const char *name, const char *value);

/* As the arguments of a shell command. */
const char *settings_text(const settings *list);

/*
 * Whether `families` has the server's letter: P, M, Y or S for PostgreSQL, MariaDB, MySQL, SQLite.
 */
bool is_among(const test_db *db, const char *families);

unsigned below(test_random *random, size_t limit);
bool chance(test_random *random, unsigned percent);

#define ONE_OF(random, ...) one_of(random, TEST_LIST(__VA_ARGS__))
const char *one_of(test_random *random, const char *const *choices);

/* `text` with every `mark` replaced. */
const char *replaced(const char *text, const char *mark, const char *replacement);

/* Both with the separator between them, or only `item` if `list` is empty. */
const char *joined(const char *list, const char *separator, const char *item);

#endif
