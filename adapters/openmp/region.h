/* One run of a parallel region, whichever runtime reports it. Each member has a span of the region's site on its own
 * thread, under the place where the region was started. Its barrier waits are spans inside that one. */
#ifndef LAPSE_OPENMP_REGION_H
#define LAPSE_OPENMP_REGION_H

#include <stdbool.h>

#include <lapse/lapse.h>

#include "muster.h"
#include "names.h"

#define CACHE_LINE_BYTES 64

enum activity {
    ABSENT,
    WORKING,
    WAITING,
    IN_TASK /* one that it took up at a barrier */
};

/* Only its own thread touches a member, until the runtime's closing barrier hands it to region_end(). */
struct member {
    _Alignas(CACHE_LINE_BYTES) struct region *region;
    const lapse_path *inside;
    lapse_scope context, span, interlude;
    uint64_t work_ns, since_ns;
    uint64_t unseen_from_ns; /* if not 0, its wait from then to the region's end is in no span */
    uint32_t number, team_size, barriers_passed;
    enum activity activity;
    bool left; /* its span has ended, though the region has not */
};

struct region {
    const lapse_path *parent;
    lapse_site *site;
    struct muster muster;
    uint32_t capacity;
    struct member members[];
};

/* Returns whether the process is recording. Call it before any of the following. */
bool regions_start(void);

/* `outer` is the calling thread's part in an enclosing region, or NULL. Returns NULL without memory. */
struct region *region_begin(struct code_place place, uint32_t most_members, struct member *outer);

/* On the thread that began the region, which is member 0, once all have arrived. Frees the region. */
void region_end(struct region *region);

/* Returns NULL if the team is larger than region_begin() was told. */
struct member *member_join(struct region *region, uint32_t number, uint32_t team_size);

void member_wait(struct member *member);
void member_resume(struct member *member);

/* A task interrupts a wait. Returns false, and does nothing, unless the member is waiting. */
bool member_begin_task(struct member *member);
void member_end_task(struct member *member);

/* Ends a waiting member's spans at the closing barrier. Unless `wait_is_over`, region_end() adds the rest. */
void member_leave(struct member *member, bool wait_is_over);

#endif
