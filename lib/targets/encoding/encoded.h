/*
 * An encoded target turns rows into blocks of a file format, and appends each block to the output
 * of its split. Part files, standard output and digests are all built on it.
 */
#ifndef SP_TARGETS_ENCODING_ENCODED_H
#define SP_TARGETS_ENCODING_ENCODED_H

#include "targets/encoding/state.h"

/* Sets up the sink. Only a staged target can drop a chunk. */
void sp_encoded_init(sp_encoded_target *target, bool is_staged);

/* The same for a run's own target, which takes the format that the options name. */
splitplan_status sp_encoded_open(sp_encoded_target *target, bool is_staged, splitplan_error *error);

/* Makes the splits, and prepares to encode the columns. The format warns through `hooks`, if any.
 */
splitplan_status sp_encoded_begin(sp_encoded_target *target, const sp_hooks *hooks,
                                  splitplan_error *error);

/* Makes a state and a part for each split of the plan, with no outputs yet. */
splitplan_status sp_encoded_make_splits(sp_encoded_target *target, splitplan_error *error);

size_t sp_encoded_count_ended(const sp_encoded_target *target);

/* Serves as a kind's `free`. The outputs are the kind's to free. */
void sp_encoded_free(sp_target *base);

#endif
