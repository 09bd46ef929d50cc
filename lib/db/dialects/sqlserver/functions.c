/* What SQL Server's SQL means. Table hints such as NOLOCK are outside the grammar of sql/tree.h. */
#include "db/dialects/semantics.h"

static const char *const repeatable[] = {
    "nvarchar|datetime2|datetimeoffset",
    "atn2|choose|count_big|iif|isnull|isnumeric|square|stdev|stdevp|var|varp",
    "binary_checksum|charindex|checksum|convert|datalength|format|hashbytes|len|patindex|"
    "quotename|replicate|space|str|stuff|try_convert|unicode",
    "dateadd|datediff|datediff_big|datefromparts|datename|datepart|datetrunc|day|eomonth|isdate|"
    "month|switchoffset|todatetimeoffset|year|isjson|json_query|json_value",
    NULL,
};

const sp_semantics sp_sqlserver_semantics = {
    .repeatable = repeatable,
    .varying = "pivot|unpivot|getdate|getutcdate|sysdatetime|sysutcdatetime|"
               "sysdatetimeoffset|newid|rand",
    .constants = "max|nvarchar|datetime2|datetimeoffset|money|tinyint|uniqueidentifier|"
                 "yy|yyyy|qq|mm|wk|ww|dd|hh|mi|ss|ms|weekday|dayofyear|iso_week",
    .converts_branches = true,
    .views_have_own_scope = true,
};
