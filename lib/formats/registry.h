/* The list of formats, and choosing one of them by options. */
#ifndef SP_FORMATS_REGISTRY_H
#define SP_FORMATS_REGISTRY_H

#include "formats/format.h"

/* "format", "compress" and "no-header". */
extern const sp_option_table sp_common_format_options;

/* The formats' own options, one format after another. NULL past the last. */
const sp_option *sp_format_option_at(size_t index);

/* Finds a format by its name, in any letter case. */
splitplan_status sp_format_find(const char *name, const sp_format **format, splitplan_error *error);

/*
 * Reads the format, the codec and the format's own options, and refuses those of other formats.
 * The result borrows its text from the options, and has its settings in the arena.
 */
splitplan_status sp_format_choose(const splitplan_options *options, sp_arena *arena,
                                  sp_format_spec *spec, splitplan_error *error);

/* Makes a spec of the named format and codec. Its settings are zeros, for the caller to fill. */
splitplan_status sp_format_start_spec(const char *format, const char *compress, sp_arena *arena,
                                      sp_format_spec *spec, splitplan_error *error);

/* The format that the options name, or NULL if there is no such format. */
const sp_format *sp_format_of(const splitplan_options *options);

/* Whether the options name a format that writes an instant only as a wall-clock time. */
bool sp_format_shows_only_wall_times(const splitplan_options *options);

/* Whether a suffix, without its dot, is that of a format or codec, here or in other programs. */
bool sp_is_data_suffix(const char *suffix);

/* Why a file's name shows that it is not such a part, as the rest of a sentence; or NULL. */
const char *sp_format_compare_name(const sp_format_spec *spec, const char *name, sp_arena *arena);

#endif
