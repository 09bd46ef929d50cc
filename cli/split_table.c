/*
 * Two tables: a plan's splits, and equal widths on the same key. They share their columns and the
 * scale of their bars. The scale stops at twice the mean, so that one huge equal width does not
 * shrink this plan's bars to nothing; a longer bar is cut short, and every bar past the skew
 * threshold ends in its ratio.
 */
#include "terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    GAP = 2,
    RATIO_WIDTH = 7,
    SHORTEST_BAR = 8,
    LONGEST_BAR = 40,
    NARROWEST_CUT = 9,
    CONTEXT = 3 /* characters shown on each side of the place where neighbouring cuts differ */
};

static const double longest_compared_bar = 2; /* in means */

/* Split i runs from texts[i] to texts[i + 1]. The texts are safe to print. */
typedef struct cut_texts {
    char **texts;
    size_t count;
    int width; /* of the widest, in columns */
    bool are_numbers;
    bool have_filler;
} cut_texts;

typedef struct table {
    const splitplan_split *splits;
    size_t count;
    cut_texts cuts;
    bool folds;
    bool by_bytes;
    double rows;
    double mean; /* of what the bars show */
    double largest;
    bool is_estimated;
} table;

/* Widths in columns; 0 leaves a column out. */
typedef struct layout {
    int number;
    int cut;
    int rows;
    int margin;
    int bytes;
    int bar;
    double full_bar; /* in means */
} layout;

static void write_value(FILE *out, const splitplan_value *value)
{
    if (!value->data) {
        fputs("NULL", out);
    } else if (value->type == SPLITPLAN_TYPE_BINARY) {
        fputs("\\x", out);
        for (size_t i = 0; i < value->size; i++)
            fprintf(out, "%02x", (unsigned char)value->data[i]);
    } else {
        const char *quote = value->type == SPLITPLAN_TYPE_TEXT ? "'" : "";
        fputs(quote, out);
        cli_write_safe(out, value->data, value->size);
        fputs(quote, out);
    }
}

static char *format_cut(splitplan_bound bound, const char *open_end)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    if (bound.count == 0)
        fputs(open_end, out);
    for (size_t i = 0; i < bound.count; i++) {
        fputs(i > 0 ? ", " : "", out);
        write_value(out, &bound.values[i]);
    }
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}

static bool is_number(splitplan_bound bound)
{
    return bound.count == 1 && (bound.values[0].type == SPLITPLAN_TYPE_INTEGER ||
                                bound.values[0].type == SPLITPLAN_TYPE_DECIMAL);
}

/*
 * Returns false if memory runs out. Free them either way. Text cuts that are `computed` end in
 * filler, which is left out.
 */
static bool make_cut_texts(cut_texts *cuts, const splitplan_split *splits, size_t split_count,
                           bool computed)
{
    *cuts = (cut_texts){.texts = calloc(split_count + 1, sizeof(char *)), .are_numbers = true};
    for (size_t i = 0; cuts->texts && i <= split_count; i++) {
        const splitplan_bound cut = i < split_count ? splits[i].lower : (splitplan_bound){0};
        cuts->texts[i] = format_cut(cut, i == 0 ? "(start)" : "(end)");
        if (!cuts->texts[cuts->count++])
            return false;
        const int width = cli_width(cuts->texts[i], strlen(cuts->texts[i]));
        cuts->width = width > cuts->width ? width : cuts->width;
        cuts->are_numbers = cuts->are_numbers && (cut.count == 0 || is_number(cut));
        cuts->have_filler = cuts->have_filler ||
                            (computed && cut.count == 1 && cut.values->type == SPLITPLAN_TYPE_TEXT);
    }
    return cuts->texts != NULL;
}

static void free_cut_texts(cut_texts *cuts)
{
    for (size_t i = 0; i < cuts->count; i++)
        free(cuts->texts[i]);
    free(cuts->texts);
}

/* Where to cut a text so that as much as possible, from `start`, fits in `width` columns. */
static size_t fit_forwards(const char *text, size_t start, size_t size, int width)
{
    while (start < size) {
        const cli_character c = cli_read_character(text + start, size - start);
        if ((width -= c.width) < 0)
            break;
        start += c.size;
    }
    return start;
}

/* Likewise, for the text that ends at `end`. */
static size_t fit_backwards(const char *text, size_t end, int width)
{
    while (end > 0) {
        size_t start = end - 1;
        while (start > 0 && ((unsigned char)text[start] & 0xc0) == 0x80)
            start--;
        if ((width -= cli_width(text + start, end - start)) < 0)
            break;
        end = start;
    }
    return end;
}

/* Where a text first differs from another. */
static size_t shared_size(const char *text, const char *other)
{
    size_t size = 0;
    while (text[size] && text[size] == other[size])
        size++;
    while (size > 0 && ((unsigned char)text[size] & 0xc0) == 0x80)
        size--;
    return size;
}

/* A computed cut's filler starts after the first unusual character past `difference`. */
static size_t filler_start(const char *text, size_t difference)
{
    const size_t size = strlen(text);
    size_t end = difference;
    while (end < size && (unsigned char)text[end] < 0x80 && text[end] != '\\')
        end++;
    if (end < size && text[end] != '\\')
        end += cli_read_character(text + end, size - end).size;
    else if (end < size)
        end += 1 + strspn(text + end + 1, "0123456789abcdefnrtuUx");
    return end + 1 >= size ? size : end;
}

/* Shown as its first `head` bytes, and its bytes from `start` to `end`. */
typedef struct excerpt {
    size_t head;
    size_t start;
    size_t end;
} excerpt;

static excerpt choose_excerpt(const cut_texts *cuts, size_t index, int width, int dots)
{
    const char *text = cuts->texts[index];
    const bool is_last = index + 1 == cuts->count;
    const size_t before = index > 0 ? shared_size(text, cuts->texts[index - 1]) : 0;
    const size_t after = is_last ? 0 : shared_size(text, cuts->texts[index + 1]);
    const size_t difference = before > after ? before : after;
    const bool has_filler = cuts->have_filler && index > 0 && !is_last;
    const size_t size = has_filler ? filler_start(text, difference) : strlen(text);
    if (fit_forwards(text, 0, size, width - (text[size] ? dots : 0)) == size)
        return (excerpt){0, 0, size};

    const size_t plain_end = fit_forwards(text, 0, size, width - dots);
    if (fit_forwards(text, difference, size, CONTEXT) <= plain_end)
        return (excerpt){0, 0, plain_end};

    const size_t head = fit_forwards(text, 0, size, (width - 2 * dots) / 3);
    const int room = width - dots - cli_width(text, head);
    const size_t tail = fit_backwards(text, size, room - (text[size] ? dots : 0));
    const size_t start = fit_backwards(text, difference, (room - dots) / 3);
    if (tail <= start || tail + CONTEXT <= difference)
        return (excerpt){head, tail, size};
    return (excerpt){head, start, fit_forwards(text, start, size, room - dots)};
}

/* Prints a cut in `width` columns. A long one keeps the part that tells it from its neighbours. */
static void print_cut(const cut_texts *cuts, size_t index, int width, bool pad)
{
    const char *dots = cli_symbol("…", "..");
    const char *text = cuts->texts[index];
    const int dots_width = cli_width(dots, strlen(dots));
    const excerpt part = choose_excerpt(cuts, index, width, dots_width);
    const bool gap = part.start > part.head;
    const bool more = text[part.end] != '\0';
    const int spare = width - cli_width(text, part.head) - (gap + more) * dots_width -
                      cli_width(text + part.start, part.end - part.start);
    printf("%*s%.*s%s%.*s%s%*s", cuts->are_numbers ? spare : 0, "", (int)part.head, text,
           gap ? dots : "", (int)(part.end - part.start), text + part.start, more ? dots : "",
           pad && !cuts->are_numbers ? spare : 0, "");
}

static int64_t rows_of(const splitplan_split *split)
{
    return split->rows >= 0 ? split->rows : split->estimated_rows;
}

static int64_t margin_of(const splitplan_split *split)
{
    if (split->rows >= 0 || split->estimated_low < 0 || split->estimated_high < 0 ||
        split->estimated_rows < 0)
        return 0;
    const int64_t below = split->estimated_rows - split->estimated_low;
    const int64_t above = split->estimated_high - split->estimated_rows;
    return below > above ? below : above;
}

static double size_of(const table *t, const splitplan_split *split)
{
    return fmax((double)(t->by_bytes ? split->estimated_bytes : rows_of(split)), 0);
}

static void measure(table *t, size_t requested)
{
    double total = 0;
    for (size_t i = 0; i < t->count; i++) {
        const splitplan_split *split = &t->splits[i];
        t->rows += (double)rows_of(split);
        total += size_of(t, split);
        t->largest = fmax(t->largest, size_of(t, split));
        t->is_estimated = t->is_estimated || margin_of(split) > 0 ||
                          (split->rows < 0 && split->estimated_low < 0);
    }
    t->mean = total > 0 ? total / (double)requested : 1;
}

static void widen(int *width, size_t needed)
{
    if (*width < (int)needed)
        *width = (int)needed;
}

static void fit_table(layout *l, const table *t)
{
    const size_t digits = (size_t)snprintf(NULL, 0, "%zu", t->count - 1);
    widen(&l->number, t->folds ? 2 * digits + 1 : digits);
    if (!t->cuts.have_filler)
        widen(&l->cut, (size_t)t->cuts.width);
    for (size_t i = 0; i < t->count; i++) {
        const splitplan_split *split = &t->splits[i];
        if (rows_of(split) >= 0) {
            widen(&l->rows, strlen("rows"));
            widen(&l->rows, strlen(cli_count((uint64_t)rows_of(split)).text));
        }
        if (margin_of(split) > 0) {
            widen(&l->margin, strlen("95%"));
            widen(&l->margin, strlen(cli_count((uint64_t)margin_of(split)).text) +
                                  strlen(cli_symbol("+", "+-")));
        }
    }
}

static int with_gap(int width)
{
    return width > 0 ? width + GAP : 0;
}

/* The ranges get what they need, as far as they leave the shortest bar its room. */
static layout lay_out(const splitplan_plan_info *plan, const table *tables, size_t count)
{
    layout l = {.number = (int)strlen("split"),
                .cut = tables[count - 1].cuts.have_filler ? NARROWEST_CUT : 0,
                .full_bar = 1};
    bool shows_ratio = false;
    for (size_t i = 0; i < count; i++) {
        const double longest = tables[i].largest / tables[i].mean;
        fit_table(&l, &tables[i]);
        l.full_bar = fmax(l.full_bar, i == 0 ? longest : fmin(longest, longest_compared_bar));
        shows_ratio = shows_ratio || longest > SPLITPLAN_SKEW_THRESHOLD;
    }
    if (plan->balances_bytes || (plan->byte_ratio > SPLITPLAN_SKEW_THRESHOLD && !plan->flagged))
        l.bytes = (int)strlen("999.9 MB");
    if (plan->strategy == SPLITPLAN_STRATEGY_STREAM)
        l.cut = 0;

    const int room = cli_columns(stdout) - GAP - l.number - with_gap(l.rows) - with_gap(l.margin) -
                     with_gap(l.bytes) - (shows_ratio ? RATIO_WIDTH : 0);
    const int cut_room = (room - (l.rows > 0 ? with_gap(SHORTEST_BAR) : 0)) / 2 - GAP;
    if (l.cut > cut_room && l.cut > NARROWEST_CUT)
        l.cut = cut_room > NARROWEST_CUT ? cut_room : NARROWEST_CUT;
    const int bar_room = room - 2 * with_gap(l.cut) - GAP;
    if (l.rows > 0 && bar_room > 0)
        l.bar = bar_room < LONGEST_BAR ? bar_room : LONGEST_BAR;
    return l;
}

/* A negative width aligns to the left. */
static void print_cell(int width, const char *text)
{
    const int extra_bytes = (int)strlen(text) - cli_width(text, strlen(text));
    if (width != 0)
        printf("%*s%*s", GAP, "", width > 0 ? width + extra_bytes : width, text);
}

static void print_bar(const layout *l, double ratio)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const bool is_skewed = ratio > SPLITPLAN_SKEW_THRESHOLD;
    const bool is_cut = ratio > l->full_bar;
    const long length = lround(fmax(8 * l->bar * fmin(ratio / l->full_bar, 1), 1));
    printf("%*s", GAP, "");
    cli_set_style(stdout, is_skewed ? CLI_RED : CLI_CYAN);
    for (long i = is_cut; i < length / 8; i++)
        fputs(cli_symbol("█", "#"), stdout);
    if (is_cut)
        fputs(cli_symbol("»", ">"), stdout);
    else if (length % 8 >= 4)
        fputs(cli_symbol(eighths[length % 8], "#"), stdout);
    else
        fputs(cli_symbol(eighths[length % 8], length < 8 ? "." : ""), stdout);
    if (is_skewed)
        printf(" %.*f%s", ratio < 100, ratio, cli_symbol("×", "x"));
    cli_set_style(stdout, CLI_PLAIN);
}

static void print_range(const layout *l, const table *t, size_t first, size_t end)
{
    char number[48];
    if (end - first > 1)
        snprintf(number, sizeof number, "%zu-%zu", first, end - 1);
    else
        snprintf(number, sizeof number, "%zu", first);
    print_cell(l->number, number);
    if (l->cut == 0)
        return;
    printf("%*s", GAP, "");
    print_cut(&t->cuts, first, l->cut, true);
    printf("%*s", GAP, "");
    print_cut(&t->cuts, end, l->cut, l->rows > 0);
}

static void print_split(const layout *l, const table *t, size_t index)
{
    const splitplan_split *split = &t->splits[index];
    const double size = size_of(t, split);
    print_range(l, t, index, index + 1);
    print_cell(l->rows, rows_of(split) >= 0 ? cli_count((uint64_t)rows_of(split)).text : "?");

    char margin[80] = "";
    const bool has_bytes = l->bytes > 0 && split->estimated_bytes >= 0;
    const bool has_bar = l->bar > 0 && size > 0;
    if (margin_of(split) > 0)
        snprintf(margin, sizeof margin, "%s%s", cli_symbol("±", "+-"),
                 cli_count((uint64_t)margin_of(split)).text);
    if (l->margin > 0 && (margin[0] || has_bytes || has_bar)) {
        cli_set_style(stdout, CLI_DIM);
        print_cell(l->margin, margin);
        cli_set_style(stdout, CLI_PLAIN);
    }
    if (has_bytes || has_bar)
        print_cell(l->bytes, has_bytes ? cli_bytes((double)split->estimated_bytes).text : "");
    if (has_bar)
        print_bar(l, size / t->mean);
    putchar('\n');
}

static void print_fold(const layout *l, const table *t, size_t first, size_t end)
{
    cli_set_style(stdout, CLI_DIM);
    print_range(l, t, first, end);
    print_cell(l->rows, "0");
    if (l->bar >= SHORTEST_BAR)
        printf("%*s%zu empty", with_gap(l->margin) + with_gap(l->bytes) + GAP, "", end - first);
    cli_set_style(stdout, CLI_PLAIN);
    putchar('\n');
}

static void print_table(const layout *l, const table *t)
{
    const int cut = t->cuts.are_numbers ? l->cut : -l->cut;
    cli_set_style(stdout, CLI_DIM);
    print_cell(l->number, "split");
    print_cell(cut, "from");
    print_cell(l->rows == 0 && cut < 0 ? -1 : cut, "before");
    print_cell(l->rows, "rows");
    print_cell(l->margin, "95%");
    print_cell(l->bytes, "size");
    cli_set_style(stdout, CLI_PLAIN);
    putchar('\n');

    for (size_t first = 0, end = 0; first < t->count; first = end) {
        while (t->folds && end < t->count && rows_of(&t->splits[end]) == 0)
            end++;
        if (end - first > 1) {
            print_fold(l, t, first, end);
        } else {
            print_split(l, t, first);
            end = first + 1;
        }
    }
}

static bool divides_nulls(const splitplan_plan_info *plan)
{
    for (size_t i = 1; i < plan->split_count; i++)
        if (plan->splits[i].lower.count > 1 && !plan->splits[i].lower.values[0].data)
            return true;
    return false;
}

static void print_title(const splitplan_plan_info *plan, const table *t)
{
    putchar('\n');
    cli_print_styled(stdout, CLI_BOLD, "This plan");
    printf(": %s", cli_counted(t->count, "split").text);
    if (t->rows >= 0)
        printf(", %s%s", t->is_estimated ? "about " : "",
               cli_counted((uint64_t)fmin(t->rows, 1e19), "row").text);
    if (plan->null_split < plan->split_count && t->count > 1 && !divides_nulls(plan))
        printf("; any NULL key is in split %zu", plan->null_split);
    putchar('\n');
}

splitplan_status cli_print_split_tables(const splitplan_plan_info *plan, splitplan_error *error)
{
    table tables[] = {
        {.splits = plan->splits,
         .count = plan->split_count,
         .by_bytes = plan->balances_bytes && plan->byte_ratio > 0},
        {.splits = plan->uniform_splits, .count = plan->uniform_split_count, .folds = true}};
    const bool compares = plan->uniform_split_count > 0 && plan->requested_splits > 1 &&
                          plan->strategy != SPLITPLAN_STRATEGY_UNIFORM;
    const size_t count = compares ? 2 : 1;
    bool has_texts = true;
    for (size_t i = 0; i < count; i++) {
        measure(&tables[i], plan->requested_splits);
        has_texts = has_texts && make_cut_texts(&tables[i].cuts, tables[i].splits, tables[i].count,
                                                tables[i].folds);
    }
    if (has_texts) {
        const layout l = lay_out(plan, tables, count);
        print_title(plan, &tables[0]);
        print_table(&l, &tables[0]);
        if (compares) {
            putchar('\n');
            cli_print_styled(stdout, CLI_BOLD, "Equal widths");
            printf(" on the same key, as Sqoop cuts it%s\n",
                   tables[0].by_bytes ? "; these bars show rows" : "");
            print_table(&l, &tables[1]);
        }
    }
    for (size_t i = 0; i < count; i++)
        free_cut_texts(&tables[i].cuts);
    return has_texts ? SPLITPLAN_OK : cli_out_of_memory(error);
}
