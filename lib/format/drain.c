#include "format/drain.h"

#include <string.h>

#include "format/span_code.h"
#include "format/writer.h"
#include "os/rate.h"
#include "segment/trace_page.h"

#define LEAST_ROOM_BYTES ((size_t)1 << 20)
#define REST_AFTER_FAILURE_NS NS_PER_S

struct page {
    const struct trace_record *record;
    uint64_t ticket, drained, used;
    uint32_t ref, thread;
};

static int by_thread_then_ticket(const void *left, const void *right)
{
    const struct page *a = left, *b = right;

    return a->thread != b->thread ? ORDER_OF(a->thread, b->thread) : ORDER_OF(a->ticket, b->ticket);
}

/* Pages that were begun after the view was refreshed wait for the next round, for we may have passed their elders. */
static void list_pages(struct buffer *pages, const struct segment_view *view)
{
    pages->length = 0;
    for (uint32_t ref = 0; ref < view_block_count(view) * BLOCK_LINES; ref += BLOCK_LINES) {
        struct page page = {.record = view_record(view, ref, RECORD_TRACE), .ref = ref};

        page.ticket = page.record ? peek(page.record->ticket) : 0;
        if (page.ticket == 0 || page.ticket > view->trace_tickets)
            continue;
        load_fence(); /* with the store_fence()s in lib/record/keep.c, as are the others in this file */
        page.thread = page.record->thread;
        page.drained = drained_words(peek(page.record->drained), page.ticket);
        page.used = peek(page.record->used);
        load_fence();
        if (page.drained < page.used && page.used <= TRACE_WORDS)
            buffer_append(pages, &page, sizeof page);
    }
    buffer_sort_in_place(pages, sizeof(struct page), by_thread_then_ticket);
}

struct page_reader {
    const struct page *page;
    const struct segment_view *view;
    uint64_t at, paired_ticks, paired_ns, last_ticks;
};

static void set_times(const struct page_reader *reader, struct kept_span *span, uint64_t ticks)
{
    uint64_t rate = reader->view->rate;

    span->end_ns = ns_at_ticks(reader->last_ticks, reader->paired_ticks, reader->paired_ns, rate);
    span->duration_ns = ticks_to_ns(ticks, rate);
}

/* Returns false at the end of the page. The span's end is on the system clock. */
static bool next_span(struct page_reader *reader, struct kept_span *span)
{
    const _Atomic uint64_t *words = reader->page->record->words;

    for (*span = (struct kept_span){.tag = NO_TAG}; reader->at < reader->page->used;) {
        uint64_t word = peek(words[reader->at++]), middle = word >> ENTRY_FIELD_BITS & ENTRY_FIELD_MASK;

        span->path = (uint32_t)(word >> 2 * ENTRY_FIELD_BITS);
        if (likely(span->path != 0)) {
            reader->last_ticks += middle;
            set_times(reader, span, word & ENTRY_FIELD_MASK);
            return true;
        }
        if (reader->at + 2 > reader->page->used)
            break;

        uint64_t first = peek(words[reader->at]), second = peek(words[reader->at + 1]);

        reader->at += 2;
        span->path = (uint32_t)(word & ENTRY_FIELD_MASK);
        if (middle == ENTRY_SYNC) {
            reader->paired_ticks = reader->last_ticks = first;
            reader->paired_ns = second;
        } else if (middle == ENTRY_TAG) {
            span->tag = first;
        } else if (middle == ENTRY_ASYNC) {
            *span = (struct kept_span){span->path, KEPT_ASYNC, first, second, span->tag};
            return true;
        } else if (middle == ENTRY_MARK || middle == ENTRY_GAUGE) {
            *span = (struct kept_span){span->path, middle == ENTRY_MARK ? KEPT_MARK : KEPT_GAUGE, first, 0, second};
            return true;
        } else if (middle == ENTRY_BYTES) {
            *span = (struct kept_span){span->path, KEPT_BYTES, first, 0, second};
            reader->at += entry_words_for(second);
            return second <= LAPSE_MAX_KEPT_BYTES && reader->at <= reader->page->used;
        } else {
            reader->last_ticks = first;
            set_times(reader, span, second);
            return true;
        }
    }
    return false;
}

/* Writes whole words, and returns the end of the bytes. */
static char *copy_bytes(char *to, const _Atomic uint64_t *words, size_t length)
{
    for (size_t at = 0; at < length; at += sizeof(uint64_t))
        memcpy(to + at, &(uint64_t){peek(words[at / sizeof(uint64_t)])}, sizeof(uint64_t));
    return to + length;
}

/* next_span() and span_encode() for a row of one-word entries, which is nearly all that a busy thread writes. Returns
 * the end of their code. */
static char *encode_usual(struct page_reader *reader, struct span_coder *coder, char *restrict end, uint64_t *count)
{
    const _Atomic uint64_t *words = reader->page->record->words;
    uint64_t rate = reader->view->rate, since = reader->last_ticks - reader->paired_ticks;
    uint64_t origin_ns = reader->paired_ns - reader->view->identity.start_ns, at = reader->at;

    /* Within these bounds nothing below can overflow. */
    if (since > UINT32_MAX || origin_ns > INT64_MAX || rate > RATE_ONE << 12)
        return end;
    for (uint64_t used = reader->page->used, word; at < used && (word = peek(words[at])) >> 2 * ENTRY_FIELD_BITS;
         at++) {
        since += word >> ENTRY_FIELD_BITS & ENTRY_FIELD_MASK;
        end = span_encode(coder, end,
                          &(struct kept_span){(uint32_t)(word >> 2 * ENTRY_FIELD_BITS), KEPT_NESTED,
                                              origin_ns + few_ticks_to_ns(since, rate),
                                              few_ticks_to_ns(word & ENTRY_FIELD_MASK, rate), NO_TAG});
    }
    *count += at - reader->at;
    reader->at = at;
    reader->last_ticks = reader->paired_ticks + since;
    return end;
}

static void write_page(struct writer *writer, const struct segment_view *view, const struct page *page,
                       struct buffer *code)
{
    struct page_reader reader = {.page = page, .view = view};
    struct span_coder coder = {0};
    struct kept_span span;
    uint64_t first_index = peek(page->record->first_index), count = 0;

    if (!buffer_reserve(code, TRACE_WORDS * LONGEST_SPAN_CODE_BYTES)) {
        writer->out->failed = true;
        return;
    }
    char *end = code->bytes;

    while (reader.at < page->drained && next_span(&reader, &span))
        first_index++;
    for (; next_span(&reader, &span); count++) {
        span.end_ns = subtract_or_zero(span.end_ns, view->identity.start_ns);
        end = span_encode(&coder, end, &span);
        if (unlikely(span.sort == KEPT_BYTES))
            end = copy_bytes(end, page->record->words + reader.at - entry_words_for(span.tag), span.tag);
        end = encode_usual(&reader, &coder, end, &count);
    }
    load_fence();
    if (peek(page->record->ticket) != page->ticket)
        return; /* another drain wrote it, and its owner is filling it again */
    if (page->thread >= THREAD_LIMIT || first_index > INT64_MAX)
        return; /* scribbled on; its spans show as lost */
    writer_record(writer, CHUNK_TRACE);
    put_number(writer, page->thread);
    put_number(writer, first_index);
    put_number(writer, count);
    buffer_append(&writer->record, code->bytes, (size_t)(end - code->bytes));
}

static void write_pages(struct buffer *image, const struct segment_view *view, const struct buffer *pages)
{
    struct writer writer = {.out = image, .id = view->identity.process_id};
    struct buffer code = {0};

    for (size_t index = 0; index < BUFFER_COUNT(pages, struct page); index++)
        write_page(&writer, view, &BUFFER_ITEMS(pages, struct page)[index], &code);
    writer_close(&writer);
    image->failed |= pages->failed;
    buffer_free(&code);
}

void drain_seal(struct buffer *image, const struct segment_view *view)
{
    struct buffer pages = {0};

    if (view->trace_tickets > 0)
        list_pages(&pages, view);
    write_pages(image, view, &pages);
    buffer_free(&pages);
}

/* A page that is far from full is its thread's newest. */
static void leave_filling_pages(struct buffer *pages)
{
    struct page *items = BUFFER_ITEMS(pages, struct page);
    size_t count = BUFFER_COUNT(pages, struct page), kept = 0;

    for (size_t index = 0; index < count; index++)
        if (items[index].used > TRACE_WORDS / 2 ||
            (index + 1 < count && items[index + 1].thread == items[index].thread))
            items[kept++] = items[index];
    pages->length = kept * sizeof *items;
}

/* More than a snapshot of the segment takes. */
static size_t figures_bytes(const struct segment_view *view)
{
    size_t bytes = LEAST_ROOM_BYTES;

    for (uint32_t number = 0; number < view_block_count(view); number++)
        if (view_block_is_used(view, number) && !view_record(view, (uint64_t)number * BLOCK_LINES, RECORD_TRACE))
            bytes += BLOCK_BYTES;
    return bytes;
}

void drain_round(struct drain *drain, const struct segment_view *view, const struct output *output)
{
    uint64_t now_ns = clock_now_ns();

    if (view->trace_tickets == 0 || now_ns < drain->rest_until_ns)
        return;
    list_pages(&drain->pages, view);
    if (now_ns - drain->all_drained_ns < DRAIN_ALL_INTERVAL_NS)
        leave_filling_pages(&drain->pages);
    else
        drain->all_drained_ns = now_ns;
    if (drain->pages.length == 0 && !drain->pages.failed)
        return;
    drain->image.length = 0;
    image_begin(&drain->image, output->run_id);
    write_pages(&drain->image, view, &drain->pages);
    image_end(&drain->image);
    if (!output_has_room(output->path, drain->image.length + figures_bytes(view)) ||
        output_save(output, &drain->image) != 0) {
        drain_free(drain);
        drain->rest_until_ns = now_ns + REST_AFTER_FAILURE_NS;
    }
    for (size_t index = 0; index < BUFFER_COUNT(&drain->pages, struct page); index++) {
        const struct page *page = &BUFFER_ITEMS(&drain->pages, struct page)[index];

        view_store(view, page->ref, offsetof(struct trace_record, drained), drained_mark(page->ticket, page->used));
    }
}

void drain_free(struct drain *drain)
{
    buffer_free(&drain->image);
    buffer_free(&drain->pages);
}
