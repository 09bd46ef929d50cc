/*
 * Asking a source what a plan needs, and saying how to read it.
 *
 * A run opens the source, starts its snapshot, surveys the source inside that snapshot, and then
 * follows the read plan.
 */
#ifndef SP_PLANNER_PLANNER_H
#define SP_PLANNER_PLANNER_H

#include "db/dialects/dialect.h"
#include "plan/plan.h"

typedef struct sp_source sp_source;

typedef struct sp_source_info {
    const splitplan_column *columns;
    const sp_decoder *decoders; /* one for each column */
    size_t column_count;
    size_t useful_connections; /* 1 for a small source, or one that is read as a stream */
    bool numbers_rows;         /* a column is the row's number, which holds only in one snapshot */
    sp_snapshot snapshot;      /* with the caller's fields filled in */
} sp_source_info;

/*
 * Resolves the source that `saved` names or, if that is NULL, the one that `config` names. The
 * connection has no transaction, before or after. Keeps all three pointers.
 */
splitplan_status sp_source_open(const sp_config *config, const splitplan_plan *saved,
                                sp_connection *connection, sp_source **source,
                                splitplan_error *error);

const sp_source_info *sp_source_get_info(const sp_source *source);

/*
 * For questions of one's own, on a source that will not be surveyed: a column of its table or of
 * its output, as typed, and then SELECT `list` over its rows that meet `condition`, which may be
 * NULL.
 */
splitplan_status sp_source_find_column(sp_source *source, const char *typed, sp_key_part *part,
                                       splitplan_error *error);
void sp_source_write_select(const sp_source *source, const char *list, const char *condition,
                            sp_buffer *sql);

void sp_source_free(const sp_source *source);

/* How the rows of a query find their splits. */
typedef enum sp_routing {
    SP_ROUTE_TO_FIRST,   /* all belong to the range's first split */
    SP_ROUTE_BY_LABEL,   /* an extra, last column holds each row's split, in decimal */
    SP_ROUTE_ROUND_ROBIN /* row n goes to split n modulo the number of splits */
} sp_routing;

/* The smallest piece of work. Together the ranges hold every wanted row once. */
typedef struct sp_range {
    size_t group;       /* neighbouring ranges of one group can be read by one query */
    size_t first_split; /* its rows belong to these splits, inclusive */
    size_t last_split;
    double rows; /* estimates; 0 if there is none */
    double bytes;
} sp_range;

typedef struct sp_read_plan {
    const sp_source *source;
    const splitplan_plan *plan;
    bool has_stable_ranges;
    sp_routing routing;
    const sp_range *ranges;
    size_t range_count;
    size_t max_connections; /* more than this must not read at once */
    bool counts_are_exact;  /* each split's `rows` was counted in this snapshot */
    bool lacks_labels;      /* the server can return no column beyond the source's own */
    bool is_divisible;      /* `least_queries` would make its queries smaller */
} sp_read_plan;

typedef struct sp_planner_request {
    const sp_config *config;
    const char *filter;
    const sp_snapshot *snapshot; /* begun on the source's connection */
    size_t connections;          /* attached to it */
    const size_t *splits;        /* NULL for all, or only these of the saved plan, rising */
    size_t split_count;
    size_t least_queries; /* if not 0, the read plan has about as many, where it can be divided */
    bool preview; /* nothing will be read: compare with equal widths, and leave out the ranges */
} sp_planner_request;

/*
 * Plans the source, or rebuilds its saved plan from the cuts, and works out the read plan, which
 * lives as long as the source. The plan states the consistency of following that read plan. It is
 * the caller's, and must outlive every use of the read plan.
 */
splitplan_status sp_plan_read(sp_source *source, const sp_planner_request *request,
                              splitplan_plan **plan, const sp_read_plan **read_plan,
                              splitplan_error *error);

/* The query for ranges first to end - 1, which are of one group. Safe from any thread. */
void sp_source_write_ranges(const sp_source *source, size_t first, size_t end, sp_buffer *sql);

/*
 * After sp_plan_read: the whole source in one query, for checking a copy. It is delivered as
 * labelled, or as dealt for a stream plan or a read plan that lacks labels; then it has only the
 * `wanted` splits.
 */
sp_routing sp_source_write_unsplit(const sp_source *source, const bool *wanted, sp_buffer *sql);

/* Why a second read of the source could differ from the first in one snapshot, or NULL. */
const char *sp_source_volatility(const sp_source *source);

splitplan_status sp_plan_source_read(const sp_source *source, sp_connection *connection,
                                     const sp_planner_request *request, splitplan_plan **plan,
                                     sp_read_plan **read_plan, splitplan_error *error);
void sp_read_plan_write_ranges(const sp_read_plan *read_plan, size_t first, size_t end,
                               sp_buffer *sql);
sp_routing sp_read_plan_write_unsplit(const sp_read_plan *read_plan, const bool *wanted,
                                      sp_buffer *sql);
void sp_read_plan_free(sp_read_plan *read_plan);

#include "source/source.h"

#endif
