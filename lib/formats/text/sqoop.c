/*
 * Sqoop's text. Sqoop cleans, escapes and encloses each value in passes; here those passes are run
 * once for each delimiter, and what they make of it becomes its replacement.
 */
#include "base/utf8.h"
#include "formats/text/encoder.h"
#include "formats/text/hive_columns.h"
#include "formats/text/java_types.h"
#include "formats/text/styles.h"

typedef struct sqoop_state {
    sp_slice field;
    sp_slice line;
    sp_slice enclosure;
    sp_slice escape;
    bool always_encloses;
    sp_escapes in_strings;
    sp_escapes in_others;
    const sp_java_type **mapped;
    const sp_hive_columns *hive;
} sqoop_state;

static splitplan_status read_character(const char *option, const char *text, sp_slice *character,
                                       splitplan_error *error)
{
    *character = sp_slice_of(text);
    if (character->size == 0 || sp_utf8_character_size(text, character->size) == character->size)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "--%s takes one character, not \"%s\"", option,
                    text);
    return sp_hint(error, "give the character itself, such as $'\\t' in a shell");
}

static splitplan_status read_delimiters(const sp_config *config, sqoop_state *s,
                                        splitplan_error *error)
{
    const char *line =
        config->format.lines_terminated_by ? config->format.lines_terminated_by : "\n";
    SP_TRY(read_character("fields-terminated-by", config->format.fields_terminated_by, &s->field,
                          error));
    SP_TRY(read_character("lines-terminated-by", line, &s->line, error));
    SP_TRY(read_character("escaped-by", config->format.escaped_by, &s->escape, error));
    SP_TRY(read_character("enclosed-by", config->format.enclosed_by, &s->enclosure, error));
    s->always_encloses = s->enclosure.size > 0;
    if (!s->always_encloses)
        SP_TRY(read_character("optionally-enclosed-by", config->format.optionally_enclosed_by,
                              &s->enclosure, error));

    /* Empty text is a terminator of one NUL. */
    s->field.size += s->field.size == 0;
    s->line.size += s->line.size == 0;
    if (config->format.hive_drop_import_delims && config->format.hive_delims_replacement)
        return sp_fail(
            error, SPLITPLAN_ERROR_USAGE,
            "--hive-drop-import-delims and --hive-delims-replacement exclude each other");
    return SPLITPLAN_OK;
}

static bool holds_terminator(const sqoop_state *s, sp_slice text)
{
    return sp_slice_holds(text, s->field) || sp_slice_holds(text, s->line);
}

static unsigned effects_of(const sp_config *config, const sqoop_state *s, sp_slice character)
{
    const bool is_terminator = holds_terminator(s, character);
    const unsigned effects =
        is_terminator && s->enclosure.size > 0 && !s->always_encloses ? SP_ENCLOSES : 0;
    if (config->format.keep_raw_delimiters)
        return effects;
    if (config->format.refuse_line_breaks &&
        (character.data[0] == '\n' || character.data[0] == '\r'))
        return SP_BREAKS;
    if (s->escape.size > 0)
        return effects;
    if (is_terminator && s->enclosure.size == 0)
        return SP_BREAKS;
    return effects | (sp_slice_equal(character, s->enclosure) ? SP_BREAKS_ENCLOSED : 0);
}

static void add_delimiter(sp_text_layout *layout, sqoop_state *s, sp_slice character)
{
    const bool is_escaped = s->enclosure.size > 0 ? sp_slice_equal(character, s->enclosure)
                                                  : holds_terminator(s, character);
    const sp_slice escape = is_escaped ? s->escape : sp_slice_of(NULL);
    const sp_slice pieces[] = {escape, character, escape, character};
    const sp_slice replacement =
        sp_text_join(&layout->arena, pieces, sp_slice_equal(character, s->escape) ? 4 : 2);
    const unsigned effects = effects_of(layout->config, s, character);
    if (effects == 0 && replacement.size == character.size)
        return;
    sp_escapes_add(&s->in_strings, &layout->arena, character, replacement, effects);
    sp_escapes_add(&s->in_others, &layout->arena, character, replacement, effects);
}

/* What replaces a Hive delimiter is then escaped like the rest of the value. */
static void add_cleaning(sp_text_layout *layout, sqoop_state *s, const char *replacement)
{
    sp_buffer escaped = {0};
    const unsigned effects = sp_escape_constant(&s->in_others, sp_slice_of(replacement), &escaped);
    for (const char *byte = "\n\r\001"; *byte; byte++)
        sp_escapes_add(&s->in_strings, &layout->arena, (sp_slice){byte, 1},
                       (sp_slice){escaped.data, escaped.size}, effects);
    layout->arena.failed |= escaped.failed;
    sp_buffer_free(&escaped);
}

static const char *remedy(const sp_config *config, const sqoop_state *s)
{
    if (config->format.refuse_line_breaks)
        return "--hive-drop-import-delims or --hive-delims-replacement cleans out LF, CR and 0x01, "
               "and "
               "--escaped-by protects other delimiters; --keep-raw-delimiters writes the value as "
               "Sqoop does";
    if (s->enclosure.size > 0)
        return "add --escaped-by; --keep-raw-delimiters writes the value as Sqoop does";
    return "add --escaped-by or --optionally-enclosed-by, choose another --fields-terminated-by, "
           "or clean "
           "out LF, CR and 0x01 with --hive-drop-import-delims; --keep-raw-delimiters writes the "
           "value as Sqoop does";
}

static bool has_offsets(const sp_text_layout *layout)
{
    for (size_t i = 0; i < layout->column_count; i++) {
        if (layout->columns[i].type == SPLITPLAN_TYPE_TIMESTAMP_TZ ||
            layout->columns[i].type == SPLITPLAN_TYPE_TIME_TZ)
            return true;
    }
    return false;
}

/* A zone that no value needs may be one that this system lacks. */
static splitplan_status load_zones(sp_text_layout *layout, splitplan_error *error)
{
    const sp_config *config = layout->config;
    const char *client = config->format.utc ? "UTC" : config->format.client_zone;
    client = client ? client : sp_zone_local_name(&layout->arena);
    const char *connection = config->format.connection_zone;
    if (connection && (strcmp(connection, "LOCAL") == 0 || strcmp(connection, client) == 0))
        return SPLITPLAN_OK;
    if (connection)
        SP_TRY(sp_zone_load(&layout->arena, connection, &layout->connection_zone, error));
    if (connection || has_offsets(layout) || config->format.map_column_java)
        SP_TRY(sp_zone_load(&layout->arena, client, &layout->client_zone, error));
    return SPLITPLAN_OK;
}

static splitplan_status prepare(sp_text_layout *layout, void *state, splitplan_error *error)
{
    const sp_config *config = layout->config;
    sqoop_state *s = state;
    SP_TRY(read_delimiters(config, s, error));
    s->in_strings.enclosure = s->in_others.enclosure = s->enclosure;
    s->in_strings.remedy = s->in_others.remedy = remedy(config, s);

    const sp_slice delimiters[] = {s->field,  s->line,   s->enclosure,
                                   s->escape, {"\n", 1}, {"\r", 1}};
    for (size_t i = 0; i < SP_COUNT(delimiters); i++) {
        if (delimiters[i].size > 0)
            add_delimiter(layout, s, delimiters[i]);
    }
    if (config->format.hive_drop_import_delims || config->format.hive_delims_replacement)
        add_cleaning(layout, s, config->format.hive_delims_replacement);

    SP_TRY(load_zones(layout, error));
    SP_TRY(sp_hive_columns_read(layout, &s->hive, error));
    s->mapped = sp_arena_array(&layout->arena, layout->column_count, sizeof(const sp_java_type *));
    SP_TRY(sp_arena_check(&layout->arena, error));
    return sp_java_map_columns(layout, s->mapped, error);
}

/* Enclosed like a value, but never escaped, as readers would then take it for one. */
static sp_slice null_marker(sp_text_layout *layout, const sqoop_state *s, bool is_string)
{
    const sp_slice text = sp_slice_of(is_string ? layout->config->format.null_string
                                                : layout->config->format.null_non_string);
    if (!s->always_encloses && !holds_terminator(s, text))
        return text;
    return sp_text_join(&layout->arena, (sp_slice[]){s->enclosure, text, s->enclosure}, 3);
}

static sp_field_style describe(sp_text_layout *layout, const void *state, size_t column,
                               splitplan_type type)
{
    const sqoop_state *s = state;
    const sp_java_type java =
        sp_java_type_of(layout->config, &layout->columns[column], type, s->mapped[column]);
    sp_field_style style = {
        .quote = s->always_encloses ? s->enclosure : sp_slice_of(NULL),
        .null = null_marker(layout, s, java.is_string),
        .terminator = column + 1 < layout->column_count ? s->field : s->line,
        .convert = java.convert,
        .escapes = java.is_string ? &s->in_strings : &s->in_others,
    };
    if (s->hive)
        sp_hive_columns_adapt(s->hive, column, type, &style);
    return style;
}

static splitplan_status new_layout(const sp_config *config, const splitplan_column *columns,
                                   size_t count, void **layout, splitplan_error *error)
{
    static const sp_text_style sqoop = {false, sizeof(sqoop_state), prepare, describe};
    return sp_text_new_layout(&sqoop, config, columns, count, layout, error);
}

const sp_format sp_sqoop_format = SP_TEXT_FORMAT("sqoop", "", new_layout);
