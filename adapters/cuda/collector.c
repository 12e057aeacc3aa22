#include "collector.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include <lapse/device.h>

#include "overlap.h"
#include "records.h"
#include "waits.h"

#define BUFFERS 256U
#define PERIOD_MS 250
#define PATIENCE_MS 10000

/* Held only to change these lists and counts, and never during a call to CUPTI. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static pthread_t thread;

/* Each is plain malloc(), in case a program that takes CUPTI over frees it. */
static struct buffer {
    uint8_t *bytes;
    bool lent; /* to CUPTI, or waiting to be read */
    size_t filled_bytes;
} buffers[BUFFERS];

static struct buffer *filled[BUFFERS];
static uint64_t filled_count, read_count, flushes_asked, flushes_done, records_seen;
static bool stopping;

static void lend_buffer(uint8_t **bytes, size_t *size, size_t *most_records)
{
    struct buffer *buffer = buffers;

    pthread_mutex_lock(&lock);
    while (buffer < buffers + BUFFERS && buffer->lent)
        buffer++;
    *bytes = NULL; /* CUPTI then drops records, and counts them */
    if (buffer < buffers + BUFFERS) {
        *bytes = buffer->bytes = buffer->bytes ? buffer->bytes : malloc(RECORD_BUFFER_BYTES);
        buffer->lent = buffer->bytes != NULL;
    }
    pthread_mutex_unlock(&lock);
    *size = *bytes ? RECORD_BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size, size_t filled_bytes)
{
    (void)context, (void)stream, (void)size;
    pthread_mutex_lock(&lock);
    for (struct buffer *buffer = buffers; bytes && buffer < buffers + BUFFERS; buffer++) {
        if (buffer->bytes == bytes) {
            buffer->filled_bytes = filled_bytes;
            filled[filled_count++ % BUFFERS] = buffer;
            pthread_cond_broadcast(&changed);
        }
    }
    pthread_mutex_unlock(&lock);
}

CUptiResult collector_register(void)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return cupti.ActivityRegisterCallbacks(lend_buffer, take_buffer);
}

static struct timespec in_ms(long ms)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_nsec += ms % 1000 * 1000000;
    time.tv_sec += ms / 1000 + time.tv_nsec / 1000000000;
    time.tv_nsec %= 1000000000;
    return time;
}

static bool has_passed(struct timespec time)
{
    struct timespec now = in_ms(0);

    return now.tv_sec != time.tv_sec ? now.tv_sec > time.tv_sec : now.tv_nsec >= time.tv_nsec;
}

/* Before any record is read, so that work which was awaited never shows as overlap. */
static void read_waits(void)
{
    static struct stretches waits;

    waits_take(&waits);
    overlap_add_waits(&waits);
}

/* Reads those that are there now. The lock is held before and after. */
static void read_filled_buffers(void)
{
    for (uint64_t until = filled_count; read_count < until; read_count++) {
        struct buffer *buffer = filled[read_count % BUFFERS];

        pthread_mutex_unlock(&lock);
        read_waits();

        size_t seen = records_read(buffer->bytes, buffer->filled_bytes);

        pthread_mutex_lock(&lock);
        records_seen += seen;
        buffer->lent = false;
    }
}

static void ask_for_records(bool forced)
{
    CUptiResult result = cupti.ActivityFlushAll(forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    size_t dropped = 0;

    if (result != CUPTI_SUCCESS)
        note("CUPTI would not hand over its records (%s), so GPU work may be missing.", cupti_result_name(result));
    if (cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS)
        lapse_device_flaw_add(LAPSE_DEVICE_DROPPED, dropped);
    read_waits();
}

static void *collect(void *unused)
{
    struct timespec due = in_ms(PERIOD_MS);

    pthread_setname_np(pthread_self(), "lapse-cuda");
    pthread_mutex_lock(&lock);
    for (bool last = false; !last;) {
        uint64_t asked = flushes_asked;

        last = stopping;
        if (asked > flushes_done || has_passed(due)) {
            pthread_mutex_unlock(&lock);
            ask_for_records(last);
            due = in_ms(PERIOD_MS);
            pthread_mutex_lock(&lock);
        } else if (read_count == filled_count) {
            pthread_cond_timedwait(&changed, &lock, &due);
        }
        read_filled_buffers();
        flushes_done = asked;
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

int collector_start(void)
{
    pthread_attr_t attributes;
    sigset_t all, before;

    /* It must take none of the program's signals, nor the priority of a real-time thread. */
    pthread_attr_init(&attributes);
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    int error = pthread_create(&thread, &attributes, collect, NULL);

    if (error)
        error = pthread_create(&thread, NULL, collect, NULL); /* a thread of idle priority may not choose */
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}

/* Returns false if the thread did not get through it in time. */
static bool flush(bool last)
{
    struct timespec due = in_ms(PATIENCE_MS);

    pthread_mutex_lock(&lock);

    uint64_t wanted = stopping ? flushes_asked : ++flushes_asked;

    stopping |= last;
    pthread_cond_broadcast(&changed);
    while (flushes_done < wanted && pthread_cond_timedwait(&changed, &lock, &due) == 0)
        continue;

    bool done = flushes_done >= wanted;

    pthread_mutex_unlock(&lock);
    if (!done)
        note("CUPTI took over %d s to hand over its records, so the last GPU work is missing.", PATIENCE_MS / 1000);
    return done;
}

void collector_flush(void)
{
    flush(false);
}

bool collector_stop(void)
{
    if (!flush(true))
        return true;
    pthread_join(thread, NULL);
    return records_seen > 0;
}
