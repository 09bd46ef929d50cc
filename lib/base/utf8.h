/* Checking, reading and writing UTF-8. */
#ifndef SP_BASE_UTF8_H
#define SP_BASE_UTF8_H

#include "base/buffer.h"

static inline bool sp_utf8_is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The size of the character that starts the slice, which is not empty; 0 if it is ill-formed. */
size_t sp_utf8_character_size(const char *text, size_t size);

/* Overlong forms and surrogates are not valid. NUL is. */
bool sp_utf8_is_valid(const char *text, size_t size);

/* How many bytes at the start of the slice are valid. */
size_t sp_utf8_valid_size(const char *text, size_t size);

/* As sp_utf8_character_size, and gives the character too. */
size_t sp_utf8_decode(const char *text, size_t size, uint32_t *code_point);

void sp_buffer_add_code_point(sp_buffer *buffer, uint32_t code_point);

/* For people to read: with each NUL and each invalid byte written as \xNN. */
void sp_buffer_add_readable(sp_buffer *buffer, const char *text, size_t size);

#endif
