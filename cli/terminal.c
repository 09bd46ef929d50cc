#include "terminal.h"

#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
    USUAL_COLUMNS = 100,
    FEWEST_COLUMNS = 40,
    MOST_COLUMNS = 160,
    ESCAPE_SIZE = 16
};

/* Kept apart from the process's locale, which drivers read. */
static locale_t utf8_locale;
static pthread_once_t utf8_locale_once = PTHREAD_ONCE_INIT;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static bool is_control(uint32_t c)
{
    const bool is_bidi = c == 0x061c || c == 0x200e || c == 0x200f ||
                         (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    const bool is_hidden = c == 0x200b || c == 0xfeff || c == 0x2028 || c == 0x2029;
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || is_bidi || is_hidden;
}

cli_character cli_read_character(const char *text, size_t size)
{
    const unsigned char first = (unsigned char)text[0];
    cli_character c = {.size = 1, .code_point = first, .width = first < 0x80 ? 1 : -1};
    if (first >= 0x80) {
        pthread_once(&utf8_locale_once, load_utf8_locale);
        const locale_t previous = uselocale(utf8_locale);
        wchar_t wide = 0;
        const size_t length = mbrtowc(&wide, text, size, &(mbstate_t){0});
        if (length > 1 && length <= 4 && wide <= 0x10ffff)
            c = (cli_character){length, (uint32_t)wide, wcwidth(wide), false};
        uselocale(previous);
    }
    c.is_control = (first < 0x80 || c.size > 1) && is_control(c.code_point);
    if (c.is_control)
        c.width = -1;
    return c;
}

/* Spells a character that is not printable, and returns the length. */
static int escape(cli_character c, char text[ESCAPE_SIZE])
{
    if (c.code_point == '\n' || c.code_point == '\r' || c.code_point == '\t')
        return snprintf(text, ESCAPE_SIZE, "\\%c", "tn..r"[c.code_point - '\t']);
    if (c.size == 1)
        return snprintf(text, ESCAPE_SIZE, "\\x%02x", c.code_point);
    return snprintf(text, ESCAPE_SIZE, c.size < 4 ? "\\u%04x" : "\\U%08x", c.code_point);
}

void cli_write_safe(FILE *out, const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        const cli_character c = cli_read_character(text + at, size - at);
        char escaped[ESCAPE_SIZE];
        if (c.width >= 0)
            fwrite(text + at, 1, c.size, out);
        else
            fwrite(escaped, 1, (size_t)escape(c, escaped), out);
        at += c.size;
    }
}

void cli_print_safe(FILE *out, const char *text)
{
    cli_write_safe(out, text, strlen(text));
}

void cli_print_safe_lines(FILE *out, const char *text)
{
    for (const char *end = NULL; (end = strchr(text, '\n')); text = end + 1) {
        cli_write_safe(out, text, (size_t)(end - text));
        fputc('\n', out);
    }
    cli_print_safe(out, text);
}

int cli_width(const char *text, size_t size)
{
    int width = 0;
    for (size_t at = 0; at < size;) {
        const cli_character c = cli_read_character(text + at, size - at);
        char escaped[ESCAPE_SIZE];
        width += c.width >= 0 ? c.width : escape(c, escaped);
        at += c.size;
    }
    return width;
}

/* How much of the text goes on a line with `room` columns: at least one character. */
static size_t line_size(const char *text, size_t size, int room)
{
    size_t at = 0;
    size_t last_space = 0;
    for (int width = 0; at < size;) {
        const size_t step = cli_read_character(text + at, size - at).size;
        if (text[at] == ' ')
            last_space = at;
        width += cli_width(text + at, step);
        if (width > room && at > 0)
            return last_space > 0 ? last_space : at;
        at += step;
    }
    return size;
}

void cli_print_wrapped(FILE *out, const char *text, int indent, int width)
{
    const char *end = text + strlen(text);
    for (;;) {
        const size_t size = line_size(text, (size_t)(end - text), width - indent);
        cli_write_safe(out, text, size);
        fputc('\n', out);
        text += size + strspn(text + size, " ");
        if (text == end)
            return;
        fprintf(out, "%*s", indent, "");
    }
}

int cli_columns(FILE *out)
{
    struct winsize window = {0};
    const char *variable = getenv("COLUMNS");
    long columns = variable ? strtol(variable, NULL, 10) : 0;
    if (ioctl(fileno(out), TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
        columns = window.ws_col;
    if (columns <= 0)
        return USUAL_COLUMNS;
    if (columns < FEWEST_COLUMNS)
        return FEWEST_COLUMNS;
    return columns > MOST_COLUMNS ? MOST_COLUMNS : (int)columns;
}

const char *cli_symbol(const char *fancy, const char *ascii)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < CLI_COUNT(variables); i++) {
        const char *name = getenv(variables[i]);
        if (name && *name)
            return strcasestr(name, "utf-8") || strcasestr(name, "utf8") ? fancy : ascii;
    }
    return ascii;
}

void cli_set_style(FILE *out, cli_style style)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    if (!(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) &&
        isatty(fileno(out)))
        fprintf(out, "\033[%dm", (int)style);
}

void cli_print_styled(FILE *out, cli_style style, const char *text)
{
    cli_set_style(out, style);
    fputs(text, out);
    cli_set_style(out, CLI_PLAIN);
}

cli_number cli_count(uint64_t count)
{
    cli_number number;
    if (count < 1000)
        snprintf(number.text, sizeof number.text, "%" PRIu64, count);
    else
        snprintf(number.text, sizeof number.text, "%s,%03" PRIu64, cli_count(count / 1000).text,
                 count % 1000);
    return number;
}

cli_number cli_counted(uint64_t count, const char *noun)
{
    cli_number number;
    snprintf(number.text, sizeof number.text, "%s %s%s", cli_count(count).text, noun,
             count == 1 ? "" : "s");
    return number;
}

cli_number cli_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.95 && unit + 1 < CLI_COUNT(units); unit++)
        bytes /= 1000;
    cli_number number;
    snprintf(number.text, sizeof number.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return number;
}

cli_number cli_duration(double seconds)
{
    cli_number number;
    const long whole = (long)(seconds + 0.5);
    if (whole < 60)
        snprintf(number.text, sizeof number.text, "%.*f s", seconds < 1 ? 2 : 1, seconds);
    else if (whole < 3600)
        snprintf(number.text, sizeof number.text, "%ld min %02ld s", whole / 60, whole % 60);
    else
        snprintf(number.text, sizeof number.text, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
    return number;
}

cli_number cli_ratio(double ratio)
{
    cli_number number;
    snprintf(number.text, sizeof number.text, "%.*f", ratio < 9.995 ? 2 : 1, ratio);
    return number;
}
