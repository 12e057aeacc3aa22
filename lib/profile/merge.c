#include "profile/merge.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "format/output.h"
#include "format/writer.h"
#include "profile/merge_survey.h"
#include "profile/reduce.h"

/* Loaded snapshots take several times their size in a file, and should stay in the cache. */
#define BATCH_BYTES ((size_t)4 << 20)
#define WRITE_BYTES ((size_t)1 << 20)

/* These keep their threads, so that the report can show where they were. */
#define MOST_CRASHES 16

#define MOST_WORKERS 8U

/* One batch as it is summed. */
struct worker {
    struct buffer batch, sum, rows;
    pthread_t thread;
    bool has_thread;
    int error;
};

struct merger {
    struct merge *merge;
    struct merge_survey survey;
    struct output_stream stream;
    uint64_t run_id;
    size_t sightings_passed, crashes;
    struct buffer out;
    /* Snapshots that wait to be summed, and sums of such batches. Each summing blurs the bins a little, so the
     * batches are not added to one running sum. */
    struct buffer batch, sums;
    struct worker workers[MOST_WORKERS];
    size_t batches_begun, batches_ended;
    int error;
};

/* The first input after NULL, and NULL after the last. */
static const char *next_path(const struct merge *merge, const char *path)
{
    size_t at = path ? (size_t)(path - merge->paths.bytes) + strlen(path) + 1 : 0;

    return at < merge->paths.length ? merge->paths.bytes + at : NULL;
}

int merge_reduce_image(struct buffer *image, struct buffer *sum, struct buffer *rows)
{
    struct profile profile = {0};

    profile_add_image(&profile, image, "");

    int error = profile_load(&profile);

    error = error ? error : profile_reduce(&profile, sum, rows);
    profile_free(&profile);
    return error;
}

static void fail(struct merger *merger, int error)
{
    merger->error = merger->error ? merger->error : error;
}

static void flush(struct merger *merger)
{
    fail(merger, merger->out.failed ? -ENOMEM : file_write(merger->stream.fd, merger->out.bytes, merger->out.length));
    merger->out.length = 0;
}

static struct buffer *begun(struct buffer *image)
{
    if (image->length == 0)
        image_begin(image, 0);
    return image;
}

static void sum_up(struct merger *merger, struct buffer *image, struct buffer *sum)
{
    image_end(begun(image));
    fail(merger, merge_reduce_image(image, sum, &merger->out));
}

static void *work(void *argument)
{
    struct worker *worker = argument;

    worker->error = merge_reduce_image(&worker->batch, &worker->sum, &worker->rows);
    return NULL;
}

/* In the order in which they began. */
static void end_batches(struct merger *merger, size_t most_left)
{
    while (merger->batches_begun - merger->batches_ended > most_left) {
        struct worker *worker = &merger->workers[merger->batches_ended++ % MOST_WORKERS];

        if (worker->has_thread)
            pthread_join(worker->thread, NULL);
        fail(merger, worker->error);
        buffer_append(begun(&merger->sums), worker->sum.bytes, worker->sum.length);
        buffer_append(&merger->out, worker->rows.bytes, worker->rows.length);
        buffer_free(&worker->sum);
        buffer_free(&worker->rows);
    }
}

static void begin_batch(struct merger *merger)
{
    unsigned threads = LESSER(merger->merge->threads, MOST_WORKERS);

    end_batches(merger, threads > 0 ? threads - 1 : 0);

    struct worker *worker = &merger->workers[merger->batches_begun++ % MOST_WORKERS];

    image_end(&merger->batch);
    *worker = (struct worker){.batch = merger->batch};
    merger->batch = (struct buffer){0};
    worker->has_thread = threads > 0 && pthread_create(&worker->thread, NULL, work, worker) == 0;
    if (!worker->has_thread)
        work(worker);
}

static void make_room(struct merger *merger)
{
    if (merger->batch.length >= BATCH_BYTES)
        begin_batch(merger);
    if (merger->sums.length >= 4 * BATCH_BYTES) {
        struct buffer sums = merger->sums;

        merger->sums = (struct buffer){0};
        sum_up(merger, &sums, begun(&merger->sums));
    }
}

static bool has_crashed(const struct sighting *seen)
{
    int number = seen->ending == ENDING_SIGNAL ? (int)seen->status : 0;

    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGABRT;
}

/* Where the next snapshot goes, or NULL if it does not count. */
static struct buffer *route_snapshot(struct merger *merger)
{
    const struct sighting *seen = sighting_at(&merger->survey, merger->sightings_passed++);

    if (!seen || survey_choice(&merger->survey, seen->id) != seen)
        return NULL;
    if (merger->merge->keep_whole || !seen->complete)
        return &merger->out;
    if (seen->stands_for == 0 && (seen->ranks == 0 || seen->has_detail || seen->ending == ENDING_RUNNING ||
                                  (has_crashed(seen) && merger->crashes++ < MOST_CRASHES)))
        return &merger->out;
    make_room(merger);
    return begun(seen->stands_for ? &merger->sums : &merger->batch);
}

static void copy_chunk(struct merger *merger, struct buffer *to, const struct reader *reader, const struct chunk *chunk)
{
    buffer_append(to, reader->bytes + chunk->offset, reader->at - chunk->offset);
    if (merger->out.length >= WRITE_BYTES)
        flush(merger);
}

static void take_input(struct merger *merger, struct reader *reader)
{
    struct buffer *route = NULL;
    uint64_t routed_id = 0;

    for (struct chunk chunk; !merger->error && reader_next(reader, &chunk);) {
        if (chunk.type == CHUNK_PROCESS) {
            route = route_snapshot(merger);
            routed_id = chunk.id;
        }
        if (chunk.type == CHUNK_RUN || chunk.type == CHUNK_RANKS || chunk.type == CHUNK_TRACE ||
            chunk.type == CHUNK_ENERGY)
            copy_chunk(merger, &merger->out, reader, &chunk);
        else if (route && chunk.id == routed_id && chunk.type != CHUNK_END)
            copy_chunk(merger, route, reader, &chunk);
    }
}

static void survey_input(struct merger *merger, struct reader *reader, const char *path)
{
    struct file_header header;

    if (merger->run_id == 0 && file_header_read(reader->bytes, reader->length, &header))
        merger->run_id = header.run_id;
    survey_add(&merger->survey, reader);
    if (reader->health.verdict != FILE_SOUND && merger->merge->complain)
        merger->merge->complain(&(struct profile_image){.name = path, .health = reader->health});
    merger->merge->damaged |= reader->health.verdict == FILE_DAMAGED;
    if (reader->health.verdict > FILE_DAMAGED) {
        merger->merge->failed_path = path;
        fail(merger, -EPROTO);
    }
}

static void read_inputs(struct merger *merger, bool surveying)
{
    for (const char *path = NULL; (path = next_path(merger->merge, path));) {
        struct reader reader;
        int error = reader_map_path(&reader, path);

        if (error) {
            merger->merge->failed_path = path;
            fail(merger, error);
        } else if (surveying) {
            survey_input(merger, &reader, path);
        } else {
            take_input(merger, &reader);
        }
        reader_unmap(&reader);
        if (merger->error)
            return;
    }
}

static void count_ranks(struct merger *merger)
{
    struct merge *merge = merger->merge;
    const struct sighting *seen;
    uint64_t summed = 0;

    for (size_t index = 0; (seen = sighting_at(&merger->survey, index)); index++) {
        if (survey_choice(&merger->survey, seen->id) != seen || seen->ranks == 0)
            continue;
        summed += seen->stands_for;
        merge->ranks += GREATER(seen->stands_for, 1);
        merge->job_ranks = GREATER(merge->job_ranks, seen->ranks);
    }
    if (survey_failed(&merger->survey))
        fail(merger, -ENOMEM);
    else if (summed > merger->survey.summed.count && !merge->damaged)
        fail(merger, -ENOTUNIQ);
}

static bool output_is_an_input(const struct merge *merge)
{
    struct stat output, input;

    if (stat(merge->output, &output) != 0)
        return false;
    for (const char *path = NULL; (path = next_path(merge, path));)
        if (stat(path, &input) == 0 && file_is_same(&input, &output))
            return true;
    return false;
}

/* A rank's kept spans go to the job's output while it runs, but their names come with its part. */
static void keep_drained_spans(struct merger *merger)
{
    struct reader reader;

    if (reader_map_path(&reader, merger->merge->output) == 0 && !output_is_an_input(merger->merge))
        for (struct chunk chunk; !merger->error && reader_next(&reader, &chunk);)
            if (chunk.type == CHUNK_TRACE && survey_choice(&merger->survey, chunk.id))
                copy_chunk(merger, &merger->out, &reader, &chunk);
    reader_unmap(&reader);
}

static void write_output(struct merger *merger)
{
    struct buffer sum = {0};

    image_begin(&merger->out, merger->run_id);
    keep_drained_spans(merger);
    read_inputs(merger, false);
    end_batches(merger, 0);
    if (merger->sums.length > 0)
        sum_up(merger, &merger->batch, &merger->sums);
    sum_up(merger, merger->sums.length > 0 ? &merger->sums : &merger->batch, &sum);
    buffer_append(&merger->out, sum.bytes, sum.length);
    image_end(&merger->out);
    flush(merger);
    buffer_free(&sum);
}

int merge_files(struct merge *merge)
{
    struct merger merger = {.merge = merge, .error = merge->paths.failed ? -ENOMEM : 0};

    read_inputs(&merger, true);
    count_ranks(&merger);
    if (!merger.error)
        merger.error = output_stream_open(&merger.stream, merge->output);
    if (!merger.error) {
        write_output(&merger);
        merger.error = output_stream_close(&merger.stream, merger.error);
    }
    survey_free(&merger.survey);
    buffer_free(&merger.out);
    buffer_free(&merger.batch);
    buffer_free(&merger.sums);
    return merger.error;
}
