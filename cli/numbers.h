/* Numbers for people. Each result is a value, so several can stand in one call to printf. */
#ifndef CLI_NUMBERS_H
#define CLI_NUMBERS_H

#include <stdint.h>

typedef struct cli_number {
    char text[64];
} cli_number;

cli_number cli_count(uint64_t count);                     /* 1,234,567 */
cli_number cli_counted(uint64_t count, const char *noun); /* 1 row, 2 rows */
cli_number cli_bytes(double bytes);                       /* 1.2 MB */
cli_number cli_duration(double seconds);                  /* 0.4 s, 2 min 05 s */
cli_number cli_ratio(double ratio);                       /* 1.01, 32.0 */

#endif
