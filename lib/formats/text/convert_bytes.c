#include "formats/text/convert.h"

#include "base/text.h"

const char *sp_convert_to_hex(sp_slice *value, sp_text_thread *thread)
{
    sp_buffer_append(&thread->scratch, "\\x", 2);
    sp_buffer_add_hex(&thread->scratch, value->data, value->size);
    return sp_converted(value, thread);
}

const char *sp_convert_to_spaced_hex(sp_slice *value, sp_text_thread *thread)
{
    static const char digits[] = "0123456789abcdef";
    const uint8_t *in = (const uint8_t *)value->data;
    const size_t size = value->size;
    char *out = sp_buffer_reserve(&thread->scratch, 3 * size);
    if (!out || size == 0)
        return NULL;
    for (size_t i = 0; i < size; i++) {
        out[3 * i] = digits[in[i] >> 4];
        out[3 * i + 1] = digits[in[i] & 15];
        out[3 * i + 2] = ' ';
    }
    thread->scratch.size = 3 * size - 1;
    return sp_converted(value, thread);
}

const char *sp_convert_to_base64(sp_slice *value, sp_text_thread *thread)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *in = (const uint8_t *)value->data;
    const size_t size = value->size;
    const size_t encoded_size = (size + 2) / 3 * 4;
    char *out = sp_buffer_reserve(&thread->scratch, encoded_size);
    if (!out)
        return NULL;
    for (size_t i = 0; i < size; i += 3, out += 4) {
        const unsigned second = i + 1 < size ? in[i + 1] : 0;
        const unsigned third = i + 2 < size ? in[i + 2] : 0;
        const unsigned bits = (unsigned)in[i] << 16 | second << 8 | third;
        for (int digit = 0; digit < 4; digit++)
            out[digit] = digits[bits >> (18 - 6 * digit) & 63];
    }
    const size_t missing = (3 - size % 3) % 3;
    memset(out - missing, '=', missing);
    thread->scratch.size = encoded_size;
    return sp_converted(value, thread);
}

const char *sp_convert_to_boolean(sp_slice *value, sp_text_thread *thread)
{
    static const char words[2][8 + SPLITPLAN_BATCH_PADDING] = {"false", "true"};
    (void)thread;
    int truth = -1;
    if (value->size != 1)
        truth = sp_word_index("false|true", value->data, value->size);
    else if (value->data[0] == 't' || value->data[0] == '1' || value->data[0] == 1)
        truth = 1;
    else if (value->data[0] == 'f' || value->data[0] == '0' || value->data[0] == 0)
        truth = 0;
    if (truth < 0)
        return "true or false";
    *value = (sp_slice){words[truth], truth ? 4 : 5};
    return NULL;
}

const char *sp_convert_to_boolean_if_bit(sp_slice *value, sp_text_thread *thread)
{
    (void)sp_convert_to_boolean(value, thread);
    return NULL;
}
