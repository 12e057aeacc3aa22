/* Reading one node's figures whole, although its owner may be in the middle of a fold, or have died in one. */
#include <string.h>

#include "format/sealer.h"

static uint64_t *octave_of(struct tally *tally, unsigned octave)
{
    if (!(tally->octaves >> octave & 1))
        memset(tally->counts[octave], 0, sizeof tally->counts[octave]);
    tally->octaves |= UINT64_C(1) << octave;
    return tally->counts[octave];
}

static void read_sums(struct tally *tally, const struct node_sums *sums, uint64_t total_high)
{
    tally->timed = peek(sums->timed);
    tally->total = (uint128)total_high << 64 | peek(sums->total_ticks);
    tally->self = peek(sums->self_ticks);
    tally->squares = (uint128)peek(sums->squares_high) << 64 | peek(sums->squares_low);
}

/* The fences pair with those in step_fold(). Returns false if the owner never held still. */
static bool read_steady_sums(struct tally *tally, const struct node_record *node, const struct thread_copy *thread)
{
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        tally->sequence = peek(node->sequence);
        load_fence();
        read_sums(tally, tally->sequence % 2 && thread ? &thread->record->before_fold : &node->sums,
                  peek(node->total_high));
        tally->min = peek(node->min_ticks);
        tally->max = peek(node->max_ticks);
        load_fence();
        if (peek(node->sequence) == tally->sequence)
            return true;
    }
    /* What was saved before a fold may be another node's by now. These are off by the few spans that overtook us.
     * The self time comes first, so that it cannot pass the total. */
    uint64_t self = peek(node->sums.self_ticks);

    load_fence();
    read_sums(tally, &node->sums, peek(node->total_high));
    tally->self = self;
    return false;
}

/* Returns how many spans it holds. */
static uint64_t read_histogram(struct tally *tally, const struct segment_view *view, uint32_t ref,
                               const struct node_record *node)
{
    /* Pairs with the release in need_octave(). */
    uint32_t next = atomic_load_explicit(&node->newest_octave, memory_order_acquire);
    uint64_t spans = 0;

    tally->octaves = 0;
    for (unsigned walked = 0; walked < 2 * HISTOGRAM_OCTAVES; walked++) {
        const struct octave_record *record = view_record(view, next, RECORD_OCTAVE);
        unsigned octave = record ? record->octave : 0;

        if (!record || record->node != ref || octave >= 2 * HISTOGRAM_OCTAVES)
            break;

        uint64_t *counts = octave_of(tally, octave % HISTOGRAM_OCTAVES);

        for (unsigned slot = 0; slot < OCTAVE_BUCKETS; slot++) {
            uint64_t count = (uint64_t)peek(record->counts[slot]) << (octave < HISTOGRAM_OCTAVES ? 0 : 32);

            counts[slot] += count;
            spans += count;
        }
        next = record->older;
    }
    return spans;
}

static void fold_latest(struct tally *tally, const struct thread_copy *thread, bool in_histogram)
{
    uint64_t ticks = thread->latest_ticks;

    tally->timed++;
    tally->total += ticks;
    tally->self += thread->latest_self_ticks;
    tally->squares += (uint128)ticks * ticks;
    tally->min = LESSER(tally->min, ticks);
    tally->max = GREATER(tally->max, ticks);
    if (!in_histogram)
        octave_of(tally, bucket_of(ticks) / OCTAVE_BUCKETS)[bucket_of(ticks) % OCTAVE_BUCKETS]++;
}

void tally_read(struct tally *tally, struct segment_view *view, uint32_t ref, const struct node_record *node,
                const struct thread_copy *thread)
{
    bool steady = read_steady_sums(tally, node, thread);
    uint64_t in_histogram = read_histogram(tally, view, ref, node);
    uint64_t fast_runs = peek(node->fast_runs);

    if (steady && thread && thread->latest_node == ref && tally->sequence < 2 * thread->finished) {
        bool counted = in_histogram > tally->timed;

        fold_latest(tally, thread, counted);
        in_histogram += !counted;
    }
    view->damaged |= in_histogram != tally->timed && !view->changing && !view->partial && thread;
    tally->untimed = peek(node->untimed);
    tally->missed = peek(node->missed);
    tally->work = (uint128)peek(node->work.high) << 64 | peek(node->work.low);
    fast_runs += peek(node->in_fast_gear) ? tally->timed : 0;
    tally->fast_runs = LESSER(fast_runs, tally->timed);
}

void tally_subtract(struct tally *tally, const struct tally *baseline)
{
#define SUBTRACT(field) (tally->field -= LESSER(tally->field, baseline->field))
    SUBTRACT(timed), SUBTRACT(untimed), SUBTRACT(missed), SUBTRACT(fast_runs), SUBTRACT(self);
    SUBTRACT(total), SUBTRACT(squares), SUBTRACT(work);
    for (unsigned octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
        for (unsigned slot = 0; (tally->octaves & baseline->octaves) >> octave & 1 && slot < OCTAVE_BUCKETS; slot++)
            SUBTRACT(counts[octave][slot]);
#undef SUBTRACT
}
