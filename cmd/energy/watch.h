/* Which spans and phases of one process took the time between two readings, and the energy that they were given.
 * It only reads the process's segment, and the process knows nothing of it. */
#ifndef LAPSE_CMD_ENERGY_WATCH_H
#define LAPSE_CMD_ENERGY_WATCH_H

#include "energy/sampler.h"
#include "format/seal.h"
#include "profile/map.h"

/* One node of the segment, or one phase. */
struct claim {
    enum energy_record sort;
    uint32_t ref, id; /* the second is that of its path, or of the site that names the phase */
    bool gap;
    bool is_read;           /* in this look */
    uint64_t time_ns;       /* so far: self time with that of an open span; the total for the other sorts */
    uint64_t gained_ns;     /* in the last interval */
    uint64_t count;         /* of async spans so far */
    uint64_t found_ns;      /* in this look: of async spans in the ring, or of a phase */
    double found_uj[PARTS]; /* of those async spans */
    double microjoules[PARTS];
};

struct watch {
    struct segment_file file;
    struct segment_view view;
    bool is_gone, has_async;
    uint64_t reset_ns;
    struct buffer claims;       /* struct claim */
    struct map nodes, phases;   /* their claims, by ref and by site */
    struct buffer threads;      /* of watch.c */
    struct buffer phase_series; /* uint32_t: their refs */
    struct buffer lines_seen;   /* uint32_t for each block */
};

/* The time that spans and phases gained in an interval, summed over threads and processes. */
struct demand {
    uint64_t span_ns, phase_ns;
};

/* `file` keeps its own descriptor. Returns false if there is none to be had. */
bool watch_open(struct watch *watch, struct segment_file file);
void watch_close(struct watch *watch);

/* Adds to `demand`, and gives async spans their energy. `start_ns` is the start of the run, by clock_now_ns(). */
void watch_look(struct watch *watch, const struct sampler *sampler, const struct draw *draw, uint64_t start_ns,
                struct demand *demand);

/* Once all processes have been looked at: gives each nested span and phase its part of the interval's energy. */
void watch_charge(struct watch *watch, const struct draw *draw, struct demand demand);

#endif
