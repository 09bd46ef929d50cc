/* The cuts of a plan as text for a table. */
#ifndef CLI_CUT_TEXTS_H
#define CLI_CUT_TEXTS_H

#include "terminal.h"

/* Split i runs from texts[i] to texts[i + 1]. The texts are safe to print. */
typedef struct cli_cut_texts {
    char **texts;
    size_t count;
    int width; /* of the widest, in columns */
    bool are_numbers;
    bool have_filler;
} cli_cut_texts;

/*
 * False if memory runs out. Free them either way. Text cuts that are `computed` end in filler,
 * which is left out.
 */
bool cli_cut_texts_make(cli_cut_texts *cuts, const splitplan_split *splits, size_t split_count,
                        bool computed);
void cli_cut_texts_free(cli_cut_texts *cuts);

/* Prints a cut in `width` columns. A long one keeps the part that tells it from its neighbours. */
void cli_print_cut(const cli_cut_texts *cuts, size_t index, int width, bool pad);

#endif
