/* What NVTX calls: the entry point, and a handler for each function of its core. */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "started.h"
#include "threads.h"

#define NO_TAG UINT64_MAX

/* What a push or a pop returns with no tool, so that the program cannot tell. */
#define LEVEL NVTX_NO_PUSH_POP_TRACKING

static const struct name *domain_of(nvtxDomainHandle_t handle)
{
    return (const struct name *)handle;
}

static bool is_whole(const nvtxEventAttributes_t *attributes)
{
    return attributes && attributes->size >= sizeof *attributes;
}

static struct name *name_in(const struct name *domain, const nvtxEventAttributes_t *attributes)
{
    int32_t type = is_whole(attributes) ? attributes->messageType : NVTX_MESSAGE_UNKNOWN;

    if (type == NVTX_MESSAGE_TYPE_REGISTERED && attributes->message.registered) {
        struct name *name = (struct name *)attributes->message.registered;

        return name->domain == domain ? name : name_get(domain, name->text);
    }
    if (type == NVTX_MESSAGE_TYPE_UNICODE)
        return name_get_wide(domain, attributes->message.unicode);
    return name_get(domain, type == NVTX_MESSAGE_TYPE_ASCII ? attributes->message.ascii : NULL);
}

/* A payload that is a whole number, and not negative. */
static uint64_t tag_in(const nvtxEventAttributes_t *attributes)
{
    switch (is_whole(attributes) ? attributes->payloadType : NVTX_PAYLOAD_UNKNOWN) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64:
        return attributes->payload.ullValue;
    case NVTX_PAYLOAD_TYPE_INT64:
        return attributes->payload.llValue < 0 ? NO_TAG : attributes->payload.ullValue;
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32:
        return attributes->payload.uiValue;
    case NVTX_PAYLOAD_TYPE_INT32:
        return attributes->payload.iValue < 0 ? NO_TAG : attributes->payload.uiValue;
    default:
        return NO_TAG;
    }
}

static void mark(const struct name *name)
{
    thread_take_name();
    lapse_mark(name->shown);
}

static void domain_mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes)
{
    mark(name_in(domain_of(domain), attributes));
}

static void mark_ex(const nvtxEventAttributes_t *attributes)
{
    domain_mark(NULL, attributes);
}

static void mark_ascii(const char *text)
{
    mark(name_get(NULL, text));
}

static void mark_wide(const wchar_t *text)
{
    mark(name_get_wide(NULL, text));
}

static nvtxRangeId_t start(struct name *name, uint64_t tag)
{
    thread_take_name();
    return range_start(name_site(name), tag);
}

static nvtxRangeId_t domain_start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes)
{
    return start(name_in(domain_of(domain), attributes), tag_in(attributes));
}

static nvtxRangeId_t start_ex(const nvtxEventAttributes_t *attributes)
{
    return domain_start(NULL, attributes);
}

static nvtxRangeId_t start_ascii(const char *text)
{
    return start(name_get(NULL, text), NO_TAG);
}

static nvtxRangeId_t start_wide(const wchar_t *text)
{
    return start(name_get_wide(NULL, text), NO_TAG);
}

static void domain_end(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    (void)domain;
    range_end(id);
}

static int domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes)
{
    uint64_t tag = tag_in(attributes);

    range_push(domain_of(domain), name_site(name_in(domain_of(domain), attributes)));
    if (tag != NO_TAG)
        lapse_tag(tag);
    return LEVEL;
}

static int push_ex(const nvtxEventAttributes_t *attributes)
{
    return domain_push(NULL, attributes);
}

static int push_ascii(const char *text)
{
    range_push(NULL, name_site(name_get(NULL, text)));
    return LEVEL;
}

static int push_wide(const wchar_t *text)
{
    range_push(NULL, name_site(name_get_wide(NULL, text)));
    return LEVEL;
}

static int domain_pop(nvtxDomainHandle_t domain)
{
    range_pop(domain_of(domain));
    return LEVEL;
}

static int pop(void)
{
    return domain_pop(NULL);
}

static void name_thread_wide(uint32_t id, const wchar_t *text)
{
    char *name = narrow(text);

    thread_give_name(id, name);
    free(name);
}

static nvtxStringHandle_t register_ascii(nvtxDomainHandle_t domain, const char *text)
{
    return (nvtxStringHandle_t)name_get(domain_of(domain), text);
}

static nvtxStringHandle_t register_wide(nvtxDomainHandle_t domain, const wchar_t *text)
{
    return (nvtxStringHandle_t)name_get_wide(domain_of(domain), text);
}

static nvtxDomainHandle_t create_domain_ascii(const char *text)
{
    return (nvtxDomainHandle_t)name_get(NULL, text);
}

static nvtxDomainHandle_t create_domain_wide(const wchar_t *text)
{
    return (nvtxDomainHandle_t)name_get_wide(NULL, text);
}

/* The conditional has the compiler check the handler against NVTX's own type for it. */
#define HANDLER(module, call, handler) \
    [NVTX_CBID_##module##_##call] = (NvtxFunctionPointer)(1 ? (handler) : (nvtx##call##_impl_fntype)0)

/* NVTX makes a no-op of each function that is left out. */
static const NvtxFunctionPointer core[NVTX_CBID_CORE_SIZE] = {
    HANDLER(CORE, MarkEx, mark_ex),
    HANDLER(CORE, MarkA, mark_ascii),
    HANDLER(CORE, MarkW, mark_wide),
    HANDLER(CORE, RangeStartEx, start_ex),
    HANDLER(CORE, RangeStartA, start_ascii),
    HANDLER(CORE, RangeStartW, start_wide),
    HANDLER(CORE, RangeEnd, range_end),
    HANDLER(CORE, RangePushEx, push_ex),
    HANDLER(CORE, RangePushA, push_ascii),
    HANDLER(CORE, RangePushW, push_wide),
    HANDLER(CORE, RangePop, pop),
    HANDLER(CORE, NameOsThreadA, thread_give_name),
    HANDLER(CORE, NameOsThreadW, name_thread_wide),
};

static const NvtxFunctionPointer core2[NVTX_CBID_CORE2_SIZE] = {
    HANDLER(CORE2, DomainMarkEx, domain_mark),
    HANDLER(CORE2, DomainRangeStartEx, domain_start),
    HANDLER(CORE2, DomainRangeEnd, domain_end),
    HANDLER(CORE2, DomainRangePushEx, domain_push),
    HANDLER(CORE2, DomainRangePop, domain_pop),
    HANDLER(CORE2, DomainRegisterStringA, register_ascii),
    HANDLER(CORE2, DomainRegisterStringW, register_wide),
    HANDLER(CORE2, DomainCreateA, create_domain_ascii),
    HANDLER(CORE2, DomainCreateW, create_domain_wide),
};

static void fill(const NvtxExportTableCallbacks *callbacks, NvtxCallbackModule module,
                 const NvtxFunctionPointer *handlers, unsigned count)
{
    NvtxFunctionTable table = NULL;
    unsigned size = 0;

    if (!callbacks->GetModuleFunctionTable(module, &table, &size) || !table)
        return;
    for (unsigned id = 0; id < count && id < size; id++)
        if (handlers[id] && table[id])
            *table[id] = handlers[id];
}

/* This does nothing under `lapse run` or LAPSE_OUT. Whoever loads the adapter by hand wants a profile too. */
static void start_recording(void)
{
    int error = lapse_start(&(lapse_start_options){.output = "nvtx-%p.lapse"});

    if (error)
        fprintf(stderr, "lapse: not recording NVTX: cannot write a profile here: %s; set LAPSE_OUT\n",
                strerror(-error));
}

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

/* Called once for each executable or library that uses NVTX, since each has tables of its own. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    int saved_errno = errno;

    pthread_once(&once, start_recording);
    errno = saved_errno;
    if (!callbacks || callbacks->struct_size < sizeof *callbacks || !lapse_recording())
        return 0;
    fill(callbacks, NVTX_CB_MODULE_CORE, core, NVTX_CBID_CORE_SIZE);
    fill(callbacks, NVTX_CB_MODULE_CORE2, core2, NVTX_CBID_CORE2_SIZE);
    return 1;
}
