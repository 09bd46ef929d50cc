/* A sample's quantiles. The server sorts the sample. */
#ifndef SP_PLANNER_SAMPLE_H
#define SP_PLANNER_SAMPLE_H

#include "source/rowset.h"

typedef struct sp_sample_request {
    const sp_order *order;
    size_t ranked_parts; /* rows that are equal on this many parts share a rank */
    size_t quantiles;
    size_t ranges;         /* the sample must tell the sizes of this many equal ranges... */
    double tolerance;      /* ...to within this share of each; 0 takes every row */
    const char *condition; /* optional */
    const char *weight;    /* optional: SQL for a row's bytes */
    bool by_weight;        /* space the quantiles evenly in bytes, not in rows */
    const splitplan_bound *boundaries; /* optional: cuts to label the quantiles with */
    size_t boundary_count;
    uint32_t seed;
    bool is_rough;             /* it only divides work, so its variance need not be measured */
    bool splits_at_boundaries; /* the plan will be cut at the boundaries, not at quantiles */
} sp_sample_request;

/* One row of the sample. Rows and bytes are the sample's own. */
typedef struct sp_quantile {
    splitplan_bound key;
    double position; /* the rows before it */
    double rank;     /* the rows before the first that equals it */
    double bytes;    /* before it */
    double squares;  /* the sum of the squared sizes before it, if spaced in bytes */
    double drift;    /* the running sum of sp_side */
    size_t label;    /* the boundaries at or before it */
} sp_quantile;

typedef struct sp_sample {
    sp_quantile *quantiles; /* rising; every row, if there were no more than were asked for */
    size_t count;
    size_t ranked_parts;
    double rows;
    double bytes;         /* 0 without a weight */
    double squares;       /* the sum of the rows' squared sizes */
    double fraction;      /* of the source */
    double design_effect; /* how many times the variance of independent rows its counts have */
    double weight_effect; /* likewise, what the spread of the rows' sizes does to its bytes */
    double block_effect;  /* likewise, what blocks do to the rows or bytes that it balances */
    double deviations;    /* how many standard deviations its intervals allow on each side */
    double error_rows;    /* rows by which any count may be off, besides */
} sp_sample;

splitplan_status sp_draw_sample(sp_rowset *set, const sp_sample_request *request, sp_sample *sample,
                                splitplan_error *error);

#endif
