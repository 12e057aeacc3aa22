/* The owner's side of a segment: making it, and appending records. Lock-free. */
#ifndef LAPSE_SEGMENT_SEGMENT_H
#define LAPSE_SEGMENT_SEGMENT_H

#include "segment/layout.h"

/* Extent 0 and extent 1 have this many blocks; each later one has twice as many as the one before. */
#define FIRST_EXTENT_BLOCKS 8U
#define SEGMENT_EXTENTS 13

/* All of this is private memory. */
struct segment {
    struct segment_identity identity;
    struct segment_header *header;
    char path[PATH_MAX];   /* "" if the whole segment is private */
    uint32_t file_blocks;  /* how many the file can hold */
    uint32_t ready_blocks; /* how many have their pages already */
    _Atomic uint32_t block_count;
    _Atomic bool spilled;
    _Atomic(char *) extents[SEGMENT_EXTENTS];
    _Atomic(char *) *blocks;
    char *private_reserve; /* holds the ready blocks of a private segment */
};

/* One thread's place in its newest block. Starts zeroed. */
struct record_cursor {
    char *block;
    uint32_t block_number, used_lines;
};

/* Makes the segment for `segment->identity` under `root`, or else in private memory, with one line that says why.
 * Returns false if there is no memory of either sort. */
bool segment_create(struct segment *segment, const char *root);

/* Gives the first `bytes` of the segment their pages now, as far as there is room. Call it before any record. */
void segment_set_aside(struct segment *segment, size_t bytes);

/* Returns a zeroed record that readers cannot see yet, or NULL. It must be published before the cursor's next one
 * is taken. `ref` may be NULL. */
void *record_take(struct segment *segment, struct record_cursor *cursor, size_t bytes, uint32_t *ref);

static inline void record_publish(struct record *record, enum record_tag tag)
{
    /* Pairs with the acquire loads in view.c. */
    atomic_store_explicit(&record->tag, tag, memory_order_release);
}

/* Whether another process could find all of the segment, were this one to end now. */
bool segment_is_recoverable(const struct segment *segment);

#endif
