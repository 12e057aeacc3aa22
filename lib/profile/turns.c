#include "profile/turns.h"

#include "profile/order.h"

/* With fewer, pairing loses more in degrees of freedom than it is likely to gain. */
#define LEAST_PAIRS 8

/* Of the most rounds that there could be; shuffled turns have two thirds. Every other process may land on the same
 * core, so strict alternation is allowed as much drift as two batches. */
#define STRICT_SHARE 0.85

struct tally {
    double squared_streaks[SIDES];
    size_t pairs; /* of the first and second run, the third and fourth and so on, those with both sides */
};

static struct tally walk(struct compared_run *runs, const struct order_item *order, size_t count)
{
    struct tally tally = {0};
    double streak = 0;

    for (size_t at = 0; at < count; at++) {
        struct compared_run *run = &runs[order[at].index];
        bool is_last = at + 1 == count;

        run->pair = (uint32_t)(at / 2);
        streak++;
        if (is_last || runs[order[at + 1].index].side != run->side) {
            tally.squared_streaks[run->side] += streak * streak;
            tally.pairs += !is_last && at % 2 == 0;
            streak = 0;
        }
    }
    return tally;
}

int turns_find(struct comparison *comparison)
{
    struct compared_run *runs = BUFFER_ITEMS(&comparison->runs, struct compared_run);
    size_t count = BUFFER_COUNT(&comparison->runs, struct compared_run);
    struct buffer order = {0};

    for (size_t index = 0; index < count; index++)
        order_add(&order, runs[index].start_unix_ns, index);
    buffer_sort(&order, sizeof(struct order_item), order_compare);

    struct tally tally = walk(runs, BUFFER_ITEMS(&order, struct order_item), BUFFER_COUNT(&order, struct order_item));
    bool all_pairs = 2 * tally.pairs == count;
    double rounds = (double)count;
    int error = order.failed ? -ENOMEM : 0;

    /* As many equal streaks as would average drift as well, so that a long one is not hidden by a few short ones. */
    for (size_t side = 0; side < SIDES; side++) {
        double own = comparison->run_counts[side], streaks = own * own / GREATER(tally.squared_streaks[side], 1);

        rounds = LESSER(rounds, streaks);
    }
    comparison->in_turns = rounds >= LEAST_RUNS || (all_pairs && tally.pairs >= LEAST_RUNS);
    comparison->fixed_order = comparison->in_turns && rounds >= STRICT_SHARE * (double)count / 2;
    comparison->paired = all_pairs && tally.pairs >= LEAST_PAIRS && !comparison->fixed_order;
    comparison->rounds = comparison->fixed_order ? 1 : (uint32_t)GREATER(rounds, 1);
    buffer_free(&order);
    return error;
}
