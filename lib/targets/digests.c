/* The target that encodes rows, counts and sums them by split, and writes nothing. */
#include "targets/encoding/encoded.h"

static bool takes(const sp_target_request *request)
{
    return request->digest_format != NULL;
}

const sp_target_kind sp_digests_kind = {
    .size = sizeof(sp_encoded_target),
    .takes = takes,
    .open = sp_encoded_open,
    .begin = sp_encoded_begin,
    .free = sp_encoded_free,
};
