#include "nodes.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MOST_MEMBERS 512 /* as in ggml */
#define MOST_GRAPHS 64   /* that are computed at once */
#define FIRST_NODES 32
#define RUNS_AT_ONCE 64
#define SCALE_BITS 24

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

struct entry {
    const struct ggml_tensor *tensor;
    uint64_t begin_ticks;
    uint64_t work_ticks : 63; /* 0 until a barrier has been seen */
    uint64_t fused : 1;
};

/* One member's. It writes only before it enters a barrier, and ggml's last barrier orders that before the sum. */
struct log {
    _Alignas(64) uint64_t serial;
    struct entry *entries, *end, *limit;
    int members;
};

/* A graph that is being computed. Never freed, since a thread may still look at the one that it last worked on. */
static struct crew {
    _Alignas(64) _Atomic uint64_t serial; /* odd while in use */
    size_t nodes;
    _Atomic(const struct ggml_tensor *) first_nodes[FIRST_NODES]; /* by which a thread knows its graph */
    struct log *logs[MOST_MEMBERS];
} crews[MOST_GRAPHS];
static _Atomic size_t crews_used;

static THREAD_LOCAL struct member {
    struct crew *crew;
    uint64_t serial;
    struct log *log;
    struct entry *waiting_entry; /* that a barrier now would be part of; NULL for a thread that works alone */
    uint64_t resumed_ticks;
    bool at_node_edge; /* it has just left a barrier, so the next node needs no reading of its own */
    struct crew *leading;
} self;

static bool uses_system_clock;
static uint64_t start_ticks, start_ns;

/* Whether the last graph had a barrier in sight after every node. Relaxed: either value is safe to act on. */
static _Atomic bool barriers_end_nodes;

/* Not ordered: a barrier is a fence already, and what one node loses at its edge the next one gains. */
static inline uint64_t read_ticks(void)
{
    uint64_t ticks;

    if (unlikely(uses_system_clock))
        return lapse_now_ns();
#ifdef __x86_64__
    ticks = __builtin_ia32_rdtsc();
#else
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    return ticks;
}

void nodes_start(bool on_system_clock)
{
    uses_system_clock = on_system_clock;
    start_ns = lapse_now_ns();
    start_ticks = read_ticks();
}

/* Relaxed loads in this file are of a crew that ggml's own start of the team, or its barrier, has published. */
static struct crew *crew_of(const struct ggml_tensor *tensor)
{
    for (struct crew *crew = crews; crew < crews + atomic_load_explicit(&crews_used, memory_order_relaxed); crew++)
        for (size_t at = 0; at < FIRST_NODES && atomic_load_explicit(&crew->serial, memory_order_relaxed) % 2; at++)
            if (atomic_load_explicit(&crew->first_nodes[at], memory_order_relaxed) == tensor)
                return crew;
    return NULL;
}

static struct log *log_for(struct crew *crew, int member)
{
    int saved_errno = errno;
    struct log *log = crew->logs[member];

    if (!log && (log = crew->logs[member] = aligned_alloc(_Alignof(struct log), sizeof *log)))
        *log = (struct log){0};
    if (log && (!log->entries || (size_t)(log->limit - log->entries) < crew->nodes)) {
        free(log->entries);
        log->entries = malloc(crew->nodes * sizeof *log->entries);
        log->limit = log->entries ? log->entries + crew->nodes : NULL;
    }
    errno = saved_errno;
    return log && log->entries ? log : NULL;
}

static __attribute__((noinline)) bool join_crew(const struct ggml_place *place, const struct ggml_tensor *tensor)
{
    struct crew *crew = self.leading ? self.leading : crew_of(tensor);
    bool plausible = place->member >= 0 && place->member < place->members && place->members <= MOST_MEMBERS &&
                     (place->member == 0) == (self.leading != NULL);
    struct log *log = crew && plausible ? log_for(crew, place->member) : NULL;

    self.waiting_entry = NULL;
    if (!log)
        return false;
    self.crew = crew;
    self.log = log;
    self.serial = log->serial = atomic_load_explicit(&crew->serial, memory_order_relaxed);
    self.at_node_edge = false;
    log->end = log->entries;
    log->members = place->members;
    return true;
}

static inline bool is_in_crew(void)
{
    return self.crew && self.serial == atomic_load_explicit(&self.crew->serial, memory_order_relaxed);
}

static inline void begin_node(const struct ggml_place *place, const struct ggml_tensor *tensor, bool fused)
{
    if (unlikely(!is_in_crew()) && !join_crew(place, tensor))
        return;

    struct log *log = self.log;

    if (unlikely(log->end == log->limit))
        return;
    if (!self.at_node_edge)
        self.resumed_ticks = read_ticks();
    self.at_node_edge = false;
    self.waiting_entry = log->members > 1 ? log->end : NULL;
    *log->end++ = (struct entry){tensor, self.resumed_ticks, 0, fused};
}

bool hook_ggml_cpu_extra_compute_forward(const struct ggml_place *place, struct ggml_tensor *tensor)
{
    begin_node(place, tensor, false);
    return real.ggml_cpu_extra_compute_forward(place, tensor);
}

/* The second tensor has the name. */
void hook_fused_norm(const struct ggml_place *place, struct ggml_tensor *norm, struct ggml_tensor *product)
{
    begin_node(place, product, true);
    real.fused_norm(place, norm, product);
}

static inline uint64_t ticks_between(uint64_t earlier, uint64_t later)
{
    return later > earlier ? later - earlier : 0;
}

static inline bool begin_wait(void)
{
    if (!self.waiting_entry || !is_in_crew())
        return false;

    uint64_t ticks = self.waiting_entry->work_ticks + ticks_between(self.resumed_ticks, read_ticks());

    self.waiting_entry->work_ticks = (ticks | 1) & INT64_MAX;
    return true;
}

static inline void end_wait(void)
{
    self.resumed_ticks = read_ticks();
    self.at_node_edge = atomic_load_explicit(&barriers_end_nodes, memory_order_relaxed);
}

#define AROUND_WAIT(call)          \
    do {                           \
        bool timed = begin_wait(); \
        call;                      \
        if (timed)                 \
            end_wait();            \
    } while (0)

void hook_ggml_barrier(void *pool)
{
    AROUND_WAIT(real.ggml_barrier(pool));
}

void hook_gomp_barrier(void)
{
    AROUND_WAIT(real.gomp_barrier());
}

void hook_kmpc_barrier(void *place, int32_t thread)
{
    AROUND_WAIT(real.kmpc_barrier(place, thread));
}

static struct crew *claim_crew(struct ggml_graph *graph)
{
    int nodes = real.ggml_graph_n_nodes(graph);

    for (size_t index = 0; index < MOST_GRAPHS && nodes > 0; index++) {
        struct crew *crew = &crews[index];
        uint64_t serial = atomic_load(&crew->serial);

        /* Pairs with the addition in release_crew(), which hands over the logs. */
        if (serial % 2 || !atomic_compare_exchange_strong(&crew->serial, &serial, serial + 1))
            continue;
        crew->nodes = (size_t)nodes;
        for (int at = 0; at < FIRST_NODES && at < nodes; at++)
            atomic_store_explicit(&crew->first_nodes[at], real.ggml_graph_node(graph, at), memory_order_relaxed);
        for (size_t used = atomic_load(&crews_used); used <= index;)
            atomic_compare_exchange_strong(&crews_used, &used, index + 1);
        return crew;
    }
    if (nodes > 0)
        NOTE_ONCE("Some operators are not timed: over 64 graphs were computed at once.");
    return NULL;
}

static void release_crew(struct crew **held)
{
    struct crew *crew = *held;

    self.leading = NULL;
    for (size_t at = 0; at < FIRST_NODES; at++)
        atomic_store_explicit(&crew->first_nodes[at], NULL, memory_order_relaxed);
    atomic_fetch_add(&crew->serial, 1);
}

static bool sees_every_barrier(const struct log *log)
{
    for (const struct entry *entry = log->entries; entry < log->end; entry++)
        if (entry->work_ticks == 0)
            return false;
    return true;
}

/* The logs of a finished graph, and how far each has been read. */
struct sum {
    uint64_t scale; /* nanoseconds a tick, with SCALE_BITS after the point */
    size_t members;
    bool blind;
    const struct entry *next[MOST_MEMBERS], *end[MOST_MEMBERS];
};

static inline uint64_t in_ns(const struct sum *sum, uint64_t ticks)
{
    __extension__ unsigned __int128 scaled = (unsigned __int128)ticks * sum->scale;

    return (uint64_t)(scaled >> SCALE_BITS);
}

static void open_logs(struct sum *sum, const struct crew *crew, uint64_t end_ticks)
{
    const struct log *lead = crew->logs[0];
    uint64_t lived_ticks = ticks_between(start_ticks, end_ticks);

    sum->scale =
        lived_ticks ? (uint64_t)((double)(lapse_now_ns() - start_ns) / (double)lived_ticks * (1 << SCALE_BITS)) : 0;
    sum->members = (size_t)lead->members;
    sum->blind = sum->members > 1 && !sees_every_barrier(lead);
    for (size_t member = 0; member < sum->members; member++) {
        const struct log *log = crew->logs[member];
        bool came = log && log->serial == lead->serial;

        sum->next[member] = came ? log->entries : NULL;
        sum->end[member] = came ? log->end : NULL;
    }
    if (sum->members > 1 && atomic_load_explicit(&barriers_end_nodes, memory_order_relaxed) == sum->blind)
        atomic_store_explicit(&barriers_end_nodes, !sum->blind, memory_order_relaxed);
    if (sum->blind)
        NOTE_ONCE("This build of ggml hides its barriers, so waiting cannot be told from work. The operators' times "
                  "hold both. A build by gcc, or one with OpenMP, shows them apart.");
}

static inline void take_work(struct sum *sum, const struct ggml_tensor *tensor, uint64_t *work_ns)
{
    for (size_t member = 0; member < sum->members; member++) {
        bool did = sum->next[member] != sum->end[member] && sum->next[member]->tensor == tensor;

        work_ns[member] = did ? in_ns(sum, sum->next[member]++->work_ticks) : UINT64_MAX;
    }
}

/* ggml makes each graph in the same memory, so one that is built alike has its nodes at the same addresses. */
static uint64_t signature_of(const struct log *log, size_t nodes)
{
    uint64_t signature = nodes;

    for (const struct entry *entry = log->entries; entry < log->end; entry++)
        signature = (signature << 7 | signature >> 57) + (uintptr_t)entry->tensor * UINT64_C(0x9e3779b97f4a7c15);
    return signature;
}

/* A node lasts from its start on the first thread to the next node's. */
static void add_nodes(lapse_llm *llm, struct catalogue *catalogue, const struct crew *crew, uint64_t end_ticks)
{
    const struct log *lead = crew->logs[0];
    struct sum sum;
    lapse_llm_run runs[RUNS_AT_ONCE];
    uint64_t work_ns[2 * MOST_MEMBERS];
    size_t count = 0;
    uint64_t signature = signature_of(lead, crew->nodes);
    const lapse_llm_operator *const *recalled =
        catalogue_recall(catalogue, signature, (size_t)(lead->end - lead->entries));

    open_logs(&sum, crew, end_ticks);
    for (const struct entry *entry = lead->entries; entry < lead->end; entry++) {
        bool last = entry + 1 == lead->end;
        uint64_t *work = &work_ns[count * sum.members];
        uint64_t ns = in_ns(&sum, ticks_between(entry->begin_ticks, last ? end_ticks : entry[1].begin_ticks));

        if (sum.members == 1)
            *work = ns;
        else
            take_work(&sum, entry->tensor, work);
        runs[count++] =
            (lapse_llm_run){recalled ? *recalled++ : catalogue_node(catalogue, entry->tensor, entry->fused, signature),
                            ns, sum.blind ? NULL : work, sum.members};
        if (last || count == RUNS_AT_ONCE || (count + 1) * sum.members > sizeof work_ns / sizeof *work_ns) {
            lapse_llm_add_runs(llm, runs, count);
            count = 0;
        }
    }
}

int nodes_compute(lapse_llm *llm, struct catalogue *catalogue, struct ggml_graph *graph, void *plan)
{
    struct crew *claimed = self.leading ? NULL : claim_crew(graph);

    if (!claimed)
        return real.ggml_graph_compute(graph, plan);

    __attribute__((cleanup(release_crew))) struct crew *crew = self.leading = claimed;
    int result = real.ggml_graph_compute(graph, plan);
    uint64_t end_ticks = read_ticks();

    if (is_in_crew() && self.crew == crew)
        add_nodes(llm, catalogue, crew, end_ticks);
    else if (crew->nodes > FIRST_NODES)
        NOTE_ONCE("This build of ggml hides the starts of its nodes, so operators on the CPU are not timed.");
    return result;
}
