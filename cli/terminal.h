/* Text for people: safe, measured in columns, and coloured only on a terminal. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "cli.h"

typedef struct cli_character {
    size_t size; /* in bytes; at least 1 */
    uint32_t code_point;
    int width;       /* in columns; negative for one that is not printable */
    bool is_control; /* it can steer a terminal, or hide or reorder text */
} cli_character;

/* The character that starts a slice, which is not empty. An invalid byte is one, not printable. */
cli_character cli_read_character(const char *text, size_t size);

/* Prints text, with an escape for each character that is not printable: \n, \x1b, \u202e. */
void cli_write_safe(FILE *out, const char *text, size_t size);
void cli_print_safe(FILE *out, const char *text);

/* Likewise, but line feeds stay as they are. */
void cli_print_safe_lines(FILE *out, const char *text);

/* The columns that cli_write_safe takes. */
int cli_width(const char *text, size_t size);

/*
 * Prints safely from column `indent`, where the cursor is, breaking at spaces to stay inside
 * `width` columns, and ends the line.
 */
void cli_print_wrapped(FILE *out, const char *text, int indent, int width);

/* The terminal's width, or else COLUMNS, or else 100. */
int cli_columns(FILE *out);

/* Returns `fancy` in a UTF-8 locale, and `ascii` in any other. */
const char *cli_symbol(const char *fancy, const char *ascii);

typedef enum cli_style {
    CLI_PLAIN = 0,
    CLI_BOLD = 1,
    CLI_DIM = 2,
    CLI_RED = 31,
    CLI_GREEN = 32,
    CLI_YELLOW = 33,
    CLI_CYAN = 36
} cli_style;

void cli_set_style(FILE *out, cli_style style);
void cli_print_styled(FILE *out, cli_style style, const char *text);

/* A number for people. It is a value, so several can stand in one call to printf. */
typedef struct cli_number {
    char text[64];
} cli_number;

cli_number cli_count(uint64_t count);                     /* 1,234,567 */
cli_number cli_counted(uint64_t count, const char *noun); /* 1 row, 2 rows */
cli_number cli_bytes(double bytes);                       /* 1.2 MB */
cli_number cli_duration(double seconds);                  /* 0.4 s, 2 min 05 s */
cli_number cli_ratio(double ratio);                       /* 1.01, 32.0 */

#endif
