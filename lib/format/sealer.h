/* What the parts of the sealer share. */
#ifndef LAPSE_FORMAT_SEALER_H
#define LAPSE_FORMAT_SEALER_H

#include "format/seal.h"
#include "os/rate.h"

/* How often a reader looks again at something that its owner is changing. After that it takes what it saw. */
#define READ_ATTEMPTS 16

/* Figures whose path is missing from the segment go to a path with this id, and so does its site. */
#define UNKNOWN_PATH_ID PATH_ID_LIMIT
#define UNKNOWN_SITE_ID SITE_ID_LIMIT

struct path_entry {
    uint32_t parent, site;
    enum {
        PATH_ABSENT,
        PATH_FOUND,
        PATH_WRITTEN,
        PATH_HIDDEN
    } state;
    uint32_t async_thread;
    uint64_t async_balance, async_begin_sum_ns;
};

struct frame_copy {
    uint64_t node, begin_ticks, child_ticks;
    uint32_t path; /* 0 for a frame that is not timed */
    uint64_t open_ns, self_ns;
    uint64_t until_ns; /* when it last added to its self time, since the start of the process */
};

struct thread_copy {
    const struct thread_record *record; /* NULL if there is no such thread */
    uint32_t state, depth;
    bool stale;         /* it has yet to apply a reset */
    size_t first_frame; /* in the sealer's frames; the one for depth 1 */
    uint64_t finished;
    uint64_t latest_node, latest_ticks, latest_self_ticks,
        latest_end_ticks; /* of the span that may not be folded yet */
    uint64_t paired_ticks, paired_ns;
    uint64_t bin_edge;
    uint32_t phase_site;
};

/* A node's figures in its own unit. Only the octaves with a bit in `octaves` hold anything. */
struct tally {
    uint64_t timed, untimed, missed, fast_runs, self, min, max, max_end;
    uint64_t latest_min, latest_max; /* since its thread last changed phase */
    uint128 total, squares, work;
    struct estimate_copy {
        uint64_t ticks, samples, wanted_ticks, largest_ticks;
        uint128 variance;
    } estimate;
    uint64_t folded; /* how many spans its thread had finished when the last one here did */
    uint64_t octaves;
    uint64_t counts[TICK_OCTAVES][OCTAVE_BUCKETS];
};

struct sealer {
    struct segment_view *view;
    struct writer writer;
    struct writer bin_writer, share_writer; /* these gather beside the nodes, and follow them in the file */
    struct buffer bin_chunks, share_chunks;
    struct buffer sites;   /* ref by site id */
    struct buffer paths;   /* struct path_entry by path id */
    struct buffer threads; /* struct thread_copy by thread number */
    struct buffer frames;
    struct buffer buckets; /* scratch for one histogram or ring */
    uint64_t end_ns;
    uint32_t live_threads;
    struct tally tally, baseline;
    struct finished_span ring[RING_ENTRIES];
};

/* Element `index` of an array that grows to hold it, or NULL. */
static inline void *array_slot(struct buffer *array, size_t index, size_t item_bytes)
{
    size_t needed = (index + 1) * item_bytes;

    if (needed > array->length && !buffer_grow(array, needed - array->length))
        return NULL;
    return array->bytes + index * item_bytes;
}

/* Times in a file count from the start of the process. */
static inline uint64_t since_start(const struct sealer *sealer, uint64_t ns)
{
    return subtract_or_zero(LESSER(ns, sealer->end_ns), sealer->view->identity.start_ns);
}

/* names.c */
void names_add_site(struct sealer *sealer, uint32_t ref, const struct site_record *site);
void names_add_path(struct sealer *sealer, const struct path_record *path);
void names_write(struct sealer *sealer);
bool names_have_site(const struct sealer *sealer, uint32_t id);

/* The id in the file for a path in the segment; 0 if its figures are not to be written. */
uint32_t names_path(struct sealer *sealer, uint32_t id);

/* threads.c */
void threads_add(struct sealer *sealer, const struct thread_record *record);

/* NULL if there is no such thread. */
const struct thread_copy *threads_numbered(const struct sealer *sealer, uint32_t number);

/* Moves `end_ns` up to the last thing that any thread did. */
void threads_find_end(struct sealer *sealer);
void threads_write(struct sealer *sealer);

/* tally.c */

/* Reads a node as it would be with its thread's latest span folded. `thread` may be NULL. */
void tally_read(struct tally *tally, struct segment_view *view, uint32_t ref, const struct node_record *node,
                const struct thread_copy *thread);
void tally_subtract(struct tally *tally, const struct tally *baseline);

/* What was written for one node. */
struct sealed_node {
    uint32_t thread, path;
    const struct thread_copy *clock;
    struct sealed_totals {
        uint64_t self_ns, count;
    } own, shared; /* the second went to the row of ended threads */
    uint64_t open_self_ns, open_until_ns;
};

/* estimate.c */

/* Ends a sampled node's record: what its untimed runs took, and how far below and above that the truth may lie. */
void put_estimate(struct sealer *sealer, const struct tally *tally, uint64_t runs);

/* bins.c */
void seal_bins(struct sealer *sealer, const struct node_record *node, const struct sealed_node *sealed);

/* phases.c */

/* The sealer's tally must be the whole node's. */
void seal_phases(struct sealer *sealer, const struct node_record *node, uint32_t path,
                 const struct thread_copy *thread);
void seal_open_phase(struct sealer *sealer);
void seal_team(struct sealer *sealer, const struct team_record *team);
void seal_ledger(struct sealer *sealer, const struct ledger_record *ledger);

/* nodes.c */
void seal_node(struct sealer *sealer, uint32_t ref, const struct node_record *node);
void seal_open_async(struct sealer *sealer);

/* rings.c */
void seal_latest_spans(struct sealer *sealer, uint32_t number, const struct thread_copy *thread);
void seal_freeze(struct sealer *sealer, const struct freeze_record *freeze);

/* events.c */
void seal_series(struct sealer *sealer, const struct series_record *series);
void seal_label(struct sealer *sealer, const struct label_record *label);
void seal_note(struct sealer *sealer, const struct note_record *note);

#endif
