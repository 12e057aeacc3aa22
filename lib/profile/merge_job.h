/* Where the last snapshot of a rank goes, once MPI can no longer carry it.
 *
 * If the job's file holds an earlier snapshot of the rank, the last one is added to it. Otherwise the job was never
 * gathered, and it becomes a part in a folder beside the output. Either way nobody waits for a slower rank: the one
 * that comes last completes the file. */
#ifndef LAPSE_PROFILE_MERGE_JOB_H
#define LAPSE_PROFILE_MERGE_JOB_H

#include "format/output.h"

#define PARTS_INFIX ".parts-"

/* Of a rank that saves the parts, with the folder twice. */
#define PARTS_ADVICE \
    "the ranks save their profiles one by one in '%s'; unless the last joins them, type: lapse merge '%s'"

/* Set `output` and `keep_whole`, and zero the rest. With OUTPUT_SPARE_NEWER, parts never replace a later run. */
struct job_saving {
    struct output output;
    bool keep_whole;
    bool leave_parts; /* because the output is about to be used */

    /* Results. */
    bool completed;       /* this call made the job's profile whole, as one call at most does */
    bool should_advise;   /* this rank is the one to tell the user of the parts */
    char parts[PATH_MAX]; /* the folder, if the image went there */
};

/* Whether exactly one of the processes in `image` is a rank, and its job has more. */
bool job_is_rank_image(const struct buffer *image);

/* Saves such an image, and any other as output_save() does. Returns 0 or -errno. */
int job_save(struct job_saving *saving, const struct buffer *image);

/* Adds any image to the job's file. Returns 0 or -errno; -ESRCH if the job has not written that. */
int job_append(const struct output *output, const struct buffer *image);

/* Sums the ranks that are whole in a job's file. It is left as it is if that fails, or it has kept spans. */
void job_tidy(const char *path, bool keep_whole);

/* Whether this process sees the file that the run `run_id` began at `path`, and could add to it safely. */
bool job_file_is_shared(const char *path, uint64_t run_id);

/* Appends the path of each file in a folder of parts, with its NUL. Returns how many there are, or -errno. */
long job_list_parts(const char *folder, struct buffer *paths);

#endif
