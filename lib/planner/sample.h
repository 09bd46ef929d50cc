/* A sample's quantiles. The server sorts the sample. */
#ifndef SP_PLANNER_SAMPLE_H
#define SP_PLANNER_SAMPLE_H

#include "source/source.h"

typedef struct sp_grid_request {
    const sp_order *order;
    size_t ranked_parts; /* rows that are equal on this many parts share a rank */
    size_t points;
    size_t ranges;                /* the sample must tell the sizes of this many equal ranges... */
    double tolerance;             /* ...to within this share of each; 0 takes every row */
    const char *condition;        /* optional */
    const char *weight;           /* optional: SQL for a row's bytes */
    bool by_weight;               /* space the points evenly in bytes, not in rows */
    const splitplan_bound *marks; /* optional: cuts to label the points with */
    size_t mark_count;
    bool is_rough;        /* it only divides work, so its variance need not be measured */
    bool splits_at_marks; /* the plan will be cut at the marks, not at quantiles */
} sp_grid_request;

/* One row of the sample. Rows and bytes are the sample's own. */
typedef struct sp_point {
    splitplan_bound key;
    double position; /* the rows before it */
    double rank;     /* the rows before the first that equals it */
    double bytes;    /* before it */
    double squares;  /* the sum of the squared sizes before it, if spaced in bytes */
    double lean;     /* the running sum of sp_side */
    size_t label;    /* the marks at or before it */
} sp_point;

typedef struct sp_grid {
    sp_point *points; /* rising; every row, if there were no more than were asked for */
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
    double blur;          /* rows by which any count may be off, besides */
} sp_grid;

splitplan_status sp_sample_grid(sp_source *source, const sp_grid_request *request, sp_grid *grid,
                                splitplan_error *error);

#endif
