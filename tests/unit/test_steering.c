/* Pausing, resetting and switching sites, from inside the process and as another process does it. */
#include "fixture.h"
#include "record/process.h"
#include "segment/control.h"

TEST(pausing_inside_open_spans_gives_no_warning_and_no_false_path)
{
    start_recording();
    {
        LAPSE_SCOPE("main");
        advance_ns(10);
        lapse_pause();
        run_span("unseen", 1000);
        LAPSE_BEGIN("skipped");
        LAPSE_NEXT("frame");
        lapse_work(5);
        lapse_mark("unseen mark");
        lapse_resume();
        run_span("seen", 7);
        LAPSE_NEXT("next frame");
        advance_ns(3);
        LAPSE_END();
    }
    assert_int_equal(tree_row("main").total_ns, 1020);
    assert_int_equal(tree_row("main").self_ns, 10);
    assert_int_equal(tree_row("main/frame").count + tree_row("main/frame").work, 0);
    assert_int_equal(tree_row("main/frame/seen").total_ns, 7);
    assert_int_equal(tree_row("main/next frame").total_ns, 3);
    assert_int_equal(tree_size(), 4);
    assert_contains(json_report_text(), "\"marks\": [],");
    assert_contains(json_report_text(), "\"notes\": [\n\"Recording was paused for 1.00 us; spans that began then are "
                                        "left out, and that time counts as unseen.\"]");
}

TEST(a_span_that_ends_during_a_pause_is_recorded_whole)
{
    start_recording();
    lapse_push("open");

    lapse_async early = lapse_async_begin(lapse_site_get("early", NULL));

    advance_ns(10);
    lapse_pause();

    lapse_async late = lapse_async_begin(lapse_site_get("late", NULL));

    advance_ns(90);
    lapse_async_end(&early, 0);
    lapse_async_end(&late, 0);
    lapse_span_add(NULL, lapse_site_get("added", NULL), 0, 5, 0);
    lapse_pop();
    assert_int_equal(tree_row("open").total_ns, 100);
    assert_int_equal(tree_row("open").self_ns, 10);
    assert_int_equal(tree_row("open/early").total_ns, 100);
    assert_int_equal(tree_size(), 2);
}

TEST(a_pause_from_outside_holds_for_a_thread_that_was_idle)
{
    start_recording();
    run_span("step", 5);
    control_pause(process_control(), true);
    sleep_ns(15 * NS_PER_MS);
    run_span("step", 100);
    run_span("step", 100);
    control_pause(process_control(), false);
    run_span("step", 6);
    assert_int_equal(tree_row("step").total_ns, 11);
}

static void *run_task(void *unused)
{
    run_span("task", 1000);
    return unused;
}

TEST(a_reset_forgets_every_thread_and_keeps_open_spans)
{
    start_recording();
    for (int index = 0; index < 300; index++)
        run_on_thread(run_task, NULL);
    lapse_push("main");
    run_span("step", 1000);
    lapse_gauge("level", 9, NULL);
    {
        LAPSE_SCOPE("late", .deadline_ns = 1);
        advance_ns(5);
    }
    control_reset(process_control());
    assert_int_equal(tree_size(), 1);
    assert_contains(json_report_text(), "\"misses\": [],");
    assert_contains(json_report_text(), "\"gauges\": [],");
    sleep_ns(15 * NS_PER_MS);
    run_span("step", 20);
    run_on_thread(run_task, NULL);
    lapse_gauge("level", 2, NULL);
    lapse_pop();

    lapse_figures step = tree_row("main/step");

    assert_int_equal(step.count, 1);
    assert_int_equal(step.max_ns, 20);
    assert_int_equal(step.p99_ns, 20);
    assert_int_equal(tree_row("task").count, 1);
    assert_int_equal(tree_row("main").total_ns, 15 * NS_PER_MS + 2025);
    assert_contains(json_report_text(), "\"min\": 2, \"mean\": 2, \"max\": 2");
    assert_contains(json_report_text(), "The figures were reset");
}

static void run_frame(void)
{
    LAPSE_SCOPE("frame");
    LAPSE_SCOPE("fft forward");
    advance_ns(10);
    run_span("twiddle", 1);
}

TEST(the_time_of_a_site_that_is_off_falls_to_its_parent_and_its_children_keep_their_path)
{
    start_recording();
    run_frame();
    assert_int_equal(lapse_switch("FFT*", 0), 0);
    run_frame();
    run_frame();
    assert_int_equal(lapse_switch("fft forward", 1), 0);
    run_frame();
    assert_int_equal(tree_row("frame/fft forward").count, 2);
    assert_int_equal(tree_row("frame/fft forward/twiddle").count, 4);
    assert_int_equal(tree_row("frame").self_ns, 20);
    assert_int_equal(tree_size(), 3);
}

TEST(a_thread_with_every_site_off_learns_that_they_are_on_again)
{
    start_recording();
    lapse_switch("*", 0);
    run_frame();
    control_switch(process_control(), "*", true);
    run_frame();
    assert_int_equal(tree_row("frame").count, 1);
}

TEST(the_limits_of_switching_are_errors)
{
    char name[200] = "";

    start_recording();
    assert_int_equal(lapse_switch(" ", 0), -EINVAL);
    assert_int_equal(lapse_switch(memset(name, 'x', 128), 0), -ENAMETOOLONG);
    for (int index = 0; index <= 64; index++) {
        snprintf(name, sizeof name, "site %d", index);
        assert_int_equal(lapse_switch(name, 0), index < 64 ? 0 : -ENOSPC);
        assert_int_equal(lapse_switch("site 0", index % 2), 0);
    }
}

static void recurse(int levels)
{
    LAPSE_SCOPE("recurse");
    if (levels > 1)
        recurse(levels - 1);
}

TEST(runaway_recursion_during_a_pause_does_no_harm)
{
    start_recording();
    lapse_pause();
    recurse(2000);
    lapse_resume();
    run_span("after", 1);
    assert_int_equal(tree_size(), 1);
}
