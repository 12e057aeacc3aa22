/* What stands out in a profile, and the bars of a histogram. */
#include "fixture.h"
#include "profile/bars.h"
#include "profile/findings.h"

#define US NS_PER_US
#define MS NS_PER_MS

static char found_name[64];

static struct profile load_recording(void)
{
    struct buffer image = saved_image();
    struct profile profile = load_bytes(image.bytes, image.length);

    buffer_free(&image);
    return profile;
}

/* The first of this kind, whose site's name goes to `found_name`. Its figure is -1 if there is none. */
static struct finding find_at_cost(enum finding_kind kind, uint64_t span_cost_ns)
{
    struct profile profile = load_recording();
    struct finding found = {.site = NO_INDEX, .figure = -1};
    struct buffer findings = {0};
    struct summary summary;
    struct rows sites;

    assert_int_equal(summarise(&summary, &profile), 0);
    summary.cost.ns = summary.spans * span_cost_ns;
    assert_int_equal(rows_select(&sites, &profile, ALL_THREADS, &(struct selection){.flat = true}), 0);
    assert_int_equal(findings_list(&findings, &profile, &summary, &sites), 0);
    for (size_t index = BUFFER_COUNT(&findings, struct finding); index-- > 0;)
        if (BUFFER_ITEMS(&findings, struct finding)[index].kind == kind)
            found = BUFFER_ITEMS(&findings, struct finding)[index];
    snprintf(found_name, sizeof found_name, "%s",
             found.site == NO_INDEX ? "" : profile_site_at(&profile, found.site)->name);
    buffer_free(&findings);
    rows_free(&sites);
    profile_free(&profile);
    return found;
}

static struct finding find(enum finding_kind kind)
{
    return find_at_cost(kind, 0);
}

static void run_many(const char *name, int count, uint64_t ns)
{
    for (int index = 0; index < count; index++)
        run_span(name, ns);
}

static void run_slot(uint64_t ns)
{
    LAPSE_SCOPE("slot", .deadline_ns = 500 * US);
    advance_ns(ns);
}

TEST(the_top_cost_is_neither_a_parent_nor_a_wait_nor_async)
{
    lapse_site_options gpu = {.size = sizeof gpu, .kind = LAPSE_GPU};

    start_recording();
    lapse_push("main");
    run_many("solve", 3, 10 * MS);
    run_span("read", 20 * MS);
    LAPSE_BEGIN("idle", .kind = LAPSE_WAIT);
    advance_ns(50 * MS);
    LAPSE_END();
    lapse_pop();
    lapse_span_add(NULL, lapse_site_get("request", NULL), 0, 900 * MS, 0);
    lapse_span_add(NULL, lapse_site_get("gemm", &gpu), 0, 300 * MS, 0);
    lapse_span_add(NULL, lapse_site_get("norm", &gpu), 0, 100 * MS, 0);

    struct finding top = find(FINDING_TOP_COST);

    assert_string_equal(found_name, "solve");
    assert_float_equal(top.figure, 30, 0.001);
    assert_int_equal(top.count, 3);
    assert_int_equal(top.time_ns, 30 * MS);
    assert_float_equal(find(FINDING_TOP_GPU).figure, 75, 0.001);
    assert_string_equal(found_name, "gemm");
}

TEST(deadlines_are_met_until_one_is_missed)
{
    start_recording();
    run_slot(100 * US);
    run_slot(400 * US);
    assert_float_equal(find(FINDING_MET).figure, 80, 0.001);
    assert_true(find(FINDING_MISSED).figure < 0);
    run_slot(700 * US);

    struct finding missed = find(FINDING_MISSED);

    assert_float_equal(missed.figure, 1, 0);
    assert_int_equal(missed.count, 3);
    assert_int_equal(missed.time_ns, 700 * US);
    assert_true(find(FINDING_MET).figure < 0);
}

TEST(one_outlier_is_no_tail_but_two_runs_in_a_hundred_are)
{
    start_recording();
    run_many("decode", 979, 100 * US);
    run_span("decode", 2 * MS);
    assert_true(find(FINDING_TAIL).figure < 0);
    run_many("decode", 20, 2 * MS);

    struct finding tail = find(FINDING_TAIL);

    assert_string_equal(found_name, "decode");
    assert_float_equal(tail.figure, 20, 0.6);
    assert_int_equal(tail.count, 100);
}

TEST(a_tail_that_takes_little_of_the_run_is_passed_over)
{
    start_recording();
    run_many("log", 4990, 10 * US);
    run_many("log", 10, 1 * MS);
    assert_int_equal(find(FINDING_TAIL).count, 1000);
    run_span("solve", 10 * NS_PER_S);
    assert_true(find(FINDING_TAIL).figure < 0);
}

TEST(a_frequent_span_under_ten_times_its_cost_is_too_small)
{
    start_recording();
    run_many("rare", 999, 20);
    run_many("large", 3000, 400);
    assert_true(find_at_cost(FINDING_TOO_SMALL, 40).figure < 0);
    run_many("tiny", 2000, 390);
    assert_float_equal(find_at_cost(FINDING_TOO_SMALL, 40).figure, 390, 0);
    assert_string_equal(found_name, "tiny");
}

TEST(time_outside_spans_is_named_from_a_quarter_on)
{
    start_recording();
    run_span("work", 8 * NS_PER_S);
    advance_ns(2 * NS_PER_S);
    assert_true(find(FINDING_UNSEEN).figure < 0);
    advance_ns(6 * NS_PER_S);
    assert_float_equal(find(FINDING_UNSEEN).figure, 50, 0.1);
}

static void *sweep(void *ms)
{
    run_span("sweep", *(uint64_t *)ms * MS);
    return NULL;
}

TEST(threads_are_compared_only_where_they_run_the_same_site)
{
    start_recording();
    run_span("read", 300 * MS);
    run_on_thread(sweep, &(uint64_t){100});
    run_on_thread(sweep, &(uint64_t){100});
    assert_true(find(FINDING_IMBALANCE).figure < 0);
    run_on_thread(sweep, &(uint64_t){400});

    struct finding uneven = find(FINDING_IMBALANCE);

    assert_string_equal(found_name, "sweep");
    assert_float_equal(uneven.figure, 100, 0.001);
    assert_int_equal(uneven.usual_ns, 200 * MS);
}

TEST(a_team_that_is_uneven_in_each_run_is_found_though_its_totals_are_even)
{
    lapse_site *site;

    start_recording();
    site = lapse_site_get("sweep", NULL);
    run_span("sweep", 60 * MS);
    lapse_team_add(NULL, site, (const uint64_t[]){10 * MS, 10 * MS}, 2);
    assert_true(find(FINDING_TEAM).figure < 0);
    lapse_team_add(NULL, site, (const uint64_t[]){20 * MS, 5 * MS}, 2);
    lapse_team_add(NULL, site, (const uint64_t[]){5 * MS, 20 * MS}, 2);
    assert_float_equal(find(FINDING_TEAM).figure, 30, 0.001);
}

TEST(bars_hold_every_span_however_few_they_are)
{
    const uint64_t durations_ns[] = {0, 1, 63, 64, 1000, 1001, 5 * MS, 3600 * NS_PER_S};
    struct bar_maker maker;

    start_recording();
    for (size_t index = 0; index < COUNT_OF(durations_ns); index++)
        lapse_span_add(NULL, lapse_site_get("span", NULL), 0, durations_ns[index], 0);

    struct profile profile = load_recording();

    assert_true(bar_maker_open(&maker, &profile));
    for (unsigned most = 2; most < 200; most += 7) {
        size_t next = 0;

        bars_make(&maker, 0, most);
        assert_in_range(BUFFER_COUNT(&maker.bars, struct bar), 1, most);
        for (size_t index = 0; index < BUFFER_COUNT(&maker.bars, struct bar); index++) {
            const struct bar *bar = &BUFFER_ITEMS(&maker.bars, struct bar)[index];

            for (uint64_t left = bar->count; left > 0 && next < COUNT_OF(durations_ns); left--)
                assert_in_range(durations_ns[next++], bar->from_ns, bar->to_ns - 1);
        }
        assert_int_equal(next, COUNT_OF(durations_ns));
    }
    bar_maker_close(&maker);
    profile_free(&profile);
}
