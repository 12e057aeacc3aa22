/* A libcupti with no GPU behind it. It is built on the real headers, writes the newest records that they have, and
 * keeps to what they say of buffers, flushes, clocks and subscribers. A client that breaks their rules aborts.
 *
 * STAND_IN_FAIL=FUNCTION:CODE makes a function fail. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

#include "stand_in.h"

#if CUDA_VERSION >= 13000
typedef CUpti_ActivityKernel10 kernel_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
#endif
#if CUDA_VERSION >= 12080
typedef CUpti_ActivityMemcpy6 copy_record;
#else
typedef CUpti_ActivityMemcpy5 copy_record;
#endif

#define MOST_HELD 1024
#define DRIVER(name)                                                             \
    {                                                                            \
#name, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, false \
    }
#define RUNTIME(name)                                                              \
    {                                                                              \
#name, CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name, false \
    }
#define FAIL_IF_TOLD()         \
    if (told_result(__func__)) \
    return told_result(__func__)

static struct function {
    const char *name;
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    bool enabled;
} functions[] = {
    DRIVER(cuLaunchKernel),
    DRIVER(cuLaunchKernelEx_ptsz),
    DRIVER(cuMemcpyHtoD_v2),
    DRIVER(cuCtxSynchronize),
    DRIVER(cuGraphAddMemcpyNode),
    RUNTIME(cudaLaunchKernel_v7000),
    RUNTIME(cudaGraphLaunch_v10000),
    RUNTIME(cudaMemcpy_v3020),
    RUNTIME(cudaMemcpyAsync_v3020),
    RUNTIME(cudaMemsetAsync_v3020),
    RUNTIME(cudaDeviceSynchronize_v3020),
    RUNTIME(cudaStreamSynchronize_ptsz_v7000),
    RUNTIME(cudaDeviceReset_v3020),
    {NULL, CUPTI_CB_DOMAIN_INVALID, 0, false},
};

struct buffer {
    uint8_t *bytes;
    size_t size, used;
    bool unfinished;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc subscribed;
static CUpti_TimestampCallbackFunc client_clock;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool enabled_kinds[CUPTI_ACTIVITY_KIND_COUNT], any_enabled;
static struct buffer current, held[MOST_HELD];
static size_t held_count, dropped_count;
static _Atomic uint32_t last_id;

static void require(bool rule_is_kept, const char *rule)
{
    if (!rule_is_kept) {
        fprintf(stderr, "stand-in CUPTI: %s\n", rule);
        abort();
    }
}

static CUptiResult told_result(const char *function)
{
    const char *told = getenv("STAND_IN_FAIL");
    size_t length = strlen(function);
    bool named = told && strncmp(told, function, length) == 0 && told[length] == ':';

    return named ? (CUptiResult)strtol(told + length + 1, NULL, 10) : CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = result == CUPTI_ERROR_NOT_INITIALIZED ? "CUPTI_ERROR_NOT_INITIALIZED" : "CUPTI_ERROR_UNKNOWN";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *userdata)
{
    FAIL_IF_TOLD();
    if (subscribed)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    (void)userdata;
    subscribed = callback;
    *subscriber = (CUpti_SubscriberHandle)functions;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    require(subscriber == (CUpti_SubscriberHandle)functions, "no such subscriber");
    subscribed = NULL;
    return CUPTI_SUCCESS;
}

static struct function *function_at(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    struct function *function = functions;

    while (function->name && (function->domain != domain || function->id != id))
        function++;
    return function;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    *name = function_at(domain, cbid)->name;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId cbid)
{
    FAIL_IF_TOLD();
    require(subscriber == (CUpti_SubscriberHandle)functions, "no such subscriber");
    function_at(domain, cbid)->enabled = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    FAIL_IF_TOLD();
    require(!any_enabled, "the clock must be set before any kind is enabled");
    client_clock = funcTimestamp;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    FAIL_IF_TOLD();
    require(kind != CUPTI_ACTIVITY_KIND_KERNEL, "this kind makes kernels run one at a time");
    enabled_kinds[kind] = any_enabled = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    enabled_kinds[kind] = false;
    return CUPTI_SUCCESS;
}

static size_t size_of(CUpti_ActivityKind kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return sizeof(kernel_record);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return sizeof(copy_record);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return sizeof(CUpti_ActivityMemcpyPtoP4);
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return sizeof(CUpti_ActivityMemset4);
    default:
        return sizeof(CUpti_ActivityAPI);
    }
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + size_of((*record)->kind) : buffer;

    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (void *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context, (void)streamId;
    pthread_mutex_lock(&lock);
    *dropped = dropped_count;
    dropped_count = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

/* A buffer with an unfinished record waits for a forced flush, so later ones pass it. */
static void close_buffer(void)
{
    require(held_count < MOST_HELD, "too many buffers are held");
    if (current.bytes && current.unfinished)
        held[held_count++] = current;
    else if (current.bytes)
        complete(NULL, 0, current.bytes, current.size, current.used);
    current = (struct buffer){0};
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    FAIL_IF_TOLD();
    pthread_mutex_lock(&lock);
    close_buffer();
    for (; flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED && held_count > 0; held_count--)
        complete(NULL, 0, held[held_count - 1].bytes, held[held_count - 1].size, held[held_count - 1].used);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

static uint32_t new_id(uint32_t skipped)
{
    return atomic_fetch_add(&last_id, skipped + 1) + skipped + 1;
}

static void call(const char *name, uint32_t id, bool entering)
{
    const struct function *function = functions;
    CUresult success = CUDA_SUCCESS;

    while (function->name && strcmp(function->name, name) != 0)
        function++;
    require(function->name, "no such function");
    if (subscribed && function->enabled)
        subscribed(NULL, function->domain, function->id,
                   &(CUpti_CallbackData){.callbackSite = entering ? CUPTI_API_ENTER : CUPTI_API_EXIT,
                                         .functionName = name,
                                         .functionReturnValue = entering ? NULL : &success,
                                         .correlationId = id});
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* On the calendar, unless the client has given a clock that keeps the player's time. */
static uint64_t stamp(uint64_t raw_ns)
{
    uint64_t before = read_clock(CLOCK_MONOTONIC_RAW), told = client_clock ? client_clock() : 0;
    bool same_clock = before <= told && told <= read_clock(CLOCK_MONOTONIC_RAW);

    return same_clock || raw_ns == 0 ? raw_ns : raw_ns + read_clock(CLOCK_REALTIME) - before;
}

static void append(const void *record, bool unfinished)
{
    CUpti_ActivityKind kind = ((const CUpti_Activity *)record)->kind;
    size_t size = size_of(kind), most_records = 0;

    if (!any_enabled || (!enabled_kinds[kind] && kind != CUPTI_ACTIVITY_KIND_DRIVER))
        return;
    pthread_mutex_lock(&lock);
    if (current.used + size > current.size) {
        close_buffer();
        request(&current.bytes, &current.size, &most_records);
        require((uintptr_t)current.bytes % ACTIVITY_RECORD_ALIGNMENT == 0, "a buffer is not aligned");
    }
    if (current.bytes) {
        memcpy(current.bytes + current.used, record, size);
        current.used += size;
        current.unfinished |= unfinished;
    } else {
        dropped_count++;
    }
    pthread_mutex_unlock(&lock);
}

#define RECORD(type, record_kind, ...)                        \
    append(&(type){.kind = CUPTI_ACTIVITY_KIND_##record_kind, \
                   .start = stamp(work->begin_ns),            \
                   .end = stamp(work->end_ns),                \
                   .correlationId = work->launch_id,          \
                   __VA_ARGS__},                              \
           work->end_ns == 0)
#define PLACE .deviceId = work->device, .streamId = work->stream

static void record(const struct stand_in_work *work)
{
    if (strcmp(work->sort, "kernel") == 0)
        RECORD(kernel_record, CONCURRENT_KERNEL, PLACE, .name = work->name);
    else if (strcmp(work->sort, "upload") == 0)
        RECORD(copy_record, MEMCPY, PLACE, .bytes = work->bytes, .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
               .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
    else if (strcmp(work->sort, "download") == 0)
        RECORD(copy_record, MEMCPY, PLACE, .bytes = work->bytes, .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
               .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED, .flags = CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC);
    else if (strcmp(work->sort, "peer") == 0)
        RECORD(CUpti_ActivityMemcpyPtoP4, MEMCPY2, PLACE, .bytes = work->bytes,
               .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);
    else if (strcmp(work->sort, "memset") == 0)
        RECORD(CUpti_ActivityMemset4, MEMSET, PLACE, .bytes = work->bytes);
    else
        RECORD(CUpti_ActivityAPI, DRIVER, .cbid = 1);
}

static void drop(uint64_t records)
{
    pthread_mutex_lock(&lock);
    dropped_count += records;
    pthread_mutex_unlock(&lock);
}

const struct stand_in stand_in = {new_id, call, record, drop};
