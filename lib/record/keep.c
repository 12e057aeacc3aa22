#include "record/keep.h"

/* However many pages other threads hold. */
#define LEAST_PAGES 2
#define LONGEST_ENTRY_WORDS ((uint64_t)3 * ESCAPE_WORDS)

/* A thread's pages form a circle, in which the one after the newest is the oldest. */
struct trace_page {
    struct trace_record *record;
    struct trace_page *next;
    uint64_t ticket, used;
};

static bool is_drained(const struct trace_page *page)
{
    /* Pairs with the release in view_store(): the drain has read the page before we write over it. */
    return atomic_load_explicit(&page->record->drained, memory_order_acquire) == drained_mark(page->ticket, page->used);
}

static struct trace_page *add_page(struct thread *thread)
{
    struct keeper *keeper = &thread->keeper;

    /* Relaxed: the limit may be passed by a race. */
    if (keeper->pages >= LEAST_PAGES && peek(this_process->trace_pages) >= recorder_settings.trace_bytes / BLOCK_BYTES)
        return NULL;

    struct trace_record *record = record_take(&this_process->segment, &(struct record_cursor){0}, BLOCK_BYTES, NULL);
    struct trace_page *page = record ? pool_take(&thread->pool, sizeof *page) : NULL;

    if (!page)
        return NULL;
    record->thread = thread->number;
    record_publish(&record->record, RECORD_TRACE);
    *page = (struct trace_page){.record = record, .next = keeper->page ? keeper->page->next : page};
    if (keeper->page)
        keeper->page->next = page;
    keeper->pages++;
    if (atomic_fetch_add_explicit(&this_process->trace_pages, 1, memory_order_relaxed) == 0)
        recorder_settings.tend_helper();
    return page;
}

static bool turn_page(struct thread *thread)
{
    struct keeper *keeper = &thread->keeper;

    if (keeper->page)
        keeper->page->used = keeper->used;

    struct trace_page *page = keeper->page && is_drained(keeper->page->next) ? keeper->page->next : add_page(thread);

    if (!page)
        return false;
    poke(page->record->ticket, 0);
    store_fence(); /* both with the load_fence()s in lib/format/drain.c */
    poke(page->record->used, 0);
    poke(page->record->first_index, own(thread->record->kept));
    /* Pairs with the load in view_refresh(): whoever counts this ticket sees this thread's earlier pages whole. */
    page->ticket = atomic_fetch_add(&this_process->segment.header->trace_tickets, 1) + 1;
    store_fence();
    poke(page->record->ticket, page->ticket);
    keeper->page = page;
    keeper->record = page->record;
    keeper->used = 0;
    return true;
}

static void put_escape(struct keeper *keeper, enum entry_escape escape, uint32_t path, uint64_t first, uint64_t second)
{
    _Atomic uint64_t *words = keeper->record->words + keeper->used;

    poke(words[0], entry_word(0, escape, path));
    poke(words[1], first);
    poke(words[2], second);
    keeper->used += ESCAPE_WORDS;
}

/* Makes room for any one entry, or counts it as dropped. */
static bool begin_entry(struct thread *thread)
{
    struct keeper *keeper = &thread->keeper;

    if (!keeper->page || keeper->used + LONGEST_ENTRY_WORDS > TRACE_WORDS) {
        keep_resync(thread); /* also keeps the quick way from filling in behind a gap */
        if (!turn_page(thread)) {
            owner_add(thread->record->kept, 1);
            owner_add(thread->record->kept_dropped, 1);
            return false;
        }
    }
    if (keeper->room == 0) {
        put_escape(keeper, ENTRY_SYNC, 0, thread->reviewed.ticks, thread->reviewed.ns);
        keeper->last_ticks = thread->reviewed.ticks;
        keeper->room = TRACE_WORDS;
    }
    return true;
}

static void end_entry(struct thread *thread)
{
    store_fence(); /* with the load_fence() in lib/format/drain.c */
    poke(thread->keeper.record->used, thread->keeper.used);
    owner_add(thread->record->kept, 1);
}

static void keep_slowly(struct thread *thread, enum entry_escape escape, const struct lapse_path *path, uint64_t end,
                        uint64_t length, uint64_t tag)
{
    struct keeper *keeper = &thread->keeper;

    if (!begin_entry(thread))
        return;
    if (tag != NO_TAG)
        put_escape(keeper, ENTRY_TAG, 0, tag, 0);
    put_escape(keeper, escape, path->id, end, length);
    keeper->last_ticks = escape == ENTRY_ASYNC ? keeper->last_ticks : end;
    end_entry(thread);
}

void keep_async(struct thread *thread, const struct lapse_path *path, uint64_t end_ns, uint64_t ns, uint64_t tag)
{
    keep_slowly(thread, ENTRY_ASYNC, path, end_ns, ns, tag);
}

void keep_span(struct thread *thread, const struct node *node, uint64_t end_ticks, uint64_t ticks, uint64_t tag)
{
    if (node->flags & NODE_ASYNC)
        keep_async(thread, node->path, end_ticks, ticks, tag);
    else if (tag != NO_TAG || !keep_quickly(thread, node, end_ticks, ticks))
        keep_slowly(thread, ENTRY_LONG, node->path, end_ticks, ticks, tag);
}

void keep_event(struct thread *thread, const struct lapse_site *site, enum series_type type, uint64_t at_ns,
                double value)
{
    if (begin_entry(thread)) {
        put_escape(&thread->keeper, type == SERIES_MARK ? ENTRY_MARK : ENTRY_GAUGE, site->id, at_ns,
                   double_bits(value));
        end_entry(thread);
    }
}

void keep_latest_and_leave(struct thread *thread, uint64_t end_ticks)
{
    KEEP_ERRNO;

    keep_span(thread, thread->unfolded, end_ticks, thread->unfolded_ticks, NO_TAG);
    thread_leave(thread);
}
