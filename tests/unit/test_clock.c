/* Gears, and a counter that misbehaves. */
#include "fixture.h"

/* How many fences each of 100 spans takes, once many like it have run. */
static uint64_t fences_for_each(uint64_t span_ns, uint64_t gap_ns)
{
    uint64_t before = 0;

    for (int index = 0; index < 1100; index++) {
        before = index == 1000 ? fences_so_far() : before;
        run_span("probe", span_ns);
        advance_ns(gap_ns);
    }
    return (fences_so_far() - before) / 100;
}

TEST(a_short_and_frequent_span_shifts_to_fast_gear_and_is_marked)
{
    start_recording();
    assert_int_equal(fences_for_each(20, 20), 0);
    assert_int_equal(tree_row("probe").total_ns, 22000);
    assert_contains(text_report_text(), "probe [fast]");
}

TEST(a_short_but_rare_span_stays_ordered)
{
    start_recording();
    assert_int_equal(fences_for_each(20, 2000), 2);
    assert_contains(json_report_text(), "\"fast\": 0");
}

TEST(a_span_that_grows_slow_shifts_back_to_ordered_gear)
{
    start_recording();
    assert_int_equal(fences_for_each(20, 20), 0);
    advance_ns(20 * NS_PER_MS);
    assert_int_equal(fences_for_each(500, 20), 2);
}

TEST(ordered_gear_can_be_forced)
{
    setenv("LAPSE_CLOCK", " Ordered\r", true);
    start_recording();
    assert_int_equal(fences_for_each(20, 20), 2);
}

TEST(fast_gear_can_be_forced)
{
    setenv("LAPSE_CLOCK", "fast", true);
    start_recording();
    assert_int_equal(fences_for_each(2000, 2000), 0);
}

static void assert_jump_is_repaired(int64_t jump_ns)
{
    start_recording();
    run_span("steady", 1000);
    lapse_push("outer");
    lapse_push("hit");
    advance_ns(300);
    jump_counter_ns(jump_ns);
    advance_ns(200);
    lapse_pop();
    lapse_pop();
    run_span("steady", NS_PER_S);
    assert_int_equal(tree_row("outer/hit").total_ns, 500);
    assert_int_equal(tree_row("outer").total_ns, 500);
    assert_int_equal(tree_row("steady").total_ns, NS_PER_S + 1000);
    assert_contains(json_report_text(), "The counter jumped or stepped back 1 time");
}

TEST(a_jump_forward_spoils_no_span_and_no_rate)
{
    assert_jump_is_repaired(3600 * (int64_t)NS_PER_S);
}

TEST(a_step_back_spoils_no_span_and_no_rate)
{
    assert_jump_is_repaired(-500 * (int64_t)NS_PER_S);
}

TEST(a_small_step_back_is_clamped_and_counted)
{
    start_recording();
    advance_ns(1000);
    lapse_push("hit");
    jump_counter_ns(-100);
    lapse_pop();
    assert_int_equal(tree_row("hit").max_ns, 0);
    assert_contains(json_report_text(), "stepped back 1 time");
}

TEST(the_system_clock_ignores_the_counter)
{
    setenv("LAPSE_CLOCK", "system", true);
    start_recording();
    for (int round = 0; round < 3; round++) {
        LAPSE_BEGIN("first");
        jump_counter_ns(5000);
        advance_ns(70);
        LAPSE_NEXT("second");
        advance_ns(5);
        LAPSE_END();
    }
    assert_int_equal(tree_row("first").total_ns, 210);
    assert_int_equal(tree_row("second").total_ns, 15);
    assert_contains(json_report_text(), "\"clock\": \"system\"");
    assert_no_notes();
}

TEST(a_counter_that_cannot_be_rated_gives_way_to_the_system_clock)
{
    assert_int_equal(lapse_start(NULL), 0); /* time stands still while the rate is measured */
    run_span("work", 42);
    assert_int_equal(tree_row("work").total_ns, 42);
    assert_contains(json_report_text(), "\"clock\": \"system\"");
}
