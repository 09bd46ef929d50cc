#include "cut_texts.h"

#include <stdlib.h>
#include <string.h>

enum {
    CONTEXT = 3 /* characters shown on each side of the place where neighbours differ */
};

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

bool cli_cut_texts_make(cli_cut_texts *cuts, const splitplan_split *splits, size_t split_count,
                        bool computed)
{
    *cuts = (cli_cut_texts){.texts = calloc(split_count + 1, sizeof(char *)), .are_numbers = true};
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

void cli_cut_texts_free(cli_cut_texts *cuts)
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

static excerpt choose_excerpt(const cli_cut_texts *cuts, size_t index, int width, int dots)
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

void cli_print_cut(const cli_cut_texts *cuts, size_t index, int width, bool pad)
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
