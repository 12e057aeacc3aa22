#include "record/operators.h"

#include "record/ledger.h"

#define PREFETCHED_RUNS 8

ALWAYS_INLINE void add_run(struct ledger_record *ledger, const lapse_llm_run *run)
{
    uint64_t elapsed_ns = run->elapsed_ns, slowest_ns = 0, work_ns = 0, finished = run->work_ns ? 0 : run->threads;

    for (uint64_t member = 0; run->work_ns && member < run->threads; member++) {
        if (run->work_ns[member] != UINT64_MAX) {
            uint64_t ns = LESSER(run->work_ns[member], elapsed_ns);

            slowest_ns = GREATER(slowest_ns, ns);
            work_ns += ns;
            finished++;
        }
    }
    if (unlikely(!run->work_ns || run->threads == 0))
        owner_add(ledger->fields[OPERATOR_BLIND_RUNS], 1);
    else if (elapsed_ns * finished != work_ns)
        owner_add(ledger->fields[OPERATOR_WAITED_NS], elapsed_ns * finished - work_ns);
    owner_add(ledger->fields[OPERATOR_ELAPSED_NS], elapsed_ns);
    owner_add(ledger->fields[OPERATOR_SLOWEST_NS], slowest_ns);
    owner_add(ledger->fields[OPERATOR_WORK_NS], work_ns);
    owner_add(ledger->fields[OPERATOR_FINISHED], finished);
    owner_add(ledger->fields[OPERATOR_RUNS], 1);
}

static struct ledger_record *look_up(struct thread *thread, struct shortcuts *shortcuts, const struct lapse_path *path,
                                     size_t place, const lapse_llm_run *run)
{
    struct ledger_record *ledger = ledger_find(thread, path, run->node ? (struct lapse_site *)run->node : &site_other);

    if (!ledger)
        return NULL;
    ledger_raise_most(ledger, run->threads);
    if (place <= shortcuts->count && place < MOST_SHORTCUTS) {
        shortcuts->items[place] = (struct shortcut){run->node, ledger, run->threads};
        shortcuts->count += place == shortcuts->count;
    }
    return ledger;
}

void operators_add(struct thread *thread, struct shortcuts *shortcuts, const struct lapse_path *path, size_t place,
                   const lapse_llm_run *runs, size_t count)
{
    if (shortcuts->thread != thread || shortcuts->generation != thread->generation ||
        shortcuts->reset_ns != thread->reset_ns) {
        shortcuts->thread = thread;
        shortcuts->generation = thread->generation;
        shortcuts->reset_ns = thread->reset_ns;
        shortcuts->count = 0;
    }
    for (const lapse_llm_run *run = runs; run < runs + count; run++, place++) {
        const struct shortcut *shortcut = place < shortcuts->count ? &shortcuts->items[place] : NULL;
        bool leads_there = shortcut && shortcut->node == run->node && shortcut->threads == run->threads;
        struct ledger_record *ledger =
            likely(leads_there) ? shortcut->ledger : look_up(thread, shortcuts, path, place, run);

        if (place + PREFETCHED_RUNS < shortcuts->count)
            __builtin_prefetch(shortcuts->items[place + PREFETCHED_RUNS].ledger, 1);
        if (likely(ledger))
            add_run(ledger, run);
    }
}
