#include "formats/text/sqoop.h"

#include "base/text.h"

#define GROUP SPLITPLAN_OPTION_TEXT
#define TEXT(field) SP_TEXT(sp_sqoop_settings, field)
#define FLAG(field) SP_FLAG(sp_sqoop_settings, field)

const sp_option sp_sqoop_options[] = {
    {{"fields-terminated-by", 0, GROUP, "CHAR", ",", "the character between fields", false},
     TEXT(fields_terminated_by)},
    {{"lines-terminated-by", 0, GROUP, "CHAR", NULL,
      "the character after each row, if not a line feed", false},
     TEXT(lines_terminated_by)},
    {{"enclosed-by", 0, GROUP, "CHAR", NULL, "put this character around every field", false},
     TEXT(enclosed_by)},
    {{"optionally-enclosed-by", 0, GROUP, "CHAR", NULL,
      "put this character around fields that hold a terminator", false},
     TEXT(optionally_enclosed_by)},
    {{"escaped-by", 0, GROUP, "CHAR", NULL, "put this character before delimiters in values",
      false},
     TEXT(escaped_by)},
    {{"null-string", 0, GROUP, "TEXT", "null", "NULL in character columns", false},
     TEXT(null_string)},
    {{"null-non-string", 0, GROUP, "TEXT", "null", "NULL in all other columns", false},
     TEXT(null_non_string)},
    {{"hive-drop-import-delims", 0, GROUP, NULL, NULL,
      "remove LF, CR and 0x01 from character columns", false},
     FLAG(hive_drop_import_delims)},
    {{"hive-delims-replacement", 0, GROUP, "TEXT", NULL,
      "replace LF, CR and 0x01 in character columns", false},
     TEXT(hive_delims_replacement)},
    {{"map-column-java", 0, GROUP, "A=TYPE,B=TYPE", NULL,
      "write these columns as Java's String, Long, Double and so on", false},
     TEXT(map_column_java)},
    {{"keep-raw-delimiters", 0, GROUP, NULL, NULL,
      "write values whose delimiters will break their rows, as Sqoop does", false},
     FLAG(keep_raw_delimiters)},
    {{"tinyint1-is-bit", 0, GROUP, NULL, NULL,
      "write 0 and 1 in TINYINT(1) columns as false and true", false},
     FLAG(tinyint1_is_bit)},
    {{"utc", 0, GROUP, NULL, NULL, "write instants in UTC, not in the local time zone", false},
     FLAG(utc)},
    {{"client-zone", 0, GROUP, "ZONE", NULL, "write instants in this zone, not the local one",
      false},
     TEXT(client_zone)},
    {{"connection-zone", 0, GROUP, "ZONE", NULL,
      "take the server's timestamps to be in this zone; LOCAL leaves them as they are", false},
     TEXT(connection_zone)},
    {{"hive-types", 0, GROUP, "TYPE;TYPE", NULL,
      "stop at a value that a Hive table with these columns would read as another", false},
     TEXT(hive_types)},
    {{"refuse-line-breaks", 0, GROUP, NULL, NULL,
      "stop at LF or CR in a value even if it is escaped or enclosed, as Hive would split the row",
      false},
     FLAG(refuse_line_breaks)},
    {{"decimal-exponents", 0, GROUP, NULL, NULL, "write very small decimals as 1E-8", false},
     FLAG(decimal_exponents)},
};

sp_sqoop_settings sp_sqoop_settings_of(const splitplan_options *options)
{
    sp_sqoop_settings settings;
    sp_options_read(options, &(sp_option_table){sp_sqoop_options, SP_COUNT(sp_sqoop_options)},
                    &settings);
    return settings;
}

bool sp_is_bit_flag(const sp_sqoop_settings *settings, const splitplan_column *column)
{
    const char *type = column->native_type;
    return (sp_is_one_of(type, "bit") && column->precision == 1) || sp_is_one_of(type, "bit(1)") ||
           (sp_is_one_of(type, "tinyint(1)") && settings->tinyint1_is_bit);
}
