/* A program that knows only NVTX: `nvtx_ranges SCENARIO`. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nvtx3/nvToolsExt.h>

#include "plugin.h"

#define ATTRIBUTES(...) \
    (&(nvtxEventAttributes_t){.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, __VA_ARGS__})
#define ASCII(text) ATTRIBUTES(.messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = (text))
#define WIDE(text) ATTRIBUTES(.messageType = NVTX_MESSAGE_TYPE_UNICODE, .message.unicode = (text))
#define REGISTERED(handle) ATTRIBUTES(.messageType = NVTX_MESSAGE_TYPE_REGISTERED, .message.registered = (handle))
#define THREADS 4
#define HANDED 500

static void everything(void)
{
    errno = EDOM;

    int level = nvtxRangePushA("outer");
    nvtxDomainHandle_t solver = nvtxDomainCreateA("solver"), wide = nvtxDomainCreateW(L"réseau");
    nvtxStringHandle_t step = nvtxDomainRegisterStringA(solver, "step");
    char name[16];

    for (int turn = 0; turn < 3; turn++) {
        snprintf(name, sizeof name, "turn %d", turn % 2);
        nvtxRangePushA(name);
        nvtxDomainRangePushEx(solver, REGISTERED(step));
        nvtxDomainRangePop(solver);
        nvtxRangePop();
    }
    nvtxRangePushW(L"é行\U0001F600");
    nvtxRangePushEx(WIDE(L"wide"));
    nvtxDomainRangePushEx(wide, REGISTERED(nvtxDomainRegisterStringW(wide, L"envoyé")));
    nvtxDomainRangePop(wide);
    nvtxRangePop();
    nvtxRangePop();

    nvtxRangeId_t first = nvtxRangeStartA("first"), second = nvtxRangeStartW(L"second");

    nvtxRangeEnd(first);
    nvtxRangeEnd(nvtxRangeStartEx(ASCII("third")));
    nvtxDomainRangeEnd(solver, nvtxDomainRangeStartEx(solver, ASCII("fourth")));
    nvtxRangeEnd(second);
    nvtxMarkA("plain");
    nvtxMarkW(L"plain");
    nvtxMarkEx(REGISTERED(nvtxDomainRegisterStringA(NULL, "plain")));
    nvtxDomainMarkEx(solver, ASCII("converged"));
    nvtxNameCategoryA(1, "unused");
    nvtxRangePushA("host");
    plugin_work_and_pop();
    printf("%d %d %d\n", level, nvtxRangePop(), errno == EDOM);
}

static void payloads(void)
{
    nvtxRangePushEx(ATTRIBUTES(.payloadType = NVTX_PAYLOAD_TYPE_INT32, .payload.iValue = 7));
    nvtxRangePushEx(ATTRIBUTES(.payloadType = NVTX_PAYLOAD_TYPE_INT64, .payload.llValue = -5));
    nvtxRangePushEx(ATTRIBUTES(.payloadType = NVTX_PAYLOAD_TYPE_DOUBLE, .payload.dValue = 2.5));
    nvtxRangeEnd(nvtxRangeStartEx(ATTRIBUTES(.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, .payload.ullValue = 9)));
    for (int depth = 0; depth < 3; depth++)
        nvtxRangePop();
}

static void crossed(void)
{
    nvtxDomainHandle_t other = nvtxDomainCreateA("other");

    nvtxRangePushA("early");
    nvtxDomainRangePushEx(other, ASCII("late"));
    nvtxRangePop();
    usleep(20000);
    nvtxDomainRangePop(other);
    nvtxRangePushA("after");
    nvtxRangePop();
}

static void mistakes(void)
{
    nvtxRangePop();
    nvtxRangePushA("kept");
    nvtxDomainRangePop(nvtxDomainCreateA("other"));

    nvtxRangeId_t once = nvtxRangeStartA("once");

    nvtxRangeEnd(once);
    nvtxRangeStartA("left open");
    nvtxRangeEnd(once);
    nvtxRangeEnd(1);
    nvtxRangeEnd(UINT64_MAX);
    nvtxRangePushA(NULL);
    nvtxRangePushEx(NULL);
    nvtxRangePushW((const wchar_t[]){0xd800, 0x110000, 0});
    for (int depth = 0; depth < 4; depth++)
        nvtxRangePop();
}

static void limits(void)
{
    static nvtxRangeId_t ids[65540];
    static wchar_t long_name[3001];
    char name[16];

    nvtxRangeEnd(nvtxRangeStartW(wmemset(long_name, L'x', 3000)));
    for (size_t index = 0; index < sizeof ids / sizeof *ids; index++)
        ids[index] = nvtxRangeStartA("many");
    for (size_t index = 0; index < sizeof ids / sizeof *ids; index++)
        nvtxRangeEnd(ids[index]);
    nvtxRangeEnd(nvtxRangeStartA("many"));
    for (int depth = 0; depth < 2000; depth++)
        nvtxRangePushA("deep");
    for (int depth = 0; depth < 2000; depth++)
        nvtxRangePop();
    nvtxRangePushA("after");
    nvtxRangePop();
    for (int index = 0; index < 70000; index++) {
        snprintf(name, sizeof name, "%d", index);
        nvtxDomainRegisterStringA(NULL, name);
    }
    nvtxRangePushA("one too many");
    nvtxRangePop();
}

static pthread_barrier_t barrier;
static struct worker {
    pthread_t thread;
    uint32_t id;
    nvtxRangeId_t handed[HANDED];
} workers[THREADS];

static void *work(void *context)
{
    struct worker *worker = context;

    worker->id = (uint32_t)syscall(SYS_gettid);
    nvtxRangePushA("work");
    if (worker == &workers[0])
        nvtxNameOsThreadA(worker->id, "by itself");
    if (worker == &workers[1])
        nvtxNameOsThreadW((uint32_t)pthread_self(), L"by pthread_self");
    for (int index = 0; index < HANDED; index++)
        worker->handed[index] = nvtxRangeStartA("handed");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    for (int index = 0; index < HANDED; index++)
        nvtxRangeEnd(workers[(worker - workers + 1) % THREADS].handed[index]);
    nvtxRangePop();
    if (worker == &workers[2])
        nvtxMarkA("named by now");
    return NULL;
}

static void threads(void)
{
    nvtxInitialize(NULL); /* NVTX reads its tables with no ordering, which ThreadSanitizer would report */
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int index = 0; index < THREADS; index++)
        pthread_create(&workers[index].thread, NULL, work, &workers[index]);
    pthread_barrier_wait(&barrier);
    nvtxNameOsThreadA(workers[2].id, "by main");
    nvtxNameOsThreadA(workers[3].id, "at its end");
    pthread_barrier_wait(&barrier);
    for (int index = 0; index < THREADS; index++)
        pthread_join(workers[index].thread, NULL);
}

static void forks(void)
{
    nvtxRangePushA("parent");

    pid_t child = fork();

    nvtxRangePushA(child ? "stays" : "child");
    nvtxRangePop();
    nvtxRangePop();
    if (child)
        wait(NULL);
}

static void killed(void)
{
    nvtxRangePushA("open");
    nvtxRangePushA("done");
    nvtxRangePop();
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"everything", everything}, {"payloads", payloads}, {"crossed", crossed}, {"mistakes", mistakes},
                     {"limits", limits},         {"threads", threads},   {"forks", forks},     {"killed", killed}};

    for (size_t index = 0; argc == 2 && index < sizeof scenarios / sizeof *scenarios; index++) {
        if (strcmp(argv[1], scenarios[index].name) == 0) {
            scenarios[index].run();
            return 0;
        }
    }
    return 2;
}
