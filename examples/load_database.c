/*
 * Loads a table from any database into a SQLite file, all or nothing.
 *
 *   load_database URL TABLE FILE
 *
 * The rows are added to the file's table of the same name, which is made if it is missing. The
 * sink opens one transaction in `begin`, and ends it in `commit` or `abort`, so readers of the file
 * see either every row or none. It has no `drop_chunk`, so a connection that is lost in the middle
 * of a chunk fails the load, and never doubles a row.
 */
#include <inttypes.h>
#include <pthread.h>
#include <splitplan/splitplan.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *path;
    const char *table;
    const splitplan_column *columns;
    sqlite3 *db;
    pthread_mutex_t lock; /* writers run at the same time, and share `insert` */
    sqlite3_stmt *insert;
} loader;

static splitplan_status fail(const loader *self, splitplan_error *error)
{
    char message[256];
    snprintf(message, sizeof message, "cannot load %s: %s", self->path, sqlite3_errmsg(self->db));
    return splitplan_error_set(error, SPLITPLAN_ERROR_OUTPUT, message);
}

/* Decimals stay text, since SQLite's numbers would round them. */
static const char *declared_type(const splitplan_column *column)
{
    if (column->is_dynamic)
        return "";
    switch (column->type) {
    case SPLITPLAN_TYPE_INTEGER:
        return column->is_unsigned && column->precision == 64 ? "TEXT" : "INTEGER";
    case SPLITPLAN_TYPE_FLOAT:
        return "REAL";
    case SPLITPLAN_TYPE_BINARY:
        return "BLOB";
    default:
        return "TEXT";
    }
}

static bool create_table(const loader *self, size_t count)
{
    sqlite3_str *text = sqlite3_str_new(self->db);
    sqlite3_str_appendf(text, "CREATE TABLE IF NOT EXISTS \"%w\" (", self->table);
    for (size_t i = 0; i < count; i++)
        sqlite3_str_appendf(text, "\"%w\" %s%s", self->columns[i].name,
                            declared_type(&self->columns[i]), i + 1 < count ? ", " : ")");
    char *sql = sqlite3_str_finish(text);
    const bool is_made = sql && sqlite3_exec(self->db, sql, NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_free(sql);
    return is_made;
}

static bool prepare_insert(loader *self, size_t count)
{
    sqlite3_str *text = sqlite3_str_new(self->db);
    sqlite3_str_appendf(text, "INSERT INTO \"%w\" (", self->table);
    for (size_t i = 0; i < count; i++)
        sqlite3_str_appendf(text, "\"%w\"%s", self->columns[i].name,
                            i + 1 < count ? ", " : ") VALUES (");
    for (size_t i = 0; i < count; i++)
        sqlite3_str_appendall(text, i + 1 < count ? "?, " : "?)");
    char *sql = sqlite3_str_finish(text);
    const bool is_ready =
        sql && sqlite3_prepare_v2(self->db, sql, -1, &self->insert, NULL) == SQLITE_OK;
    sqlite3_free(sql);
    return is_ready;
}

/* Closing the connection rolls back a transaction that is still open. */
static void disconnect(void *context)
{
    loader *self = context;
    sqlite3_finalize(self->insert);
    sqlite3_close(self->db);
}

static splitplan_status begin(void *context, const splitplan_plan *plan,
                              const splitplan_column *columns, size_t count, splitplan_error *error)
{
    (void)plan;
    loader *self = context;
    self->columns = columns;
    if (sqlite3_open(self->path, &self->db) == SQLITE_OK &&
        sqlite3_exec(self->db, "BEGIN IMMEDIATE", NULL, NULL, NULL) == SQLITE_OK &&
        create_table(self, count) && prepare_insert(self, count))
        return SPLITPLAN_OK;

    /* No `abort` follows a `begin` that has failed. */
    const splitplan_status status = fail(self, error);
    disconnect(self);
    return status;
}

/*
 * A declared type makes SQLite convert text. A dynamic column has none, so its numbers are parsed.
 */
static int bind_value(const loader *self, size_t column, splitplan_value value)
{
    const int parameter = (int)column + 1;
    const bool is_dynamic = self->columns[column].is_dynamic;
    const splitplan_type type =
        is_dynamic ? (splitplan_type)value.type : self->columns[column].type;
    if (!value.data)
        return sqlite3_bind_null(self->insert, parameter);
    if (type == SPLITPLAN_TYPE_BINARY)
        return sqlite3_bind_blob64(self->insert, parameter, value.data, value.size, SQLITE_STATIC);
    if (!is_dynamic || (type != SPLITPLAN_TYPE_INTEGER && type != SPLITPLAN_TYPE_FLOAT))
        return sqlite3_bind_text64(self->insert, parameter, value.data, value.size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    char number[64];
    snprintf(number, sizeof number, "%.*s", (int)value.size, value.data);
    return type == SPLITPLAN_TYPE_INTEGER
               ? sqlite3_bind_int64(self->insert, parameter, strtoll(number, NULL, 10))
               : sqlite3_bind_double(self->insert, parameter, strtod(number, NULL));
}

static bool insert_row(const loader *self, const splitplan_value *row, size_t count)
{
    /* After some errors SQLite rolls back by itself, and would then commit each later row. */
    if (sqlite3_get_autocommit(self->db))
        return false;
    sqlite3_reset(self->insert);
    for (size_t i = 0; i < count; i++) {
        if (bind_value(self, i, row[i]) != SQLITE_OK)
            return false;
    }
    return sqlite3_step(self->insert) == SQLITE_DONE;
}

static splitplan_status write_batch(void *context, size_t split, const splitplan_batch *batch,
                                    splitplan_error *error)
{
    (void)split;
    loader *self = context;
    splitplan_status status = SPLITPLAN_OK;
    pthread_mutex_lock(&self->lock);
    for (size_t row = 0; row < batch->row_count && status == SPLITPLAN_OK; row++) {
        if (!insert_row(self, &batch->values[row * batch->stride], batch->column_count))
            status = fail(self, error);
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

static splitplan_status commit(void *context, const splitplan_commit_info *info,
                               splitplan_error *error)
{
    (void)info;
    loader *self = context;
    if (sqlite3_exec(self->db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
        return fail(self, error); /* `abort` follows */
    disconnect(self);
    return SPLITPLAN_OK;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: load_database URL TABLE FILE\n");
        return 1;
    }
    loader self = {.path = argv[3], .table = argv[2], .lock = PTHREAD_MUTEX_INITIALIZER};
    const splitplan_sink sink = {
        .size = sizeof sink,
        .context = &self,
        .begin = begin,
        .write = write_batch,
        .commit = commit,
        .abort = disconnect,
    };
    splitplan_error error;
    splitplan_options *options = NULL;
    splitplan_report *report = NULL;

    const bool failed = splitplan_options_new(&options, &error) ||
                        splitplan_options_set(options, "connect", argv[1], &error) ||
                        splitplan_options_set(options, "table", argv[2], &error) ||
                        splitplan_run(options, NULL, &sink, &report, &error);
    if (failed)
        fprintf(stderr, "%s\n%s\n", error.message, error.hint);
    else
        printf("%" PRIu64 " rows\n", splitplan_report_get_info(report)->rows);
    splitplan_report_free(report);
    splitplan_options_free(options);
    return failed;
}
