/* Gives each site of a comparison its verdict, and decides the gate. */
#include "profile/evidence.h"
#include "profile/numeric.h"
#include "profile/turns.h"
#include "text/lists.h"

/* For all chosen sites together. */
#define FALSE_ALARM_CHANCE 0.01

/* In deviations from run to run: a machine that moves a site further between batches would shake it within them. */
#define FURTHEST_DRIFT 15

static double mean_total_ns(const struct comparison *comparison, const struct change *change)
{
    double base_ns = change->total_ns[SIDE_BASE] / GREATER(comparison->run_counts[SIDE_BASE], 1);
    double new_ns = change->total_ns[SIDE_NEW] / GREATER(comparison->run_counts[SIDE_NEW], 1);

    return GREATER(base_ns, new_ns);
}

static bool has_enough_runs(const struct change *change)
{
    return LESSER(change->runs[SIDE_BASE], change->runs[SIDE_NEW]) >= LEAST_RUNS;
}

/* Bonferroni's rule, in two halves, so that thousands of tiny sites do not blunt the test of those that matter. */
static void choose_sites(struct court *court)
{
    struct comparison *comparison = court->comparison;
    double longest_ns = 0, tests[2] = {0};

    for (size_t index = 0; index < comparison_count(comparison); index++)
        if (change_at(comparison, index)->subject == SUBJECT_SITE)
            longest_ns = GREATER(longest_ns, mean_total_ns(comparison, change_at(comparison, index)));
    for (size_t index = 0; index < comparison_count(comparison); index++) {
        struct change *change = change_at(comparison, index);

        change->chosen = !comparison->chosen_names || list_holds(comparison->chosen_names, change->name);
        change->major = comparison->chosen_names || change->subject != SUBJECT_SITE ||
                        mean_total_ns(comparison, change) >= longest_ns * MAJOR_SHARE;
        tests[change->major] += change->chosen && has_enough_runs(change);
        comparison->chosen_count += change->chosen;
    }
    for (size_t major = 0; major < 2; major++)
        court->chances[major] = FALSE_ALARM_CHANCE / (tests[!major] > 0 ? 2 : 1) / GREATER(tests[major], 1);
}

static void take_means(const struct comparison *comparison, struct change *change)
{
    const struct observation *observations = BUFFER_ITEMS(&comparison->observations, struct observation);
    double sums[SIDES] = {0};

    for (uint32_t at = change->last_observation; at != NO_INDEX; at = observations[at].next)
        sums[BUFFER_ITEMS(&comparison->runs, struct compared_run)[observations[at].run].side] +=
            observations[at].log_value;
    for (size_t side = 0; side < SIDES; side++)
        change->value_ns[side] = change->runs[side] ? real_exp(sums[side] / change->runs[side]) : 0;
}

static bool stands_out(struct estimate estimate)
{
    return real_size(estimate_strength(estimate)) > 1;
}

static void test(struct court *court, struct change *change)
{
    const struct comparison *comparison = court->comparison;
    struct estimate alone = estimate_alone(court, change), net = estimate_with_witnesses(court, change);
    bool agree = stands_out(net) && (net.shift > 0) == (alone.shift > 0);
    bool beyond_drift =
        comparison->in_turns || real_size(alone.shift) > FURTHEST_DRIFT * alone.deviation + alone.margin;
    bool proven = stands_out(alone) && beyond_drift;
    /* If most witnesses moved, nobody is left to vouch for the machine. */
    bool unsure =
        !proven && (comparison->widespread ? stands_out(alone) || stands_out(net) : stands_out(alone) && !agree);
    struct estimate chosen = unsure || comparison->widespread || (proven && !agree) ? alone : net;

    for (size_t side = 0; side < SIDES; side++)
        change->value_ns[side] = real_exp(alone.centres[side]);
    change->tested = true;
    change->ratio = real_exp(chosen.shift) - 1;
    change->least = real_exp(chosen.shift - chosen.margin) - 1;
    change->most = real_exp(chosen.shift + chosen.margin) - 1;
    change->most_measured = real_exp(alone.shift + alone.margin) - 1;
    change->verdict = unsure                ? VERDICT_UNSURE
                      : !stands_out(chosen) ? VERDICT_NOISE
                      : chosen.shift > 0    ? VERDICT_SLOWER
                                            : VERDICT_FASTER;
}

static void judge(struct court *court, struct change *change)
{
    change->verdict = !change->appearances[SIDE_BASE]  ? VERDICT_NEW
                      : !change->appearances[SIDE_NEW] ? VERDICT_GONE
                                                       : VERDICT_TOO_FEW;
    if (has_enough_runs(change))
        test(court, change);
    else
        take_means(court->comparison, change);
    for (size_t side = 0; side < SIDES; side++)
        change->count[side] = change->spans[side] / GREATER(change->appearances[side], 1);
    if (change_has_both_sides(change))
        change->measured = change->value_ns[SIDE_NEW] / change->value_ns[SIDE_BASE] - 1;
}

static enum gate gate_of(const struct comparison *comparison, const struct change *change)
{
    if (!comparison->gated || !change->major || change->verdict == VERDICT_NEW || change->verdict == VERDICT_GONE)
        return GATE_NONE;
    if (!change->tested)
        return GATE_UNDECIDED;
    if (change->ratio <= comparison->limit)
        return GATE_PASSED;
    return change->verdict == VERDICT_SLOWER ? GATE_FAILED : GATE_UNDECIDED;
}

static void tally(struct comparison *comparison, const struct change *change)
{
    comparison->verdicts[change->verdict]++;
    comparison->gates[change->gate]++;
    comparison->gate = GREATER(comparison->gate, change->gate);
    if (change->tested && change->major) {
        double margin = (1 + change->most) / GREATER(1 + change->ratio, 1e-9) - 1;

        comparison->finest = comparison->finest > 0 ? LESSER(comparison->finest, margin) : margin;
    }
    if (change->gate != GATE_PASSED)
        return;
    comparison->blind_to = GREATER(comparison->blind_to, change->most);
    if (comparison->gates[GATE_PASSED] == 1 || change->most_measured < comparison->blind_to_shared)
        comparison->blind_to_shared = change->most_measured;
}

static bool has_passed_a_site(const struct comparison *comparison)
{
    for (size_t index = 0; index < comparison_count(comparison); index++) {
        const struct change *change = change_at(comparison, index);

        if (change->gate == GATE_PASSED && (change->subject != SUBJECT_WHOLE_RUN || comparison->chosen_names))
            return true;
    }
    return false;
}

static double time_moved_ns(const struct change *change)
{
    if (change->verdict == VERDICT_NOISE)
        return change->total_ns[SIDE_NEW];
    return real_size(change->value_ns[SIDE_NEW] - change->value_ns[SIDE_BASE]);
}

static int most_telling_first(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    enum gate a_gate = GREATER(a->gate, GATE_PASSED), b_gate = GREATER(b->gate, GATE_PASSED);

    if (a->chosen != b->chosen)
        return ORDER_OF(b->chosen, a->chosen);
    if (a_gate != b_gate)
        return ORDER_OF(b_gate, a_gate);
    if (a->verdict != b->verdict)
        return ORDER_OF(a->verdict, b->verdict);

    int by_time = ORDER_OF(time_moved_ns(b), time_moved_ns(a));

    return by_time ? by_time : strcmp(a->name, b->name);
}

int comparison_judge(struct comparison *comparison)
{
    struct court court = {.comparison = comparison};
    int error = turns_find(comparison);

    choose_sites(&court);
    error = error ? error : court_open(&court);
    for (size_t index = 0; !error && index < comparison_count(comparison); index++) {
        struct change *change = change_at(comparison, index);

        if (!change->chosen)
            continue;
        judge(&court, change);
        change->gate = gate_of(comparison, change);
        tally(comparison, change);
    }
    /* A program that lapse cannot see into still has a wall time, which must not pass for its sites. */
    if (comparison->gated && comparison->gate <= GATE_PASSED && !has_passed_a_site(comparison))
        comparison->gate = GATE_UNDECIDED;
    court_close(&court);
    buffer_sort(&comparison->changes, sizeof(struct change), most_telling_first);
    return error;
}
