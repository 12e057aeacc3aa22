/* What must hold of any program. Each seed makes one at random, and a plain model works out its figures beside it. */
#include <fcntl.h>
#include <inttypes.h>
#include <lapse/job.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"
#include "format/drain.h"
#include "format/seal.h"
#include "format/span_code.h"
#include "profile/bins.h"
#include "profile/merge.h"
#include "profile/ranks.h"
#include "profile/trace.h"
#include "record/process.h"

#define STEPS 1500
#define MOST_DEPTH 5
#define MOST_THREADS 3 /* at once: each waits for the next */
#define MOST_PATHS 2048
#define MOST_ASYNC 4
#define PHASES 3

/* A path is a string with one letter for each site, and the last site is async. */
static const char *const names[] = {"a", "b", "c", "w", "z"};
#define SITES COUNT_OF(names)
#define NESTED_SITES (SITES - 1)
static const char *const phase_names[PHASES] = {"setup", "solve", "write"};

struct tally {
    uint64_t count, total_ns, self_ns, min_ns, max_ns;
};

struct model_path {
    char name[MOST_DEPTH * MOST_THREADS + 2];
    struct tally all, in_phase[PHASES];
    uint64_t work, open, open_ns, open_self_ns;
};

struct frame {
    struct model_path *path;
    bool timed;
    uint64_t begin_ns, self_ns;
};

struct model_thread {
    const char *context;
    struct frame frames[MOST_DEPTH];
    size_t depth;
};

static struct {
    uint64_t seed;
    bool may_pause, paused;
    size_t phase, path_count, thread_count, steps_left;
    struct model_path paths[MOST_PATHS];
    struct model_thread threads[MOST_THREADS];
    struct frame pending[MOST_ASYNC];
    lapse_async handles[MOST_ASYNC];
    uint64_t spans_hash; /* a sum, so of no order */
} model;

static uint64_t below(uint64_t limit)
{
    return next_random(&model.seed) % limit;
}

static lapse_site *site_numbered(size_t site)
{
    return lapse_site_get(names[site], &(lapse_site_options){.kind = *names[site] == 'w' ? LAPSE_WAIT : LAPSE_COMPUTE});
}

static struct model_path *path_named(const char *parent, const char *site)
{
    struct model_path *path = model.paths;
    char name[sizeof path->name];

    assert_in_range(snprintf(name, sizeof name, "%s%s", parent, site), 1, sizeof name - 1);
    while (path < model.paths + model.path_count && strcmp(path->name, name) != 0)
        path++;
    model.path_count = GREATER(model.path_count, (size_t)(path - model.paths) + 1);
    assert_in_range(model.path_count, 1, MOST_PATHS - 1);
    memcpy(path->name, name, strlen(name) + 1);
    return path;
}

static const char *place_of(const struct model_thread *thread)
{
    return thread->depth > 0 ? thread->frames[thread->depth - 1].path->name : thread->context;
}

static void tally_add(struct tally *sum, struct tally more)
{
    sum->min_ns = more.count == 0 ? sum->min_ns : sum->count == 0 ? more.min_ns : LESSER(sum->min_ns, more.min_ns);
    sum->max_ns = GREATER(sum->max_ns, more.max_ns);
    sum->count += more.count;
    sum->total_ns += more.total_ns;
    sum->self_ns += more.self_ns;
}

static uint64_t span_hash(const char *path, uint64_t end_age_ns, uint64_t duration_ns)
{
    return hash_mix(hash_mix(hash_text(path), end_age_ns), duration_ns);
}

static struct frame frame_begun(const struct model_thread *thread, size_t site)
{
    return (struct frame){path_named(place_of(thread), names[site]), !model.paused, lapse_now_ns(), 0};
}

static void finish(const struct frame *frame, bool async)
{
    uint64_t ns = lapse_now_ns() - frame->begin_ns;
    struct tally span = {1, ns, async ? ns : frame->self_ns, ns, ns};

    if (!frame->timed)
        return;
    tally_add(&frame->path->all, span);
    if (!async)
        tally_add(&frame->path->in_phase[model.phase], span);
    model.spans_hash += span_hash(frame->path->name, age_at(lapse_now_ns()), ns);
}

/* Each moment outside a pause belongs to the innermost recorded span of every thread. */
static void pass_time(void)
{
    uint64_t ns = below(4) == 0 ? 0 : below(UINT64_C(100) << below(18));

    for (size_t index = 0; index < model.thread_count && !model.paused; index++) {
        struct model_thread *thread = &model.threads[index];
        size_t depth = thread->depth;

        while (depth > 0 && !thread->frames[depth - 1].timed)
            depth--;
        if (depth > 0)
            thread->frames[depth - 1].self_ns += ns;
    }
    advance_ns(ns);
}

static void end_span(struct model_thread *thread)
{
    lapse_end();
    finish(&thread->frames[--thread->depth], false);
}

/* Any thread may end what another began. */
static void begin_or_end_async(const struct model_thread *thread, size_t slot)
{
    struct frame *frame = &model.pending[slot];
    uint64_t work = below(100);

    if (frame->path) {
        lapse_async_end(&model.handles[slot], work);
        frame->path->work += frame->timed ? work : 0;
        finish(frame, true);
        frame->path = NULL;
    } else {
        model.handles[slot] = lapse_async_begin(site_numbered(NESTED_SITES));
        *frame = frame_begun(thread, NESTED_SITES);
    }
}

static void *be_helper(void *context);

static void take_step(struct model_thread *thread)
{
    uint64_t choice = below(100);
    size_t site = below(below(2) ? 2 : NESTED_SITES);

    if (choice < 38 && thread->depth < MOST_DEPTH) {
        struct frame frame = frame_begun(thread, site);

        lapse_begin(site_numbered(site));
        thread->frames[thread->depth++] = frame;
    } else if (choice < 74 && thread->depth > 0) {
        end_span(thread);
    } else if (choice < 86 && thread->depth > 0) {
        lapse_next(site_numbered(site));
        finish(&thread->frames[--thread->depth], false);

        struct frame frame = frame_begun(thread, site);

        thread->frames[thread->depth++] = frame;
    } else if (choice >= 86 && choice < 93) {
        begin_or_end_async(thread, below(MOST_ASYNC));
    } else if (choice >= 93 && choice < 95) {
        lapse_phase(phase_names[model.phase = below(PHASES)]);
    } else if (choice >= 95 && choice < 97 && model.thread_count < MOST_THREADS) {
        bool is_under = below(3) > 0;

        model.threads[model.thread_count] = (struct model_thread){.context = is_under ? place_of(thread) : ""};
        run_on_thread(be_helper, is_under ? (void *)lapse_context() : NULL);
    } else if (model.may_pause && choice >= (model.paused ? 97U : 99U)) {
        ((model.paused = !model.paused) ? lapse_pause : lapse_resume)();
    }
    pass_time();
}

static void take_steps(struct model_thread *thread, size_t steps)
{
    for (; steps > 0 && model.steps_left > 0; steps--) {
        model.steps_left--;
        take_step(thread);
    }
}

static void *be_helper(void *context)
{
    struct model_thread *thread = &model.threads[model.thread_count++];
    lapse_scope scope = lapse_context_enter(context);

    take_steps(thread, below(40));
    while (thread->depth > 0)
        end_span(thread);
    lapse_scope_end(scope);
    model.thread_count--;
    return NULL;
}

static void leave_open(const struct frame *frame, bool async)
{
    if (!frame->path || !frame->timed)
        return;
    frame->path->open++;
    frame->path->open_ns += lapse_now_ns() - frame->begin_ns;
    frame->path->open_self_ns += async ? lapse_now_ns() - frame->begin_ns : frame->self_ns;
}

/* It stops wherever it is, so spans may be left open. Odd seeds pause too. */
static void run_program(uint64_t seed)
{
    model.seed = seed;
    model.may_pause = seed % 2;
    model.steps_left = STEPS;
    model.threads[model.thread_count++].context = "";
    lapse_phase(phase_names[0]);
    take_steps(model.threads, STEPS);
    for (size_t depth = 0; depth < model.threads->depth; depth++)
        leave_open(&model.threads->frames[depth], false);
    for (size_t slot = 0; slot < MOST_ASYNC; slot++)
        leave_open(&model.pending[slot], true);
}

/* Writes the file that a process leaves as it exits. */
static void save_as_ended(const char *path)
{
    struct segment_view view;
    struct buffer image = {0};

    assert_int_equal(view_of_own(&view, &this_process->segment), 0);
    view.ending.how = ENDING_EXIT;
    image_begin(&image, 1);
    drain_seal(&image, &view);
    assert_int_equal(seal_view(&image, &view), 0);
    image_end(&image);
    assert_int_equal(output_save(&(struct output){.path = path, .policy = OUTPUT_REPLACE}, &image), 0);
    view_close(&view);
    buffer_free(&image);
}

static struct profile load_files(const char *const *paths, size_t count)
{
    struct profile profile = {0};

    for (size_t index = 0; index < count; index++)
        assert_int_equal(profile_add_file(&profile, paths[index]), 0);
    assert_int_equal(profile_load(&profile), 0);
    for (size_t index = 0; index < count; index++)
        assert_int_equal(PROFILE_ITEMS(&profile, images, image)[index].health.verdict, FILE_SOUND);
    return profile;
}

static struct profile recorded_profile(uint64_t seed)
{
    start_recording();
    run_program(seed);
    save_as_ended("program.lapse");
    return load_files((const char *const[]){"program.lapse"}, 1);
}

/* The recorder belongs to a whole process, so each program gets one. */
static void for_each_seed(uint64_t first, uint64_t count, void (*check)(uint64_t seed))
{
    for (uint64_t seed = first; seed < first + count; seed++) {
        int status = -1;
        pid_t child = fork();

        if (child == 0) {
            check(seed);
            _exit(0);
        }
        waitpid(child, &status, 0);
        if (status != 0)
            fail_msg("with the seed %" PRIu64, seed);
    }
}

static struct model_path *model_of(const struct profile *profile, uint32_t path)
{
    uint32_t parent = profile_path_at(profile, path)->parent;

    return path_named(parent == NO_INDEX ? "" : model_of(profile, parent)->name, profile_path_name(profile, path));
}

static void assert_tallies_equal(struct tally got, struct tally wanted)
{
    assert_int_equal(got.count, wanted.count);
    assert_int_equal(got.total_ns, wanted.total_ns);
    assert_int_equal(got.self_ns, wanted.self_ns);
    assert_int_equal(got.min_ns, wanted.min_ns);
    assert_int_equal(got.max_ns, wanted.max_ns);
}

static struct tally tally_of(const struct sums *sums)
{
    return (struct tally){sums->count, (uint64_t)sums->total_ns, (uint64_t)sums->self_ns, sums->min_ns, sums->max_ns};
}

static void assert_tree_is_the_model(const struct profile *profile)
{
    uint64_t spans = 0;
    struct rows rows;

    assert_int_equal(rows_select(&rows, profile, ALL_THREADS, &(struct selection){0}), 0);
    for (size_t index = 0; index < rows_count(&rows); index++) {
        const struct sums *sums = &row_at(&rows, index)->figures.sums;
        const struct model_path *path = model_of(profile, row_at(&rows, index)->path);

        assert_tallies_equal(tally_of(sums), path->all);
        assert_int_equal(sums->work, path->work);
        assert_int_equal(sums->open, path->open);
        assert_int_equal(sums->open_ns, path->open_ns);
        assert_int_equal(sums->open_self_ns, path->open_self_ns);
        spans += sums->count + sums->open;
    }
    assert_true(spans > STEPS / 10);
    for (size_t index = 0; index < model.path_count; index++)
        spans -= model.paths[index].all.count + model.paths[index].open;
    assert_int_equal(spans, 0);
    rows_free(&rows);
}

static void assert_phases_are_the_model(const struct profile *profile)
{
    static struct tally got[MOST_PATHS][PHASES];

    for (size_t index = 0; index < PROFILE_COUNT(profile, shares, share); index++) {
        const struct profile_share *share = &PROFILE_ITEMS(profile, shares, share)[index];

        for (size_t phase = 0; phase < PHASES; phase++)
            if (strcmp(share->phase, phase_names[phase]) == 0)
                tally_add(&got[model_of(profile, share->path) - model.paths][phase],
                          (struct tally){share->count, share->total_ns, share->self_ns, share->min_ns, share->max_ns});
    }
    for (size_t index = 0; index < model.path_count; index++)
        for (size_t phase = 0; phase < PHASES; phase++)
            assert_tallies_equal(got[index][phase], model.paths[index].in_phase[phase]);
}

/* A site's bins on a grid of `count` that covers the whole run, added up. */
static lapse_bin sum_of_bins(const struct profile *profile, const char *name, size_t count)
{
    struct grid grid = {UINT64_MAX, 0, count};
    lapse_bin bins[64] = {0}, sum = {0};

    for (uint32_t index = 0; index < PROFILE_COUNT(profile, processes, process); index++) {
        const struct life *life = &profile_process_at(profile, index)->life;

        grid.from_unix_ns = LESSER(grid.from_unix_ns, life->start_unix_ns);
        grid.to_unix_ns = GREATER(grid.to_unix_ns, life->start_unix_ns + life->wall_ns);
    }
    for (size_t index = 0; index < PROFILE_COUNT(profile, strips, strip); index++)
        if (strcmp(profile_site_at(profile, PROFILE_ITEMS(profile, strips, strip)[index].site)->name, name) == 0)
            strip_add(&PROFILE_ITEMS(profile, strips, strip)[index], &grid, bins);
    for (size_t index = 0; index < count; index++)
        sum = (lapse_bin){.busy_ns = sum.busy_ns + bins[index].busy_ns,
                          .idle_ns = sum.idle_ns + bins[index].idle_ns,
                          .count = sum.count + bins[index].count};
    return sum;
}

/* A site's total counts each moment once, so it leaves out the spans that lie within another of that site. */
static void assert_site_is_the_model(const struct profile *profile, const char *name)
{
    struct figures figures = profile_figures(profile, name);
    lapse_bin bins = sum_of_bins(profile, name, 1 + below(64));
    struct tally wanted = {0};
    uint64_t open_self_ns = 0;

    for (const struct model_path *path = model.paths; path < model.paths + model.path_count; path++) {
        if (path->name[strlen(path->name) - 1] == *name) {
            tally_add(&wanted, path->all);
            open_self_ns += path->open_self_ns;
        }
    }
    assert_int_equal(figures.sums.count, wanted.count);
    assert_int_equal(figures.sums.self_ns, wanted.self_ns);
    assert_true(figures.sums.total_ns < wanted.total_ns);
    assert_int_equal(bins.count, wanted.count);
    assert_int_equal(*name == 'w' ? bins.idle_ns : bins.busy_ns, wanted.self_ns + open_self_ns);
}

static void check_conservation(uint64_t seed)
{
    struct profile profile = recorded_profile(seed);

    assert_tree_is_the_model(&profile);
    assert_phases_are_the_model(&profile);
    for (size_t site = 0; site < NESTED_SITES; site++)
        assert_site_is_the_model(&profile, names[site]);
}

TEST(time_is_conserved_in_the_tree_the_phases_and_the_bins_of_any_program)
{
    for_each_seed(1, 24, check_conservation);
}

struct replay {
    const struct profile *profile;
    uint64_t spans_hash;
};

static void see_span(void *context, const struct trace_source *source, const struct profile_span *span)
{
    struct replay *replay = context;
    uint64_t start_unix_ns = profile_process_at(replay->profile, source->process)->life.start_unix_ns;

    replay->spans_hash +=
        span_hash(model_of(replay->profile, span->path)->name, span->end_unix_ns - start_unix_ns, span->duration_ns);
}

static void see_event(void *context, const struct trace_source *source, const struct trace_event *event)
{
    (void)context, (void)source, (void)event;
}

static bool go_on(void *context, uint64_t entries_done)
{
    (void)context, (void)entries_done;
    return true;
}

static void merge(const char *output, const char *const *inputs, size_t count, bool keep_whole)
{
    struct merge job = {.output = output, .keep_whole = keep_whole};

    for (size_t index = 0; index < count; index++)
        buffer_append(&job.paths, inputs[index], strlen(inputs[index]) + 1);
    assert_int_equal(merge_files(&job), 0);
    buffer_free(&job.paths);
}

static void check_reading_back(uint64_t seed)
{
    setenv("LAPSE_TRACE", "1", true);
    recorded_profile(seed);
    merge("copy.lapse", (const char *const[]){"program.lapse", "program.lapse"}, 2, true);

    struct profile profile = load_files((const char *const[]){seed % 4 < 2 ? "program.lapse" : "copy.lapse"}, 1);
    struct replay replay = {.profile = &profile};

    assert_int_equal(trace_walk(&profile, &(struct trace_visitor){&replay, see_span, see_event, NULL, go_on}), 0);
    assert_int_equal(replay.spans_hash, model.spans_hash);
    assert_tree_is_the_model(&profile);
}

TEST(a_file_and_its_copy_give_back_every_span_of_any_program)
{
    for_each_seed(100, 12, check_reading_back);
}

/* Of any length in bits, and often beside a power of two. */
static uint128 any_number(unsigned most_bits)
{
    uint128 number = below(3) ? (uint128)next_random(&model.seed) << 64 | next_random(&model.seed) : UINT128_MAX;

    return (number >> (127 - below(most_bits))) + below(2);
}

TEST(any_numbers_and_texts_read_back_as_they_were_written)
{
    struct buffer image = {0};
    struct writer writer = {.out = &image, .id = 7};
    struct reader reader;
    size_t records = 0, chunks = 0;

    model.seed = 1;
    image_begin(&image, 1);
    for (size_t index = 0; index < 20000; index++) {
        writer_record(&writer, CHUNK_NOTES);
        put_number(&writer, any_number(128));
        put_text(&writer, &"\xff\x80 text"[below(8)]);
        put_number(&writer, (uint64_t)any_number(64));
    }
    writer_close(&writer);
    image_end(&image);
    model.seed = 1;
    reader_open(&reader, image.bytes, image.length);
    for (struct chunk chunk; reader_next(&reader, &chunk); chunks++) {
        for (struct cursor record; take_record(&chunk.records, &record); records++) {
            assert_true(take_wide(&record) == any_number(128));
            assert_string_equal(take_text(&record), &"\xff\x80 text"[below(8)]);
            assert_true(take_number(&record) == (uint64_t)any_number(64));
            assert_true(!record.bad && record.next == record.end);
        }
    }
    assert_true(reader.health.verdict == FILE_SOUND && records == 20000 && chunks > 2);
    buffer_free(&image);
}

TEST(any_kept_entries_read_back_as_they_were_coded)
{
    struct span_coder writing = {0}, reading = {0};

    model.seed = 2;
    for (int index = 0; index < 50000; index++) {
        struct kept_span span = {.path = 1 + (uint32_t)any_number(20), .sort = (enum kept_sort)below(KEPT_BYTES)};
        char code[2 * LONGEST_SPAN_CODE_BYTES];

        span.end_ns = (below(2) ? writing.end_ns : 0) + (uint64_t)any_number(64);
        span.duration_ns = span.sort < KEPT_MARK ? (uint64_t)any_number(64) : 0;
        span.tag = span.sort == KEPT_MARK ? 0 : below(2) ? NO_TAG : (uint64_t)any_number(64);

        struct cursor record = {.next = code, .end = span_encode(&writing, code, &span)};
        struct kept_span back = span_decode(&reading, &record);

        assert_true(!record.bad && record.next == record.end && record.end - code <= LONGEST_SPAN_CODE_BYTES);
        assert_true(back.path == span.path && back.sort == span.sort && back.tag == span.tag);
        assert_true(back.end_ns == span.end_ns && back.duration_ns == span.duration_ns);
    }
}

#define RANKS 6

static const char *const rank_files[RANKS] = {"0", "1", "2", "3", "4", "5"};

static void be_rank(uint64_t seed)
{
    /* Ranks start apart and differ in length, so that their bins do not line up. */
    sleep_ns(seed % RANKS * 1234567);
    start_recording();
    assert_int_equal(lapse_job_join(&(lapse_job){.id = 9, .rank = (uint32_t)(seed % RANKS), .ranks = RANKS}), 0);
    run_program(seed);
    save_as_ended(rank_files[seed % RANKS]);
}

static uint64_t path_key(const struct profile *profile, uint32_t path)
{
    uint32_t parent = profile_path_at(profile, path)->parent;

    return hash_mix(parent == NO_INDEX ? 0 : path_key(profile, parent), hash_text(profile_path_name(profile, path)));
}

/* Hashes that are summed, since the order of rows may differ. */
struct digest {
    uint64_t tree, phases, bins, ranks;
};

static uint64_t digest_tree(const struct profile *profile)
{
    uint64_t digest = 0;
    struct rows rows;

    assert_int_equal(rows_select(&rows, profile, ALL_THREADS, &(struct selection){0}), 0);
    for (size_t index = 0; index < rows_count(&rows); index++) {
        const struct figures *figures = &row_at(&rows, index)->figures;
        const struct sums *sums = &figures->sums;
        const uint128 fields[] = {sums->count,     sums->total_ns,     sums->self_ns,   sums->squares,
                                  sums->min_ns,    sums->max_ns,       sums->work,      sums->open,
                                  sums->open_ns,   sums->open_self_ns, figures->p50_ns, figures->p90_ns,
                                  figures->p99_ns, figures->stddev_ns};

        digest += hash_mix(path_key(profile, row_at(&rows, index)->path), hash_bytes(fields, sizeof fields));
    }
    rows_free(&rows);
    return digest;
}

static struct digest digest_of(const char *const *paths, size_t count)
{
    struct profile profile = load_files(paths, count);
    struct digest digest = {.tree = digest_tree(&profile)};
    struct buffer stakes = {0};

    for (size_t index = 0; index < PROFILE_COUNT(&profile, shares, share); index++) {
        const struct profile_share *share = &PROFILE_ITEMS(&profile, shares, share)[index];

        digest.phases += (hash_mix(path_key(&profile, share->path), hash_text(share->phase)) | 1) *
                         (share->count + 1000003 * share->total_ns + 7919 * share->self_ns);
    }
    for (size_t site = 0; site < NESTED_SITES; site++) {
        lapse_bin sum = sum_of_bins(&profile, names[site], 7);

        digest.bins = hash_mix(digest.bins, hash_bytes(&sum, sizeof sum));
    }
    assert_int_equal(PROFILE_COUNT(&profile, ranks, rank), RANKS);
    for (const struct profile_rank *rank = PROFILE_ITEMS(&profile, ranks, rank), *end = rank + RANKS; rank < end;
         rank++) {
        rank_stakes(&profile, rank, &stakes);
        for (size_t index = 0; index < BUFFER_COUNT(&stakes, struct profile_stake); index++) {
            const struct profile_stake *stake = &BUFFER_ITEMS(&stakes, struct profile_stake)[index];
            const uint64_t fields[] = {rank->rank,   rank->outside_ns, rank->wait_ns,
                                       stake->count, stake->total_ns,  stake->self_ns};

            digest.ranks += hash_text(profile_site_at(&profile, stake->site)->name) ^ hash_bytes(fields, sizeof fields);
        }
    }
    buffer_free(&stakes);
    profile_free(&profile);
    return digest;
}

/* Again and again, merges a few of the files, chosen at random, into one. */
static const char *merge_in_any_order(void)
{
    static const char *const outputs[RANKS] = {"m0", "m1", "m2", "m3", "m4", "m5"};
    const char *files[RANKS];
    size_t count = RANKS;

    memcpy(files, rank_files, sizeof files);
    for (const char *const *output = outputs; count > 1; output++) {
        size_t taken = 2 + below(LESSER(count - 1, 2));

        for (size_t last = count - 1; last > 0; last--) {
            size_t other = below(last + 1);
            const char *held = files[other];

            files[other] = files[last];
            files[last] = held;
        }
        count -= taken;
        merge(*output, files + count, taken, false);
        files[count++] = *output;
    }
    return files[0];
}

TEST(ranks_merged_in_any_order_and_grouping_give_the_figures_of_their_files)
{
    for (uint64_t job = 0; job < 2; job++) {
        for_each_seed(200 + job * RANKS, RANKS, be_rank);

        struct digest wanted = digest_of(rank_files, RANKS);

        model.seed = job;
        for (int order = 0; order < 5; order++) {
            const char *merged = merge_in_any_order();
            struct digest got = digest_of(&merged, 1);
            struct profile profile = load_files(&merged, 1);

            assert_int_equal(profile_process_at(&profile, 0)->stands_for, RANKS);
            assert_int_equal(got.tree, wanted.tree);
            assert_int_equal(got.phases, wanted.phases);
            assert_int_equal(got.bins, wanted.bins);
            assert_int_equal(got.ranks, wanted.ranks);
            profile_free(&profile);
        }
    }
}

enum shape {
    CONSTANT,
    UNIFORM,
    BELL,
    TWO_HUMPS,
    EVERY_SCALE,
    POWER_TAIL,
    ONE_OUTLIER,
    BESIDE_POWERS_OF_TWO,
    SHAPES
};

static uint64_t duration_of(enum shape shape, uint64_t scale_ns, size_t index)
{
    switch (shape) {
    case CONSTANT:
        return scale_ns;
    case UNIFORM:
        return below(scale_ns);
    case BELL:
        return scale_ns + (below(scale_ns) + below(scale_ns) + below(scale_ns)) / 16;
    case TWO_HUMPS:
        return (below(10) ? 1 : 300) * (scale_ns + below(scale_ns / 50 + 1));
    case EVERY_SCALE:
        return below(scale_ns) >> below(32);
    case POWER_TAIL:
        return scale_ns * 1000 / (1 + below(1000));
    case ONE_OUTLIER:
        return index == 0 ? scale_ns * 1000 : scale_ns + index % 7;
    default:
        return (UINT64_C(2) << below(28)) - below(3);
    }
}

static int rising(const void *left, const void *right)
{
    return ORDER_OF(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Nested spans are counted in ticks and then moved to the file's grid; the others are in nanoseconds throughout. */
TEST(percentiles_are_within_two_percent_for_any_shape_scale_and_count)
{
    static const size_t counts[] = {1, 2, 3, 10, 101, 1000, 10007}, shares[] = {5000, 9000, 9900, 9990, 9999};
    static uint64_t durations[10007];

    start_recording();
    model.seed = 3;
    for (size_t round = 0; round < SHAPES * COUNT_OF(counts); round++) {
        size_t count = counts[round / SHAPES];
        uint64_t scale_ns = 1 + below(UINT64_C(4) << below(26));
        char name[16];

        snprintf(name, sizeof name, "%zu", round);
        for (size_t index = 0; index < count; index++) {
            durations[index] = duration_of((enum shape)(round % SHAPES), scale_ns, index);
            if (round % 3 > 0)
                run_span(name, durations[index]);
            else
                lapse_span_add(NULL, lapse_site_get(name, NULL), 1, 1 + durations[index], 0);
        }
        qsort(durations, count, sizeof *durations, rising);

        lapse_figures row = flat_row(name);
        const uint64_t got[] = {row.p50_ns, row.p90_ns, row.p99_ns, row.p999_ns, row.p9999_ns};

        for (size_t index = 0; index < COUNT_OF(shares); index++) {
            uint64_t exact = durations[(count * shares[index] + 9999) / 10000 - 1];

            assert_in_range(got[index], exact - exact / 50, exact + exact / 50);
        }
    }
}
