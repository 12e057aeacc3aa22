/* Spans that do not nest on one thread: async spans, spans timed elsewhere, and contexts. */
#include "fixture.h"

TEST(async_spans_overlap_and_leave_their_parents_self_time_alone)
{
    lapse_site *request = lapse_site_get("request", NULL);

    start_recording();
    lapse_push("serve");

    lapse_async first = lapse_async_begin(request);

    advance_ns(10);

    lapse_async second = lapse_async_begin(request);

    advance_ns(20);
    lapse_async_end(&first, 5);
    lapse_async_end(&first, 5);
    lapse_pop();
    advance_ns(40);
    assert_int_equal(tree_row("serve/request").open, 1);
    assert_int_equal(tree_row("serve/request").open_ns, 60);
    lapse_async_end(&second, 2);

    lapse_figures row = tree_row("serve/request");

    assert_int_equal(row.count, 2);
    assert_int_equal(row.total_ns, 90);
    assert_int_equal(row.work, 7);
    assert_int_equal(row.open, 0);
    assert_int_equal(tree_row("serve").self_ns, 30);
}

static void *finish_request(void *span)
{
    {
        LAPSE_UNDER(lapse_async_context(span));
        run_span("reply", 8);
    }
    lapse_async_end(span, 0);
    return NULL;
}

TEST(an_async_span_ends_on_another_thread)
{
    start_recording();

    lapse_async span = lapse_async_begin(lapse_site_get("request", NULL));

    advance_ns(100);
    run_on_thread(finish_request, &span);
    assert_int_equal(tree_row("request").total_ns, 108);
    assert_int_equal(tree_row("request").open, 0);
    assert_int_equal(tree_row("request/reply").total_ns, 8);
}

static void *work_under(void *context)
{
    {
        LAPSE_UNDER(context);
        run_span("task", 40);
    }
    run_span("idle", 1);
    return NULL;
}

TEST(a_workers_spans_land_under_the_span_that_started_the_work)
{
    start_recording();
    lapse_push("batch");
    run_on_thread(work_under, (void *)lapse_context());
    run_on_thread(work_under, (void *)lapse_context());
    lapse_pop();
    assert_int_equal(tree_row("batch").count, 1);
    assert_int_equal(tree_row("batch").self_ns, 82);
    assert_int_equal(tree_row("batch/task").total_ns, 80);
    assert_int_equal(tree_row("idle").count, 2);
    assert_int_equal(tree_size(), 3);
    assert_no_notes();
}

TEST(a_context_on_its_own_thread_counts_no_time_twice)
{
    start_recording();
    lapse_push("batch");
    work_under((void *)lapse_context());
    lapse_pop();
    assert_int_equal(tree_row("batch").self_ns, 0);
    assert_int_equal(tree_row("batch/task").total_ns, 40);
}

TEST(a_span_timed_elsewhere_keeps_its_own_times)
{
    lapse_site *kernel = lapse_site_get("kernel", &(lapse_site_options){.kind = LAPSE_GPU, .deadline_ns = 600});

    start_recording();
    lapse_push("launch");
    lapse_span_add(lapse_context(), kernel, 1000, 1700, 3);
    lapse_span_add(lapse_context(), kernel, 1000, 1100, 4);
    lapse_pop();

    lapse_figures row = tree_row("launch/kernel");

    assert_int_equal(row.total_ns, 800);
    assert_int_equal(row.work, 7);
    assert_int_equal(row.missed, 1);
    assert_int_equal(tree_row("launch").total_ns, 0);
}

TEST(a_span_that_ends_before_it_begins_counts_as_zero_and_is_reported)
{
    start_recording();
    lapse_span_add(NULL, lapse_site_get("kernel", NULL), 20, 10, 0);
    assert_int_equal(tree_row("kernel").count, 1);
    assert_int_equal(tree_row("kernel").total_ns, 0);
    assert_contains(json_report_text(), "'kernel' was added with its end before its begin");
}

TEST(a_total_may_pass_64_bits)
{
    start_recording();
    for (int round = 0; round < 32; round++)
        lapse_span_add(NULL, lapse_site_get("overlapping", NULL), 0, UINT64_C(1) << 60, 0);
    assert_contains(json_report_text(), "\"total_ns\": 36893488147419103232,");
    assert_int_equal(tree_row("overlapping").total_ns, UINT64_MAX);
}
