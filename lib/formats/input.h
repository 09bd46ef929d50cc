/* Reading a file's plain bytes from start to end, through its codec, in little memory. */
#ifndef SP_FORMATS_INPUT_H
#define SP_FORMATS_INPUT_H

#include "formats/codec.h"

typedef struct sp_input {
    const char *path;
    const sp_codec *codec; /* may be NULL */
    int file;
    sp_buffer stored; /* as read from the file */
    sp_decompression step;
    size_t left_in_frame; /* the plain bytes that are still to come from one of Hadoop's frames */
} sp_input;

/* The path outlives the input. Close it even if this fails. */
splitplan_status sp_input_open(sp_input *input, const char *path, const sp_codec *codec,
                               splitplan_error *error);

/*
 * Appends until `out` has at least `size` bytes, or the file ends. A file that is damaged or cut
 * short fails with SPLITPLAN_ERROR_VALUE.
 */
splitplan_status sp_input_fill(sp_input *input, sp_buffer *out, size_t size,
                               splitplan_error *error);

void sp_input_close(sp_input *input);

#endif
