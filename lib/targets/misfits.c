/*
 * Where columns enforce no type, one that holds a value which does not fit is seldom alone. After
 * the first such value a run therefore writes nothing more, reads on, and names them all at its
 * end.
 */
#include "targets/state.h"

static bool reads_on(const sp_store *store)
{
    bool has_dynamic_column = false;
    for (size_t c = 0; c < store->column_count; c++)
        has_dynamic_column |= store->columns[c].is_dynamic;
    /* Only a whole run knows which split is its last. */
    return has_dynamic_column && store->mode == SP_STORE_RUN;
}

splitplan_status sp_misfits_add(sp_store *store, const splitplan_batch *batch,
                                splitplan_error *error)
{
    sp_misfits *misfits = &store->misfits;
    const sp_encoding *encoding = &store->encoding;
    if (!encoding->format->mark_bad_values)
        return SPLITPLAN_ERROR_VALUE;
    const bool has_misfit =
        encoding->format->mark_bad_values(encoding->schema, batch, misfits->marks);
    if (sp_misfits_are_found(store))
        return SPLITPLAN_OK;
    if (!has_misfit)
        return SPLITPLAN_ERROR_VALUE;
    if (!reads_on(store)) {
        encoding->format->explain_bad_values(encoding->schema, misfits->marks, error);
        return SPLITPLAN_ERROR_VALUE;
    }
    if (!atomic_exchange(&misfits->are_found, true))
        misfits->first = *error;
    return SPLITPLAN_OK;
}

splitplan_status sp_misfits_end_split(sp_store *store, splitplan_error *error)
{
    size_t done = ++store->misfits.splits_read;
    for (size_t i = 0; i < store->split_count; i++)
        done += store->splits[i].has_ended;
    if (done < store->split_count)
        return SPLITPLAN_OK;
    *error = store->misfits.first;
    store->encoding.format->explain_bad_values(store->encoding.schema, store->misfits.marks, error);
    return SPLITPLAN_ERROR_VALUE;
}
