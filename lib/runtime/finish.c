#include "runtime/finish.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/drain.h"
#include "format/orphaned.h"
#include "format/seal.h"
#include "os/channel.h"
#include "os/message.h"
#include "profile/merge_job.h"
#include "record/team.h"
#include "runtime/helper.h"
#include "runtime/siblings.h"
#include "runtime/variables.h"

/* Well above the numbers that a program gets, so that its own descriptors are as without lapse. */
#define HELD_FD_FROM 700

static _Atomic bool armed;

/* A program that starts as root may drop its rights or change its root folder, and then cannot open the output. */
static struct {
    int fd;
    struct stat status;
} held = {.fd = -1};

void finish_at_exit(void)
{
    const char *output = recorder_settings.output;

    poke(armed, true);
    siblings_watch();
    if (geteuid() != 0 || recorder_settings.launcher_secret || !output[0])
        return;
    if (stat(output, &held.status) == 0 && !S_ISREG(held.status.st_mode))
        return;

    int fd = file_open(output, O_RDWR | O_CREAT | O_APPEND, 0666);

    if (fd >= 0) {
        held.fd = fstat(fd, &held.status) == 0 ? fcntl(fd, F_DUPFD_CLOEXEC, HELD_FD_FROM) : -1;
        close(fd);
    }
}

static bool is_rank(void)
{
    return peek(this_process->segment.header->job.ranks) > 1;
}

/* Static for its size. */
static struct job_saving saving;

static int save(const struct buffer *image)
{
    struct stat status;

    saving.output = own_output();
    saving.keep_whole = variable_ranks_mode() == RANKS_WHOLE;

    int error = is_rank() ? job_save(&saving, image) : output_save(&saving.output, image);
    bool shut_out = error == -EACCES || error == -EPERM || error == -ENOENT || error == -EMFILE;

    if (saving.should_advise)
        message(PARTS_ADVICE, saving.parts, saving.parts);

    /* The program may have closed our descriptor and reused its number. */
    if (shut_out && fstat(held.fd, &status) == 0 && file_is_same(&status, &held.status) &&
        output_save_in_place(&saving.output, held.fd, image) == 0)
        return 0;
    return error;
}

/* Returns whether the profile is on disk after all. */
static bool cope_with_failure(const struct buffer *image, int error)
{
    const char *output = recorder_settings.output;
    char rescued[PATH_MAX];

    if (segment_is_recoverable(&this_process->segment)) {
        message("cannot write '%s': %s; the profile is still in shared memory, save it with: lapse recover -o FILE",
                output, strerror(-error));
        return false;
    }
    if (output_rescue(image, rescued) != 0) {
        message("cannot write '%s': %s; nor the temporary folder, so the profile is lost", output, strerror(-error));
        return false;
    }
    message("cannot write '%s': %s; the profile is in '%s' instead", output, strerror(-error), rescued);
    return true;
}

static bool save_own_profile(void)
{
    struct buffer image = {0}, orphans = {0};
    struct segment_view view;
    int error = view_of_own(&view, &this_process->segment), orphan_error = 0;
    bool is_gathered = is_rank() && peek(this_process->segment.header->saved);

    view.ending = this_process->segment.header->ending;
    image_begin(&image, recorder_settings.run_id);
    if (!is_gathered) {
        drain_seal(&image, &view);
        image.failed |= error || seal_view(&image, &view);
    }
    view_close(&view);
    /* Forked children mostly leave by _exit, which saves nothing. */
    if (!launcher_listens())
        orphan_error = orphaned_seal(&image, recorder_settings.shared_root, recorder_settings.run_id, &orphans);
    image_end(&image);
    error = is_gathered && orphans.length == 0 ? 0 : save(&image);

    bool saved = !error || cope_with_failure(&image, error);

    if (saved) {
        orphaned_remove(recorder_settings.shared_root, &orphans, recorder_settings.output);
        output_remove_checkpoint(recorder_settings.output, this_process->segment.identity.process_id);
    }
    if (saved && orphan_error)
        message("cannot look for what child processes left: %s; if they recorded, add that with: lapse recover",
                strerror(-orphan_error));
    buffer_free(&image);
    buffer_free(&orphans);
    return saved;
}

/* A child with no segment has nothing to say; but the first process owes its output, even an empty one. */
static bool has_profile(void)
{
    return process_is_open() ||
           (process_is_first() && !recorder_settings.launcher_secret && recorder_settings.output[0] && process_open());
}

static enum farewell farewell(void)
{
    return saving.completed ? FAREWELL_OF_LAST_RANK : is_rank() ? FAREWELL_OF_RANK : FAREWELL_SAVED;
}

/* Nothing is unmapped: other threads may run on until the process is gone. */
static void finish(int status, void *unused)
{
    struct segment *segment = &this_process->segment;
    uint64_t secret = recorder_settings.launcher_secret;

    (void)unused;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    if (!has_profile() || segment->identity.pid != (uint32_t)getpid())
        return;
    teams_close_all();
    helper_dismiss();
    threads_refresh_system_names();
    segment->header->ending =
        (struct segment_ending){ENDING_EXIT, (uint32_t)status % 256, clock_now_ns(), usage_of_self()};
    if (!peek(segment->spilled) && launcher_listens())
        return; /* the launcher seals it once we are gone, and so misses nothing */
    if (recorder_settings.output[0] && !save_own_profile())
        return;
    poke(segment->header->saved, 1);
    if (segment->path[0])
        unlink(segment->path);
    if (secret)
        channel_greet(recorder_settings.run_id,
                      (struct greeting){secret, segment->identity.process_id, segment->identity.pid, farewell()}, -1);
}

/* A handler that is registered while destructors run is called after the last of them, in any library. */
__attribute__((destructor)) static void finish_last(void)
{
    if (peek(armed))
        on_exit(finish, NULL);
}
