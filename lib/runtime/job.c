#include "runtime/job.h"

#include <string.h>
#include <unistd.h>

#include "format/reader.h"
#include "os/message.h"
#include "profile/merge_job.h"
#include "record/device.h"
#include "record/process.h"
#include "runtime/job_clock.h"
#include "runtime/job_flow.h"
#include "runtime/job_share.h"
#include "runtime/variables.h"

/* In a larger job, too many ranks would queue for the file's lock. */
#define MOST_AMENDING_RANKS 64

static struct {
    struct tree tree;
    struct alignment at_start;
    pid_t pid; /* of the process that joined, until it gathers */
} joined;

/* What the root tells the others once it has begun the job's file. */
struct beginning {
    uint64_t run_id, bytes;
    int64_t error;
};

static void set_clock(struct alignment alignment)
{
    struct job_place *place = &this_process->segment.header->job;

    poke(place->clock_offset_ns, alignment.offset_ns);
    poke(place->clock_error_ns, alignment.error_ns);
}

int job_join(const lapse_job *job)
{
    KEEP_ERRNO;
    uint64_t id = job->id ? job->id : random_id();

    if (job->rank >= job->ranks || job->ranks > INT32_MAX || job->members > job->ranks ||
        (job->members > 0 && (job->member >= job->members || !job->send || !job->receive)))
        return -EINVAL;
    if (!process_open())
        return -ENOMEM;

    struct job_place *place = &this_process->segment.header->job;

    if (job->members > 0) {
        tree_open(&joined.tree, job);
        tree_broadcast(&joined.tree, &id, sizeof id);
        joined.at_start = job_clock_measure(&joined.tree);
        joined.pid = getpid();
        set_clock(joined.at_start);
    }
    poke(place->id, id);
    poke(place->ranks, job->ranks);
    poke(place->rank_after, job->rank + 1);
    return joined.tree.error;
}

/* The file starts with the root's own snapshot. It may have kept spans of any rank before that. */
static struct beginning begin_file(void)
{
    const char *path = recorder_settings.output;
    struct buffer chunks = {0};
    struct file_header header = {0};
    char start[HEADER_BYTES + 1];
    int error = path[0] ? job_share_provisional(&chunks) : -ENOENT;

    error = error ? error : job_flow_save(chunks.bytes, chunks.length);
    buffer_free(&chunks);

    uint64_t bytes = file_version_at(path).bytes;

    if (bytes > 0)
        file_header_read(start, file_read_text(path, start, sizeof start), &header);
    return (struct beginning){header.run_id, bytes, error};
}

/* Whether this rank will add its last snapshot to the file as it exits, and so miss nothing that follows MPI. */
static bool will_amend(struct job_share *share, const struct beginning *beginning, enum ranks_mode mode)
{
    return mode != RANKS_SUMMED && joined.tree.job.members <= MOST_AMENDING_RANKS &&
           (mode == RANKS_WHOLE || job_share_may_grow(share)) &&
           job_file_is_shared(recorder_settings.output, beginning->run_id);
}

/* Rows without their sum would hide the parts of their ranks from `lapse merge`. */
static void give_up_file(const struct beginning *beginning, int error)
{
    if (beginning->bytes > 0 && truncate(recorder_settings.output, (off_t)beginning->bytes) != 0)
        unlink(recorder_settings.output);
    message("cannot gather the job's profile in '%s': %s; the other ranks will save theirs beside it",
            recorder_settings.output, strerror(-error));
}

static int gather(struct tree *tree, const struct beginning *beginning)
{
    struct buffer sum = {0}, chunks = {0};
    struct job_share share = {0};
    enum ranks_mode mode = variable_ranks_mode();
    bool amends = tree_is_root(tree) || will_amend(&share, beginning, mode);
    int32_t error = 0;

    if (!tree_is_root(tree))
        error = amends ? job_share_provisional(&chunks) : job_share_final(&share, &sum, &chunks, mode == RANKS_WHOLE);
    job_share_free(&share);
    error = job_flow(tree, &sum, &chunks, error);
    if (error && tree_is_root(tree))
        give_up_file(beginning, error);
    tree_broadcast(tree, &error, sizeof error);
    if (!error && !tree->error && !amends)
        poke(this_process->segment.header->saved, 1);
    return tree->error ? tree->error : error;
}

int job_gather(void)
{
    KEEP_ERRNO;
    struct tree *tree = &joined.tree;
    struct beginning beginning = {0};

    if (joined.pid != getpid() || tree->job.ranks == 1)
        return -ENOTCONN;
    joined.pid = 0;
    devices_flush();

    struct alignment at_end = job_clock_measure(tree);

    if (!tree->error)
        set_clock(job_clock_span(joined.at_start, at_end));
    if (tree_is_root(tree))
        beginning = begin_file();
    tree_broadcast(tree, &beginning, sizeof beginning);
    if (tree->error || beginning.error)
        return tree->error ? tree->error : (int)beginning.error;
    return gather(tree, &beginning);
}
