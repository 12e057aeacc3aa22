/* What a start and a stop give to lapse_keep_bytes(), for `lapse export`. The site of each is its place: the function
 * is the name, and the category tells the two apart. These are in files, so they never change. docs/format.md has them.
 */
#ifndef LAPSE_WB_KEPT_H
#define LAPSE_WB_KEPT_H

#include <stdint.h>

#define WB_START_CATEGORY "wb start"
#define WB_STOP_CATEGORY "wb stop"

/* The message follows. */
struct wb_kept_start {
    uint64_t id[2];
    int64_t index, parent_index;
    uint64_t list_start_ns;
    uint64_t start_ns; /* a little early, since keeping this must not be timed */
    int32_t kind, rank;
};

struct wb_kept_stop {
    uint64_t id; /* the first word, which no other timer of the process has */
    uint64_t start_ns, end_ns;
};

#endif
