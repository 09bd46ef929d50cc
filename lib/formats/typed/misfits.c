#include "formats/typed/misfits.h"

#include "base/utf8.h"
#include "formats/typed/type_names.h"
#include "formats/typed/vector.h"
#include "values/types.h"

enum {
    NEEDS_TEXT = 1,
    NEEDS_BINARY = 2
};

static bool is_garbled(const sp_field *field, const splitplan_value *value)
{
    return sp_value_type(field->column, value) != SPLITPLAN_TYPE_BINARY &&
           !sp_utf8_is_valid(value->data, value->size);
}

bool sp_schema_mark_misfits(const sp_schema *schema, const splitplan_batch *batch,
                            atomic_uchar *marks)
{
    bool has_misfit = false;
    for (size_t r = 0; r < batch->row_count; r++) {
        for (size_t c = 0; c < schema->count; c++) {
            const sp_field *field = &schema->fields[c];
            const splitplan_value *value = &batch->values[r * batch->stride + c];
            if (!value->data || sp_field_holds(field, value))
                continue;
            atomic_fetch_or(&marks[c], is_garbled(field, value) ? NEEDS_BINARY : NEEDS_TEXT);
            has_misfit = true;
        }
    }
    return has_misfit;
}

/* An option takes one list, so the remedy repeats the requests that have worked. */
typedef struct remedy {
    sp_buffer as_text;
    sp_buffer column_types;
    sp_buffer names; /* of the marked columns */
    size_t count;
} remedy;

static void add_item(sp_buffer *list, const sp_field *field)
{
    if (list->size > 0)
        sp_buffer_add_char(list, ',');
    sp_add_column_argument(list, field->column->name);
}

static void add_typed_item(sp_buffer *list, const sp_field *field)
{
    const char *quote = field->kind == SP_FIELD_DECIMAL ? "'" : "";
    add_item(list, field);
    sp_buffer_printf(list, "=%s", quote);
    sp_add_type_name(list, field);
    sp_buffer_add(list, quote);
}

static void add_column(remedy *r, const sp_field *field, unsigned mark)
{
    if (mark)
        sp_buffer_printf(&r->names, "%s\"%s\"", r->count++ > 0 ? ", " : "", field->column->name);
    if (mark & NEEDS_BINARY)
        add_typed_item(&r->column_types,
                       &(sp_field){.column = field->column, .kind = SP_FIELD_BINARY});
    else if (mark || (field->is_requested && field->kind == SP_FIELD_TEXT))
        add_item(&r->as_text, field);
    else if (field->is_requested)
        add_typed_item(&r->column_types, field);
}

static void describe_remedy(remedy *r, const sp_config *config, sp_buffer *out)
{
    sp_buffer_add(out, r->as_text.size > 0 ? "keep every value as the database writes it with"
                                           : "keep its bytes with");
    if (r->as_text.size > 0)
        sp_buffer_printf(out, " --as-text %s", sp_buffer_text(&r->as_text));
    if (r->column_types.size > 0)
        sp_buffer_printf(out, " --column-types %s", sp_buffer_text(&r->column_types));
    if (config->format.as_text || config->format.column_types)
        sp_buffer_add(out, " in place of the types that were given");
    out->failed |= r->as_text.failed || r->column_types.failed;
}

void sp_schema_explain_misfits(const sp_schema *schema, const sp_config *config,
                               const atomic_uchar *marks, splitplan_error *error)
{
    remedy r = {0};
    for (size_t c = 0; c < schema->count; c++)
        add_column(&r, &schema->fields[c], atomic_load(&marks[c]));
    if (r.count > 1) {
        const splitplan_error first = *error;
        sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                        "%s; in all, %zu columns hold values that do not fit: %s", first.message,
                        r.count, sp_buffer_text(&r.names));
    }

    sp_buffer hint = {0};
    describe_remedy(&r, config, &hint);
    if (hint.size >= sizeof error->hint) {
        sp_log_warning(&config->hooks, "%s", sp_buffer_text(&hint));
        sp_hint(error, "the warning before this has the options that keep every value");
    } else if (!hint.failed) {
        sp_hint(error, "%s", sp_buffer_text(&hint));
    }
    sp_buffer_free(&hint);
    sp_buffer_free(&r.as_text);
    sp_buffer_free(&r.column_types);
    sp_buffer_free(&r.names);
}
