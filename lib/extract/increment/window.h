/* The rows that one incremental run reads. */
#ifndef SP_EXTRACT_INCREMENT_WINDOW_H
#define SP_EXTRACT_INCREMENT_WINDOW_H

#include <stdbool.h>

typedef struct sp_window {
    const char *condition;  /* SQL; NULL for every row that has a check value */
    const char *last_value; /* to report; NULL if there has never been a row */
    bool is_empty;          /* no row that has a check value is to be read */
    bool is_first_load;     /* the rows that have none are read too, this once */
    bool is_small;          /* reading it takes less time than sampling it would */
} sp_window;

#endif
