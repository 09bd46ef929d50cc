/* The transactions that could still add rows below a watermark, and waiting for them. */
#ifndef SP_EXTRACT_INCREMENT_TRANSACTIONS_H
#define SP_EXTRACT_INCREMENT_TRANSACTIONS_H

#include "source/rowset.h"

/* All of these are called outside a transaction. */

/* Asks the server. Where the dialect cannot, the result has only its clock. */
splitplan_status sp_observe(sp_rowset *set, sp_activity *activity, splitplan_error *error);

bool sp_is_involved(const sp_activity *activity, size_t transaction, sp_involvement least);

size_t sp_count_involved(const sp_activity *activity, sp_involvement least);

bool sp_is_listed_open(const sp_activity *activity, const char *id);

/*
 * Waits for the listed transactions that are involved at least that much, but no longer than
 * `seconds`. Those that end are taken off the list, and none is added.
 */
splitplan_status sp_await_transactions(sp_rowset *set, sp_activity *activity, sp_involvement least,
                                       double seconds, splitplan_error *error);

/*
 * Where the server shows rows that are not committed, waits likewise until none meets `condition`.
 * Sets `*remain` if some still do.
 */
splitplan_status sp_await_uncommitted_rows(sp_rowset *set, const char *condition, double seconds,
                                           bool *remain, splitplan_error *error);

/* How many seconds ago the oldest listed transaction began; `unknown` stands for a hidden age. */
double sp_oldest_transaction(const sp_activity *activity, double unknown);

#endif
