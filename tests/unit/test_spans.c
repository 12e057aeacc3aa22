#include "fixture.h"

TEST(a_child_is_taken_out_of_its_parents_self_time)
{
    start_recording();
    {
        LAPSE_SCOPE("outer", .kind = LAPSE_IO);
        advance_ns(100);
        run_span("inner", 30);
        run_span("inner", 50);
    }
    lapse_figures outer = tree_row("outer"), inner = tree_row("outer/inner");

    assert_int_equal(outer.kind, LAPSE_IO);
    assert_int_equal(outer.count, 1);
    assert_int_equal(outer.total_ns, 180);
    assert_int_equal(outer.self_ns, 100);
    assert_int_equal(inner.count, 2);
    assert_int_equal(inner.self_ns, 80);
    assert_int_equal(inner.min_ns, 30);
    assert_int_equal(inner.max_ns, 50);
    assert_int_equal(inner.stddev_ns, 10);
    assert_int_equal(tree_size(), 2);
    assert_no_notes();
}

TEST(two_scopes_fit_in_one_block)
{
    start_recording();
    {
        LAPSE_SCOPE("first");
        advance_ns(1);
        LAPSE_SCOPE("second");
        advance_ns(2);
    }
    assert_int_equal(tree_row("first").total_ns, 3);
    assert_int_equal(tree_row("first/second").total_ns, 2);
}

TEST(recursion_counts_time_once)
{
    start_recording();
    lapse_push("walk");
    advance_ns(100);
    {
        LAPSE_SCOPE("visit");
        LAPSE_SCOPE("walk"); /* another site of the same name */
        advance_ns(30);
    }
    lapse_pop();

    lapse_figures walk = flat_row("walk");

    assert_int_equal(walk.count, 2);
    assert_int_equal(walk.total_ns, 130);
    assert_int_equal(walk.self_ns, 130);
}

TEST(next_leaves_no_gap_between_spans)
{
    start_recording();
    lapse_push("frame");
    for (int round = 0; round < 3; round++) {
        LAPSE_BEGIN("read");
        advance_ns(7);
        LAPSE_NEXT("decode");
        advance_ns(11);
        LAPSE_END();
    }
    lapse_pop();
    assert_int_equal(tree_row("frame/read").total_ns, 21);
    assert_int_equal(tree_row("frame/decode").total_ns, 33);
    assert_int_equal(tree_row("frame").self_ns, 0);
}

TEST(a_run_time_name_is_known_by_its_bytes_not_its_address)
{
    char name[] = "level 1", copy[] = "level 2";

    start_recording();
    run_span(name, 1);
    name[6] = '2';
    run_span(name, 2);
    run_span(copy, 4);
    assert_int_equal(tree_row("level 1").total_ns, 1);
    assert_int_equal(tree_row("level 2").total_ns, 6);
}

TEST(a_renamed_site_takes_its_spans_along)
{
    lapse_site *timer = lapse_site_get("timer 1", NULL), *early = lapse_site_get("timer 2", NULL);

    assert_int_equal(lapse_site_rename(early, "encode"), 0);
    start_recording();
    lapse_span_add(NULL, early, 0, 3, 0);
    lapse_span_add(NULL, timer, 0, 5, 0);
    for (int round = 0; round < 100; round++)
        assert_int_equal(lapse_site_rename(timer, "decode"), 0);
    lapse_span_add(NULL, timer, 0, 6, 0);
    assert_int_equal(tree_row("decode").total_ns, 11);
    assert_int_equal(tree_row("encode").total_ns, 3);
    assert_int_equal(tree_size(), 2);
    for (int change = 1; change <= LAPSE_MAX_RENAMES; change++)
        assert_int_equal(lapse_site_rename(timer, change % 2 ? "a" : "b"), change < LAPSE_MAX_RENAMES ? 0 : -ENOSPC);
}

TEST(an_open_span_is_apart_from_the_finished_ones)
{
    start_recording();
    run_span("step", 10);
    lapse_push("step");
    advance_ns(25);

    lapse_figures step = tree_row("step");

    assert_int_equal(step.count, 1);
    assert_int_equal(step.total_ns, 10);
    assert_int_equal(step.open, 1);
    assert_int_equal(step.open_ns, 25);
    assert_contains(text_report_text(), "Open now");
}

TEST(only_a_span_longer_than_its_deadline_misses_it)
{
    start_recording();
    for (uint64_t ns = 498; ns <= 503; ns++) {
        LAPSE_SCOPE("slot", .deadline_ns = 500);
        advance_ns(ns);
    }
    assert_int_equal(tree_row("slot").missed, 3);
}

TEST(work_is_shown_as_a_rate)
{
    start_recording();
    for (int round = 0; round < 2; round++) {
        LAPSE_SCOPE("send", .unit = "bytes");
        advance_ns(NS_PER_S);
        lapse_work(3 << 20);
    }
    assert_int_equal(tree_row("send").work, 6 << 20);
    assert_contains(text_report_text(), "3.00 MiB/s");
}

TEST(a_span_of_years_is_exact)
{
    const uint64_t years_ns = NS_PER_S * 3600 * 24 * 365 * 10;

    start_recording();
    run_span("service", years_ns);
    run_span("service", years_ns + 2000);
    assert_int_equal(tree_row("service").total_ns, 2 * years_ns + 2000);
    assert_int_equal(tree_row("service").stddev_ns, 1000);
}

static int rising(const void *left, const void *right)
{
    return ORDER_OF(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void assert_within_two_percent(uint64_t found, uint64_t wanted)
{
    assert_in_range(found, wanted - wanted / 50, wanted + wanted / 50);
}

TEST(percentiles_are_within_two_percent_at_every_scale)
{
    uint64_t seed = 1, durations[1000];

    start_recording();
    for (unsigned bits = 2; bits <= 36; bits++) {
        char name[16];
        uint64_t total = 0;

        snprintf(name, sizeof name, "%u bits", bits);
        for (size_t index = 0; index < COUNT_OF(durations); index++) {
            uint64_t skew = next_random(&seed) % 4;

            durations[index] = next_random(&seed) >> (64 - bits) >> skew;
            total += durations[index];
            run_span(name, durations[index]);
        }
        qsort(durations, COUNT_OF(durations), sizeof *durations, rising);

        lapse_figures row = tree_row(name);

        assert_int_equal(row.total_ns, total);
        assert_int_equal(row.min_ns, durations[0]);
        assert_int_equal(row.max_ns, durations[999]);
        assert_within_two_percent(row.p50_ns, durations[499]);
        assert_within_two_percent(row.p90_ns, durations[899]);
        assert_within_two_percent(row.p99_ns, durations[989]);
    }
}

TEST(self_times_add_up_to_the_time_in_spans)
{
    static const char *const names[] = {"a", "b", "c"};
    uint64_t seed = 2, in_spans_ns = 0, self_ns = 0, begun = 0, counted = 0;
    unsigned depth = 0;

    start_recording();
    for (int step = 0; step < 20000 || depth > 0; step++) {
        uint64_t ns = next_random(&seed) % 5000;

        if (step < 20000 && (depth == 0 || (depth < 5 && next_random(&seed) % 2))) {
            lapse_push(names[next_random(&seed) % 3]);
            depth++, begun++;
        } else {
            lapse_pop();
            depth--;
        }
        advance_ns(ns);
        in_spans_ns += depth > 0 ? ns : 0;
    }
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        lapse_figures row = flat_row(names[index]);

        assert_in_range(row.total_ns, row.self_ns, in_spans_ns);
        self_ns += row.self_ns;
        counted += row.count;
    }
    assert_int_equal(self_ns, in_spans_ns);
    assert_int_equal(counted, begun);
}

TEST(calls_keep_errno)
{
    start_recording();
    errno = EDOM;
    run_span("first visit", 20 * NS_PER_MS);
    lapse_gauge("level", 1, NULL);
    lapse_label("key", "value");
    assert_int_equal(lapse_save("no/such/folder"), -ENOENT);
    assert_int_equal(errno, EDOM);
}

TEST(while_not_recording_nothing_is_evaluated_or_kept)
{
    lapse_snapshot *snapshot;
    int evaluated = 0;

    {
        LAPSE_SCOPE("early", .deadline_ns = (uint64_t)++evaluated);
        LAPSE_SCOPE_NAMED(++evaluated ? "a" : "b");
    }
    assert_int_equal(evaluated, 0);
    assert_int_equal(lapse_recording(), 0);
    assert_int_equal(lapse_snapshot_take(&snapshot), -ENODATA);
    start_recording();
    assert_int_equal(lapse_recording(), 1);
    assert_int_equal(tree_size(), 0);
}

TEST(options_from_a_later_release_are_refused_only_if_set)
{
    struct {
        lapse_start_options known;
        uint64_t later;
    } options = {.known.size = sizeof options, .later = 1};

    assert_int_equal(lapse_start(&options.known), -E2BIG);
    options.later = 0;
    assert_int_equal(lapse_start(&options.known), 0);
}

TEST(a_program_can_print_its_report)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length), *full = fopen("/dev/full", "w");

    start_recording();
    run_span("solve", 1500);
    assert_int_equal(lapse_print(stream), 0);
    assert_contains(text, "1.50 us");
    assert_int_equal(lapse_print(full), -ENOSPC);
    fclose(stream);
    fclose(full);
    free(text);
}
