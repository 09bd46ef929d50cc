#include "targets/digests.h"

#include "targets/encoding/encoded.h"

static splitplan_status begin(sp_target *target, const sp_origin *origin, splitplan_error *error)
{
    (void)origin;
    /* The format gets no hooks, as it has warned already, when the parts were written. */
    return sp_encoded_begin((sp_encoded_target *)target, NULL, error);
}

splitplan_status sp_digests_open(const sp_config *config, const sp_format_spec *format,
                                 sp_target **target, splitplan_error *error)
{
    static const sp_target_kind kind = {
        .size = sizeof(sp_encoded_target), .begin = begin, .free = sp_encoded_free};
    SP_TRY(sp_target_new(&kind, &(sp_target_request){.config = config}, target, error));
    sp_encoded_target *self = (sp_encoded_target *)*target;
    sp_encoded_init(self, true);

    /* A digest does not depend on the codec. */
    self->format = *format;
    self->format.codec = NULL;
    self->format.compress = SP_NO_CODEC;
    return SPLITPLAN_OK;
}
