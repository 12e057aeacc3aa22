#include "top/watch.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "os/file.h"

#define LAUNCHER_GRACE_NS (100 * NS_PER_MS)

/* Moves what is of another run to `strangers`, and what has died to `ending`. */
static void sort_out(struct watch *watch, struct recorders *strangers)
{
    struct recorder *recorders = BUFFER_ITEMS(&watch->running.items, struct recorder);
    size_t kept = 0;

    for (size_t index = 0; index < recorders_count(&watch->running); index++) {
        const struct recorder *recorder = &recorders[index];

        if (watch->target.pid == 0 && recorder->identity.run_id != watch->target.run_id)
            buffer_append(&strangers->items, recorder, sizeof *recorder);
        else if (!recorder_is_running(recorder))
            buffer_append(&watch->ending.items, recorder, sizeof *recorder);
        else
            recorders[kept++] = *recorder;
    }
    watch->running.items.length = kept * sizeof *recorders;
}

static int find_processes(struct watch *watch)
{
    struct recorders strangers = {0};
    int error = recorders_count(&watch->ending) ? recorders_seal(&watch->ending, &watch->ended) : 0;

    recorders_close(&watch->ending);
    error = error ? error : recorders_find(&watch->running, watch->target.pid);
    sort_out(watch, &strangers);
    recorders_close(&strangers);
    return error;
}

static int load(const struct watch *watch, struct profile *profile)
{
    struct buffer images = {0};
    int error = recorders_seal(&watch->running, &images);

    error = error ? error : recorders_seal(&watch->ending, &images);
    buffer_append(&images, watch->ended.bytes, watch->ended.length);
    profile_add_image(profile, &images, "the running program");
    return error ? error : profile_load(profile);
}

static uint64_t time_since_reset_ns(const struct summary *summary)
{
    return subtract_or_zero(summary->life.wall_ns,
                            subtract_or_zero(summary->reset_unix_ns, summary->life.start_unix_ns));
}

static int take_reading(struct watch *watch)
{
    uint64_t now_ns = clock_now_ns();

    interval_free(&watch->latest);
    interval_free(&watch->whole);
    inference_free(&watch->earlier_inference);
    profile_free(&watch->earlier_profile);
    watch->earlier_inference = watch->inference;
    watch->earlier_profile = watch->profile;
    watch->inference = (struct inference){0};
    watch->profile = (struct profile){0};

    int error = load(watch, &watch->profile);

    error = error ? error : summarise(&watch->summary, &watch->profile);
    error = error ? error : interval_of_run(&watch->whole, &watch->profile, time_since_reset_ns(&watch->summary));
    if (!error && watch->readings > 0)
        error = interval_between(&watch->latest, &watch->earlier_profile, &watch->profile, now_ns - watch->read_at_ns);
    error = error ? error : inference_select(&watch->inference, &watch->profile, NULL);
    watch->read_at_ns = now_ns;
    watch->readings++;
    return error;
}

int watch_refresh(struct watch *watch)
{
    int error = find_processes(watch);

    if (error || (watch->readings > 0 && !watch_is_running(watch) && recorders_count(&watch->ending) == 0))
        return error;
    if (!watch_is_running(watch))
        nanosleep(&(struct timespec){.tv_nsec = LAUNCHER_GRACE_NS}, NULL);
    return take_reading(watch);
}

bool watch_expects_more(const struct watch *watch)
{
    char path[64], status[512];

    if (watch_is_running(watch))
        return true;
    snprintf(path, sizeof path, "/proc/%u/stat", watch->target.pid);
    file_read_text(path, status, sizeof status);

    const char *name_end = strrchr(status, ')');

    return name_end && strncmp(name_end, ") Z", strlen(") Z")) != 0;
}

void watch_close(struct watch *watch)
{
    interval_free(&watch->latest);
    interval_free(&watch->whole);
    inference_free(&watch->inference);
    inference_free(&watch->earlier_inference);
    profile_free(&watch->profile);
    profile_free(&watch->earlier_profile);
    recorders_close(&watch->running);
    recorders_close(&watch->ending);
    buffer_free(&watch->ended);
    *watch = (struct watch){0};
}
