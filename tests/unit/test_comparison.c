/* The statistics of `lapse diff`: against values from SciPy and NumPy, and on seeded, simulated machines. */
#include <stdio.h>

#include "fixture.h"
#include "profile/comparison.h"
#include "profile/contrast.h"
#include "profile/numeric.h"

#define assert_close(got, wanted)                                         \
    do {                                                                  \
        double have = (got), want = (wanted);                             \
        if (!(real_size(have - want) <= 1e-8 * real_size(want)))          \
            fail_msg("%s is %.15g, but must be %.15g", #got, have, want); \
    } while (0)

TEST(logarithms_powers_and_roots_are_right)
{
    assert_close(real_log(10), 2.302585092994046);
    assert_close(real_log(1.000001), 9.999994999180668e-07);
    assert_close(real_log(1e-30), -69.07755278982137);
    assert_close(real_exp(1), 2.718281828459045);
    assert_close(real_exp(-50), 1.9287498479639178e-22);
    assert_close(real_root(2), 1.4142135623730951);
    assert_true(real_log(1) == 0 && real_root(0) == 0 && real_root(-1) == 0);
}

TEST(students_distribution_agrees_with_scipy)
{
    assert_close(student_tails(0.5, 1), 0.7048327646991335);
    assert_close(student_tails(2, 2.5), 0.1573914957579659);
    assert_close(student_tails(3, 10), 0.01334365502256957);
    assert_close(student_tails(0.001, 7), 0.9992300172449988);
    assert_close(student_tails(6, 200), 9.115120348810346e-09);
    assert_close(student_tails(40, 4), 2.3340163226012678e-06);
    assert_close(student_tails(0, 4), 1);
    assert_close(student_bound(0.05, 1), 12.706204736174705);
    assert_close(student_bound(0.05, 4), 2.7764451051977943);
    assert_close(student_bound(0.001, 30), 3.645958635042021);
    assert_close(student_bound(1e-7, 2), 3162.2774229975503);
    assert_close(student_bound(1e-7, 200), 5.528674353907659);
}

TEST(the_median_is_the_lower_one_even_among_equals)
{
    assert_close(median_of((double[]){4}, 1), 4);
    assert_close(median_of((double[]){9, 1, 7, 3}, 4), 3);
    assert_close(median_of((double[]){5, 2, 5, 8, 5, 1, 9}, 7), 5);
}

static struct contrast fit_sample(size_t second_count, size_t covariates, bool paired)
{
    struct contrast_point first[] = {{.value = 10.2, {1, 0.3}},
                                     {.value = 9.8, {2.5, 0.1}},
                                     {.value = 10.5, {3, 0.9}},
                                     {.value = 10.1, {1.5, 0.4}},
                                     {.value = 9.6, {0.2, 0.8}}};
    struct contrast_point second[] = {{.value = 11.9, {2, 0.2}},   {.value = 10.4, {1, 0.7}},
                                      {.value = 12.8, {4, 0.5}},   {.value = 11.1, {2.2, 0.1}},
                                      {.value = 13.0, {3.1, 0.6}}, {.value = 12.2}};

    return contrast_fit(&(struct contrast_data){
        .points = {first, second}, .counts = {5, second_count}, .covariates = covariates, .paired = paired});
}

TEST(a_contrast_agrees_with_scipys_welch_and_paired_tests)
{
    struct contrast welch = fit_sample(6, 0, false), paired = fit_sample(5, 0, true);

    assert_close(welch.shift / real_root(welch.variance), 4.252979600556132);
    assert_close(welch.freedom, 6.410360578650084);
    assert_close(paired.shift / real_root(paired.variance), 3.636549160387958);
    assert_close(paired.freedom, 4);
}

TEST(covariates_are_taken_out_as_by_numpys_least_squares)
{
    struct contrast apart = fit_sample(5, 2, false), paired = fit_sample(5, 2, true);

    assert_close(apart.shift, 1.3930702090208547);
    assert_close(apart.variance, 0.19126805086546556);
    assert_close(paired.shift, 1.2170809979774773);
    assert_close(paired.variance, 0.1039974950553731);
    assert_close(paired.freedom, 2);
}

enum order {
    BATCHES,
    SHUFFLED,
    ALTERNATING,
};

/* Spreads are standard deviations of logarithms. The sites feel a busy machine from not at all to fully. */
struct experiment {
    uint32_t sites, runs;
    enum order order;
    double noise, busy_spread;
    double busier_later;    /* in the second half of the runs */
    double busier_when_odd; /* as if on another core */
    double stalls;          /* the chance that a site takes four times as long in a run */
    double first_slower, all_slower;
};

struct outcome {
    unsigned alarms;         /* a site other than the first was called slower or faster */
    unsigned found, covered; /* the first was called slower; its interval held the truth */
    unsigned gates[GATE_FAILED + 1];
};

static double uniform(uint64_t *seed)
{
    return (double)(next_random(seed) % 1000000) / 1e6;
}

static double normal(uint64_t *seed)
{
    double sum = -6;

    for (int term = 0; term < 12; term++)
        sum += uniform(seed);
    return sum;
}

static struct profile make_sites(uint32_t count)
{
    static char names[200][8];
    struct profile profile = {0};

    for (uint32_t index = 0; index < count; index++) {
        struct profile_site site = {.name = names[index], .recorded_name = names[index], .category = ""};

        snprintf(names[index], sizeof names[index], "%u", index % 1000);
        buffer_append(&profile.sites, &site, sizeof site);
        buffer_append(&profile.paths, &(struct profile_path){NO_INDEX, index, 1}, sizeof(struct profile_path));
        buffer_append(&profile.nodes, &(struct profile_node){.path = index}, sizeof(struct profile_node));
    }
    return profile;
}

static void add_runs(struct comparison *comparison, struct profile *profile, const struct experiment *plan,
                     uint64_t *seed)
{
    bool flipped = false;

    for (uint32_t run = 0; run < 2 * plan->runs; run++) {
        flipped = run % 2 ? flipped : plan->order == SHUFFLED && uniform(seed) < 0.5;

        bool later = run >= plan->runs, is_new = plan->order == BATCHES ? later : run % 2 != flipped;
        double busy = plan->busy_spread * normal(seed) + plan->busier_later * later + plan->busier_when_odd * (run % 2);

        for (uint32_t site = 0; site < plan->sites; site++) {
            double ns = 1e6 * real_exp(busy * (1 - site % 6 / 5.0) + plan->noise * normal(seed));

            ns *= uniform(seed) < plan->stalls ? 4 : 1;
            ns *= is_new ? (1 + plan->all_slower) * (1 + (site == 0 ? plan->first_slower : 0)) : 1;
            PROFILE_ITEMS(profile, nodes, node)
            [site].sums = (struct sums){.count = 1, .total_ns = (uint64_t)ns, .self_ns = (uint64_t)ns};
        }
        assert_int_equal(comparison_add(comparison, is_new, profile, &(struct summary){.life.start_unix_ns = run}), 0);
    }
}

#define TRIALS 100

static struct outcome simulate(struct experiment plan)
{
    struct profile profile = make_sites(plan.sites);
    struct outcome outcome = {0};
    uint64_t seed = 1;

    for (int trial = 0; trial < TRIALS; trial++) {
        struct comparison comparison = {.metric = METRIC_MEAN, .gated = true, .limit = 0.05};
        bool alarm = false;

        add_runs(&comparison, &profile, &plan, &seed);
        assert_int_equal(comparison_judge(&comparison), 0);
        for (size_t index = 0; index < comparison_count(&comparison); index++) {
            const struct change *change = change_at(&comparison, index);
            bool is_first = strcmp(change->name, "0") == 0;

            alarm |= change->verdict <= VERDICT_FASTER && !(is_first && plan.first_slower > 0);
            outcome.found += is_first && change->verdict == VERDICT_SLOWER;
            outcome.covered += is_first && change->least <= plan.first_slower && plan.first_slower <= change->most;
        }
        outcome.alarms += alarm;
        outcome.gates[comparison.gate]++;
        comparison_free(&comparison);
    }
    profile_free(&profile);
    return outcome;
}

TEST(false_alarms_stay_rare_with_few_runs_many_sites_or_stalls)
{
    assert_in_range(simulate((struct experiment){.sites = 6, .runs = 3, .noise = 0.1}).alarms, 0, 3);
    assert_in_range(simulate((struct experiment){.sites = 100, .runs = 8, .order = SHUFFLED, .noise = 0.1}).alarms, 0,
                    3);
    assert_in_range(
        simulate((struct experiment){.sites = 6, .runs = 20, .order = SHUFFLED, .noise = 0.05, .stalls = 0.05}).alarms,
        0, 3);
}

TEST(a_machine_that_is_busier_for_one_batch_raises_no_alarm)
{
    struct experiment plan = {.sites = 6, .runs = 20, .noise = 0.015, .busy_spread = 0.1, .busier_later = 0.2};

    assert_in_range(simulate(plan).alarms, 0, 3);
    plan.busy_spread = 0.04;
    plan.busier_later = 0.4;

    struct outcome in_another_state = simulate(plan);

    assert_in_range(in_another_state.alarms, 0, 3);
    assert_in_range(in_another_state.gates[GATE_UNDECIDED], 95, TRIALS);
}

TEST(shuffled_turns_are_proof_against_drift_and_a_slow_core)
{
    struct experiment plan = {.sites = 6, .runs = 40, .order = SHUFFLED, .noise = 0.03, .busy_spread = 0.05};

    plan.busier_later = 0.6;
    plan.busier_when_odd = 0.2;
    assert_in_range(simulate(plan).alarms, 0, 3);
    plan.first_slower = 0.1;
    assert_in_range(simulate(plan).found, 95, TRIALS);
}

TEST(a_fixed_order_is_not_trusted_as_shuffled_turns_are)
{
    struct experiment plan = {.sites = 1, .runs = 60, .order = ALTERNATING, .noise = 0.05, .busier_when_odd = 0.04};

    assert_in_range(simulate(plan).alarms, 0, 3);
}

TEST(a_tenth_more_in_one_site_is_found_under_greater_noise_that_all_share)
{
    struct experiment plan = {.sites = 6, .runs = 30, .noise = 0.015, .busy_spread = 0.2, .stalls = 0.005};

    plan.first_slower = 0.1;

    struct outcome outcome = simulate(plan);

    assert_in_range(outcome.found, 90, TRIALS);
    assert_in_range(outcome.covered, 95, TRIALS);
    assert_in_range(outcome.alarms, 0, 3);
}

TEST(a_change_to_every_site_is_not_explained_away)
{
    struct experiment plan = {.sites = 6, .runs = 20, .noise = 0.02, .busy_spread = 0.1, .all_slower = 0.2};

    assert_int_equal(simulate(plan).gates[GATE_PASSED], 0);
    plan.order = SHUFFLED;
    assert_int_equal(simulate(plan).gates[GATE_FAILED], TRIALS);
}
