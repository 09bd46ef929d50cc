/* Numbers as text, with a point whatever the host's locale. */
#ifndef SP_VALUES_NUMBER_H
#define SP_VALUES_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SP_DOUBLE_TEXT_SIZE = 32
};

/* All of the slice must be a number. NaN and Infinity count. */
bool sp_parse_double(const char *text, size_t size, double *number);

/* The same in single precision. Going by way of a double would round twice. */
bool sp_parse_float(const char *text, size_t size, float *number);

/* Terminated digits that read back as `number`, or NaN, Infinity or -Infinity. Returns the size. */
size_t sp_format_double(double number, char text[SP_DOUBLE_TEXT_SIZE]);

/* The same for a number of single precision. */
size_t sp_format_float(float number, char text[SP_DOUBLE_TEXT_SIZE]);

/* As for a double, but a whole number ends in ".0", so that it cannot be taken for an integer. */
size_t sp_format_with_point(double number, char text[SP_DOUBLE_TEXT_SIZE]);

/* Writes an integer, terminated, and returns its size. */
size_t sp_format_integer(int64_t number, char text[SP_DOUBLE_TEXT_SIZE]);

#endif
