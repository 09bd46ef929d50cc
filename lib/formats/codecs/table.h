/* The list of codecs. */
#ifndef SP_FORMATS_CODECS_TABLE_H
#define SP_FORMATS_CODECS_TABLE_H

#include "formats/codec.h"

#define SP_NO_CODEC "none"
#define SP_CODEC_NAMES SP_NO_CODEC "|gzip|zstd|bzip2|deflate|snappy|lz4"

/* The suffixes of compressed files, whether or not this build can write them. */
#define SP_CODEC_SUFFIXES "gz|zst|bz2|deflate|snappy|lz4|lzo|lzo_deflate"

/* NULL for NULL and for "none". Fails for an unknown codec, and for one that was not built. */
splitplan_status sp_codec_find(const char *name, const sp_codec **codec, splitplan_error *error);

/* The name of the general-purpose codec with this extension, given without its dot; or NULL. */
const char *sp_codec_for_suffix(const char *suffix);

#endif
