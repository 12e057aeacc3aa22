/* Deadlines and the flight recorder. */
#include <pthread.h>

#include "fixture.h"

#define US NS_PER_US

/* 100 us of decoding, to which the stall is added, and 50 us of sending. */
static void run_slot(uint64_t number, void (*stall)(uint64_t ns), uint64_t stall_ns)
{
    LAPSE_SCOPE("slot", .deadline_ns = 500 * US);

    lapse_tag(number);
    lapse_push("decode");
    run_span("ldpc", 60 * US);
    lapse_push("crc");
    advance_ns(40 * US);
    stall(stall_ns);
    lapse_pop();
    lapse_pop();
    run_span("send", 50 * US);
}

static void run_good_slots(int count)
{
    for (int index = 0; index < count; index++) {
        run_slot((uint64_t)index, advance_ns, 0);
        sleep_ns(350 * US);
    }
}

TEST(a_miss_names_its_tag_and_the_child_that_ran_long)
{
    start_recording();
    run_good_slots(100);
    run_slot(4711, advance_ns, 2000 * US);
    run_good_slots(300);

    const char *json = json_report_text();

    assert_contains(json, "\"tag\": 4711, \"thread\": \"main\"");
    assert_contains(json, "\"duration_ns\": 2150000, \"deadline_ns\": 500000, \"median_ns\": 150528, \"cause\": "
                          "\"working\", \"off_cpu_ns\": 0");
    assert_contains(json, "\"where\": {\"path\": [\"slot\", \"decode\", \"crc\"], \"thread\": \"main\", \"count\": 1, "
                          "\"usual_count\": 1, "
                          "\"total_ns\": 2040000, \"median_ns\": 40192, \"excess_ns\": 1999808}, \"complete\": true");
}

TEST(time_off_the_cpu_is_never_called_work)
{
    start_recording();
    run_good_slots(100);
    run_slot(1, sleep_ns, 2000 * US);
    assert_contains(json_report_text(), "\"off_cpu_ns\": 2000000");
    assert_null(strstr(json_report_text(), "\"cause\": \"working\""));
}

static void work_and_sleep(uint64_t ns)
{
    advance_ns(ns);
    sleep_ns(ns);
}

TEST(a_span_that_both_worked_too_long_and_lost_the_cpu_is_called_mixed)
{
    start_recording();
    run_good_slots(10);
    run_slot(1, work_and_sleep, 1000 * US);
    assert_contains(json_report_text(), "\"cause\": \"mixed\", \"off_cpu_ns\": 1000000");
}

static void collect_garbage(uint64_t ns)
{
    run_span("collect", ns);
    for (int index = 0; index < 1000; index++)
        run_span("tiny", 1);
}

TEST(a_rare_stall_is_named_though_a_thousand_spans_followed_it)
{
    start_recording();
    run_good_slots(50);
    run_slot(1, collect_garbage, 3000 * US);
    assert_contains(json_report_text(), "\"where\": {\"path\": [\"slot\", \"decode\", \"crc\", \"collect\"], "
                                        "\"thread\": \"main\", \"count\": 1, \"usual_count\": 0");
    assert_contains(json_report_text(), "\"excess_ns\": 3000000}, \"complete\": false");
}

static size_t count_in(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(only_the_worst_misses_are_kept_and_all_are_counted)
{
    setenv("LAPSE_MISSES", "3", true);
    start_recording();
    for (uint64_t index = 0; index < 1000; index++)
        run_slot(index, advance_ns, (400 + index * 7 % 1000) * US);

    const char *json = json_report_text();

    assert_int_equal(count_in(json, "\"cause\""), 3);
    assert_true(strstr(json, "\"duration_ns\": 1549000, \"deadline") <
                strstr(json, "\"duration_ns\": 1547000, \"deadline"));
    assert_contains(json, "\"duration_ns\": 1548000, \"deadline");
    assert_int_equal(tree_row("slot").missed, 1000);
}

TEST(the_far_tail_and_the_time_of_the_worst_case_are_given_even_with_no_miss)
{
    start_recording();

    uint64_t start_ns = lapse_now_ns();

    for (int index = 0; index < 20000; index++) {
        LAPSE_SCOPE("slot", .deadline_ns = 5000);
        advance_ns(index == 10 ? 4000 : index % 5000 == 0 ? 1000 : index % 500 == 0 ? 50 : 10);
    }
    assert_int_equal(tree_row("slot").p99_ns, 10);
    assert_int_equal(tree_row("slot").p999_ns, 50);
    assert_in_range(tree_row("slot").p9999_ns, 990, 1010);

    char wanted[64];

    snprintf(wanted, sizeof wanted, "\"max_ns\": 4000, \"max_at_ns\": %llu,",
             (unsigned long long)age_at(start_ns) + 1000 + 90 + 4000);
    assert_contains(json_report_text(), wanted);
    assert_contains(json_report_text(), "\"period_ns\": null");
}

TEST(a_periodic_site_gets_the_jitter_of_its_starts)
{
    start_recording();
    for (int index = 0; index <= 100; index++) {
        run_slot(0, advance_ns, 0);
        sleep_ns((index % 2 ? 347 : 353) * US);
    }
    assert_contains(json_report_text(),
                    "\"period_ns\": 500000, \"jitter_ns\": 3000, \"min_period_ns\": 497000, \"max_period_ns\": 503000");
}

TEST(a_deadline_from_outside_overrides_the_code_and_fits_whole_names)
{
    setenv("LAPSE_DEADLINE", "SLOT = 0,1 ms; View<a, b>=5ns,operator==1us,l?pc=1s", true);
    start_recording();
    run_good_slots(1);
    run_span("slot wait", NS_PER_MS);
    run_span("View<a, b>", 6);
    run_span("operator=", 1001);
    assert_int_equal(tree_row("slot").missed, 1);
    assert_int_equal(tree_row("slot/decode/ldpc").missed, 0);
    assert_int_equal(tree_row("slot wait").missed, 0);
    assert_int_equal(tree_row("View<a, b>").missed, 1);
    assert_int_equal(tree_row("operator=").missed, 1);
}

TEST(a_miss_shows_the_tag_of_the_span_around_it_but_never_an_earlier_ones)
{
    start_recording();
    lapse_push("request");
    lapse_tag(77);
    {
        LAPSE_SCOPE("query", .deadline_ns = 10);
        advance_ns(30);
    }
    lapse_pop();
    lapse_push("request");
    {
        LAPSE_SCOPE("query", .deadline_ns = 10);
        advance_ns(20);
    }
    lapse_pop();
    assert_int_equal(count_in(json_report_text(), "\"tag\": 77"), 1);
    assert_int_equal(count_in(json_report_text(), "\"tag\": null"), 1);
}

TEST(an_async_miss_has_its_tag_and_no_invented_cause)
{
    start_recording();

    lapse_async request = lapse_async_begin(lapse_site_get("request", &(lapse_site_options){.deadline_ns = 100}));

    lapse_async_tag(&request, 0);
    advance_ns(101);
    lapse_async_end(&request, 0);
    assert_contains(json_report_text(), "\"tag\": 0,");
    assert_contains(json_report_text(), "\"cause\": \"unknown\", \"off_cpu_ns\": null");
}

static pthread_barrier_t turn;

static void *work_on_after_the_miss(void *unused)
{
    lapse_thread_name("worker");
    for (int index = 0; index < 10; index++)
        run_span("fft", 30 * US);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    run_span("fft", 2000 * US);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    for (int index = 0; index < 2000; index++)
        run_span("later", 1);
    return unused;
}

static void wait_for_worker(uint64_t ns)
{
    (void)ns;
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
}

TEST(a_miss_freezes_the_spans_of_other_threads_before_they_are_overwritten)
{
    pthread_t worker;

    start_recording();
    run_good_slots(10);
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&worker, NULL, work_on_after_the_miss, NULL);
    pthread_barrier_wait(&turn);
    run_slot(1, wait_for_worker, 0);
    pthread_barrier_wait(&turn);
    pthread_join(worker, NULL);
    assert_contains(json_report_text(), "\"elsewhere\": [{\"path\": [\"fft\"], \"thread\": \"worker\", \"count\": 1, "
                                        "\"usual_count\": 1, \"total_ns\": 2000000");
}

TEST(a_trigger_keeps_what_came_before_it)
{
    start_recording();
    run_span("before", 7);
    lapse_push("around");
    advance_ns(1);
    lapse_trigger("underrun");
    for (int index = 0; index < 1000; index++)
        run_span("after", 1);

    const char *trigger = strstr(json_report_text(), "{\"reason\": \"underrun\"");

    assert_non_null(trigger);
    assert_contains(trigger, "\"duration_ns\": 7, \"finished\": true}, {\"name\": \"around\"");
}
