#include "calls.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdatomic.h>

#include <lapse/device.h>

#include "launches.h"
#include "waits.h"

/* CUDA 13.0 has under 900 in either domain. */
#define CALL_IDS 2048U

enum role {
    LAUNCHES = 1,
    HOLDS_UP = 2, /* the thread does none of the program's work meanwhile, and the call is a span */
    WAITS = 4,    /* the span is idle time */
    DESTROYS = 8, /* a context, and perhaps its records with it */
    RUNS_KERNEL = 16,
};

/* By name rather than by number, so that the calls of a newer CUDA are known too. The first that fits decides.
 * An asynchronous copy holds its thread up for as long as a plain one if the host's memory is pageable. */
static const struct rule {
    const char *pattern;
    unsigned roles;
} rules[] = {
    {"LaunchHostFunc*", 0},
    {"Launch*", LAUNCHES | RUNS_KERNEL},
    {"GraphLaunch", LAUNCHES},
    {"Memset*", LAUNCHES},
    {"Memcpy*Async", LAUNCHES | HOLDS_UP},
    {"Memcpy*", LAUNCHES | HOLDS_UP | WAITS},
    {"*Synchronize", HOLDS_UP | WAITS},
    {"Free", HOLDS_UP | WAITS},
    {"MemFree", HOLDS_UP | WAITS},
    {"DeviceReset", DESTROYS},
    {"DevicePrimaryCtxReset", DESTROYS},
    {"CtxDestroy", DESTROYS},
};

/* For the driver and the runtime. Each is filled before its callback is enabled. */
static struct call {
    unsigned roles;
    char name[48];
    lapse_site *_Atomic site;
} calls[2][CALL_IDS];

/* Relaxed, all: they order nothing. */
static atomic_bool ignoring, too_late, has_launched;

/* A call to the runtime makes calls to the driver. The outermost that holds the thread up speaks for them all. */
static _Thread_local struct {
    unsigned depth;
    struct launch launch;
    lapse_scope scope;
} held;

static struct call *call_of(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return &calls[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id];
}

static lapse_site *site_of(struct call *call)
{
    /* Pairs with the store below. */
    lapse_site *site = atomic_load(&call->site);

    if (!site) {
        site = lapse_site_get(call->name, &(lapse_site_options){.kind = call->roles & WAITS ? LAPSE_WAIT : LAPSE_DRIVER,
                                                                .category = "cuda"});
        atomic_store(&call->site, site);
    }
    return site;
}

static void enter(struct call *call, uint32_t launch_id)
{
    if (held.depth == 0 && call->roles & (LAUNCHES | HOLDS_UP))
        held.launch.wanted = lapse_device_launch(&held.launch.parent);
    if (call->roles & LAUNCHES && atomic_load_explicit(&too_late, memory_order_relaxed))
        lapse_note("GPU work that was launched during exit, by a destructor or another thread, is left out.");
    else if (call->roles & LAUNCHES)
        launches_put(launch_id, held.launch);
    if (call->roles & HOLDS_UP && held.depth++ == 0) {
        held.scope = lapse_scope_begin(site_of(call));
        waits_begin();
    }
    if (call->roles & DESTROYS && !atomic_load_explicit(&too_late, memory_order_relaxed))
        cupti.ActivityFlushAll(0);
}

static void leave(const struct call *call, const int *result)
{
    /* The call that started CUDA was entered before there was anyone to tell. */
    if (call->roles & HOLDS_UP && held.depth > 0 && --held.depth == 0) {
        waits_end();
        lapse_scope_end(held.scope);
    }
    if (call->roles & RUNS_KERNEL && !atomic_load_explicit(&has_launched, memory_order_relaxed) && result && !*result)
        atomic_store_explicit(&has_launched, true, memory_order_relaxed);
}

void calls_observe(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const CUpti_CallbackData *about = data;
    bool is_call = domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    int saved_errno = errno;

    (void)unused;
    if (!is_call || id >= CALL_IDS || atomic_load_explicit(&ignoring, memory_order_relaxed))
        return;
    if (about->callbackSite == CUPTI_API_ENTER)
        enter(call_of(domain, id), about->correlationId);
    else
        leave(call_of(domain, id), about->functionReturnValue);
    errno = saved_errno;
}

/* CUPTI's names are like "cuMemcpyHtoD_v2_ptds" and "__cudaLaunchKernel_v13000". */
static void classify(struct call *call, const char *name)
{
    name += strspn(name, "_");
    snprintf(call->name, sizeof call->name, "%.*s", (int)strcspn(name, "_"), name);

    const char *verb = call->name + strspn(call->name, "cuda");

    for (const struct rule *rule = rules; rule < rules + sizeof rules / sizeof *rules; rule++) {
        if (fnmatch(rule->pattern, verb, 0) == 0) {
            call->roles = rule->roles;
            return;
        }
    }
}

CUptiResult calls_watch(CUpti_SubscriberHandle subscriber)
{
    static const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API};
    CUptiResult best = CUPTI_ERROR_NOT_SUPPORTED;

    for (size_t index = 0; index < sizeof domains / sizeof *domains; index++) {
        for (CUpti_CallbackId id = 1; id < CALL_IDS; id++) {
            struct call *call = call_of(domains[index], id);
            const char *name = NULL;

            if (cupti.GetCallbackName(domains[index], id, &name) == CUPTI_SUCCESS && name)
                classify(call, name);

            CUptiResult result = call->roles ? cupti.EnableCallback(1, subscriber, domains[index], id) : best;

            best = best == CUPTI_SUCCESS ? best : result;
        }
    }
    return best;
}

void calls_ignore(void)
{
    atomic_store_explicit(&ignoring, true, memory_order_relaxed);
}

bool calls_finish(void)
{
    atomic_store_explicit(&too_late, true, memory_order_relaxed);
    return atomic_load_explicit(&has_launched, memory_order_relaxed);
}
