#include "record/ledger.h"

#include "record/node.h"
#include "record/publish.h"
#include "record/steps.h"

struct ledger {
    struct link link;
    struct ledger_record *record;
    uint64_t reset_ns;
};

static struct link ledger_link(const struct lapse_path *path, const struct lapse_site *site)
{
    return (struct link){.owner = path, .key = site, .hash = ~salt_of(path->id) + (site ? site->id : 0)};
}

static struct ledger *add_ledger(struct thread *thread, const struct lapse_path *path, struct lapse_site *site)
{
    bool named = path_publish(thread, path) && (!site || site_publish(thread, site));
    struct ledger_record *record = named ? thread_take_record(thread, sizeof *record, NULL) : NULL;
    struct ledger *ledger = record ? pool_take(&thread->pool, sizeof *ledger) : NULL;

    if (record) {
        record->path = path->id;
        record->site = site ? site->id : 0;
        record_publish(&record->record, RECORD_LEDGER);
    }
    if (ledger) {
        *ledger = (struct ledger){.link = ledger_link(path, site), .record = record};
        index_add(&thread->index, &thread->pool, &ledger->link);
    }
    return ledger;
}

struct ledger_record *ledger_find(struct thread *thread, const struct lapse_path *path, struct lapse_site *site)
{
    struct link link = ledger_link(path, site);
    struct ledger *ledger = index_find(&thread->index, link.owner, link.key, link.hash);

    if (ledger && ledger->reset_ns == thread->reset_ns)
        return ledger->record;
    ledger = ledger ? ledger : add_ledger(thread, path, site);
    if (!ledger) {
        process_count_dropped(1);
        return NULL;
    }
    for (size_t field = 0; field < LEDGER_FIELDS; field++)
        poke(ledger->record->fields[field], 0);
    store_fence(); /* with the load_fence() in seal_ledger() */
    poke(ledger->record->reset_ns, thread->reset_ns);
    ledger->reset_ns = thread->reset_ns;
    return ledger->record;
}

void measure_add(struct thread *thread, const struct lapse_path *path, uint64_t end_ns, uint64_t ns, uint64_t work)
{
    struct node *node = path ? node_for_measure(thread, path) : NULL;

    if (!node) {
        process_count_dropped(1);
        return;
    }
    node_fold_latest(thread);
    step_log(thread, node, end_ns, LESSER(ns, LONGEST_TICKS), 0, 0);
    node_fold_latest(thread);
    owner_add_wide(&node->record->work, work);
}
