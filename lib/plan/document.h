/*
 * What writing and reading a plan's JSON share.
 *
 * A bound is a list of strings, or null for NULL, in the types of the key's parts. Binary values
 * are \x and hex digits. A bound that this cannot describe has a list of types beside it, as
 * "upper_types": a dynamic key's values each have their own, and a type that ends in ":hex" marks
 * text with a NUL or invalid UTF-8 in it, which is then written as binary is. SQL text with invalid
 * UTF-8 becomes {"hex": "\x..."}.
 */
#ifndef SP_PLAN_DOCUMENT_H
#define SP_PLAN_DOCUMENT_H

#include "base/json.h"
#include "plan/plan.h"

enum {
    SP_PLAN_VERSION = 1
};

#define SP_HEX_TYPE_SUFFIX ":hex"

/* A member of a JSON object, and where a struct keeps it. Lists end with a NULL name. */
typedef struct sp_member {
    const char *name;
    size_t offset;
} sp_member;

extern const sp_member sp_source_texts[]; /* const char *, in sp_plan_source */
extern const sp_member sp_part_flags[];   /* bool, in sp_key_part */
extern const sp_member sp_split_counts[]; /* int64_t, in splitplan_split */

#endif
