#include "records.h"

#include <stdlib.h>

#include <lapse/device.h>

#include "launches.h"
#include "overlap.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define FLAWS (LAPSE_DEVICE_LATE + 1)

/* CUPTI moves device times onto our clock by interpolation, which is off by far less than this. */
#define CLOCK_DOUBT_NS UINT64_C(1000000000)

/* Plain KERNEL would make kernels run one at a time. MEMCPY2 is for copies between devices. */
static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                           CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

struct work {
    struct stretch time;
    uint64_t bytes;
    uint32_t device, stream, launch_id;
    unsigned activity;
    lapse_site *site;
    const lapse_path *parent;
};

/* No record is smaller than this struct. */
static struct work batch[RECORD_BUFFER_BYTES / sizeof(struct work)];

CUptiResult records_enable(void)
{
    CUptiResult result = CUPTI_SUCCESS;
    size_t tried = 0;

    while (tried < COUNT_OF(kinds) && result == CUPTI_SUCCESS)
        result = cupti.ActivityEnable(kinds[tried++]);
    while (result != CUPTI_SUCCESS && --tried > 0)
        cupti.ActivityDisable(kinds[tried - 1]);
    return result;
}

static lapse_site *kernel_site(const char *name)
{
    bool mangled = name && strncmp(name, "_Z", 2) == 0;

    return lapse_site_get(name && *name ? name : "(unnamed kernel)",
                          &(lapse_site_options){.kind = LAPSE_GPU,
                                                .category = LAPSE_DEVICE_KERNEL,
                                                .flags = mangled ? LAPSE_MANGLED : 0});
}

static lapse_site *bytes_site(const char *name, lapse_kind kind, const char *category)
{
    return lapse_site_get(name, &(lapse_site_options){.kind = kind, .unit = "bytes", .category = category});
}

/* Pageable memory is the usual cause of a slow copy, so it has rows of its own. */
static lapse_site *copy_site(uint8_t direction, uint8_t from, uint8_t to, uint8_t flags)
{
    static const char *const directions[] = {
        [CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN] = "",
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = " host to device",
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = " device to host",
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = " host to array",
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = " array to host",
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOA] = " array to array",
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOD] = " array to device",
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOA] = " device to array",
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = " device to device",
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = " host to host",
        [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = " peer to peer",
    };
    bool pageable = from == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || to == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    bool async = flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC;
    char name[64];

    snprintf(name, sizeof name, "%scopy%s%s", async ? "async " : "",
             directions[direction < COUNT_OF(directions) ? direction : 0], pageable ? ", pageable" : "");
    return bytes_site(name, async ? LAPSE_ASYNC_COPY : LAPSE_COPY, LAPSE_DEVICE_COPY);
}

#define COMMON_FIELDS(record)                                                                             \
    .time = {(record)->start, (record)->end}, .device = (record)->deviceId, .stream = (record)->streamId, \
    .launch_id = (record)->correlationId
#define COPY_FIELDS(record)                                         \
    COMMON_FIELDS(record),                                          \
        .bytes = (record)->bytes, .activity = LAPSE_DEVICE_COPYING, \
        .site = copy_site((record)->copyKind, (record)->srcKind, (record)->dstKind, (record)->flags)

/* These are the structs of CUDA 12.0. Later ones only append to them. Returns no site for a record of another kind. */
static struct work work_in(const CUpti_Activity *record)
{
    const CUpti_ActivityKernel9 *kernel = (const void *)record;
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    const CUpti_ActivityMemcpyPtoP4 *peer_copy = (const void *)record;
    const CUpti_ActivityMemset4 *set = (const void *)record;

    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL:
        return (struct work){COMMON_FIELDS(kernel), .activity = LAPSE_DEVICE_COMPUTING,
                             .site = kernel_site(kernel->name)};
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return (struct work){COPY_FIELDS(copy)};
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return (struct work){COPY_FIELDS(peer_copy)};
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return (struct work){COMMON_FIELDS(set), .bytes = set->bytes, .activity = LAPSE_DEVICE_COPYING,
                             .site = bytes_site("memset", LAPSE_GPU, LAPSE_DEVICE_MEMSET)};
    default:
        return (struct work){.site = NULL};
    }
}

/* Finds the parent of `work`, and counts its flaws. Returns whether it is to be recorded. */
static bool admit(struct work *work, uint64_t now_ns, uint64_t flaws[FLAWS])
{
    struct launch launch = {.wanted = true};
    bool placed = launches_find(work->launch_id, &launch);
    struct stretch time = work->time;

    if (!launch.wanted)
        return false;
    if (time.begin_ns == 0 || time.end_ns < time.begin_ns || time.end_ns > now_ns + CLOCK_DOUBT_NS) {
        flaws[LAPSE_DEVICE_UNTIMED]++;
        return false;
    }
    if (work->device >= LAPSE_MAX_DEVICES) {
        flaws[LAPSE_DEVICE_DROPPED]++;
        return false;
    }
    flaws[LAPSE_DEVICE_UNPLACED] += !placed;
    work->parent = launch.parent;
    return true;
}

static int order_of(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_begin(const void *left, const void *right)
{
    return order_of(((const struct work *)left)->time.begin_ns, ((const struct work *)right)->time.begin_ns);
}

static int by_device_and_activity(const void *left, const void *right)
{
    const struct work *a = left, *b = right;

    if (a->device != b->device)
        return order_of(a->device, b->device);
    return a->activity != b->activity ? order_of(a->activity, b->activity) : by_begin(a, b);
}

static void add_batch(size_t count, uint64_t flaws[FLAWS])
{
    qsort(batch, count, sizeof *batch, by_begin);
    for (const struct work *work = batch; work < batch + count; work++)
        lapse_device_span_add(work->parent, work->site, work->time.begin_ns, work->time.end_ns, work->bytes,
                              work->device, work->stream);
    qsort(batch, count, sizeof *batch, by_device_and_activity);
    for (const struct work *work = batch; work < batch + count; work++)
        flaws[LAPSE_DEVICE_LATE] += !overlap_add_work(work->device, work->activity, work->time);
}

size_t records_read(uint8_t *buffer, size_t bytes)
{
    uint64_t flaws[FLAWS] = {0}, now_ns = lapse_now_ns();
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    size_t seen = 0, admitted = 0;

    while (bytes > 0 && admitted < COUNT_OF(batch) &&
           (result = cupti.ActivityGetNextRecord(buffer, bytes, &record)) == CUPTI_SUCCESS) {
        struct work *work = &batch[admitted];

        *work = work_in(record);
        seen += work->site != NULL;
        admitted += work->site && admit(work, now_ns, flaws);
    }
    /* A forced flush may leave a record that CUPTI cannot step over. How many follow it is unknown. */
    flaws[LAPSE_DEVICE_UNTIMED] += result != CUPTI_ERROR_MAX_LIMIT_REACHED;
    add_batch(admitted, flaws);
    for (lapse_device_flaw flaw = LAPSE_DEVICE_DROPPED; flaw < FLAWS; flaw++)
        lapse_device_flaw_add(flaw, flaws[flaw]);
    return seen;
}
