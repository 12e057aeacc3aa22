#include "profile/merge_job.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "profile/merge.h"
#include "profile/merge_survey.h"

#define WAIT_STEP_NS (2 * NS_PER_MS)
#define LOCK_WAIT_STEPS 15000
#define JOIN_WAIT_STEPS 1000

/* Every rank lists the folder to see whether it is the last, which takes time with the square of their number. */
#define MOST_JOINED_PARTS 1024

#define JOINING_MARK ".joining"
#define ADVISED_MARK ".advised"

static void pause_a_step(void)
{
    nanosleep(&(struct timespec){.tv_nsec = WAIT_STEP_NS}, NULL);
}

static bool find_rank(const struct buffer *image, struct sighting *rank)
{
    struct merge_survey survey = {0};
    struct reader reader;
    const struct sighting *seen;
    size_t count = 0;

    reader_open(&reader, image->bytes, image->length);
    survey_add(&survey, &reader);
    for (size_t index = 0; (seen = sighting_at(&survey, index)); index++) {
        if (seen->ranks > 1) {
            *rank = *seen;
            count++;
        }
    }
    survey_free(&survey);
    return count == 1;
}

bool job_is_rank_image(const struct buffer *image)
{
    struct sighting rank;

    return find_rank(image, &rank);
}

/* ---- The job's file ---- */

/* Returns a descriptor that appends, or -errno. The lock is the one that output_save() takes. */
static int open_locked(const char *path)
{
    struct stat opened, named;

    for (int step = 0; step < LOCK_WAIT_STEPS; step++, pause_a_step()) {
        int fd = open(path, O_RDWR | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

        if (fd < 0)
            return -errno;
        /* Where there are no locks, the first rank is the only one to come. */
        if ((flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && fstat(fd, &opened) == 0 &&
            stat(path, &named) == 0 && file_is_same(&opened, &named)) {
            output_drop_torn_image(fd); /* before it can pass for a saved rank, or be buried under the next */
            return fd;
        }
        close(fd);
    }
    return -EBUSY;
}

static void survey_file(struct merge_survey *survey, int fd)
{
    struct reader reader;

    if (reader_map(&reader, fd) == 0)
        survey_add(survey, &reader);
    reader_unmap(&reader);
}

static bool is_awaited(const struct merge_survey *survey, uint64_t process_id)
{
    const struct sighting *seen = survey_choice(survey, process_id);

    return seen && seen->ranks > 0 && seen->ending == ENDING_RUNNING;
}

static bool awaits_another(const struct merge_survey *survey, const struct sighting *rank)
{
    const struct sighting *seen;

    for (size_t index = 0; (seen = sighting_at(survey, index)); index++)
        if (seen->job_id == rank->job_id && seen->id != rank->id && is_awaited(survey, seen->id))
            return true;
    return false;
}

/* Kept spans are too many to copy for the sake of neatness. */
static void tidy_locked(const struct merge_survey *survey, const char *path, bool keep_whole)
{
    struct merge merge = {.output = path, .keep_whole = keep_whole};

    buffer_append(&merge.paths, path, strlen(path) + 1);
    if (!survey->has_trace)
        merge_files(&merge);
    buffer_free(&merge.paths);
}

void job_tidy(const char *path, bool keep_whole)
{
    struct merge_survey survey = {0};
    int fd = open_locked(path);

    if (fd < 0)
        return;
    survey_file(&survey, fd);
    tidy_locked(&survey, path, keep_whole);
    survey_free(&survey);
    close(fd);
}

static int append(int fd, const struct buffer *image)
{
    off_t length = lseek(fd, 0, SEEK_END);
    int error = length < 0 ? -errno : file_write(fd, image->bytes, image->length);

    return error && length >= 0 && ftruncate(fd, length) != 0 ? -errno : error;
}

/* A launcher may be killed after it has saved its rank, which is then saved again. */
static bool is_there(const struct merge_survey *survey, const struct sighting *rank)
{
    const struct sighting *seen = survey_choice(survey, rank->id);

    return map_get(&survey->summed, rank->id) != NO_INDEX || (seen && seen->complete && seen->ending != ENDING_RUNNING);
}

static bool is_written_since(const struct output *output)
{
    struct file_version now = file_version_at(output->path);

    return now.bytes > 0 && memcmp(&now, &output->before, sizeof now) != 0;
}

int job_append(const struct output *output, const struct buffer *image)
{
    int fd = is_written_since(output) ? open_locked(output->path) : -ESRCH;
    int error = fd < 0 ? fd : append(fd, image);

    if (fd >= 0)
        close(fd);
    return error;
}

/* Returns -ESRCH unless the job's file awaits this rank, or has it already. */
static int amend(struct job_saving *saving, const struct buffer *image, const struct sighting *rank)
{
    struct merge_survey survey = {0};
    int fd = is_written_since(&saving->output) ? open_locked(saving->output.path) : -1;

    if (fd < 0)
        return -ESRCH;
    survey_file(&survey, fd);

    bool awaited = is_awaited(&survey, rank->id);
    int error = awaited ? append(fd, image) : is_there(&survey, rank) ? 0 : -ESRCH;

    saving->completed = awaited && !error && !awaits_another(&survey, rank);
    if (saving->completed)
        tidy_locked(&survey, saving->output.path, saving->keep_whole);
    survey_free(&survey);
    close(fd);
    return error;
}

bool job_file_is_shared(const char *path, uint64_t run_id)
{
    char start[HEADER_BYTES];
    struct file_header header;
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDWR | O_CLOEXEC) : -1;

    if (fd < 0)
        return false;

    bool shared = read(fd, start, sizeof start) == sizeof start && file_header_read(start, sizeof start, &header) &&
                  header.run_id == run_id && (flock(fd, LOCK_SH | LOCK_NB) == 0 || errno == EWOULDBLOCK);

    close(fd);
    return shared;
}

/* ---- Parts ---- */

long job_list_parts(const char *folder, struct buffer *paths)
{
    DIR *listing = opendir(folder);
    long count = 0;

    if (!listing)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *extension = strrchr(entry->d_name, '.');

        if (entry->d_name[0] != '.' && extension && strcmp(extension, ".lapse") == 0) {
            buffer_printf(paths, "%s/%s%c", folder, entry->d_name, 0);
            count++;
        }
    }
    closedir(listing);
    return count;
}

static const char *in_folder(const char *folder, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%.*s/%.20s", PATH_MAX - 32, folder, name);
    return path;
}

/* True for one of all the callers, on any host. */
static bool claim(const char *folder, const char *mark)
{
    char path[PATH_MAX];

    return mkdir(in_folder(folder, mark, path), 0777) == 0;
}

/* The mark goes last, so that if we are killed, whoever recovers our rank knows to go on. */
static void remove_parts(const char *folder)
{
    char path[PATH_MAX];

    /* Another rank may be adding a mark, or a second copy of its part, at this moment. */
    for (int attempt = 0; attempt < 3 && rmdir(folder) != 0; attempt++) {
        DIR *listing = opendir(folder);

        if (!listing)
            return;
        for (const struct dirent *entry; (entry = readdir(listing));)
            unlinkat(dirfd(listing), entry->d_name, 0);
        closedir(listing);
        rmdir(in_folder(folder, ADVISED_MARK, path));
        rmdir(in_folder(folder, JOINING_MARK, path));
    }
}

static bool may_join(const struct job_saving *saving, const struct sighting *rank)
{
    return rank->ranks <= MOST_JOINED_PARTS && !saving->leave_parts &&
           !(saving->output.policy == OUTPUT_SPARE_NEWER && is_written_since(&saving->output));
}

static void join_if_last(struct job_saving *saving, const struct sighting *rank)
{
    struct merge merge = {.output = saving->output.path, .keep_whole = saving->keep_whole};

    /* Whoever claimed the parts of a recovered run may have been killed. Two joins at once give the same file. */
    if (job_list_parts(saving->parts, &merge.paths) == (long)rank->ranks &&
        (claim(saving->parts, JOINING_MARK) || saving->output.policy == OUTPUT_SPARE_NEWER)) {
        saving->completed = merge_files(&merge) == 0;
        saving->should_advise = !saving->completed && claim(saving->parts, ADVISED_MARK);
    }
    if (saving->completed)
        remove_parts(saving->parts);
    buffer_free(&merge.paths);
}

/* Of a job that ends well nothing need be said, unless the first rank finds that its parts are left lying. */
static bool parts_are_news(const struct job_saving *saving, const struct sighting *rank)
{
    if (rank->ending != ENDING_EXIT || rank->status != 0)
        return true;
    if (rank->rank != 0)
        return false;
    for (int step = 0; step < JOIN_WAIT_STEPS && may_join(saving, rank) && access(saving->parts, F_OK) == 0; step++)
        pause_a_step();
    return true;
}

static int write_part(const char *folder, const char *path, const struct buffer *image)
{
    struct output_stream stream;

    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return -errno;

    int error = output_stream_open(&stream, path);

    return error ? error : output_stream_close(&stream, file_write(stream.fd, image->bytes, image->length));
}

/* For a recovered rank that the job's file has already: its launcher was killed as it joined the parts, or another
 * has joined them meanwhile. */
static void clear_leftovers(const char *folder, const char *part)
{
    char path[PATH_MAX];

    unlink(part);
    if (rmdir(folder) != 0 && access(in_folder(folder, JOINING_MARK, path), F_OK) == 0)
        remove_parts(folder);
}

static int save_rank(struct job_saving *saving, const struct buffer *image, const struct sighting *rank)
{
    char name[24], part[PATH_MAX];
    bool is_recovered = saving->output.policy == OUTPUT_SPARE_NEWER;
    int error = amend(saving, image, rank);

    snprintf(saving->parts, sizeof saving->parts, "%.*s" PARTS_INFIX "%08" PRIx32, PATH_MAX - 64, saving->output.path,
             (uint32_t)rank->job_id);
    snprintf(name, sizeof name, "%" PRIu32 ".lapse", rank->rank);
    in_folder(saving->parts, name, part);

    bool is_part = error == -ESRCH;

    if (is_part) {
        error = write_part(saving->parts, part, image);
        is_part = !is_recovered || amend(saving, image, rank) != 0;
        error = is_part ? error : 0;
    }
    if (!is_part) {
        if (is_recovered && !error)
            clear_leftovers(saving->parts, part);
        saving->parts[0] = '\0';
        return error;
    }
    if (!error && may_join(saving, rank))
        join_if_last(saving, rank);
    if (!error && !saving->completed && !saving->should_advise)
        saving->should_advise = parts_are_news(saving, rank) && claim(saving->parts, ADVISED_MARK);
    return error;
}

int job_save(struct job_saving *saving, const struct buffer *image)
{
    struct sighting rank;
    struct stat status;

    if (image->failed || !find_rank(image, &rank))
        return output_save(&saving->output, image);
    if (stat(saving->output.path, &status) == 0 && !S_ISREG(status.st_mode)) {
        saving->completed = rank.rank == 0; /* a device or a pipe has nothing beside it */
        return output_save(&saving->output, image);
    }
    return save_rank(saving, image, &rank);
}
