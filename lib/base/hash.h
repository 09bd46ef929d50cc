/* xxHash, compiled into its callers, as a call costs as much as hashing a short row. */
#ifndef SP_BASE_HASH_H
#define SP_BASE_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
