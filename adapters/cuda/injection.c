/* The adapter's life: the driver loads it as CUDA starts, and it ends with the process. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include <lapse/device.h>

#include "calls.h"
#include "collector.h"
#include "records.h"
#include "search.h"

#define NOT_RECORDED "GPU work is not recorded: "

/* Of the process that has the collector's thread: a forked child has not. */
static pid_t owner;

static void explain(const char *step, CUptiResult result)
{
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        note(NOT_RECORDED "CUPTI allows one subscriber, and the program, a profiler or a debugger has taken it. "
                          "`lapse run --no-cupti` does not try.");
    else if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
             result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
        note(NOT_RECORDED "this user has no permission to profile the GPU. Run as root, or load the driver with "
                          "NVreg_RestrictProfilingToAdminUsers=0.");
    else
        note(NOT_RECORDED "CUPTI could not %s (%s). It may not suit this driver or GPU; see `lapse doctor`.", step,
             cupti_result_name(result));
}

static bool succeeds(const char *step, CUptiResult result)
{
    if (result != CUPTI_SUCCESS)
        explain(step, result);
    return result == CUPTI_SUCCESS;
}

static bool start_collector(void)
{
    int error = collector_start();

    if (error)
        note(NOT_RECORDED "cannot start a thread: %s.", strerror(error));
    return !error;
}

/* Subscribing comes first, since it is how CUPTI's clients learn of each other. The clock precedes any record. */
static bool attach(void)
{
    CUpti_SubscriberHandle subscriber = NULL;

    if (!succeeds("start", cupti.Subscribe(&subscriber, calls_observe, NULL)))
        return false;
    if (succeeds("take lapse's clock", cupti.ActivityRegisterTimestampCallback(lapse_now_ns)) &&
        succeeds("take buffers", collector_register()) && succeeds("watch calls", calls_watch(subscriber)) &&
        succeeds("trace the device", records_enable()) && start_collector())
        return true;
    calls_ignore();
    cupti.Unsubscribe(subscriber);
    return false;
}

static void flush(void)
{
    if (getpid() == owner)
        collector_flush();
}

static void finish(void)
{
    if (getpid() != owner)
        return;

    bool has_launched = calls_finish();

    if (!collector_stop() && has_launched)
        note("Kernels were launched, but CUPTI gave no record of any. If the program uses CUPTI itself, run it with "
             "`lapse run --no-cupti`.");
}

static void start(void)
{
    /* This does nothing under `lapse run` or LAPSE_OUT. Whoever loads the adapter by hand wants a profile too. */
    int error = lapse_start(&(lapse_start_options){.output = "cuda-%p.lapse"});

    if (error) {
        fprintf(stderr, "lapse: not recording CUDA: cannot write a profile here: %s; set LAPSE_OUT\n",
                strerror(-error));
        return;
    }
    int driver = search_driver_version();
    void *shared = search_loaded_cupti(), *library = shared ? shared : search_cupti(driver);
    const char *missing = library ? cupti_bind(library) : NULL;

    if (!library) {
        note(NOT_RECORDED "no CUPTI was found for this driver, which supports CUDA %d.%d. " CUPTI_CURE, driver / 1000,
             driver % 1000 / 10);
    } else if (missing) {
        note(NOT_RECORDED "%s lacks %s. " CUPTI_CURE, search_file_of(library), missing);
    } else if (attach()) {
        owner = getpid();
        pthread_atfork(NULL, NULL, calls_ignore);
        /* After CUPTI's own handlers, so that it runs before them. */
        atexit(finish);
        lapse_device_set_flush(flush);
        if (shared)
            note("The program has loaded CUPTI, which allows one subscriber, and lapse is that one. To use the "
                 "program's own profiler, run it with `lapse run --no-cupti`.");
    }
}

__attribute__((visibility("default"))) int InitializeInjection(void);

/* It always succeeds, since the program must run whether or not its GPU work can be recorded. */
int InitializeInjection(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;

    pthread_once(&once, start);
    errno = saved_errno;
    return 1;
}
