/* One JSON object a line. */
#include "formats/text/convert.h"
#include "formats/text/encoder.h"
#include "formats/text/styles.h"

#include <stdio.h>

typedef struct jsonl_state {
    sp_escapes in_strings;
    sp_escapes none;
    sp_slice *names; /* {"a": and then "b": */
} jsonl_state;

static splitplan_status add_name(sp_text_layout *layout, jsonl_state *state, size_t column,
                                 splitplan_error *error)
{
    const char *name = layout->columns[column].name;
    for (size_t i = 0; i < column; i++) {
        if (strcmp(name, layout->columns[i].name) == 0) {
            sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                            "two columns are named \"%s\", and a JSON object can hold only one",
                            name);
            return sp_hint(error, "give one of them another name with AS");
        }
    }
    sp_buffer text = {0};
    sp_buffer_add(&text, column == 0 ? "{\"" : "\"");
    const unsigned effects = sp_escape_constant(&state->in_strings, sp_slice_of(name), &text);
    sp_buffer_add(&text, "\":");
    state->names[column] = sp_slice_of(sp_arena_take(&layout->arena, &text));
    if (effects & SP_NOT_UTF8)
        return sp_fail(error, SPLITPLAN_ERROR_VALUE, "the name of column %zu is not UTF-8",
                       column + 1);
    return SPLITPLAN_OK;
}

static splitplan_status prepare(sp_text_layout *layout, void *opaque, splitplan_error *error)
{
    jsonl_state *state = opaque;
    state->in_strings.needs_utf8 = true;
    state->in_strings.remedy =
        "cast the column to a binary type, or use --format csv, which keeps any bytes";
    for (int code = 0; code < ' '; code++) {
        const char byte = (char)code;
        char replacement[8];
        (void)snprintf(replacement, sizeof replacement, "\\u%04x", (unsigned)code);
        sp_escapes_add(&state->in_strings, &layout->arena, (sp_slice){&byte, 1},
                       sp_slice_of(replacement), 0);
    }
    sp_escapes_add_backslashed(&state->in_strings, &layout->arena, "\"\"\\\\\bb\ff\nn\rr\tt");

    state->names = sp_arena_array(&layout->arena, layout->column_count, sizeof *state->names);
    SP_TRY(sp_arena_check(&layout->arena, error));
    for (size_t column = 0; column < layout->column_count; column++)
        SP_TRY(add_name(layout, state, column, error));
    return SPLITPLAN_OK;
}

static sp_field_style describe(sp_text_layout *layout, const void *opaque, size_t column,
                               splitplan_type type)
{
    const jsonl_state *state = opaque;
    sp_field_style style = {
        .name = state->names[column],
        .null = sp_slice_of("null"),
        .terminator = sp_slice_of(column + 1 < layout->column_count ? "," : "}\n"),
        .escapes = &state->none,
    };
    if (type == SPLITPLAN_TYPE_BOOLEAN) {
        style.convert = sp_convert_to_boolean;
    } else if (type == SPLITPLAN_TYPE_INTEGER || type == SPLITPLAN_TYPE_DECIMAL ||
               type == SPLITPLAN_TYPE_FLOAT) {
        style.convert = sp_convert_to_json_number;
    } else {
        style.quote = sp_slice_of("\"");
        style.escapes = &state->in_strings;
        style.convert = type == SPLITPLAN_TYPE_BINARY ? sp_convert_to_hex : NULL;
    }
    return style;
}

static splitplan_status new_layout(const sp_config *config, const splitplan_column *columns,
                                   size_t count, void **layout, splitplan_error *error)
{
    static const sp_text_style jsonl = {false, sizeof(jsonl_state), prepare, describe};
    return sp_text_new_layout(&jsonl, config, columns, count, layout, error);
}

const sp_format sp_jsonl_format = SP_TEXT_FORMAT("jsonl", ".jsonl", new_layout);
