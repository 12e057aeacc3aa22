#include "runtime/start.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "format/output.h"
#include "os/message.h"
#include "record/hot.h"
#include "record/thread.h"
#include "runtime/copies.h"
#include "runtime/finish.h"
#include "runtime/helper.h"
#include "runtime/variables.h"
#include "text/words.h"

static _Atomic bool recording;

/* Static for its size. The once and the mutex below guard it. */
static struct recorder_settings settings;

static void copy_list(char list[LIST_BYTES], const char *name)
{
    const char *text = variable_text(name);

    snprintf(list, LIST_BYTES, "%s", text && strlen(text) < LIST_BYTES ? text : "");
}

static void read_real_time_settings(uint64_t flags)
{
    copy_list(settings.deadlines, VARIABLE_DEADLINE);
    copy_list(settings.keep, VARIABLE_KEEP);
    settings.paused = flags & LAPSE_PAUSED || variable_is_on(VARIABLE_PAUSED);
    settings.keep_all = flags & LAPSE_TRACE || variable_is_on(VARIABLE_TRACE);
    variable_misses(&settings.misses);
    variable_trace_bytes(&settings.trace_bytes);
    variable_checkpoint_ns(&settings.checkpoint_ns);
    variable_realtime_bytes(&settings.realtime_bytes);
    if (flags & LAPSE_REALTIME && settings.realtime_bytes == 0)
        settings.realtime_bytes = USUAL_REALTIME_BYTES;
    settings.tend_helper = helper_tend;
}

/* Else the first span would make the segment, and might start the helper thread. */
static void get_ready(void)
{
    bool wanted = settings.realtime_bytes > 0 ||
                  (!settings.launcher_secret && (settings.keep_all || settings.keep[0] || settings.checkpoint_ns));
    struct thread *thread = wanted ? thread_enter() : NULL;

    if (thread)
        thread_leave(thread);
}

static int start(uint64_t flags)
{
    const char *clock = variable_text(VARIABLE_CLOCK);
    int mode = clock ? word_index(clock, clock_mode_words) : CLOCK_MODE_AUTO;

    settings.clock_mode = mode < 0 ? CLOCK_MODE_AUTO : (enum clock_mode)mode;
    settings.run_id = settings.run_id ? settings.run_id : random_id();
    settings.output_before = file_version_at(settings.output);
    settings.rank_after = variable_rank() + 1;
    variable_shared_root(settings.shared_root);
    variable_budget_ppm(&settings.budget_ppm);
    read_real_time_settings(flags);

    int error = helper_prepare();

    error = error ? error : recorder_start(&settings);
    if (error)
        return error;
    finish_at_exit();
    get_ready();
    /* Pairs with the load in start_if_asked(), and publishes the settings. */
    atomic_store(&recording, true);
    return 0;
}

static void complain(const char *sentence)
{
    message("%s", sentence);
}

/* The launcher has checked the variables and expanded the output's name. */
static bool join_launcher(void)
{
    const char *run = variable_text(VARIABLE_RUN);
    char *rest = NULL;
    uint64_t run_id = run ? strtoull(run, &rest, 16) : 0;

    if (run_id == 0 || *rest != ':')
        return false;
    settings.run_id = run_id;
    settings.launcher_secret = strtoull(rest + 1, NULL, 16);
    variable_path(VARIABLE_OUT, settings.output);
    return true;
}

static bool take_output_from_environment(void)
{
    char pattern[PATH_MAX];

    variables_check(complain);
    if (!variable_path(VARIABLE_OUT, pattern))
        return false;

    int error = expand_output(pattern, settings.output);

    if (error) {
        message("not recording: cannot use " VARIABLE_OUT " '%s': %s", pattern, strerror(-error));
        return false;
    }
    error = output_check(settings.output);
    if (error)
        message("cannot write " VARIABLE_OUT " '%s': %s; recording anyway, for `lapse recover -o FILE`",
                settings.output, strerror(-error));
    return true;
}

static void read_environment(void)
{
    message_remember_stderr();
    if (getauxval(AT_SECURE) || !(join_launcher() || take_output_from_environment()))
        return;

    int error = start(0);

    if (error)
        message("not recording: %s", strerror(-error));
}

const struct lapse_impl_calls *start_if_asked(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_environment);
    return atomic_load(&recording) ? hot_calls() : NULL;
}

static int start_late(const lapse_start_options *options)
{
    const char *output = options->output;
    int error = 0;

    settings.started_late = true;
    settings.output[0] = '\0';
    if (output) {
        error = expand_output(output, settings.output);
        error = error ? error : output_check(settings.output);
    }
    return error ? error : start(options->flags);
}

int start_by_call(const lapse_start_options *options)
{
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    KEEP_ERRNO;

    pthread_mutex_lock(&starting);

    int error = start_if_asked() ? 0 : start_late(options);

    pthread_mutex_unlock(&starting);
    if (!error)
        copies_activate(hot_calls());
    return error;
}
