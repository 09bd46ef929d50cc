/* Holding a copy against its source. */
#ifndef SP_EXTRACT_COMPARE_H
#define SP_EXTRACT_COMPARE_H

#include "extract/reader.h"
#include "targets/store.h"

/* The differences that a check has found. Set `config`, and zero the rest. */
typedef struct sp_findings {
    const sp_config *config;
    size_t count;
    char first_few[768];
} sp_findings;

/* Logs it as a warning. */
void sp_findings_add(sp_findings *findings, const char *format, ...) SP_PRINTF(2, 3);

/* SPLITPLAN_ERROR_MISMATCH, with `summary` and the first few, if there are any. */
splitplan_status sp_findings_judge(const sp_findings *findings, const char *summary,
                                   splitplan_error *error);

typedef struct sp_copy {
    const sp_part *parts;    /* one for each of the plan's splits */
    const bool *wanted;      /* those to compare; NULL for all */
    const sp_config *format; /* the options that the parts were written with */
    bool is_same_moment;     /* the parts were read at the reader's own point in time */
} sp_copy;

/* Reads the source in one query, and compares digests. */
splitplan_status sp_compare(const sp_reader *reader, const sp_copy *copy, splitplan_error *error);

/* The same, for the parts of a store that is about to be published. */
splitplan_status sp_compare_store(const sp_reader *reader, const sp_store *store,
                                  const bool *wanted, splitplan_consistency consistency,
                                  splitplan_error *error);

/* Reads the splits whose parts an earlier run left, and drops each part whose rows have changed. */
splitplan_status sp_compare_kept_parts(const sp_reader *reader, sp_store *store,
                                       sp_exec_stats *stats, splitplan_error *error);

#endif
