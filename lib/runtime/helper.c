#include "runtime/helper.h"

#include <string.h>
#include <time.h>

#include "format/drain.h"
#include "format/seal.h"
#include "os/background.h"
#include "os/channel.h"
#include "os/memory.h"
#include "os/message.h"
#include "record/process.h"

#define IDLE_INTERVAL_NS (50 * NS_PER_MS)
#define DISMISS_WAIT_STEPS 2000

/* A child process finds this zeroed, as it finds the thread gone. */
static struct helper {
    /* Whoever sets `busy` owns the rest; the exchange that sets it pairs with the store that clears it. */
    _Atomic bool busy, asked, dismissed;
    bool running;
    int start_error, checkpoint_error;
    uint64_t checkpoint_due_ns;
    struct background background;
} * helper;

/* For kernels and emulators that do not wipe the pages. */
static void forget_parent(void)
{
    memset(helper, 0, sizeof *helper);
}

int helper_prepare(void)
{
    background_remember_cores();
    helper = pages_map_wiped_on_fork(sizeof *helper);
    return helper ? -pthread_atfork(NULL, NULL, forget_parent) : -ENOMEM;
}

struct output own_output(void)
{
    return (struct output){recorder_settings.output, recorder_settings.run_id, recorder_settings.output_before,
                           OUTPUT_JOIN_CONCURRENT};
}

bool launcher_listens(void)
{
    int error = recorder_settings.launcher_secret ? channel_probe(recorder_settings.run_id) : -ESRCH;

    /* With no descriptor to ask by, there is none to do its work by either. */
    return error == 0 || error == -EMFILE;
}

static int write_checkpoint(struct segment_view *view)
{
    char path[PATH_MAX];
    struct buffer image = {0};

    output_checkpoint_path(recorder_settings.output, view->identity.process_id, path);
    image_begin(&image, recorder_settings.run_id);
    seal_view(&image, view);
    image_end(&image);

    int error = output_save(&(struct output){.path = path, .policy = OUTPUT_REPLACE}, &image);

    buffer_free(&image);
    return error;
}

static void work_once(struct drain *drain)
{
    struct output output = own_output();
    struct segment_view view;

    if (view_of_own(&view, &this_process->segment) == 0) {
        drain_round(drain, &view, &output);
        if (recorder_settings.checkpoint_ns && clock_now_ns() >= helper->checkpoint_due_ns) {
            int error = write_checkpoint(&view);

            helper->checkpoint_error = error ? error : helper->checkpoint_error;
            helper->checkpoint_due_ns = clock_now_ns() + recorder_settings.checkpoint_ns;
        }
    }
    view_close(&view);
}

static void work(void *unused)
{
    struct drain drain = {.all_drained_ns = clock_now_ns()};

    (void)unused;
    if (helper->checkpoint_due_ns == 0)
        helper->checkpoint_due_ns = clock_now_ns() + recorder_settings.checkpoint_ns;
    while (
        background_sleep(&helper->background, peek(this_process->trace_pages) ? DRAIN_INTERVAL_NS : IDLE_INTERVAL_NS))
        work_once(&drain);
    drain_free(&drain);
}

static bool has_work(void)
{
    const struct recorder_settings *settings = &recorder_settings;
    bool launcher_does_it = settings->launcher_secret && this_process->segment.path[0];

    return settings->output[0] && !launcher_does_it &&
           (settings->checkpoint_ns || settings->keep_all || settings->keep[0] || peek(this_process->trace_pages) > 0);
}

static void start_or_stop(void)
{
    /* Pairs with the changes in lib/record/thread.c. */
    bool wanted = atomic_load(&this_process->live_threads) > 0 && !atomic_load(&helper->dismissed);

    if (wanted && !helper->running) {
        helper->start_error = background_start(&helper->background, work, NULL);
        helper->running = helper->start_error == 0;
    } else if (!wanted && helper->running) {
        background_stop(&helper->background);
        helper->running = false;
    }
}

void helper_tend(void)
{
    int cancel_state;

    if (!has_work())
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* A caller that finds another at work leaves its request to that one. */
    atomic_store(&helper->asked, true);
    while (atomic_load(&helper->asked) && !atomic_exchange(&helper->busy, true)) {
        atomic_store(&helper->asked, false);
        start_or_stop();
        atomic_store(&helper->busy, false);
    }
    pthread_setcancelstate(cancel_state, NULL);
}

void helper_dismiss(void)
{
    atomic_store(&helper->dismissed, true);
    /* Bounded, because exit may come from a signal handler that interrupted helper_tend(). */
    for (int step = 0; atomic_exchange(&helper->busy, true); step++) {
        if (step == DISMISS_WAIT_STEPS)
            return;
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
    start_or_stop();
    if (helper->start_error)
        message("could not start a thread for kept spans and checkpoints: %s; `lapse run` needs none",
                strerror(-helper->start_error));
    if (helper->checkpoint_error)
        message("a checkpoint beside '%s' could not be written: %s", recorder_settings.output,
                strerror(-helper->checkpoint_error));
}
