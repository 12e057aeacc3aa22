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

struct odd_sums {
    uint128 total, self, squares;
};

/* The fences pair with those in step_fold(). If the owner never holds still, the last attempt stands, and is off by
 * the few spans that overtook it. */
static struct odd_sums read_sums(struct tally *tally, const struct node_record *node)
{
    struct odd_sums odd;

    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        tally->timed = peek(node->timed);
        load_fence();
        odd.squares = peek_wide(&node->odd_squares);
        odd.self = peek(node->odd_self);
        tally->folded = POSITION_FINISHED(peek(node->position));
        load_fence();
        odd.total = (uint128)peek(node->odd_total_high) << 64 | peek(node->odd_total);
        load_fence();
        tally->latest_min = peek(node->min_ticks);
        tally->latest_max = peek(node->max_ticks);
        tally->max_end = peek(node->max_end_ticks);
        load_fence();
        tally->min = peek(node->earlier_min_ticks);
        tally->max = peek(node->earlier_max_ticks);
        tally->max_end = tally->max > tally->latest_max ? peek(node->earlier_max_end_ticks) : tally->max_end;
        tally->min = LESSER(tally->min, tally->latest_min);
        tally->max = GREATER(tally->max, tally->latest_max);
        if (peek(node->timed) == tally->timed)
            break;
    }
    return odd;
}

static bool has_one_more(uint128 odd_sum, uint64_t timed)
{
    return (odd_sum ^ timed) & 1;
}

static void add_unless_there(uint128 *odd_sum, uint64_t timed, uint128 odd)
{
    *odd_sum += has_one_more(*odd_sum, timed) ? 0 : odd;
}

/* Does, or finishes, the fold of the thread's latest span. */
static void fold_latest(struct tally *tally, struct odd_sums *odd, const struct thread_copy *thread)
{
    uint128 odd_ticks = (uint128)thread->latest_ticks * 2 + 1;

    add_unless_there(&odd->total, tally->timed, odd_ticks);
    add_unless_there(&odd->self, tally->timed, (uint128)thread->latest_self_ticks * 2 + 1);
    add_unless_there(&odd->squares, tally->timed, odd_ticks * odd_ticks);
    tally->timed++;
    tally->latest_min = LESSER(tally->latest_min, thread->latest_ticks);
    tally->latest_max = GREATER(tally->latest_max, thread->latest_ticks);
    tally->min = LESSER(tally->min, thread->latest_ticks);
    tally->max_end = thread->latest_ticks > tally->max ? thread->latest_end_ticks : tally->max_end;
    tally->max = GREATER(tally->max, thread->latest_ticks);
}

static uint128 less(uint128 from, uint128 amount)
{
    return from - LESSER(from, amount);
}

static void take_sums(struct tally *tally, struct odd_sums odd)
{
    tally->total = less(odd.total, tally->timed) / 2;
    tally->self = (uint64_t)(less(odd.self, tally->timed) / 2);
    tally->squares = less(less(odd.squares, tally->timed) / 4, tally->total);
}

/* Returns how many spans it holds. */
static uint64_t read_histogram(struct tally *tally, const struct segment_view *view, uint32_t ref,
                               const struct node_record *node)
{
    /* Pairs with the release in need_octave(). */
    uint32_t next = atomic_load_explicit(&node->newest_octave, memory_order_acquire);
    uint64_t spans = 0;

    tally->octaves = 0;
    for (unsigned walked = 0; walked < 2 * TICK_OCTAVES; walked++) {
        const struct octave_record *record = view_record(view, next, RECORD_OCTAVE);
        unsigned octave = record ? record->octave : 0;

        if (!record || record->node != ref || octave >= 2 * TICK_OCTAVES)
            break;

        uint64_t *counts = octave_of(tally, octave % TICK_OCTAVES);

        for (unsigned slot = 0; slot < OCTAVE_BUCKETS; slot++) {
            uint64_t count = (uint64_t)peek(record->counts[slot]) << (octave < TICK_OCTAVES ? 0 : CARRY_BITS);

            counts[slot] += count;
            spans += count;
        }
        next = record->older;
    }
    return spans;
}

/* The fence pairs with those in sample_start() and sample_take(). The count of untimed runs has been read. */
static struct estimate_copy read_estimate(const struct estimate_sums *sums)
{
    uint64_t ticks = peek(sums->ticks);

    load_fence();
    return (struct estimate_copy){ticks, peek(sums->samples), peek(sums->wanted_ticks), peek(sums->largest_ticks),
                                  peek_wide(&sums->variance)};
}

void tally_read(struct tally *tally, struct segment_view *view, uint32_t ref, const struct node_record *node,
                const struct thread_copy *thread)
{
    struct odd_sums odd = read_sums(tally, node);
    uint64_t in_histogram = read_histogram(tally, view, ref, node);
    uint64_t fast_runs = peek(node->fast_runs);
    bool half_folded = has_one_more(odd.total, tally->timed);

    if (thread && thread->latest_node == ref && tally->folded < thread->finished + half_folded) {
        struct tick_bucket bucket = tick_bucket_of(thread->latest_ticks);

        fold_latest(tally, &odd, thread);
        if (in_histogram < tally->timed) {
            octave_of(tally, (unsigned)bucket.octave)[bucket.slot]++;
            in_histogram++;
        }
    } else {
        tally->timed += half_folded; /* a span from after the thread was copied */
    }
    take_sums(tally, odd);
    view->damaged |= in_histogram != tally->timed && !view->changing && !view->partial && thread;
    tally->untimed = peek(node->untimed);
    tally->estimate = read_estimate(&node->estimate);
    tally->missed = peek(node->missed);
    tally->work = peek_wide(&node->work);
    fast_runs += peek(node->in_fast_gear) ? tally->timed : 0;
    tally->fast_runs = LESSER(fast_runs, tally->timed);
}

void tally_subtract(struct tally *tally, const struct tally *baseline)
{
#define SUBTRACT(field) (tally->field -= LESSER(tally->field, baseline->field))
    SUBTRACT(timed), SUBTRACT(untimed), SUBTRACT(missed), SUBTRACT(fast_runs), SUBTRACT(self);
    SUBTRACT(total), SUBTRACT(squares), SUBTRACT(work);
    SUBTRACT(estimate.ticks), SUBTRACT(estimate.samples), SUBTRACT(estimate.wanted_ticks);
    SUBTRACT(estimate.variance);
    for (unsigned octave = 0; octave < TICK_OCTAVES; octave++)
        for (unsigned slot = 0; (tally->octaves & baseline->octaves) >> octave & 1 && slot < OCTAVE_BUCKETS; slot++)
            SUBTRACT(counts[octave][slot]);
#undef SUBTRACT
}
