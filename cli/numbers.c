#include "numbers.h"

#include <inttypes.h>
#include <stdio.h>

cli_number cli_count(uint64_t count)
{
    cli_number number;
    if (count < 1000)
        snprintf(number.text, sizeof number.text, "%" PRIu64, count);
    else
        snprintf(number.text, sizeof number.text, "%s,%03" PRIu64, cli_count(count / 1000).text,
                 count % 1000);
    return number;
}

cli_number cli_counted(uint64_t count, const char *noun)
{
    cli_number number;
    snprintf(number.text, sizeof number.text, "%s %s%s", cli_count(count).text, noun,
             count == 1 ? "" : "s");
    return number;
}

cli_number cli_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.95 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    cli_number number;
    snprintf(number.text, sizeof number.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return number;
}

cli_number cli_duration(double seconds)
{
    cli_number number;
    const long whole = (long)(seconds + 0.5);
    if (whole < 60)
        snprintf(number.text, sizeof number.text, "%.*f s", seconds < 1 ? 2 : 1, seconds);
    else if (whole < 3600)
        snprintf(number.text, sizeof number.text, "%ld min %02ld s", whole / 60, whole % 60);
    else
        snprintf(number.text, sizeof number.text, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
    return number;
}

cli_number cli_ratio(double ratio)
{
    cli_number number;
    snprintf(number.text, sizeof number.text, "%.*f", ratio < 9.995 ? 2 : 1, ratio);
    return number;
}
