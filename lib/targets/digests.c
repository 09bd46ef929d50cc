/* The target that encodes rows, counts and sums them by split, and writes nothing. */
#include "targets/encoding/encoded.h"

static bool takes(const sp_target_request *request)
{
    return request->digest_format != NULL;
}

static splitplan_status open_digests(sp_target *target, splitplan_error *error)
{
    (void)error;
    sp_encoded_target *self = (sp_encoded_target *)target;
    sp_encoded_init(self, true);

    /* A digest does not depend on the codec. */
    self->format = *target->request.digest_format;
    self->format.codec = NULL;
    self->format.compress = SP_NO_CODEC;
    return SPLITPLAN_OK;
}

static splitplan_status begin(sp_target *target, const sp_origin *origin, splitplan_error *error)
{
    (void)origin;
    /* The format gets no hooks, as it has warned already, when the parts were written. */
    return sp_encoded_begin((sp_encoded_target *)target, NULL, error);
}

const sp_target_kind sp_digests_kind = {
    .size = sizeof(sp_encoded_target),
    .takes = takes,
    .open = open_digests,
    .begin = begin,
    .free = sp_encoded_free,
};
