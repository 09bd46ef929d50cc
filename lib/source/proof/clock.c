/* Text that some servers read as the present moment when they convert it, such as 'now'. */
#include "source/proof/prover.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

static bool has_escapes(const sp_prover *prover, const sp_token *string)
{
    return prover->connection->syntax.backslash_escapes || isalpha((unsigned char)*string->text) ||
           sp_token_is_symbol(string - 1, '&');
}

bool sp_names_clock(const sp_prover *prover, const sp_token *string)
{
    const char *words = prover->semantics->clock_words;
    const bool escapes = has_escapes(prover, string);
    const char *end = string->text + string->size;
    for (const char *at = string->text; words && at < end; at++) {
        size_t size = 0;
        while (at + size < end && isalpha((unsigned char)at[size]))
            size++;
        if (size > 0 && sp_word_index(words, at, size) >= 0)
            return true;
        if (size > 0)
            at += size - 1;
        else if (escapes && *at == '\\' && !strchr("nrt\\'", *++at))
            return true;
    }
    return false;
}

static void add_search(sp_prover *prover, sp_search **list, const sp_table *table,
                       const char *operand)
{
    sp_buffer test = {0};
    for (const char *word = prover->semantics->clock_words; *word; word += *word == '|') {
        const size_t size = strcspn(word, "|");
        sp_buffer_printf(&test, "%sLOWER(CAST(%s AS VARCHAR(1000))) LIKE '%%%.*s%%'",
                         test.size > 0 ? " OR " : "(", operand, (int)size, word);
        word += size;
    }
    sp_buffer_add_char(&test, ')');
    sp_add_search(
        prover, list,
        (sp_search){.table = table,
                    .condition = sp_arena_take(prover->arena, &test),
                    .reason = "the key makes a date of text such as 'now', which reads the clock"});
}

/* The definition of a view has 'x'::text where its author wrote 'x'. */
static bool is_written_out(const sp_node *node, const sp_facts *value)
{
    return value->is_literal || (node->kind == SP_NODE_CAST && sp_token_is(node->token, "text") &&
                                 sp_first_operand(node)->kind == SP_NODE_LITERAL);
}

/*
 * A row that holds such a word has another date in each read. A filter judges that row once all the
 * same, but a key could put it in two ranges. The rows can be searched for what a key converts.
 */
void sp_convert_to_time(sp_prover *prover, const sp_scope *scope, const sp_node *node,
                        const sp_facts *operand, sp_facts *result)
{
    if (!sp_may_be_text(operand) || (is_written_out(node, operand) && !operand->names_clock))
        return;
    if (operand->names_clock || operand->is_constant) {
        sp_doubt(prover, "the clock, or a date that is made of constant text which may name it");
    } else if (scope == prover->key_scope) {
        add_search(prover, &prover->searches, NULL, sp_span_text(prover->arena, node->span));
    } else {
        if (operand->table)
            add_search(prover, &prover->clock_searches, operand->table,
                       sp_quote(&prover->resolver->set, operand->column));
        sp_restrict(result, operand->table ? SP_USE_SEARCHED_KEY : SP_USE_NO_KEY,
                    "a date made from text, which may be 'now' in some row");
    }
}
