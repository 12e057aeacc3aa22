/* Bins, phases and teams. */
#include "fixture.h"

#define MS NS_PER_MS

/* Starts recording, and lets time pass to the first edge, so that the test's time 0 is at 1 ms. */
static void start_on_an_edge(void)
{
    start_recording();
    sleep_ns(MS - age_at(lapse_now_ns()));
}

static void read_bins(const char *name, uint64_t from_ns, uint64_t to_ns, lapse_bin *bins, size_t count)
{
    lapse_snapshot *snapshot;

    assert_int_equal(lapse_snapshot_take(&snapshot), 0);
    assert_int_equal(lapse_snapshot_bins(snapshot, name, from_ns, to_ns, bins, count), 0);
    lapse_snapshot_free(snapshot);
}

static void assert_busy_us(const char *name, const uint64_t wanted[6])
{
    lapse_bin bins[6];

    read_bins(name, MS, 7 * MS, bins, 6);
    for (size_t index = 0; index < 6; index++)
        assert_int_equal(bins[index].busy_ns + bins[index].idle_ns, wanted[index] * NS_PER_US);
}

TEST(a_span_is_split_over_the_bins_that_it_crosses_whether_open_or_finished)
{
    static const uint64_t outer[] = {500, 0, 250, 1000, 0, 0}, inner[] = {500, 1000, 750, 0, 0, 0},
                          wait[] = {0, 0, 0, 0, 1000, 500};
    lapse_bin bins[6];

    start_on_an_edge();
    {
        LAPSE_SCOPE("outer");
        advance_ns(MS / 2);
        run_span("inner", 2250 * NS_PER_US);
        advance_ns(1250 * NS_PER_US);
        LAPSE_SCOPE("wait", .kind = LAPSE_WAIT);
        advance_ns(1500 * NS_PER_US);
        assert_busy_us("outer", outer);
        assert_busy_us("wait", wait);
    }
    sleep_ns(10 * MS);
    assert_busy_us("outer", outer);
    assert_busy_us("inner", inner);
    assert_busy_us("wait", wait);
    read_bins(NULL, MS, 7 * MS, bins, 6);
    assert_int_equal(bins[2].count, 1);
    assert_int_equal(bins[5].count, 2);
    assert_int_equal(bins[4].idle_ns, MS);
    assert_int_equal(bins[4].busy_ns, 0);
}

#define MODEL_MS 40000

/* What each of three sites had of each millisecond, worked out step by step. */
static uint64_t model[3][MODEL_MS];

static void pass_time(int site, uint64_t ns)
{
    while (ns > 0) {
        uint64_t age_ns = age_at(lapse_now_ns()), part_ns = LESSER(ns, MS - age_ns % MS);

        if (site >= 0)
            model[site][age_ns / MS] += part_ns;
        advance_ns(part_ns);
        ns -= part_ns;
    }
}

static void assert_bins_match_model(const char *const names[3])
{
    uint64_t age_ms = age_at(lapse_now_ns()) / MS, width = 1;
    lapse_bin bins[256];

    while (age_ms >= width * 256)
        width *= 2;

    size_t count = age_ms / width + 1;

    for (size_t site = 0; site < 3; site++) {
        lapse_figures row = flat_row(names[site]);
        uint64_t spans = 0;

        read_bins(names[site], 0, count * width * MS, bins, count);
        for (size_t bin = 0; bin < count; bin++) {
            uint64_t wanted_ns = 0;

            for (uint64_t ms = bin * width; ms < (bin + 1) * width; ms++)
                wanted_ns += model[site][ms];
            assert_int_equal(bins[bin].busy_ns, wanted_ns);
            spans += bins[bin].count;
        }
        assert_int_equal(spans, row.count);
    }
}

TEST(bins_hold_exactly_what_happened_in_them_through_every_merge)
{
    static const char *const names[] = {"a", "b", "c"};
    uint64_t seed = 5;
    int stack[5] = {-1}, depth = 0;

    start_recording();
    for (int site = 0; site < 3; site++)
        run_span(names[site], 0);
    for (int step = 1; age_at(lapse_now_ns()) < 20000 * MS; step++) {
        uint64_t choice = next_random(&seed) % 1000;

        if (depth == 0 || (depth < 4 && next_random(&seed) % 2)) {
            stack[++depth] = (int)(next_random(&seed) % 3);
            lapse_push(names[stack[depth]]);
        } else {
            lapse_pop();
            depth--;
        }
        pass_time(stack[depth], next_random(&seed) % (choice == 0 && step > 3000 ? 1500 * MS
                                                      : choice < 30              ? 9 * MS
                                                                                 : 100000));
        if (step % 293 == 0)
            assert_bins_match_model(names);
    }
    assert_bins_match_model(names);
}

TEST(any_grid_conserves_time_and_counts)
{
    lapse_bin bins[997];

    start_recording();
    for (uint64_t index = 0; index < 5000; index++)
        run_span("step", 1000 + index * 37);
    for (size_t count = 1; count <= 997; count += 83) {
        uint64_t busy_ns = 0, spans = 0;

        read_bins(NULL, 0, 0, bins, count);
        for (size_t index = 0; index < count; index++) {
            busy_ns += bins[index].busy_ns;
            spans += bins[index].count;
        }
        assert_int_equal(busy_ns, tree_row("step").self_ns);
        assert_int_equal(spans, 5000);
    }
}

static void *run_task(void *unused)
{
    run_span("task", 300 * NS_PER_US);
    return unused;
}

TEST(bins_are_conserved_past_the_limits_of_threads_and_rows)
{
    lapse_bin bin;

    start_recording();
    for (int index = 0; index < 400; index++)
        run_on_thread(run_task, NULL);
    for (int index = 0; index < 3 * 2100; index++) {
        char name[32];

        snprintf(name, sizeof name, "site %d", index % 2100);
        run_span(name, 10 * NS_PER_US);
    }
    read_bins(NULL, 0, 0, &bin, 1);
    assert_int_equal(bin.busy_ns, (400 * 300 + 3 * 2100 * 10) * NS_PER_US);
    assert_int_equal(bin.count, 400 + 3 * 2100);
    assert_contains(json_report_text(), "more than 2,048 paths over time");
}

static void *step_once(void *ns)
{
    run_span("step", *(uint64_t *)ns);
    return NULL;
}

TEST(a_span_counts_in_the_phase_in_which_it_ends_and_a_phase_adds_up_when_it_returns)
{
    start_recording();
    run_span("step", 9000);
    lapse_push("long");
    lapse_phase("solve");
    run_span("step", 100);
    lapse_phase("write");
    run_span("step", 7);
    lapse_pop();
    lapse_phase("solve");
    run_on_thread(step_once, &(uint64_t){40});
    run_span("step", 300);

    const char *json = json_report_text();

    assert_contains(
        json,
        "\"count\": 2, \"total_ns\": 440, \"min_ns\": 100, \"max_ns\": 340,\n\"sites\": [\n"
        "{\"name\": \"step\", \"count\": 3, \"total_ns\": 440, \"self_ns\": 440, \"min_ns\": 40, \"max_ns\": 300}]}");
    assert_contains(
        json, "{\"name\": \"step\", \"count\": 1, \"total_ns\": 7, \"self_ns\": 7, \"min_ns\": 7, \"max_ns\": 7},\n"
              "{\"name\": \"long\", \"count\": 1, \"total_ns\": 107, \"self_ns\": 0,");
    assert_int_equal(flat_row("step").min_ns, 7);
    assert_int_equal(flat_row("step").max_ns, 9000);
}

static int run_member(lapse_team *team, uint32_t member, uint64_t run, uint64_t ns, lapse_team_run *result)
{
    lapse_team_span span = lapse_team_begin(team, member, run, lapse_site_get("matmul", NULL));

    advance_ns(ns);
    return lapse_team_end(&span, result);
}

TEST(each_run_of_a_team_yields_its_slowest_member_and_the_time_lost)
{
    lapse_team_run run;

    start_recording();

    lapse_team *team = lapse_team_new(3);

    assert_int_equal(run_member(team, 0, 0, 100, &run), 0);
    assert_int_equal(run_member(team, 0, 1, 10, &run), 0);
    assert_int_equal(run_member(team, 2, 0, 400, &run), 0);
    assert_int_equal(run_member(team, 1, 0, 250, &run), 1);
    assert_int_equal(run.slowest_ns, 400);
    assert_int_equal(run.slowest_member, 2);
    assert_int_equal(run.lost_ns, 450);
    assert_int_equal(run.finished, 3);
    run_member(team, 1, 1, 30, NULL);
    lapse_team_free(team);
    assert_int_equal(tree_row("matmul").total_ns, 790);
    assert_contains(json_report_text(),
                    "{\"path\": [\"matmul\"], \"runs\": 2, \"short_runs\": 1, \"members\": 3, \"finished\": 5, "
                    "\"slowest_ns\": 430, "
                    "\"longest_ns\": 400, \"work_ns\": 790, \"lost_ns\": 470, \"slowest_member\": 2}");
}

TEST(runs_that_a_member_never_joins_are_all_counted)
{
    start_recording();

    lapse_team *team = lapse_team_new(2);

    for (uint64_t run = 0; run < 1000; run++)
        run_member(team, 0, run, 5, NULL);
    run_member(team, 1, 3, 5, NULL);
    run_member(team, 2, 999, 5, NULL);
    lapse_team_free(team);
    assert_contains(json_report_text(), "\"runs\": 1000, \"short_runs\": 1000, \"members\": 2, \"finished\": 1000,");
    assert_contains(json_report_text(), "\"dropped\": 2,");
}
