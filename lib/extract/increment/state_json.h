/* A state file's JSON. docs/incremental.md describes it. */
#ifndef SP_EXTRACT_INCREMENT_STATE_JSON_H
#define SP_EXTRACT_INCREMENT_STATE_JSON_H

#include "base/json.h"
#include "extract/increment/state.h"

json_t *sp_state_to_json(const sp_state *state);

/* Reads any version. Failures are of "it", the file. */
splitplan_status sp_state_from_json(const json_t *document, sp_state *state,
                                    splitplan_error *error);

enum {
    SP_STATE_VERSION = 2
};

#endif
