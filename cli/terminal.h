/* Text for people: safe, measured in columns, and coloured only on a terminal. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct cli_character {
    size_t size; /* in bytes; at least 1 */
    uint32_t code_point;
    int width;       /* in columns; negative for one that is not printable */
    bool is_valid;   /* otherwise it is one byte that starts no UTF-8 character */
    bool is_control; /* it can steer a terminal, or hide or reorder text */
} cli_character;

/* The character that starts a slice, which is not empty. */
cli_character cli_read_character(const char *text, size_t size);

/* With all that is not printable as an escape: \n, \x1b, \u202e. */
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

/* `fancy` where the locale is a UTF-8 one. */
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

#endif
