#include "conformance/driver_fixture.h"

#include <stdlib.h>
#include <string.h>

void fixture_check(const test_driver_fixture *fixture, splitplan_status status,
                   splitplan_status wanted, const char *file, int line)
{
    const char *message = status == SPLITPLAN_OK ? "" : fixture->error.message;
    if (status != wanted || strchr(message, '\n'))
        test_fail_at(file, line, test_format("status %d, not %d: %s", status, wanted, message));
}

test_driver_fixture fixture_new(const char *const *options)
{
    test_driver_fixture fixture = {0};
    assert_ok(&fixture, splitplan_options_new(&fixture.options, &fixture.error));
    for (; *options; options += 2)
        assert_ok(&fixture,
                  splitplan_options_set(fixture.options, options[0], options[1], &fixture.error));
    fixture.config = malloc(sizeof *fixture.config);
    assert_non_null(fixture.config);
    sp_config_read(fixture.options, fixture.config);
    return fixture;
}

splitplan_status fixture_connect(test_driver_fixture *fixture)
{
    sp_config *config = fixture->config;
    sp_config_read(fixture->options, config);
    return sp_connect_unprepared(&config->connection, &config->hooks, config->hooks.cancel,
                                 &fixture->connection, &fixture->error);
}

test_driver_fixture fixture_open(const char *url)
{
    test_driver_fixture fixture = fixture_new(TEST_LIST("connect", url));
    assert_ok(&fixture, fixture_connect(&fixture));
    return fixture;
}

void fixture_close(test_driver_fixture *fixture)
{
    sp_connection_close(fixture->connection);
    splitplan_options_free(fixture->options);
    free(fixture->config);
}

/* Reading the padding lets the sanitizer say whether it is there. */
static void add_batch(test_rows *rows, const splitplan_batch *batch)
{
    assert_true(batch->is_padded);
    test_value *row = test_resize(NULL, (batch->column_count + 1) * sizeof *row);
    for (size_t r = 0; r < batch->row_count; r++) {
        for (size_t c = 0; c < batch->column_count; c++) {
            const splitplan_value *value = &batch->values[r * batch->stride + c];
            char padding[SPLITPLAN_BATCH_PADDING];
            if (value->data)
                memcpy(padding, value->data + value->size, sizeof padding);
            row[c] = (test_value){value->data, value->size};
        }
        test_rows_add(rows, row, batch->column_count);
    }
    free(row);
}

splitplan_status fixture_read(test_driver_fixture *fixture, const char *sql, bool bulk,
                              test_rows *rows)
{
    sp_connection *connection = fixture->connection;
    SP_TRY(bulk ? sp_connection_query(connection, sql, &fixture->error)
                : connection->driver->query(connection->handle, sql, false, &fixture->error));
    splitplan_batch batch;
    splitplan_status status = SPLITPLAN_OK;
    while ((status = sp_connection_fetch(connection, &batch, &fixture->error)) == SPLITPLAN_OK &&
           batch.row_count > 0) {
        if (rows)
            add_batch(rows, &batch);
    }
    sp_connection_finish(connection);
    return status;
}

const char *fixture_text(test_driver_fixture *fixture, const char *sql)
{
    test_rows rows = {0};
    assert_ok(fixture, fixture_read(fixture, sql, false, &rows));
    assert_int_equal(rows.count, 1);
    const char *text = test_rows_text(&rows, 0, 0);
    text = text ? test_format("%s", text) : NULL;
    test_rows_free(&rows);
    return text;
}

const char *fixture_series(const test_db *db, unsigned count)
{
    if (db->family == TEST_OTHER)
        test_skip("no way to make a series of numbers on this server is known");
    if (db->family == TEST_POSTGRES)
        return test_format("(SELECT generate_series(1, %u) AS n) AS series", count);
    /* MySQL's recursion stops at 1,000 on a connection that has not been set up for more. */
    const char *numbers =
        db->family == TEST_MYSQL ? test_series_from_digits(count) : test_series(db, count);
    return test_format("(SELECT g AS n FROM %s) AS series", numbers);
}

void fixture_require_server(const test_db *db)
{
    if (db->family == TEST_SQLITE || db->family == TEST_OTHER)
        test_skip("this needs PostgreSQL, MariaDB or MySQL");
}

const char *fixture_replace(const char *text, const char *part, const char *replacement)
{
    const char *found = strstr(text, part);
    if (!found)
        return text;
    return test_format("%.*s%s%s", (int)(found - text), text, replacement,
                       fixture_replace(found + strlen(part), part, replacement));
}
