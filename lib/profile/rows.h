/* A profile's figures as rows, summed, chosen and in order. */
#ifndef LAPSE_PROFILE_ROWS_H
#define LAPSE_PROFILE_ROWS_H

#include "profile/figures.h"

enum sort_key {
    SORT_DEFAULT, /* total in a tree, self in a flat list */
    SORT_TOTAL,
    SORT_SELF,
    SORT_COUNT,
    SORT_MEAN,
    SORT_P50,
    SORT_P99,
    SORT_MAX,
    SORT_NAME,
};

/* Zero means everything, as a tree. */
struct selection {
    bool flat;
    enum sort_key sort;
    const char *filter; /* part of a name, or a pattern with * or ?; a tree keeps what is above and below a match */
    uint32_t depth;     /* of the deepest paths to count */
    size_t limit;       /* a tree keeps its costliest rows, a flat list its first */
};

struct row {
    struct figures figures; /* all zero for a path that only leads to others */
    uint32_t site;
    uint32_t path, depth; /* NO_INDEX and 0 in a flat list */
};

struct rows {
    struct buffer items; /* struct row; in a tree, parents first */
    size_t over_limit;
};

#define ALL_THREADS NO_INDEX

/* Returns 0 or -ENOMEM. Free the rows either way. */
int rows_select(struct rows *rows, const struct profile *profile, uint32_t thread, const struct selection *selection);

static inline size_t rows_count(const struct rows *rows)
{
    return BUFFER_COUNT(&rows->items, struct row);
}

static inline const struct row *row_at(const struct rows *rows, size_t index)
{
    return &BUFFER_ITEMS(&rows->items, struct row)[index];
}

static inline void rows_free(struct rows *rows)
{
    buffer_free(&rows->items);
}

#endif
