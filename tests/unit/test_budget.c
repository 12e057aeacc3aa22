/* Sampling under a budget. On the injected clock a span costs nothing, so the tests say what it is to cost. */
#include "fixture.h"
#include "profile/summary.h"
#include "record/process.h"

#define ORDERED_NS 45
#define COUNTED_NS 5
#define SAMPLE_NS 100

#ifdef SANITIZED
#define TRIALS 10
#else
#define TRIALS 200
#endif

static void start_with_budget(const char *budget)
{
    setenv("LAPSE_BUDGET", budget, true);
    start_recording();
    run_span("first", 1);

    struct span_costs *copies[] = {&this_process->costs, &this_process->segment.header->costs};

    for (size_t index = 0; index < COUNT_OF(copies); index++) {
        poke(copies[index]->ordered_ps, ORDERED_NS * 1000);
        poke(copies[index]->fast_ps, ORDERED_NS * 1000);
        poke(copies[index]->counted_ps, COUNTED_NS * 1000);
        poke(copies[index]->sample_ps, SAMPLE_NS * 1000);
    }
}

static void run_leaf(uint64_t ns)
{
    LAPSE_SCOPE("leaf");
    advance_ns(ns);
}

static void run_leaves(uint64_t runs, uint64_t ns, uint64_t between_ns)
{
    for (uint64_t run = 0; run < runs; run++) {
        run_leaf(ns);
        advance_ns(between_ns);
    }
}

static struct profile profile_now(void)
{
    struct buffer image = saved_image();
    struct profile profile = load_bytes(image.bytes, image.length);

    buffer_free(&image);
    return profile;
}

static struct figures figures_now(const char *name)
{
    struct profile profile = profile_now();
    struct figures figures = profile_figures(&profile, name);

    profile_free(&profile);
    return figures;
}

static struct cost cost_now(void)
{
    struct profile profile = profile_now();
    struct cost cost = cost_of(&profile);

    profile_free(&profile);
    return cost;
}

static bool covers(struct figures figures, uint64_t ns)
{
    return figures.low_total_ns <= ns && ns <= figures.high_total_ns;
}

TEST(a_short_frequent_leaf_is_counted_exactly_and_timed_within_the_budget)
{
    start_with_budget("2%");
    run_leaves(1000000, 300, 200);

    struct figures leaf = figures_now("leaf");

    assert_int_equal(leaf.sums.count, 1000000);
    assert_int_equal(leaf.sums.timed + leaf.sums.estimate.runs, 1000000);
    assert_in_range(leaf.sums.timed, 20000, 100000);
    /* Only the runs since the last sample are missing. */
    assert_in_range(leaf.sums.total_ns, (1000000 - 254) * 300, UINT64_C(1000000) * 300);
    assert_true(covers(leaf, UINT64_C(1000000) * 300));
    assert_int_equal(leaf.mean_ns, 300);
    assert_int_equal(leaf.stddev_ns, 0);
    assert_in_range(cost_now().spent_percent * 100, 120, 200);
    assert_contains(text_report_text(), "Budget   2%, met");
    assert_contains(text_report_text(), "leaf [estimate 300 ms to 300 ms]");
    assert_contains(json_report_text(), "\"estimated\": true");
}

TEST(a_leaf_that_fits_the_budget_is_timed_every_time)
{
    start_with_budget("2%");
    run_leaves(100000, 300, 4000);
    assert_int_equal(figures_now("leaf").sums.timed, 100000);
    assert_no_notes();
}

TEST(nothing_is_sampled_without_a_budget)
{
    start_with_budget("off");
    run_leaves(100000, 300, 0);
    assert_int_equal(figures_now("leaf").sums.timed, 100000);
    assert_contains(json_report_text(), "\"budget\": null");
}

TEST(a_burst_spends_what_a_quiet_time_saved)
{
    start_with_budget("2%");
    for (int burst = 0; burst < 5; burst++) {
        run_span("idle", NS_PER_S);
        run_leaves(40000, 500, 500);
    }
    assert_int_equal(figures_now("leaf").sums.timed, 200000);
}

TEST(a_site_that_slows_down_is_timed_every_time_again)
{
    start_with_budget("2%");
    run_leaves(100000, 300, 0);
    run_leaves(1000, NS_PER_MS, 0);

    uint64_t timed = figures_now("leaf").sums.timed;

    run_leaves(1000, NS_PER_MS, 0);
    assert_int_equal(figures_now("leaf").sums.timed, timed + 1000);
}

TEST(spans_that_need_every_run_are_never_sampled)
{
    setenv("LAPSE_KEEP", "kept by name", true);
    setenv("LAPSE_DEADLINE", "due by name=1ms", true);
    start_with_budget("0.1%");

    lapse_team *team = lapse_team_new(1);
    lapse_site *teamed = lapse_site_get("team", NULL);
    lapse_site *sites[] = {lapse_site_get("kept", &(lapse_site_options){.flags = LAPSE_KEEP}),
                           lapse_site_get("due", &(lapse_site_options){.deadline_ns = NS_PER_MS}),
                           lapse_site_get("kept by name", NULL), lapse_site_get("due by name", NULL)};

    for (uint64_t run = 0; run < 30000; run++) {
        LAPSE_SCOPE("parent");
        lapse_team_span span = lapse_team_begin(team, 0, run, teamed);

        advance_ns(200);
        assert_int_equal(lapse_team_end(&span, NULL), 1);
        for (size_t index = 0; index < COUNT_OF(sites); index++) {
            lapse_begin(sites[index]);
            advance_ns(200);
            lapse_end();
        }
        run_leaf(200);
    }
    lapse_team_free(team);
    for (const char *const *name =
             (const char *[]){"parent", "team", "kept", "due", "kept by name", "due by name", NULL};
         *name; name++)
        assert_int_equal(figures_now(*name).sums.timed, 30000);
    assert_in_range(figures_now("leaf").sums.timed, 1, 15000);
}

TEST(the_report_says_when_counting_alone_is_over_the_budget)
{
    start_with_budget("2%");
    run_leaves(500000, 100, 0);
    assert_in_range(cost_now().counting_percent * 10, 49, 50);
    assert_contains(text_report_text(), "Counting alone is over the budget: it would take about 5.0%");
    assert_contains(json_report_text(), "\"met\": false");
}

TEST(the_report_says_when_spans_that_cannot_be_sampled_are_over_the_budget)
{
    start_with_budget("2%");
    for (int run = 0; run < 100000; run++) {
        LAPSE_SCOPE("due", .deadline_ns = NS_PER_MS);
        advance_ns(1000);
    }
    assert_contains(text_report_text(), "Measuring went over the budget");
}

TEST(the_most_frequent_site_gives_way_first)
{
    start_with_budget("2%");
    for (int round = 0; round < 2000; round++) {
        run_leaves(200, 800, 0);
        run_span("seldom", 300);
    }
    assert_int_equal(figures_now("seldom").sums.timed, 2000);
    assert_in_range(figures_now("leaf").sums.timed, 1, 100000);
}

static uint64_t binned_ns(const char *name, uint64_t *count)
{
    lapse_snapshot *snapshot;
    lapse_bin bins[10];
    uint64_t ns = 0;

    assert_int_equal(lapse_snapshot_take(&snapshot), 0);
    assert_int_equal(lapse_snapshot_bins(snapshot, name, 0, 0, bins, COUNT_OF(bins)), 0);
    lapse_snapshot_free(snapshot);
    *count = 0;
    for (size_t bin = 0; bin < COUNT_OF(bins); bin++) {
        ns += bins[bin].busy_ns;
        *count += bins[bin].count;
    }
    return ns;
}

/* The parents are both longer and shorter than a block of runs. */
TEST(an_estimate_comes_out_of_its_parents_self_time_in_the_tree_the_bins_and_the_phases)
{
    uint64_t seed = 1, count, shared_ns = 0, shared_runs = 0;

    start_with_budget("1%");
    for (int round = 0; round < 600; round++) {
        lapse_phase(round / 100 % 2 ? "odd" : "even");
        for (int parent = 0; parent < (round < 300 ? 1 : 100); parent++) {
            LAPSE_SCOPE("parent");
            for (int run = 0; run < (round < 300 ? 500 : 5); run++)
                run_leaves(1, 100 + next_random(&seed) % 400, 100);
        }
    }
    struct profile profile = profile_now();
    struct figures parent = profile_figures(&profile, "parent"), leaf = profile_figures(&profile, "leaf");

    assert_in_range(leaf.sums.timed, 1, 60000);
    assert_in_range(parent.sums.self_ns + leaf.sums.total_ns, parent.sums.total_ns - 2, parent.sums.total_ns + 2);
    assert_in_range(parent.sums.self_ns, 300000 * 90, 300000 * 110);
    /* Each of the ten bins is rounded. */
    assert_in_range(binned_ns("parent", &count), parent.sums.self_ns - 10, parent.sums.self_ns + 10);
    assert_in_range(binned_ns("leaf", &count), leaf.sums.self_ns - 10, leaf.sums.self_ns + 10);
    assert_in_range(count, 300000 - 10, 300000 + 10);
    for (size_t index = 0; index < PROFILE_COUNT(&profile, shares, share); index++) {
        shared_ns += (uint64_t)PROFILE_ITEMS(&profile, shares, share)[index].self_ns;
        shared_runs += PROFILE_ITEMS(&profile, shares, share)[index].count;
    }
    assert_in_range(shared_ns, parent.sums.total_ns - 10, parent.sums.total_ns + 10);
    assert_int_equal(shared_runs, 300000 + parent.sums.count);
    profile_free(&profile);
}

TEST(an_estimate_never_claims_more_time_than_passed)
{
    uint64_t seed = 2, start_ns;

    start_with_budget("0.1%");
    start_ns = lapse_now_ns();
    for (int run = 0; run < 500000; run++)
        run_leaf(next_random(&seed) % 2000 ? 100 : 50000);

    struct figures leaf = figures_now("leaf");

    assert_true(leaf.sums.total_ns <= lapse_now_ns() - start_ns);
    assert_true(covers(leaf, lapse_now_ns() - start_ns));
}

TEST(a_sample_that_was_preempted_widens_the_interval_and_hardly_moves_the_estimate)
{
    start_with_budget("0.1%");
    run_leaves(2000000, 200, 200);
    /* Every run is long, until one of them is a sample. */
    for (uint64_t timed = figures_now("leaf").sums.timed; figures_now("leaf").sums.timed == timed;)
        run_leaves(1, 2 * NS_PER_MS, 0);

    struct figures leaf = figures_now("leaf");

    assert_in_range(leaf.sums.total_ns, 400 * NS_PER_MS, 425 * NS_PER_MS);
    assert_true(leaf.high_total_ns > (uint128)600 * NS_PER_MS);
}

TEST(a_site_whose_first_child_comes_in_a_skipped_run_keeps_its_tree)
{
    lapse_site *site = lapse_site_get("mostly a leaf", NULL);
    uint64_t timed = 0;

    start_with_budget("1%");
    for (int run = 0; run < 150000; run++) {
        timed = run == 100000 ? figures_now("mostly a leaf").sums.timed : timed;
        lapse_begin(site);
        advance_ns(300);
        if (run == 100000)
            run_span("child", 100);
        lapse_end();
    }
    assert_int_equal(tree_row("mostly a leaf/child").total_ns, 100);
    assert_int_equal(tree_row("mostly a leaf").count, 150000);
    assert_in_range(figures_now("mostly a leaf").sums.timed - timed, 49999, 50000);
}

TEST(a_context_that_is_taken_in_a_skipped_run_has_that_run_as_its_parent)
{
    start_with_budget("1%");
    run_leaves(100000, 300, 100);
    for (uint64_t run = 0; run < 1000; run++) {
        LAPSE_SCOPE("leaf");
        lapse_span_add(lapse_context(), lapse_site_get("handed on", NULL), 0, 50, 0);
        advance_ns(300);
    }
    assert_int_equal(tree_row("leaf/handed on").count, 1000);
    assert_int_equal(tree_row("leaf").count, 101000);
    assert_int_equal(tree_size(), 3);
}

TEST(chains_of_next_and_amounts_of_work_stay_exact)
{
    start_with_budget("1%");
    for (int run = 0; run < 100000; run++) {
        LAPSE_SCOPE("a");
        advance_ns(100);
        lapse_work(3);
        LAPSE_NEXT("b");
        advance_ns(200);
        LAPSE_NEXT("due", .deadline_ns = NS_PER_MS);
        advance_ns(300);
        LAPSE_NEXT("with a child");
        run_leaf(100);
        LAPSE_NEXT("c");
        advance_ns(400);
    }
    const char *names[] = {"a", "b", "c"};

    for (size_t index = 0; index < COUNT_OF(names); index++) {
        struct figures figures = figures_now(names[index]);

        assert_int_equal(figures.sums.count, 100000);
        assert_in_range(figures.sums.timed, 1, 20000);
        assert_true(covers(figures, (UINT64_C(100) << index) * 100000));
        assert_in_range(figures.mean_ns, (99 << index), 100 << index);
    }
    assert_int_equal(tree_row("a").work, 300000);
    assert_int_equal(tree_row("due").total_ns, 300 * 100000);
    assert_int_equal(tree_row("with a child").total_ns, 100 * 100000);
    assert_int_equal(tree_size(), 7);
}

TEST(pauses_switches_and_resets_apply_to_skipped_runs)
{
    start_with_budget("1%");
    run_leaves(100000, 300, 100);
    lapse_reset();
    run_leaves(100000, 300, 100);
    lapse_pause();
    run_leaves(1000, 300, 100);
    lapse_resume();
    lapse_switch("leaf", false);
    run_leaves(1000, 300, 100);
    lapse_switch("leaf", true);
    run_leaves(100000, 300, 100);
    assert_int_equal(figures_now("leaf").sums.count, 200000);
    assert_true(covers(figures_now("leaf"), UINT64_C(200000) * 300));
    assert_in_range(figures_now("leaf").sums.total_ns, 199000 * 300, UINT64_C(200000) * 300);
}

TEST(the_system_clock_is_sampled_too)
{
    setenv("LAPSE_CLOCK", "system", true);
    start_with_budget("2%");
    run_leaves(200000, 300, 200);
    assert_int_equal(figures_now("leaf").sums.count, 200000);
    assert_in_range(figures_now("leaf").sums.timed, 1, 50000);
}

TEST(a_node_that_is_held_in_fast_gear_is_sampled_too)
{
    setenv("LAPSE_CLOCK", "fast", true);
    start_with_budget("2%");
    run_leaves(100, 300, NS_PER_MS);
    run_leaves(500000, 300, 200);
    assert_int_equal(figures_now("leaf").sums.count, 500100);
    assert_in_range(figures_now("leaf").sums.timed, 1, 150000);
}

/* ---- How often the interval holds the truth ---- */

typedef uint64_t durations(uint64_t run, uint64_t *seed);

static uint64_t even(uint64_t run, uint64_t *seed)
{
    return (void)run, 100 + next_random(seed) % 400;
}

/* Each halving of the chance is a run half as long again: the variance is not finite. */
static uint64_t heavy_tailed(uint64_t run, uint64_t *seed)
{
    uint64_t ns = 100;

    for (int doublings = __builtin_ctzll(next_random(seed) >> 8 | 1 << 14); doublings > 0; doublings--)
        ns += ns / 2;
    return (void)run, ns;
}

static uint64_t rarely_long(uint64_t run, uint64_t *seed)
{
    return (void)run, next_random(seed) % 200 ? 200 : 20000;
}

/* The period is that of the blocks. */
static uint64_t one_in_128_is_long(uint64_t run, uint64_t *seed)
{
    return (void)seed, run % 128 ? 200 : 5000;
}

static uint64_t alternating(uint64_t run, uint64_t *seed)
{
    return (void)seed, run % 2 ? 100 : 500;
}

static uint64_t sawtooth(uint64_t run, uint64_t *seed)
{
    return (void)seed, 100 + run % 1000 / 2;
}

static void assert_covered(const char *name, durations *duration, bool moderate)
{
    uint64_t seed = 7, covered = 0, close = 0;
    double width = 0;

    start_with_budget("0.1%");
    run_leaves(100000, 300, 300);
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t true_ns = 0;

        lapse_reset();
        for (uint64_t run = 0; run < 200000; run++) {
            uint64_t ns = duration(run, &seed);

            run_leaves(1, ns, 300);
            true_ns += ns;
        }
        struct figures leaf = figures_now("leaf");

        assert_in_range(leaf.sums.timed, 1500, 1700);
        covered += covers(leaf, true_ns);
        close +=
            leaf.sums.total_ns * 100 >= (uint128)true_ns * 97 && leaf.sums.total_ns * 100 <= (uint128)true_ns * 103;
        width += percent_of(leaf.high_total_ns - leaf.low_total_ns, true_ns) / TRIALS;
    }
    print_message("%s: of %d totals, %d in their interval, which is %.1f%% wide; %d within 3%%\n", name, TRIALS,
                  (int)covered, width, (int)close);
    /* 95%, less two standard errors of the count. */
    assert_in_range(covered, TRIALS * 92 / 100 - (TRIALS < 100), TRIALS);
    assert_true(!moderate || (close >= TRIALS * 9 / 10 && width < 8));
}

#define COVERAGE_TEST(duration, moderate)              \
    TEST(the_interval_holds_the_truth_##duration)      \
    {                                                  \
        assert_covered(#duration, duration, moderate); \
    }

COVERAGE_TEST(even, true)
COVERAGE_TEST(sawtooth, true)
COVERAGE_TEST(alternating, false)
COVERAGE_TEST(one_in_128_is_long, false)
COVERAGE_TEST(rarely_long, false)
COVERAGE_TEST(heavy_tailed, false)
