#include "runtime/job_share.h"

#include <string.h>

#include "format/drain.h"
#include "format/seal.h"
#include "format/span_code.h"
#include "profile/ranks.h"
#include "profile/reduce.h"
#include "record/thread.h"
#include "runtime/service.h"

#define ONE_RUN_HISTOGRAM_BYTES 32

static int seal_self(struct buffer *chunks, enum ending ending, bool with_kept_spans)
{
    struct segment_view view;

    threads_refresh_system_names();

    int error = view_of_own(&view, &this_process->segment);

    view.ending.how = ending;
    if (!error && with_kept_spans)
        drain_seal(chunks, &view);
    error = error ? error : seal_view(chunks, &view);
    view_close(&view);
    return error;
}

static int load_self(struct job_share *share)
{
    struct buffer image = {0};

    if (share->is_loaded)
        return share->error;
    image_begin(&image, recorder_settings.run_id);

    int error = seal_self(&image, ENDING_EXIT, false);

    image_end(&image);
    profile_add_image(&share->profile, &image, "this rank");
    share->is_loaded = true;
    share->error = error ? error : profile_load(&share->profile);
    return share->error;
}

int job_share_provisional(struct buffer *chunks)
{
    return seal_self(chunks, ENDING_RUNNING, false);
}

bool job_share_may_grow(struct job_share *share)
{
    const struct profile *profile = &share->profile;
    bool loaded = load_self(share) == 0, has_others = profile->series.length > 0;

    for (uint32_t path = 0; loaded && path < PROFILE_COUNT(profile, paths, path); path++)
        has_others |=
            strcmp(profile_site_at(profile, profile_path_at(profile, path)->site)->category, MPI_CATEGORY) != 0;
    return has_others;
}

/* Several async runs of one path may be open, and each is given their mean. */
static struct profile_node ended_now(const struct profile_node *node, uint64_t now_unix_ns, char *histogram)
{
    const struct sums *sums = &node->sums;
    uint64_t each_ns = narrow_or_max(sums->open_ns / sums->open);
    char *end = code_number(code_number(code_number(histogram, 1), bucket_of(each_ns)), sums->open);

    return (struct profile_node){
        .sums = {.count = sums->open,
                 .timed = sums->open,
                 .min_ns = each_ns,
                 .max_ns = each_ns,
                 .max_unix_ns = now_unix_ns,
                 .total_ns = sums->open_ns,
                 .self_ns = sums->open_self_ns,
                 .squares = sums->open_ns * each_ns},
        .thread = node->thread,
        .path = node->path,
        .flags = node->flags,
        .histogram = {.next = histogram, .end = end},
    };
}

/* The rank's profile ends here by our choice, so what is open is no news: it counts as having ended. Each such run
 * gets a node of its own, since a node's histogram cannot change. */
static void end_open_spans(struct profile *profile, struct buffer *histograms)
{
    struct profile_process *process = PROFILE_ITEMS(profile, processes, process);
    struct buffer nodes = {0};
    size_t open_count = 0;

    for (size_t at = 0; at < PROFILE_COUNT(profile, nodes, node); at++)
        open_count += PROFILE_ITEMS(profile, nodes, node)[at].sums.open > 0;

    char *histogram = buffer_grow(histograms, open_count * ONE_RUN_HISTOGRAM_BYTES);

    for (size_t index = 0; histogram && index < PROFILE_COUNT(profile, threads, thread); index++) {
        struct profile_thread *thread = &PROFILE_ITEMS(profile, threads, thread)[index];
        size_t first = BUFFER_COUNT(&nodes, struct profile_node);

        for (size_t at = thread->first_node; at < thread->first_node + thread->node_count; at++) {
            struct profile_node node = PROFILE_ITEMS(profile, nodes, node)[at];

            if (node.sums.open > 0) {
                struct profile_node ended =
                    ended_now(&node, process->life.start_unix_ns + process->life.wall_ns, histogram);

                buffer_append(&nodes, &ended, sizeof ended);
                histogram += ONE_RUN_HISTOGRAM_BYTES;
            }
            node.sums.open = 0;
            node.sums.open_ns = node.sums.open_self_ns = 0;
            buffer_append(&nodes, &node, sizeof node);
        }
        thread->first_node = first;
        thread->node_count = BUFFER_COUNT(&nodes, struct profile_node) - first;
    }
    nodes.failed |= !histogram;
    buffer_free(&profile->nodes);
    profile->nodes = nodes;
    process->flags &= ~(uint32_t)SNAPSHOT_LEFT_OUT;
}

/* The recorder needs the note too, since it is sealed again if the rank stays whole or has to save a part. */
static void note_early_end(struct profile *profile)
{
    struct profile_note note = {
        .code = NOTE_TEXT,
        .name = "Some ranks were recorded only up to MPI_Finalize; a span that was open then counts as ended.",
        .file = "",
        .count = 1,
    };

    own_service.note(note.name);
    buffer_append(&profile->notes, &note, sizeof note);
}

int job_share_final(struct job_share *share, struct buffer *sum, struct buffer *chunks, bool keep_whole)
{
    struct profile *profile = &share->profile;
    struct buffer histograms = {0};
    int error = load_self(share);

    if (job_share_may_grow(share))
        note_early_end(profile);
    if (!error && (keep_whole || reduce_would_lose_detail(profile) || profile->processes.length == 0)) {
        error = seal_self(chunks, ENDING_EXIT, true);
    } else if (!error) {
        end_open_spans(profile, &histograms);
        error = profile_lacks_memory(profile) ? -ENOMEM : profile_reduce(profile, sum, chunks);
    }
    buffer_free(&histograms);
    return error;
}

void job_share_free(struct job_share *share)
{
    profile_free(&share->profile);
}
