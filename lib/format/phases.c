/* Sealing phases, teams and ledgers. */
#include "format/sealer.h"

#define MOST_PHASE_RECORDS 2048

struct share {
    uint64_t count, total_ticks, self_ticks, min_ticks, max_ticks;
};

static void write_share(struct sealer *sealer, uint32_t phase, uint32_t path, uint32_t flags, struct share share)
{
    uint64_t rate = sealer->view->rate;

    if (share.count == 0 || !names_have_site(sealer, phase))
        return;
    writer_record(&sealer->share_writer, CHUNK_SHARES);
    put_number(&sealer->share_writer, phase);
    put_number(&sealer->share_writer, path);
    put_number(&sealer->share_writer, flags & NODE_RECURSIVE);
    put_number(&sealer->share_writer, share.count);
    put_number(&sealer->share_writer, ticks_to_ns(share.total_ticks, rate));
    put_number(&sealer->share_writer, ticks_to_ns(share.self_ticks, rate));
    put_number(&sealer->share_writer, ticks_to_ns(LESSER(share.min_ticks, share.max_ticks), rate));
    put_number(&sealer->share_writer, ticks_to_ns(share.max_ticks, rate));
}

static void add_share(struct share *sum, struct share share)
{
    sum->count += share.count;
    sum->total_ticks += share.total_ticks;
    sum->self_ticks += share.self_ticks;
    sum->min_ticks = LESSER(sum->min_ticks, share.min_ticks);
    sum->max_ticks = GREATER(sum->max_ticks, share.max_ticks);
}

void seal_phases(struct sealer *sealer, const struct node_record *node, uint32_t path, const struct thread_copy *thread)
{
    const struct tally *tally = &sealer->tally;
    struct share rest = {tally->timed + tally->untimed, (uint64_t)tally->total + tally->estimate.ticks,
                         tally->self + tally->estimate.ticks, tally->latest_min, tally->latest_max};
    /* Pairs with the release in record_for(). */
    uint32_t next = atomic_load_explicit(&node->newest_phase, memory_order_acquire);

    for (unsigned walked = 0; walked < MOST_PHASE_RECORDS; walked++) {
        const struct phase_record *record = view_record(sealer->view, next, RECORD_PHASE);

        if (!record)
            break;

        struct share share = {peek(record->count), peek(record->total_ticks), peek(record->self_ticks),
                              peek(record->min_ticks), peek(record->max_ticks)};

        rest.count = subtract_or_zero(rest.count, share.count);
        rest.total_ticks = subtract_or_zero(rest.total_ticks, share.total_ticks);
        rest.self_ticks = subtract_or_zero(rest.self_ticks, share.self_ticks);
        if (record->site == thread->phase_site)
            add_share(&rest, share);
        else
            write_share(sealer, record->site, path, node->flags, share);
        next = record->older;
    }
    write_share(sealer, thread->phase_site, path, node->flags, rest);
}

/* As a series of one, which a reader joins to those of the phase's earlier stretches. */
void seal_open_phase(struct sealer *sealer)
{
    const struct segment_view *view = sealer->view;
    uint64_t end_ns = since_start(sealer, sealer->end_ns);
    uint64_t length = double_bits((double)(end_ns - since_start(sealer, view->phase_since_ns)));
    const uint64_t fields[] = {view->phase_site, SERIES_PHASE, 1, end_ns, length, length,
                               length,           length,       1, end_ns, length};

    if (!names_have_site(sealer, view->phase_site))
        return;
    writer_record(&sealer->writer, CHUNK_SERIES);
    put_numbers(&sealer->writer, fields, COUNT_OF(fields));
}

void seal_team(struct sealer *sealer, const struct team_record *team)
{
    uint32_t path = names_path(sealer, team->path);
    uint64_t members = peek(team->fields[TEAM_MEMBERS]);

    if (path == 0 || peek(team->fields[TEAM_RUNS]) == 0 || peek(team->reset_ns) < sealer->view->control.reset_ns)
        return;
    writer_record(&sealer->writer, CHUNK_TEAMS);
    put_number(&sealer->writer, path);
    for (size_t field = 0; field < TEAM_CAUSED_NS + LESSER(members, TEAM_NAMED_MEMBERS); field++)
        put_number(&sealer->writer, field == TEAM_MEMBERS ? members : peek(team->fields[field]));
}

void seal_ledger(struct sealer *sealer, const struct ledger_record *ledger)
{
    uint32_t path = names_path(sealer, ledger->path), site = ledger->site;
    uint64_t fields[LEDGER_FIELDS], any = 0;

    if (path == 0 || (site && !names_have_site(sealer, site)) ||
        peek(ledger->reset_ns) < sealer->view->control.reset_ns)
        return;
    load_fence(); /* with the store_fence() in ledger_find() */
    for (size_t field = 0; field < LEDGER_FIELDS; field++)
        any |= fields[field] = peek(ledger->fields[field]);
    if (!any)
        return;
    writer_record(&sealer->writer, CHUNK_LEDGERS);
    put_numbers(&sealer->writer, (const uint64_t[]){path, site}, 2);
    put_numbers(&sealer->writer, fields, LEDGER_FIELDS);
}
