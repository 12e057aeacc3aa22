/* When the next reading is due. */
#ifndef LAPSE_CMD_TOP_PACE_H
#define LAPSE_CMD_TOP_PACE_H

#include "os/clock.h"

/* With `due_ns` at 0, a reading is due at once. */
struct pace {
    uint64_t interval_ns, due_ns;
};

static inline bool pace_is_due(const struct pace *pace)
{
    return clock_now_ns() >= pace->due_ns;
}

/* Keeps to the beat, but makes up no reading that was missed. */
static inline void pace_advance(struct pace *pace)
{
    uint64_t now_ns = clock_now_ns();
    bool on_beat = pace->due_ns > 0 && now_ns < pace->due_ns + pace->interval_ns / 2;

    pace->due_ns = (on_beat ? pace->due_ns : now_ns) + pace->interval_ns;
}

static inline int pace_wait_ms(const struct pace *pace)
{
    return (int)((subtract_or_zero(pace->due_ns, clock_now_ns()) + NS_PER_MS - 1) / NS_PER_MS);
}

#endif
