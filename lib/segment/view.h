/* The reader's side of a segment, whether its owner is running, dead or this process. Every record that a view hands
 * out lies within a block and is as large as its type; its fields may still hold anything. */
#ifndef LAPSE_SEGMENT_VIEW_H
#define LAPSE_SEGMENT_VIEW_H

#include "segment/control.h"
#include "segment/folder.h"
#include "segment/segment.h"

struct segment_view {
    struct segment_identity identity; /* its strings end */
    struct segment_ending ending;
    uint64_t rate, dropped, trace_tickets;
    uint64_t job_id, clock_error_ns, phase_since_ns;
    int64_t clock_offset_ns; /* which the start in `identity` includes */
    uint32_t ranks, phase_site;
    struct control_state control;
    uint32_t incidents[2 * MOST_MISSES]; /* the serials of those that count */
    char switched[1024];                 /* the patterns that have turned sites off or on, as a list */
    struct view_costs {
        uint32_t ordered_ps, fast_ps, counted_ps, sample_ps, empty_sample_ticks, budget_ppm;
    } costs;
    bool changing; /* the owner may be writing */
    bool saved;    /* the owner wrote its own profile */
    bool partial;  /* some blocks were in the owner's private memory */
    bool damaged;
    struct buffer blocks; /* const char *, NULL where there is none */
    void *mapping;
    size_t mapped_bytes;
    int fd; /* the caller's, or -1 for this process's own segment */
    uint64_t file_bytes;
};

/* Both return 0 or -errno, and the view must be closed either way. */
int view_of_own(struct segment_view *view, const struct segment *segment);

/* -EPROTO if another version of lapse made the segment; -ENODATA if its owner has not written the header. */
int view_of_file(struct segment_view *view, int fd, struct segment_name name);

/* Brings a view of a file up to date. It keeps its mapping unless the segment has grown. Returns as view_of_file(). */
int view_refresh(struct segment_view *view);

void view_close(struct segment_view *view);

static inline uint32_t view_block_count(const struct segment_view *view)
{
    return (uint32_t)BUFFER_COUNT(&view->blocks, const char *);
}

bool view_block_is_used(const struct segment_view *view, uint32_t number);

/* Stores one word, `offset` bytes into a record that the view has handed out. */
void view_store(const struct segment_view *view, uint32_t ref, size_t offset, uint64_t value);

/* The record at `ref` if it has this tag, else NULL. */
const void *view_record(const struct segment_view *view, uint64_t ref, enum record_tag tag);

/* Moves `*ref`, which starts at 0, to the next record and returns it with its tag; NULL after the last.
 * Steps over damage, and marks the view. */
const void *view_next(struct segment_view *view, uint32_t *ref, enum record_tag *tag);

/* How the dead owner of a segment ended, as it recorded that or as a launcher tells later readers. */
struct segment_ending segment_file_ending(int fd);
void segment_file_set_ending(int fd, const struct segment_ending *ending);

bool segment_file_keeps_spans(int fd);

/* Maps the control of a running segment for writing, or returns NULL. */
struct control *segment_file_control(int fd);
void segment_file_control_close(struct control *control);

#endif
