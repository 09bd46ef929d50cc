#include "formats/format.h"

#include "base/slice.h"
#include "base/text.h"
#include "formats/parquet/parquet.h"
#include "formats/text/styles.h"

static const sp_format *const formats[] = {
    &sp_csv_format,   &sp_tsv_format,   &sp_hive_format,
    &sp_jsonl_format, &sp_sqoop_format, &sp_parquet_format,
};

splitplan_status sp_format_find(const sp_config *config, const sp_format **format,
                                splitplan_error *error)
{
    const sp_slice name = sp_slice_trim(sp_slice_of(config->format.name));
    sp_nearest nearest = {.typed = config->format.name};
    for (size_t i = 0; i < SP_COUNT(formats); i++) {
        *format = formats[i];
        if (sp_word_index(formats[i]->name, name.data, name.size) == 0)
            return SPLITPLAN_OK;
        sp_nearest_offer(&nearest, formats[i]->name);
    }
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "there is no format \"%s\"", config->format.name);
    if (nearest.best)
        return sp_hint(error, "did you mean %s?", nearest.best);
    return sp_hint(error, "the formats are csv, tsv, hive, jsonl, parquet and sqoop");
}
