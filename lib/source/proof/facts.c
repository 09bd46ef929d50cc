#include "source/proof/facts.h"

#include <string.h>

static const char made_of_merged[] =
    "a value computed from grouped ones that are equal but need not be the same";

sp_facts sp_facts_of(sp_value_kind kind)
{
    const bool is_integer = kind == SP_KIND_INTEGER;
    return (sp_facts){.kind = kind,
                      .ties = is_integer ? SP_TIES_NONE : SP_TIES_EQUAL,
                      .type = is_integer ? "integer" : NULL,
                      .is_constant = true};
}

void sp_restrict(sp_facts *value, sp_use use, const char *reason)
{
    if (use > value->use) {
        value->use = use;
        value->reason = reason;
    }
}

static void inherit(sp_facts *result, const sp_facts *operand)
{
    sp_restrict(result, operand->use, operand->reason);
    if (sp_is_long_group(operand))
        sp_restrict(result, SP_USE_OUTPUT, "a grouped value that may be longer than a sort looks");
    result->is_constant &= operand->is_constant;
    result->has_own_equality |= operand->has_own_equality;
    result->has_loose_collation |= operand->has_loose_collation;
}

void sp_depend(sp_facts *result, const sp_facts *operand)
{
    inherit(result, operand);
    result->names_clock |= operand->names_clock;
    if (operand->is_merged)
        sp_restrict(result, SP_USE_OUTPUT, made_of_merged);
    if (operand->kind == SP_KIND_TIME_OF_DAY)
        sp_restrict(result, SP_USE_NO_KEY, "a time of day, which a conversion gives today's date");
}

/* A literal takes the type and collation of what it is compared with. */
void sp_depend_on_comparison(sp_facts *result, const sp_facts *operand, const sp_facts *other)
{
    if (other->is_literal || sp_same_type(operand, other) ||
        (sp_is_exact_number(operand) && sp_is_exact_number(other)))
        inherit(result, operand);
    else
        sp_depend(result, operand);
}

sp_facts sp_merged(sp_facts value)
{
    value.is_merged |= sp_passes_on_ties(&value);
    if (value.ties == SP_TIES_UNEQUAL)
        sp_restrict(&value, SP_USE_OUTPUT,
                    "a grouped value of a type that groups and compares by different rules");
    return value;
}

static sp_value_kind common_kind(const sp_facts *a, const sp_facts *b)
{
    if (a->kind == b->kind)
        return a->kind;
    if (sp_is_exact_number(a) && sp_is_exact_number(b))
        return SP_KIND_DECIMAL;
    return sp_may_be_text(a) || sp_may_be_text(b) ? SP_KIND_ANY : SP_KIND_OTHER;
}

sp_facts sp_either(const sp_facts *a, const sp_facts *b)
{
    if (a->is_null || b->is_null)
        return a->is_null ? *b : *a;
    sp_facts result = sp_facts_of(common_kind(a, b));
    const sp_ties ties = a->ties > b->ties ? a->ties : b->ties;
    result.is_constant = false;
    if (sp_same_type(a, b)) {
        result.type = a->type;
        result.ties = ties;
        result.is_merged = a->is_merged || b->is_merged;
        result.is_stored = a->is_stored && b->is_stored;
        result.names_clock = a->names_clock || b->names_clock;
        inherit(&result, a);
        inherit(&result, b);
    } else {
        if (ties > SP_TIES_EQUAL)
            result.ties = ties;
        sp_depend(&result, a);
        sp_depend(&result, b);
    }
    return result;
}

bool sp_same_type(const sp_facts *a, const sp_facts *b)
{
    return a->type && b->type && strcmp(a->type, b->type) == 0;
}
