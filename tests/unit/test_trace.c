/* Kept spans, from the queue to the file and back. */
#include "fixture.h"
#include "format/drain.h"
#include "format/seal.h"
#include "profile/summary.h"
#include "profile/trace.h"
#include "record/process.h"

static struct drain drain;

static void drain_now(void)
{
    struct segment_view view;

    drain.all_drained_ns = 0;
    assert_int_equal(view_of_own(&view, &this_process->segment), 0);
    drain_round(&drain, &view, &(struct output){.path = "trace.lapse", .run_id = 1});
    view_close(&view);
}

struct seen {
    struct buffer spans;
    uint64_t events, lost, gaps;
    double last_value;
    struct summary summary;
};

static void see_span(void *seen, const struct trace_source *source, const struct profile_span *span)
{
    (void)source;
    buffer_append(&((struct seen *)seen)->spans, span, sizeof *span);
}

static void see_event(void *seen, const struct trace_source *source, const struct trace_event *event)
{
    (void)source;
    ((struct seen *)seen)->events++;
    ((struct seen *)seen)->last_value = event->value;
}

static void see_gap(void *seen, const struct trace_source *source, uint64_t unix_ns, uint64_t lost)
{
    (void)source, (void)unix_ns;
    ((struct seen *)seen)->gaps++;
    ((struct seen *)seen)->lost += lost;
}

static bool go_on(void *seen, uint64_t done)
{
    (void)seen, (void)done;
    return true;
}

/* Adds what is left as a recovery would, `times` over, and reads the file. */
static struct seen read_back(int times)
{
    struct seen seen = {0};
    struct profile profile = {0};
    struct segment_view view;
    struct buffer image = {0};

    view_of_own(&view, &this_process->segment);
    view.ending.how = ENDING_EXIT;
    image_begin(&image, 1);
    for (; times > 0; times--)
        drain_seal(&image, &view);
    seal_view(&image, &view);
    image_end(&image);
    assert_int_equal(output_save(&(struct output){.path = "trace.lapse", .run_id = 1}, &image), 0);
    assert_int_equal(profile_add_file(&profile, "trace.lapse"), 0);
    assert_int_equal(profile_load(&profile), 0);
    assert_int_equal(summarise(&seen.summary, &profile), 0);
    assert_int_equal(trace_walk(&profile, &(struct trace_visitor){&seen, see_span, see_event, see_gap, go_on}), 0);
    profile_free(&profile);
    return seen;
}

TEST(every_kept_span_comes_back_once_with_its_exact_times)
{
    static uint64_t ends[30000], durations[30000];
    uint64_t seed = 6;

    setenv("LAPSE_TRACE", "yes", true);
    start_recording();
    for (size_t index = 0; index < COUNT_OF(ends); index++) {
        durations[index] = 1 + (next_random(&seed) >> (32 + next_random(&seed) % 32));
        sleep_ns(next_random(&seed) % 300);
        lapse_push(index % 3 ? "a" : "b");
        if (index % 1000 == 999)
            lapse_tag(index);
        advance_ns(durations[index]);
        lapse_pop();
        ends[index] = clock_unix_ns();
        if (next_random(&seed) % 3000 == 0)
            drain_now();
    }
    struct seen seen = read_back(2);
    const struct profile_span *spans = BUFFER_ITEMS(&seen.spans, struct profile_span);

    assert_int_equal(BUFFER_COUNT(&seen.spans, struct profile_span), COUNT_OF(ends));
    for (size_t index = 0; index < COUNT_OF(ends); index++) {
        assert_int_equal(spans[index].duration_ns, durations[index]);
        assert_int_equal(spans[index].end_unix_ns, ends[index]);
        assert_int_equal(spans[index].tag, index % 1000 == 999 ? index : NO_TAG);
    }
    assert_int_equal(seen.summary.kept, COUNT_OF(ends));
    assert_int_equal(seen.summary.kept_lost + seen.gaps, 0);
}

static void see_bytes(void *all, const struct trace_bytes *kept)
{
    assert_string_equal(kept->site->name, "topic");
    buffer_append(all, &kept->length, sizeof kept->length);
    buffer_append(all, kept->bytes, kept->length);
}

TEST(kept_bytes_of_any_length_come_back_among_the_spans_and_too_many_are_dropped)
{
    static char bytes[LAPSE_MAX_KEPT_BYTES + 1];
    struct buffer given = {0}, back = {0};
    struct profile profile = {0};
    uint64_t seed = 7;

    for (size_t at = 0; at < sizeof bytes; at++)
        bytes[at] = (char)(next_random(&seed) >> 32);
    setenv("LAPSE_TRACE", "1", true);
    start_recording();
    for (size_t index = 0; index < 40; index++) {
        size_t length = index % 2 ? index / 2 : LAPSE_MAX_KEPT_BYTES - index / 2;

        lapse_keep_bytes(lapse_site_get("topic", NULL), bytes, length);
        buffer_append(&given, &length, sizeof length);
        buffer_append(&given, bytes, length);
        run_span("step", 10);
        if (index % 7 == 0)
            drain_now();
    }
    lapse_keep_bytes(lapse_site_get("topic", NULL), bytes, sizeof bytes);

    struct seen seen = read_back(2);

    assert_int_equal(BUFFER_COUNT(&seen.spans, struct profile_span), 40);
    assert_true(seen.events == 0 && seen.summary.kept_lost == 0 && seen.summary.dropped == 1);
    assert_int_equal(profile_add_file(&profile, "trace.lapse"), 0);
    assert_int_equal(profile_load(&profile), 0);
    assert_int_equal(trace_walk_bytes(&profile, see_bytes, &back), 0);
    assert_int_equal(back.length, given.length);
    assert_memory_equal(back.bytes, given.bytes, given.length);
    profile_free(&profile);
}

TEST(only_the_chosen_sites_are_kept)
{
    setenv("LAPSE_KEEP", "TOK*, level", true);
    start_recording();
    run_span("token", 1);
    run_span("other", 2);
    {
        LAPSE_SCOPE("flagged", .flags = LAPSE_KEEP);
        advance_ns(3);
    }
    lapse_span_add(NULL, lapse_site_get("tokeniser", NULL), lapse_now_ns() - 4, lapse_now_ns(), 0);
    lapse_gauge("level", -0.1, NULL);
    lapse_gauge("other level", 2, NULL);

    struct seen seen = read_back(1);
    const struct profile_span *spans = BUFFER_ITEMS(&seen.spans, struct profile_span);

    assert_int_equal(BUFFER_COUNT(&seen.spans, struct profile_span), 3);
    assert_int_equal(spans[0].duration_ns * 100 + spans[1].duration_ns * 10 + spans[2].duration_ns, 134);
    assert_true(spans[2].async && seen.events == 1 && seen.last_value == -0.1);
}

TEST(when_the_drain_falls_behind_the_figures_stay_exact_and_the_gaps_are_counted)
{
    setenv("LAPSE_TRACE", "1", true);
    setenv("LAPSE_TRACE_BUFFER", "64K", true);
    start_recording();
    for (int index = 0; index < 60000; index++) {
        run_span("step", 10);
        if (index == 30000)
            drain_now();
    }
    struct seen seen = read_back(1);

    assert_int_equal(tree_row("step").total_ns, 600000);
    assert_in_range(seen.summary.kept, 16000, 16384);
    assert_int_equal(seen.summary.kept, BUFFER_COUNT(&seen.spans, struct profile_span));
    assert_int_equal(seen.summary.kept + seen.summary.kept_lost, 60000);
    assert_int_equal(seen.lost, seen.summary.kept_lost);
    assert_int_equal(seen.gaps, 2);
    assert_int_equal(seen.summary.kept_gaps, 2);
}
