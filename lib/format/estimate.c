/* The interval of a sampled total. docs/budget.md gives the reasons for each part. */
#include "format/sealer.h"

/* 1.96 standard errors hold 95%. */
#define ERRORS_IN_HUNDREDTHS 196

#define LARGEST_TICKS (UINT64_C(1) << 62)

static uint128 margin_ticks(uint128 variance)
{
    return (uint128)rounded_root(variance) * ERRORS_IN_HUNDREDTHS / 100;
}

static uint64_t bounded_ns(uint128 ticks, uint64_t rate, uint64_t most_ns)
{
    uint64_t ns = ticks_to_ns((uint64_t)LESSER(ticks, LARGEST_TICKS), rate);

    return LESSER(ns, most_ns);
}

/* What the variance would be if the skipped runs were as spread as all the timed ones, which may have had long runs
 * that no sample met. */
static uint128 variance_by_spread(const struct tally *tally)
{
    double timed = (double)GREATER(tally->timed, 1), mean = (double)tally->total / timed;
    double spread = (double)tally->squares / timed - mean * mean, skipped = (double)tally->untimed;
    double variance = spread * skipped * skipped / (double)GREATER(tally->estimate.samples, 1);

    return variance > 0 ? (uint128)LESSER(variance, 0x1p126) : 0;
}

void put_estimate(struct sealer *sealer, const struct tally *tally, uint64_t runs)
{
    const struct estimate_copy *sums = &tally->estimate;
    uint64_t rate = sealer->view->rate, ns = ticks_to_ns(sums->ticks, rate);
    uint64_t unused_ns = subtract_or_zero(since_start(sealer, sealer->end_ns), ns + ticks_to_ns(tally->self, rate));
    uint128 largest = LESSER(sums->largest_ticks, LARGEST_TICKS), variance = LESSER(sums->variance, UINT128_MAX / 2);
    uint128 by_spread = variance_by_spread(tally);
    /* What reading the clock adds to a sample was measured at the start, and may since have doubled or vanished. */
    uint128 of_reading = (uint128)tally->untimed * sealer->view->costs.empty_sample_ticks;
    /* Durations have long tails, so the upper bound allows for one more sample like the longest. */
    uint128 above = margin_ticks(GREATER(variance, by_spread) + largest * largest) + largest +
                    subtract_or_zero(sums->wanted_ticks, sums->ticks);
    const uint64_t fields[ESTIMATE_FIELDS] = {runs, LESSER(sums->samples, tally->timed), ns,
                                              bounded_ns(margin_ticks(variance) + of_reading, rate, ns),
                                              bounded_ns(above + of_reading, rate, unused_ns)};

    put_numbers(&sealer->writer, fields, ESTIMATE_FIELDS);
}
