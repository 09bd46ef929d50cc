/* Parquet's mix of repeated and bit-packed runs, for definition levels and dictionary indexes. */
#ifndef SP_FORMATS_PARQUET_RLE_H
#define SP_FORMATS_PARQUET_RLE_H

#include "base/buffer.h"

#include <stdint.h>

/* Each number fits in `bits`, which is from 1 to 32. */
void sp_rle_add(sp_buffer *out, const uint32_t *numbers, size_t count, unsigned bits);

void sp_rle_add_repeat(sp_buffer *out, uint32_t number, size_t count, unsigned bits);

#endif
