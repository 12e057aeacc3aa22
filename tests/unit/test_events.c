/* Marks, gauges, labels, notes and the names of threads. */
#include <math.h>

#include "fixture.h"

static void *report_depth(void *unused)
{
    lapse_thread_name("reader");
    lapse_gauge("queue", -2.5, "items");
    lapse_label("stage", "second");
    return unused;
}

TEST(events_of_one_name_are_joined_across_threads)
{
    start_recording();
    lapse_gauge("queue", 10, "items");
    lapse_gauge("queue", 1.5, "items");
    lapse_label("stage", "first");
    advance_ns(5);
    run_on_thread(report_depth, NULL);

    const char *json = json_report_text();

    assert_contains(json, "\"unit\": \"items\", \"min\": -2.5, \"mean\": 3, \"max\": 10, \"last\": -2.5");
    assert_contains(json, "\"labels\": {\"stage\": \"second\"}");
    assert_contains(json, "{\"name\": \"reader\"");
}

TEST(a_gauge_that_is_not_a_number_is_counted_as_dropped)
{
    start_recording();
    lapse_gauge("residual", 4, NULL);
    lapse_gauge("residual", NAN, NULL);
    lapse_gauge("residual", INFINITY, NULL);
    assert_contains(json_report_text(), "\"min\": 4, \"mean\": 4, \"max\": 4");
    assert_contains(json_report_text(), "\"dropped\": 2");
}

TEST(samples_stay_few_and_cover_the_whole_run)
{
    start_recording();
    for (int index = 0; index < 100000; index++) {
        lapse_gauge("ramp", index, NULL);
        advance_ns(10);
    }
    struct buffer image = saved_image();
    struct profile profile = load_bytes(image.bytes, image.length);
    const struct profile_series *ramp = PROFILE_ITEMS(&profile, series, series);
    const struct profile_sample *samples = PROFILE_ITEMS(&profile, samples, sample);

    assert_int_equal(ramp->count, 100000);
    assert_in_range(ramp->sample_count, 28, 56);
    for (size_t index = 0; index < ramp->sample_count; index++) {
        assert_int_equal(samples[index].value, index * 2048);
        assert_int_equal(samples[index].unix_ns - samples[0].unix_ns, index * 20480);
    }
    profile_free(&profile);
    buffer_free(&image);
}

TEST(marks_are_counted)
{
    start_recording();
    lapse_mark("tick");
    lapse_mark("tick");
    assert_contains(json_report_text(), "\"marks\": [\n{\"name\": \"tick\", \"count\": 2");
}

TEST(a_long_label_is_cut_between_characters_and_says_so)
{
    char value[2001] = "";

    for (size_t at = 0; at < 2000; at += 2)
        stpcpy(value + at, "é");
    start_recording();
    lapse_label("long", value);
    assert_contains(json_report_text(), "éé...\"}");
}

TEST(a_repeated_note_is_shown_once)
{
    start_recording();
    run_span("work", 1);
    lapse_note("Caches were cold.");
    lapse_note("Caches were cold.");
    assert_contains(json_report_text(), "\"notes\": [\n\"Caches were cold.\"]");
}

TEST(events_past_the_limit_of_names_are_counted_as_dropped)
{
    start_recording();
    for (int index = 0; index < 4096 + 7; index++) {
        char name[32];

        snprintf(name, sizeof name, "mark %d", index);
        lapse_mark(name);
    }
    assert_contains(json_report_text(), "\"dropped\": 7");
}

TEST(null_arguments_do_no_harm)
{
    start_recording();
    run_span(NULL, 1);
    lapse_begin(NULL);
    lapse_end();
    lapse_mark(NULL);
    lapse_gauge(NULL, 1, NULL);
    lapse_label(NULL, NULL);
    lapse_thread_name(NULL);
    lapse_async_end(NULL, 0);
    assert_int_equal(tree_row("(null)").count, 2);
}
