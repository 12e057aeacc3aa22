/* What an NVTX range costs, in spans of the program's own. Run it as `lapse run -- nvtx_cost`.
 *
 * Each round times a loop of spans and a loop of ranges, back to back, and the figures are medians over the rounds.
 * The profile is checked to hold every range. */
#include <stdlib.h>

#include <nvtx3/nvToolsExt.h>

#include <lapse/lapse.h>

#include "median.h"

#define ROUNDS 1001
#define RANGES 2000
#define LONG_NAME "aten::scaled_dot_product_attention, layer 17"

#define LOOP(name, body)                                          \
    static __attribute__((noinline, aligned(64))) void name(void) \
    {                                                             \
        for (int range = 0; range < RANGES; range++) {            \
            body;                                                 \
        }                                                         \
    }

static nvtxDomainHandle_t domain;
static nvtxEventAttributes_t registered = {
    .version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
static lapse_site *async_site;

LOOP(spans, LAPSE_SCOPE("span"))
LOOP(async_spans, lapse_async span = lapse_async_begin(async_site); lapse_async_end(&span, 0))
LOOP(plain_ranges, nvtxRangePushA("forward"); nvtxRangePop())
LOOP(long_ranges, nvtxRangePushA(LONG_NAME); nvtxRangePop())
LOOP(wide_ranges, nvtxRangePushW(L"backward"); nvtxRangePop())
LOOP(registered_ranges, nvtxDomainRangePushEx(domain, &registered); nvtxDomainRangePop(domain))
LOOP(started_ranges, nvtxRangeEnd(nvtxRangeStartA("request")))

static double each_ns(void (*loop)(void))
{
    uint64_t begin_ns = lapse_now_ns();

    loop();
    return (double)(lapse_now_ns() - begin_ns) / RANGES;
}

static uint64_t recorded(const char *name)
{
    lapse_snapshot *snapshot = NULL;
    lapse_figures figures = {.size = sizeof figures};

    if (lapse_snapshot_take(&snapshot) == 0)
        lapse_snapshot_find(snapshot, name, &figures);
    lapse_snapshot_free(snapshot);
    return figures.count;
}

static void measure(const char *title, const char *name, void (*ranges)(void), void (*baseline)(void))
{
    uint64_t before = recorded(name);
    double span_ns[ROUNDS], range_ns[ROUNDS], ratios[ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        span_ns[round] = each_ns(baseline);
        range_ns[round] = each_ns(ranges);
        ratios[round] = range_ns[round] / span_ns[round];
    }
    if (recorded(name) - before != (uint64_t)ROUNDS * RANGES) {
        fprintf(stderr, "'%s' was not recorded every time; run this under `lapse run`\n", name);
        exit(1);
    }
    printf("%-40s %8.1f %8.1f %11.2f\n", title, median(range_ns, ROUNDS), median(span_ns, ROUNDS),
           median(ratios, ROUNDS));
}

int main(void)
{
    domain = nvtxDomainCreateA("model");
    registered.message.registered = nvtxDomainRegisterStringA(domain, "layer");
    async_site = lapse_site_get("async span", NULL);
    printf("%-40s range ns  span ns  range/span\n", "");
    measure("push and pop, 7 bytes", "forward", plain_ranges, spans);
    measure("push and pop, 44 bytes", LONG_NAME, long_ranges, spans);
    measure("push and pop, 8 wide characters", "backward", wide_ranges, spans);
    measure("push and pop, registered, in a domain", "model:layer", registered_ranges, spans);
    measure("start and end, against an async span", "request", started_ranges, async_spans);
    measure("start and end, against a nested span", "request", started_ranges, spans);
    return 0;
}
