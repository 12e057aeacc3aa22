/* Which spans an OTF2 archive shows singly, and what time is left for it to show as sums.
 * Tools add up an archive's events, so each span must be in it just once, in one way or the other. */
#ifndef LAPSE_CMD_OTF2_PLAN_H
#define LAPSE_CMD_OTF2_PLAN_H

#include "export/export.h"

struct otf2_plan {
    /* For the timeline: the profile with no span in it twice, and each process's index plus one as its id. */
    struct profile view;
    bool is_whole;     /* no part was chosen */
    bool has_timeline; /* the view has something to show */
    struct buffer tallies;
    struct map tally_ids;
};

/* False without memory. Free it either way. */
bool otf2_plan_make(struct otf2_plan *plan, const struct export_job *job);
void otf2_plan_free(struct otf2_plan *plan);

/* Replaces what `times` holds by a path_time for each of the thread's paths that the timeline lacks spans of. */
void otf2_plan_rest(const struct otf2_plan *plan, uint32_t thread, struct buffer *times);

#endif
