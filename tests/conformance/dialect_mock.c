#include "conformance/dialect_mock.h"

#include "support/support.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    test_mock *mock;
    const char *rest; /* of the rows */
    splitplan_value values[16];
} mock_connection;

static splitplan_status mock_connect(void *context, const splitplan_login *login, void **handle,
                                     splitplan_server *server, splitplan_error *error)
{
    (void)login, (void)error;
    mock_connection *self = test_resize(NULL, sizeof *self);
    *self = (mock_connection){.mock = context};
    *server = (splitplan_server){self->mock->product, "1", .alters_values = true};
    *handle = self;
    return SPLITPLAN_OK;
}

static splitplan_status mock_execute(void *handle, const char *sql, splitplan_error *error)
{
    mock_connection *self = handle;
    pthread_mutex_lock(&self->mock->lock);
    sp_buffer_append(&self->mock->statements, sql, strlen(sql) + 1);
    pthread_mutex_unlock(&self->mock->lock);

    const test_answer *answer = self->mock->answers;
    while (answer->pattern && !strstr(sql, answer->pattern))
        answer++;
    self->rest = answer->pattern ? answer->rows : "";
    return self->rest ? SPLITPLAN_OK
                      : splitplan_error_set(error, SPLITPLAN_ERROR_DATABASE, "refused");
}

/* A key is the column that it names, or else a row address. */
static splitplan_status mock_describe(void *handle, const char *sql,
                                      const splitplan_column **columns, size_t *count,
                                      splitplan_error *error)
{
    static const splitplan_column address = {"sp_k", "rowid", SPLITPLAN_TYPE_TEXT, 18, 0, 0, 0};
    const test_mock *mock = ((mock_connection *)handle)->mock;
    const char *key_end = strstr(sql, " AS sp_k FROM ");
    *columns = key_end ? &address : mock->columns;
    *count = key_end ? 1 : mock->column_count;
    for (size_t i = 0; key_end && i < mock->column_count; i++) {
        const char *name = strstr(sql, mock->columns[i].name);
        if (name && name < key_end)
            *columns = &mock->columns[i];
    }
    return mock_execute(handle, sql, error);
}

static splitplan_status mock_query(void *handle, const char *sql, bool bulk, splitplan_error *error)
{
    SP_TRY(mock_execute(handle, sql, error));
    if (bulk)
        ((mock_connection *)handle)->rest = "";
    return SPLITPLAN_OK;
}

static splitplan_status mock_fetch(void *handle, splitplan_batch *batch, splitplan_error *error)
{
    (void)error;
    mock_connection *self = handle;
    size_t count = 0;
    for (bool more = *self->rest != '\0'; more; count++) {
        const size_t size = strcspn(self->rest, ",;");
        self->values[count] = (splitplan_value){size > 0 ? self->rest : NULL, (uint32_t)size, 0};
        more = self->rest[size] == ',';
        self->rest += size + (self->rest[size] != '\0');
    }
    *batch = (splitplan_batch){self->values, count > 0, count, count, false};
    return SPLITPLAN_OK;
}

static void mock_end_query(void *handle)
{
    (void)handle;
}

void mock_start(test_mock *mock)
{
    mock->driver = (splitplan_driver){.size = sizeof mock->driver,
                                      .name = "mock",
                                      .context = mock,
                                      .connect = mock_connect,
                                      .disconnect = free,
                                      .execute = mock_execute,
                                      .describe = mock_describe,
                                      .query = mock_query,
                                      .fetch = mock_fetch,
                                      .finish = mock_end_query};
    pthread_mutex_init(&mock->lock, NULL);
}

size_t mock_saw(const test_mock *mock, const char *part)
{
    const sp_buffer *all = &mock->statements;
    for (size_t at = 0, place = 1; at < all->size; at += strlen(all->data + at) + 1, place++) {
        if (strstr(all->data + at, part))
            return place;
    }
    return 0;
}

void mock_finish(test_mock *mock, const char *dialect)
{
    const char *path = test_path(test_temp_dir(), "statements");
    test_write_file(path, mock->statements.data, mock->statements.size);
    sp_buffer_free(&mock->statements);
    pthread_mutex_destroy(&mock->lock);
    assert_status(test_program(test_python(), test_source_path("tests/conformance/parse_sql.py"),
                               dialect, path),
                  0);
}
