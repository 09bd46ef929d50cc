/* Writing Thrift's compact protocol, in which Parquet keeps its metadata. */
#ifndef SP_FORMATS_PARQUET_THRIFT_H
#define SP_FORMATS_PARQUET_THRIFT_H

#include "base/buffer.h"
#include "formats/varint.h"

#include <stdint.h>

typedef enum sp_thrift_type {
    SP_THRIFT_TRUE = 1,
    SP_THRIFT_FALSE = 2,
    SP_THRIFT_I8 = 3,
    SP_THRIFT_I32 = 5,
    SP_THRIFT_I64 = 6,
    SP_THRIFT_BINARY = 8,
    SP_THRIFT_LIST = 9,
    SP_THRIFT_STRUCT = 12
} sp_thrift_type;

/* In place of a field's id: the value is the next item of a list. */
#define SP_THRIFT_ITEM 0

/* One struct, whose fields are written in rising order. Set `out` and zero the rest. */
typedef struct sp_thrift {
    sp_buffer *out;
    unsigned last_id;
} sp_thrift;

void sp_thrift_bool(sp_thrift *thrift, unsigned id, bool value);
void sp_thrift_i8(sp_thrift *thrift, unsigned id, unsigned value);

/* Parquet's numbers are never negative. */
void sp_thrift_i32(sp_thrift *thrift, unsigned id, uint64_t value);
void sp_thrift_i64(sp_thrift *thrift, unsigned id, uint64_t value);

void sp_thrift_binary(sp_thrift *thrift, unsigned id, const char *bytes, size_t size);
void sp_thrift_text(sp_thrift *thrift, unsigned id, const char *text);

/* The items follow. */
void sp_thrift_list(sp_thrift *thrift, unsigned id, sp_thrift_type item_type, size_t count);

/* A struct inside this one. It must be ended before this one goes on. */
sp_thrift sp_thrift_struct(sp_thrift *thrift, unsigned id);
void sp_thrift_end(sp_thrift *thrift);

/* A union whose member has no fields. */
void sp_thrift_tag(sp_thrift *thrift, unsigned id, unsigned member);

#endif
