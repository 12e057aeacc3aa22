#include "energy/meter.h"

#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "energy/recording.h"

/* Looking at a large program takes longer, and is then done less often, so that the cost stays bounded. The grace is
 * for first touches of its memory. */
#define LEAST_TIME_PER_LOOKING 500
#define LOOK_ALLOWANCE_NS (100 * NS_PER_US) /* for each period, if that is more */
#define LOOK_GRACE_NS (5 * NS_PER_MS)
#define LONGEST_STRETCH_NS (10 * NS_PER_S)

struct meter {
    struct sampler sampler;
    struct accounts accounts; /* of the processes that are gone */
    struct buffer watches;
    uint64_t run_id, period_ns, start_ns, start_unix_ns;
    uint64_t due_ns, looking_ns; /* the first counts from the start; the second is CPU time */
    int64_t clock_offset_ns;     /* of this host from its job's first rank */
};

static size_t watch_count(const struct meter *meter)
{
    return BUFFER_COUNT(&meter->watches, struct watch);
}

static struct watch *watch_at(const struct meter *meter, size_t index)
{
    return &BUFFER_ITEMS(&meter->watches, struct watch)[index];
}

static bool has_sensors(const struct meter *meter)
{
    return meter && sensors_count(&meter->sampler.sensors) > 0;
}

struct meter *meter_open(uint64_t run_id, uint64_t period_ns, bool speak)
{
    struct meter *meter = calloc(1, sizeof *meter);

    if (!meter || !sampler_open(&meter->sampler)) {
        cli_say("cannot measure energy: %s; the run goes on without it", strerror(ENOMEM));
        meter_close(meter);
        return NULL;
    }
    const struct buffer *notes = &meter->sampler.sensors.notes;

    meter->run_id = run_id;
    meter->period_ns = meter->due_ns = period_ns;
    for (size_t at = 0; speak && at < notes->length; at += strlen(notes->bytes + at) + 1)
        cli_say("%s", notes->bytes + at);
    return meter;
}

void meter_close(struct meter *meter)
{
    if (!meter)
        return;
    for (size_t index = 0; index < watch_count(meter); index++)
        watch_close(watch_at(meter, index));
    buffer_free(&meter->watches);
    accounts_free(&meter->accounts);
    sampler_close(&meter->sampler);
    free(meter);
}

void meter_start(struct meter *meter)
{
    if (!meter)
        return;
    sampler_read(&meter->sampler, 0);
    sampler_begin(&meter->sampler);
    meter->start_ns = clock_now_ns();
    meter->start_unix_ns = clock_unix_ns();
}

void meter_watch(struct meter *meter, struct segment_file file)
{
    struct watch watch;

    if (!has_sensors(meter))
        return;
    if (file.fd >= 0 && buffer_reserve(&meter->watches, sizeof watch) && watch_open(&watch, file))
        buffer_append(&meter->watches, &watch, sizeof watch);
    else
        meter->accounts.unread++;
}

static void share_interval(struct meter *meter, bool is_last)
{
    struct draw draw = sampler_advance(&meter->sampler, clock_now_ns() - meter->start_ns, is_last);
    uint64_t before_ns = clock_thread_cpu_ns();
    struct demand demand = {0};

    for (size_t index = 0; index < watch_count(meter); index++) {
        const struct segment_view *view = &watch_at(meter, index)->view;

        watch_look(watch_at(meter, index), &meter->sampler, &draw, meter->start_ns, &demand);
        meter->clock_offset_ns = view->ranks > 0 ? view->clock_offset_ns : meter->clock_offset_ns;
    }
    for (size_t index = 0; index < watch_count(meter); index++)
        watch_charge(watch_at(meter, index), &draw, demand);
    meter->looking_ns += clock_thread_cpu_ns() - before_ns;
}

/* A process's times are final once the collector has noted its end, which for the main one comes last. */
static void retire_ended(struct meter *meter, uint32_t main_pid)
{
    size_t kept = 0;

    for (size_t index = 0; index < watch_count(meter); index++) {
        struct watch *watch = watch_at(meter, index);

        if (watch->is_gone && watch->view.identity.pid != main_pid && segment_file_ending(watch->file.fd).end_ns > 0) {
            accounts_add(&meter->accounts, watch);
            watch_close(watch);
        } else if (kept++ != index) {
            *watch_at(meter, kept - 1) = *watch;
        }
    }
    meter->watches.length = kept * sizeof(struct watch);
}

int meter_attend(struct meter *meter, uint32_t main_pid, int timeout_ms)
{
    if (!has_sensors(meter))
        return timeout_ms;

    uint64_t now_ns = clock_now_ns() - meter->start_ns;

    if (now_ns >= meter->due_ns) {
        if (sampler_read(&meter->sampler, now_ns)) {
            share_interval(meter, false);
            retire_ended(meter, main_pid);
        }
        uint64_t paid_ns = subtract_or_zero(meter->looking_ns, LOOK_GRACE_NS) *
                           LESSER(meter->period_ns / LOOK_ALLOWANCE_NS, LEAST_TIME_PER_LOOKING);

        meter->due_ns = GREATER(now_ns + meter->period_ns, LESSER(paid_ns, now_ns + LONGEST_STRETCH_NS));
    }
    int wait_ms = (int)(ROUND_UP(meter->due_ns - now_ns, NS_PER_MS) / NS_PER_MS);

    return timeout_ms < 0 ? wait_ms : LESSER(timeout_ms, wait_ms);
}

void meter_stop(struct meter *meter)
{
    if (meter) {
        sampler_read(&meter->sampler, 0);
        share_interval(meter, true);
    }
}

void meter_write(struct meter *meter, struct buffer *image, bool of_rank)
{
    struct accounts accounts;

    if (!meter)
        return;
    accounts_copy(&accounts, &meter->accounts);
    for (size_t index = 0; index < watch_count(meter); index++)
        accounts_add(&accounts, watch_at(meter, index));
    recording_write(image, &(struct recording){.run_id = meter->run_id,
                                               .start_unix_ns = meter->start_unix_ns + (uint64_t)meter->clock_offset_ns,
                                               .of_rank = of_rank,
                                               .sampler = &meter->sampler,
                                               .accounts = &accounts});
    accounts_free(&accounts);
}
