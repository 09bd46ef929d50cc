/* Every option that Sqoop's import tools know, and what becomes of it. */
#ifndef SP_SQOOP_VOCABULARY_H
#define SP_SQOOP_VOCABULARY_H

#include <splitplan/api.h>

typedef enum sp_treatment {
    SP_TERM_PASSED,     /* the library's option of the same name takes the value as it is */
    SP_TERM_TRANSLATED, /* read by name */
    SP_TERM_IGNORED,    /* it concerns a cluster, or generated Java code */
    SP_TERM_REFUSED     /* it would change the result, and is not built */
} sp_treatment;

typedef struct sp_term {
    const char *name; /* NULL if there is no such option */
    sp_treatment treatment;
    bool takes_value;
    const char *remedy; /* for one that is refused */
} sp_term;

/* The option that a name or a letter stands for, without its dashes. */
sp_term sp_find_term(const char *name, size_t size);

/* The likeliest meaning of an unknown name, or NULL. */
const char *sp_nearest_term(const char *name);

#endif
