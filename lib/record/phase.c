#include "record/phase.h"

#include "record/events.h"
#include "record/node.h"
#include "record/publish.h"

#define MOST_PHASES 1024

/* A node's share of one phase. */
struct phase_share {
    struct link link;
    struct phase_record *record;
    struct phase_share *older;
};

/* A forked child goes on in its parent's phase. The exchange pairs with the loads. */
static _Atomic(struct lapse_site *) present;
static _Atomic uint32_t phase_count;

static struct lapse_site *phase_named(const char *name)
{
    struct lapse_site *site = site_get(name, &(lapse_site_options){.category = "phase"});

    /* Relaxed: the limit may be passed by a race. */
    if (peek(site->is_phase))
        return site;
    if (peek(phase_count) >= MOST_PHASES)
        return site_get("(other)", &(lapse_site_options){.category = "phase"});
    atomic_fetch_add_explicit(&phase_count, 1, memory_order_relaxed);
    poke(site->is_phase, true);
    return site;
}

void phase_enter(const char *name)
{
    KEEP_ERRNO;
    struct lapse_site *site = name ? phase_named(name) : NULL;
    struct thread *thread = thread_enter_or_drop();

    if (!thread)
        return;

    struct segment_header *header = this_process->segment.header;
    struct lapse_site *before = !site || site_publish(thread, site) ? atomic_exchange(&present, site) : site;

    if (before != site) {
        uint64_t now_ns = clock_now_ns(), since_ns = atomic_exchange(&header->phase_since_ns, now_ns);

        poke(header->phase_site, site ? site->id : 0);
        process_summon();
        phase_catch_up(thread);
        if (before)
            events_phase(thread, before, now_ns,
                         subtract_or_zero(now_ns, GREATER(since_ns, this_process->segment.identity.start_ns)));
    }
    thread_leave(thread);
}

void phase_list_node(struct thread *thread, struct node *node)
{
    if (node->in_phase)
        return;
    node->in_phase = true;
    node->next_in_phase = thread->phase_nodes;
    thread->phase_nodes = node;
}

static struct phase_record *record_for(struct thread *thread, struct node *node)
{
    uint32_t id = thread->phase ? thread->phase->id : 0, ref;
    struct link link = {.owner = &node->shares, .key = thread->phase, .hash = ~node->link.salt + id};
    struct phase_share *share = index_find(&thread->index, link.owner, link.key, link.hash);

    if (share)
        return share->record;
    share = pool_take(&thread->pool, sizeof *share);

    struct phase_record *record = share ? thread_take_record(thread, sizeof *record, &ref) : NULL;

    if (!record)
        return NULL;
    *share = (struct phase_share){link, record, node->shares};
    node->shares = share;
    index_add(&thread->index, &thread->pool, &share->link);
    record->site = id;
    record->older = own(node->record->newest_phase);
    poke(record->min_ticks, UINT64_MAX);
    record_publish(&record->record, RECORD_PHASE);
    /* Pairs with the acquire in the sealer's seal_phases(). */
    atomic_store_explicit(&node->record->newest_phase, ref, memory_order_release);
    return record;
}

/* The sealer gives whatever no record has to the thread's phase, so this may be cut short at any point. */
static void settle(struct thread *thread, struct node *node)
{
    struct node_record *figures = node->record;
    uint64_t count = own(figures->timed) + own(figures->untimed), self = node_self_ticks(node);
    uint64_t total = (own(figures->odd_total) - own(figures->timed)) / 2 + own(figures->estimate.ticks);
    struct phase_record *record = count != node->phased.count ? record_for(thread, node) : NULL;

    if (!record)
        return;
    poke(record->min_ticks, LESSER(own(record->min_ticks), own(figures->min_ticks)));
    poke(record->max_ticks, GREATER(own(record->max_ticks), own(figures->max_ticks)));
    owner_add(record->total_ticks, total - node->phased.total_ticks);
    owner_add(record->self_ticks, self - node->phased.self_ticks);
    owner_add(record->count, count - node->phased.count);
    node->phased = (struct phased){count, total, self};
    node_restart_extremes(node);
}

void phase_settle_nodes(struct thread *thread)
{
    struct node *listed = thread->phase_nodes;

    node_fold_latest(thread);
    thread->phase_nodes = NULL;
    for (struct node *node = listed, *next; node; node = next) {
        next = node->next_in_phase;
        settle(thread, node);
        node->in_phase = false;
        /* While it is in the bin, it may run again without a word to the slow path. */
        if (node->in_bin)
            phase_list_node(thread, node);
    }
}

void phase_catch_up(struct thread *thread)
{
    struct lapse_site *site = atomic_load(&present);

    if (site == thread->phase || (site && !site_publish(thread, site)))
        return;
    phase_settle_nodes(thread);
    thread->phase = site;
    store_fence(); /* with the load_fence() in threads_add() */
    poke(thread->record->phase_site, site ? site->id : 0);
    if (peek(this_process->segment.header->phase_since_ns) == 0)
        poke(this_process->segment.header->phase_site, site ? site->id : 0); /* inherited from the parent process */
}

void phase_clear_node(struct node *node)
{
    node->phased = (struct phased){0};
    for (struct phase_share *share = node->shares; share; share = share->older) {
        poke(share->record->count, 0);
        poke(share->record->total_ticks, 0);
        poke(share->record->self_ticks, 0);
        poke(share->record->min_ticks, UINT64_MAX);
        poke(share->record->max_ticks, 0);
    }
}
