/* A profile as stacks with self times, for viewers that find a frame's total by adding up what lies below it.
 *
 * Frames that are no site's make that sum the report's total. Time that a span did not hold, because it was async or on
 * another thread, lies below "(under NAME)" in place of the span. Time that it held, but that is neither its own nor a
 * child's, is "(paused or elsewhere)". An async span below a span of its own site is "(again NAME)". */
#ifndef LAPSE_CMD_STACKS_H
#define LAPSE_CMD_STACKS_H

#include "profile/profile.h"

#define STACK_MOST_FRAMES (LAPSE_MAX_DEPTH + 2)

/* One thread's nested or async spans of one path, finished and open together. */
struct path_time {
    uint32_t path;
    bool async, recursive;
    uint64_t count;
    uint128 total_ns, self_ns;
};

struct stack {
    uint32_t parent; /* NO_INDEX at the top; else it comes earlier */
    uint32_t frame;  /* below stack_frame_count() */
    uint64_t count;
    uint128 self_ns;
    uint128 total_ns; /* this and the next two are set by stacks_link() */
    uint32_t first_child, next_sibling;
};

/* Set the profile, and zero the rest. */
struct stacks {
    const struct profile *profile;
    struct buffer items; /* struct stack */
    struct map ids;
    uint32_t first; /* set by stacks_link() */
    bool failed;    /* for want of memory */
};

/* Replaces what `times` holds by a path_time for each. */
void path_times_of(const struct profile *profile, uint32_t thread, struct buffer *times);

/* The times must be in the order that path_times_of() gives. */
void stacks_add_times(struct stacks *stacks, uint32_t thread, const struct buffer *times);
void stacks_add_thread(struct stacks *stacks, uint32_t thread);
void stacks_add_all(struct stacks *stacks);

bool stacks_have_several_threads(const struct profile *profile);

/* Links them as a tree, the longest sibling first, and returns the sum of all time. */
uint128 stacks_link(struct stacks *stacks);

/* Walks the linked tree from `first`, each stack before its children. NO_INDEX after the last. */
uint32_t stack_next(const struct stacks *stacks, uint32_t index);

/* Frees them. They may be added to again, and `failed` stays. */
void stacks_clear(struct stacks *stacks);

static inline uint32_t stacks_count(const struct stacks *stacks)
{
    return (uint32_t)BUFFER_COUNT(&stacks->items, struct stack);
}

static inline struct stack *stack_at(const struct stacks *stacks, uint32_t index)
{
    return &BUFFER_ITEMS(&stacks->items, struct stack)[index];
}

/* Gives the frames from the innermost out, and returns how many there are. */
size_t stack_frames(const struct stacks *stacks, uint32_t index, uint32_t frames[STACK_MOST_FRAMES]);

uint32_t stack_frame_count(const struct profile *profile);

/* NO_INDEX for a frame that is no site's. */
uint32_t stack_frame_site(const struct profile *profile, uint32_t frame);

/* The name may lie in `scratch`. */
const char *stack_frame_name(const struct profile *profile, uint32_t frame, struct buffer *scratch);

#endif
