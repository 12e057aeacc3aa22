#include "profile/figures.h"

#include <string.h>

static void add_histogram(struct adder *adder, struct cursor histogram)
{
    uint64_t bucket = 0;

    for (uint64_t left = take_number(&histogram); left > 0; left--) {
        bucket += take_number(&histogram);

        uint64_t spans = take_number(&histogram);

        adder->counts[bucket] += spans;
        adder->counted += spans;
        adder->slots[bucket / OCTAVE_BUCKETS] |= (uint64_t)(spans > 0) << bucket % OCTAVE_BUCKETS;
        adder->octaves |= UINT64_C(1) << bucket / OCTAVE_BUCKETS;
    }
}

void adder_add(struct adder *adder, const struct profile_node *node, bool once)
{
    struct sums *sums = &adder->figures.sums;
    const struct sums *more = &node->sums;

    if (more->timed > 0) {
        sums->min_ns = sums->timed > 0 ? LESSER(sums->min_ns, more->min_ns) : more->min_ns;
        sums->max_unix_ns = sums->timed == 0 || more->max_ns > sums->max_ns ? more->max_unix_ns : sums->max_unix_ns;
    }
    /* An imported node has a total and a maximum, though none of its spans is timed. */
    sums->max_ns = GREATER(sums->max_ns, more->max_ns);
    sums->count += more->count;
    sums->timed += more->timed;
    sums->fast_runs += more->fast_runs;
    sums->missed += more->missed;
    sums->open += more->open;
    sums->work += more->work;
    sums->squares = LESSER(sums->squares, UINT128_MAX - more->squares) + more->squares;
    adder->durations_ns += more->timed > 0 ? more->total_ns - more->estimate.ns : 0;
    if (more->estimate.runs > 0)
        estimate_add(&sums->estimate, &more->estimate);

    bool held_already = once && node->flags & NODE_RECURSIVE;

    if (!held_already) {
        sums->total_ns += more->total_ns;
        sums->open_ns += more->open_ns;
    }
    /* A nested child's time was taken out of its parent's self time, but an async child's never is. */
    if (!held_already || !(node->flags & NODE_ASYNC)) {
        sums->self_ns += more->self_ns;
        sums->open_self_ns += more->open_self_ns;
    }
    adder->figures.async |= node->flags & NODE_ASYNC && (more->count > 0 || more->open > 0);
    add_histogram(adder, node->histogram);
}

static uint64_t standard_deviation(uint128 squares, uint128 sum, uint64_t count)
{
    /* sum * sum / count, without the product that would overflow. */
    uint128 mean = sum / count, rest = sum % count;
    uint128 of_mean = mean * (sum + rest) + rest * rest / count;

    return rounded_root((squares - LESSER(squares, of_mean)) / count);
}

/* Each percentile is the span of that rank, counting up and rounding up. Empties the histogram. */
static void take_percentiles(struct adder *adder)
{
    static const unsigned shares[] = {5000, 9000, 9900, 9990, 9999}; /* of 10,000 */
    struct figures *figures = &adder->figures;
    uint64_t *results[] = {&figures->p50_ns, &figures->p90_ns, &figures->p99_ns, &figures->p999_ns, &figures->p9999_ns};
    uint128 spans = adder->counted, passed = 0;
    size_t found = 0;

    for (uint64_t left = adder->octaves; left; left &= left - 1) {
        unsigned octave = (unsigned)__builtin_ctzll(left);

        for (uint64_t *slots = &adder->slots[octave]; *slots; *slots &= *slots - 1) {
            unsigned bucket = octave * OCTAVE_BUCKETS + (unsigned)__builtin_ctzll(*slots);

            passed += adder->counts[bucket];
            adder->counts[bucket] = 0;
            for (; found < COUNT_OF(shares) && passed * 10000 >= spans * shares[found]; found++)
                *results[found] = LESSER(GREATER(bucket_middle(bucket), figures->sums.min_ns), figures->sums.max_ns);
        }
    }
}

struct figures adder_result(struct adder *adder)
{
    struct figures *figures = &adder->figures;
    const struct sums *sums = &figures->sums;

    take_percentiles(adder);
    figures->shown_total_ns = sums->total_ns + sums->open_ns;
    figures->shown_self_ns = sums->self_ns + sums->open_self_ns;
    figures->low_total_ns = sums->total_ns - LESSER(sums->total_ns, sums->estimate.below_ns);
    figures->high_total_ns = sums->total_ns + sums->estimate.above_ns;
    if (sums->timed > 0) {
        uint128 runs = (uint128)sums->timed + sums->estimate.runs;

        figures->mean_ns = narrow_or_max((adder->durations_ns + sums->estimate.ns + runs / 2) / runs);
        figures->stddev_ns = standard_deviation(sums->squares, adder->durations_ns, sums->timed);
    } else if (sums->count > 0) {
        figures->mean_ns = narrow_or_max((sums->total_ns + sums->count / 2) / sums->count);
    }
    if (figures->shown_total_ns > 0)
        figures->work_per_second = (double)sums->work * (double)NS_PER_S / (double)figures->shown_total_ns;

    struct figures result = *figures;

    memset(adder, 0, offsetof(struct adder, counts));
    return result;
}

void share_add(struct profile_share *sum, const struct profile_share *share)
{
    sum->min_ns = sum->count > 0 ? LESSER(sum->min_ns, share->min_ns) : share->min_ns;
    sum->max_ns = GREATER(sum->max_ns, share->max_ns);
    sum->count += share->count;
    sum->total_ns += share->total_ns;
    sum->self_ns += share->self_ns;
}

void team_fields_add(uint64_t fields[TEAM_FIELDS], const struct profile_team *team)
{
    struct cursor caused = team->caused;

    for (size_t field = 0; field < TEAM_CAUSED_NS; field++) {
        bool is_most = field == TEAM_MEMBERS || field == TEAM_LONGEST_NS;

        fields[field] = is_most ? GREATER(fields[field], team->fields[field]) : fields[field] + team->fields[field];
    }
    for (size_t member = 0; member < LESSER(team->fields[TEAM_MEMBERS], TEAM_NAMED_MEMBERS); member++)
        fields[TEAM_CAUSED_NS + member] += take_number(&caused);
}
