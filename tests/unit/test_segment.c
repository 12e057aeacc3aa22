/* Sealing a segment that is half-written or damaged. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"
#include "format/drain.h"
#include "format/seal.h"
#include "record/process.h"

#define SPAN_NS 100

static struct segment_file only_segment(void)
{
    struct buffer names = {0};
    struct segment_file file;

    assert_int_equal(folder_list(".", 0, &names), 0);
    assert_int_equal(BUFFER_COUNT(&names, struct segment_name), 1);
    file.name = *BUFFER_ITEMS(&names, struct segment_name);
    file.fd = folder_open(".", file.name);
    buffer_free(&names);
    return file;
}

/* Reads the segment as if its owner had died at this moment, or as it is. */
static struct profile seal_now(struct segment_file file, bool as_dead)
{
    struct segment_view view;
    struct buffer image = {0};

    image_begin(&image, 1);
    if (view_of_file(&view, file.fd, file.name) == 0) {
        view.changing = !as_dead;
        drain_seal(&image, &view);
        assert_int_equal(seal_view(&image, &view), 0);
    }
    view_close(&view);
    image_end(&image);

    struct profile profile = load_bytes(image.bytes, image.length);

    assert_int_equal(PROFILE_ITEMS(&profile, images, image)->health.verdict, FILE_SOUND);
    buffer_free(&image);
    return profile;
}

/* Three pairs of spans: first visits, then the hot path. */
static _Noreturn void be_stepped_through(void)
{
    start_recording();
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        _exit(1);
    raise(SIGSTOP);
    for (int round = 0; round < 3; round++) {
        LAPSE_SCOPE("outer");
        advance_ns(SPAN_NS);
        LAPSE_SCOPE("inner");
        advance_ns(SPAN_NS);
    }
    _exit(0);
}

static uint64_t count_whole_spans(struct segment_file file, bool as_dead)
{
    struct profile profile = seal_now(file, as_dead);
    struct figures outer = profile_figures(&profile, "outer"), inner = profile_figures(&profile, "inner");

    assert_int_equal(profile_process_at(&profile, 0)->flags, 0);
    assert_int_equal(inner.sums.total_ns, inner.sums.count * SPAN_NS);
    assert_int_equal(inner.sums.self_ns, inner.sums.count * SPAN_NS);
    assert_int_equal(outer.sums.total_ns, outer.sums.count * SPAN_NS * 2);
    assert_int_equal(outer.sums.self_ns, outer.sums.count * SPAN_NS);
    assert_int_equal(inner.p99_ns, inner.sums.count ? SPAN_NS : 0);
    assert_int_equal(inner.stddev_ns + outer.stddev_ns, 0);
    assert_in_range(inner.sums.count + inner.sums.open, outer.sums.count, outer.sums.count + outer.sums.open);
    profile_free(&profile);
    return outer.sums.count + inner.sums.count;
}

TEST(a_reader_sees_whole_spans_after_every_instruction_of_the_writer)
{
#ifdef SANITIZED
    print_message("skipped: a sanitizer makes each span thousands of instructions long\n");
    skip();
#endif
    int status;
    uint64_t seen = 0;
    pid_t writer = fork();

    if (writer == 0)
        be_stepped_through();
    waitpid(writer, &status, 0);
    if (!WIFSTOPPED(status)) {
        print_message("skipped: this system does not allow ptrace\n");
        skip();
    }
    struct segment_file file = only_segment();

    advance_ns(NS_PER_S);
    while (WIFSTOPPED(status)) {
        uint64_t spans = count_whole_spans(file, true);

        assert_int_equal(count_whole_spans(file, false), spans);
        assert_in_range(spans, seen, seen + 1);
        seen = spans;
        ptrace(PTRACE_SINGLESTEP, writer, NULL, NULL);
        waitpid(writer, &status, 0);
    }
    assert_int_equal(seen, 6);
}

TEST(a_lost_run_ends_at_its_last_stamp)
{
    pid_t writer = fork();

    if (writer == 0) {
        start_recording();
        lapse_push("stuck");
        run_span("done", 700);
        advance_ns(NS_PER_S);
        raise(SIGKILL);
    }
    waitpid(writer, NULL, 0);
    advance_ns(60 * NS_PER_S);

    struct profile profile = seal_now(only_segment(), true);

    assert_int_equal(profile_process_at(&profile, 0)->life.ending, ENDING_LOST);
    assert_int_equal(profile_figures(&profile, "stuck").sums.open_ns, 700);
    assert_int_equal(profile_figures(&profile, "done").sums.total_ns, 700);
    profile_free(&profile);
}

static void *record_a_little(void *unused)
{
    lapse_async pending = lapse_async_begin(lapse_site_get("pending", NULL));

    lapse_push("outer");
    for (uint64_t ns = 1; ns < 5000; ns *= 3)
        run_span("inner", ns);
    lapse_gauge("level", 1.5, "m");
    lapse_label("key", "value");
    lapse_note("note");
    lapse_phase("solve");
    {
        LAPSE_SCOPE("late", .deadline_ns = 1, .flags = LAPSE_KEEP);
        advance_ns(2 * NS_PER_MS);
    }
    lapse_phase("write");
    lapse_team_add(NULL, lapse_site_get("team", NULL), (const uint64_t[]){1, 2}, 2);
    lapse_pop();
    lapse_async_end(&pending, 1);
    return unused;
}

/* Damages words that are in use, since most of a segment is zero. */
static void scribble(uint64_t *words, size_t count, uint64_t *seed)
{
    for (uint64_t left = 1 + next_random(seed) % 12; left > 0;) {
        uint64_t *word = &words[next_random(seed) % count];
        const uint64_t values[] = {0, UINT64_MAX, next_random(seed), *word ^ UINT64_C(1) << next_random(seed) % 64,
                                   words[next_random(seed) % count]};

        if (*word) {
            *word = values[next_random(seed) % COUNT_OF(values)];
            left--;
        }
    }
}

TEST(a_scribbled_segment_harms_neither_the_program_nor_the_reader)
{
    static uint64_t sound[FIRST_EXTENT_BLOCKS * BLOCK_BYTES / 8];
    uint64_t seed = 3, noticed = 0;

    start_recording();
    run_on_thread(record_a_little, NULL);
    lapse_push("open");
    record_a_little(NULL);

    struct segment_file file = only_segment();
    uint64_t *words = (void *)this_process->segment.header;
    size_t bytes = peek(this_process->segment.block_count) * BLOCK_BYTES;

    assert_in_range(bytes, 1, sizeof sound);
    memcpy(sound, words, bytes);
    for (int round = 0; round < 600; round++) {
        memcpy(words, sound, bytes);
        scribble(words, bytes / 8, &seed);
        if (round >= 560)
            record_a_little(NULL);

        struct profile profile = seal_now(file, round % 4 != 0);

        assert_reportable(&profile);
        noticed += profile.processes.length > 0 && profile_process_at(&profile, 0)->flags & SNAPSHOT_DAMAGED;
        profile_free(&profile);
    }
    assert_true(noticed > 100);
}
