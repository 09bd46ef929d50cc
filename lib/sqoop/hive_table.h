/* A Hive table, and how to read what Hive's clients print about one. */
#ifndef SP_SQOOP_HIVE_TABLE_H
#define SP_SQOOP_HIVE_TABLE_H

#include "base/texts.h"

typedef struct sp_hive_table {
    sp_texts names; /* of the columns that its files hold */
    sp_texts types;
    sp_texts partition_keys;
    const char *location;
    bool is_parquet;
    const char *obstacle;  /* why it could not read a part, such as "it has buckets"; or NULL */
    const char *delimiter; /* this and the next are one character, or empty for NUL or none */
    const char *escape;
    const char *null;
} sp_hive_table;

/* Whether the output of SHOW TABLES has this name. */
bool sp_hive_table_is_listed(const char *output, const char *name);

/* Reads the output of DESCRIBE FORMATTED. False if it holds no whole description. */
bool sp_hive_table_read(sp_arena *arena, const char *output, sp_hive_table *table);

/* Whether `uri`, which may leave its file system to Hive, is the table's directory. */
bool sp_hive_table_is_at(sp_arena *arena, const sp_hive_table *table, const char *uri);

#endif
