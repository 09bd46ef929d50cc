#ifndef SP_SOURCE_ROWSET_H
#define SP_SOURCE_ROWSET_H

#include "source/source.h"

typedef struct sp_rowset {
    const sp_source *source;
    sp_connection *connection;
    const sp_dialect *dialect;
    sp_arena *arena; /* holds every result */
} sp_rowset;

/* All the rows of the source. There is nothing to free but the arena. */
sp_rowset sp_rowset_of(const sp_source *source, sp_connection *connection, sp_arena *arena);

#endif
