/* The one way back into a running program. Anyone may change the control, in this process or another, without a lock.
 * Each of the owner's threads then applies the change to itself, so every figure keeps its one writer. */
#ifndef LAPSE_SEGMENT_CONTROL_H
#define LAPSE_SEGMENT_CONTROL_H

#include "segment/layout.h"

/* What the control says at one moment. Values that cannot be true, as after a scribble, read as zero. */
struct control_state {
    bool paused;
    uint64_t paused_ns;  /* in all, so far */
    uint64_t changed_ns; /* when it was last paused, or a site was switched */
    uint64_t reset_ns;
};

struct control_state control_read(const struct control *control, uint64_t now_ns);

void control_pause(struct control *control, bool paused);
void control_reset(struct control *control);

/* Turns the sites whose whole name fits `pattern` on or off; the latest rule that fits a name decides.
 * Errors: -EINVAL for an empty pattern, -ENAMETOOLONG, and -ENOSPC past RULE_SLOTS distinct patterns. */
int control_switch(struct control *control, const char *pattern, bool on);

/* Makes every thread look at its sites again. */
void control_touch_rules(struct control *control);

bool control_allows(const struct control *control, const char *name);

/* Gives the pattern of rule `index`, and returns false if there is no such rule. */
bool control_rule(const struct control *control, size_t index, char pattern[RULE_BYTES]);

void control_copy_rules(struct control *to, const struct control *from);

#endif
