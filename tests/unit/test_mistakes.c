/* Programs whose begins and ends do not match. */
#include <ucontext.h>

#include "fixture.h"

static int return_early(void)
{
    LAPSE_BEGIN("forgotten");
    advance_ns(5);
    return __LINE__ - 2;
}

TEST(a_begin_with_no_end_is_unwound_by_the_scope_around_it_and_reported_once)
{
    char note[4200];
    int line = 0;

    start_recording();
    for (int round = 0; round < 3; round++) {
        LAPSE_SCOPE("caller");
        line = return_early();
    }
    run_span("sibling", 1);
    assert_int_equal(tree_row("caller/forgotten").count, 3);
    assert_int_equal(tree_row("sibling").count, 1);
    assert_int_equal(tree_size(), 3);
    snprintf(note, sizeof note, "\"notes\": [\n\"'forgotten' (%s:%d) was begun and never ended, 3 times.", __FILE__,
             line);
    assert_contains(json_report_text(), note);
}

TEST(a_stray_end_closes_no_scope)
{
    start_recording();
    {
        LAPSE_SCOPE("guarded");
        lapse_pop();
        advance_ns(9);
    }
    assert_int_equal(tree_row("guarded").total_ns, 9);
    assert_contains(json_report_text(), "An end with no begin was ignored 1 time, inside 'guarded'");
}

TEST(starting_inside_open_spans_gives_no_warning_and_no_false_path)
{
    lapse_push("before");
    {
        LAPSE_SCOPE("also before");
        start_recording();
        run_span("after", 3);
    }
    lapse_pop();
    run_span("after", 4);
    assert_int_equal(tree_row("after").total_ns, 7);
    assert_int_equal(tree_size(), 1);
    assert_no_notes();
}

static void *leave_open(void *unused)
{
    lapse_push("abandoned");
    advance_ns(6);
    return unused;
}

TEST(a_thread_that_exits_inside_a_span_ends_it)
{
    start_recording();
    run_on_thread(leave_open, NULL);
    advance_ns(1000);
    assert_int_equal(tree_row("abandoned").total_ns, 6);
    assert_contains(json_report_text(), "'abandoned' was begun and never ended");
}

static void *end_foreign_scope(void *scope)
{
    LAPSE_SCOPE("own");
    lapse_scope_end(*(lapse_scope *)scope);
    advance_ns(4);
    return NULL;
}

TEST(a_scope_that_ends_on_another_thread_closes_nothing_there)
{
    start_recording();

    lapse_scope scope = lapse_scope_begin(lapse_site_get("travelling", NULL));

    run_on_thread(end_foreign_scope, &scope);
    assert_int_equal(tree_row("own").total_ns, 4);
    assert_int_equal(tree_row("travelling").count, 0);
    assert_contains(json_report_text(), "The scope 'travelling' did not end in order");
}

static ucontext_t scheduler, fibre;

static void run_fibre(void)
{
    LAPSE_SCOPE("suspended");
    advance_ns(10);
    swapcontext(&fibre, &scheduler);
    advance_ns(20);
}

TEST(a_scope_held_across_swapcontext_closes_no_other_span)
{
    static char stack[1 << 18];

    start_recording();
    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fibre.uc_link = &scheduler;
    makecontext(&fibre, run_fibre, 0);
    {
        LAPSE_SCOPE("first turn");
        swapcontext(&scheduler, &fibre);
    }
    {
        LAPSE_SCOPE("second turn");
        swapcontext(&scheduler, &fibre);
        advance_ns(100);
    }
    assert_int_equal(tree_row("first turn").total_ns, 10);
    assert_int_equal(tree_row("second turn").total_ns, 120);
    assert_int_equal(tree_row("first turn/suspended").total_ns, 30);
    assert_contains(json_report_text(), "Use async spans");
    assert_contains(json_report_text(), "\"dropped\": 0");
}
