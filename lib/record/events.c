#include "record/events.h"

#include <math.h>

#include "record/keep.h"
#include "record/publish.h"
#include "text/utf8.h"

enum {
    SORT_MARK = NOTE_CODES,
    SORT_GAUGE,
    SORT_PHASE,
    SORT_TALLY,
    SORT_LABEL,
    SORTS
};

/* The index is keyed by addresses, and these give each sort and each site id one. Neither is ever read. */
static const char sort_addresses[SORTS];
static char id_addresses[SITE_ID_LIMIT];

struct event {
    struct link link;
    void *record;
};

/* Finds this thread's record. If `*fresh` comes back true, the caller fills it in and publishes it. */
static void *find_record(struct thread *thread, unsigned sort, uint32_t site_id, size_t bytes, bool *fresh)
{
    struct link link = {.owner = &sort_addresses[sort], .key = &id_addresses[site_id], .hash = salt_of(sort) + site_id};
    struct event *event = index_find(&thread->index, link.owner, link.key, link.hash);
    bool named_by_user = sort == NOTE_TEXT || sort >= NOTE_CODES;

    *fresh = false;
    if (event)
        return event->record;
    if (named_by_user && thread->event_records >= EVENT_NAMES_LIMIT)
        return NULL;
    event = pool_take(&thread->pool, sizeof *event);
    if (!event)
        return NULL;
    *event = (struct event){.link = link, .record = thread_take_record(thread, bytes, NULL)};
    index_add(&thread->index, &thread->pool, &event->link);
    thread->event_records += named_by_user;
    *fresh = event->record != NULL;
    return event->record;
}

/* As find_record(), for an event that the program named. A failure counts as one dropped. */
static void *find_named_record(struct thread *thread, unsigned sort, struct lapse_site *site, size_t bytes, bool *fresh)
{
    bool usable = site != &site_other && site_publish(thread, site);
    void *record = usable ? find_record(thread, sort, site->id, bytes, fresh) : NULL;

    if (!record)
        process_count_dropped(1);
    return record;
}

static void count_note(struct note_record *note, bool fresh, enum note_code code, uint32_t site_id)
{
    if (!note)
        return;
    owner_add(note->count, 1);
    if (fresh) {
        note->code = code;
        note->site = site_id;
        record_publish(&note->record, RECORD_NOTE);
    }
}

void events_note_by_id(struct thread *thread, enum note_code code, uint32_t site_id)
{
    bool fresh = false;
    struct note_record *note = find_record(thread, code, site_id, sizeof *note, &fresh);

    count_note(note, fresh, code, site_id);
}

void events_note(struct thread *thread, enum note_code code, struct lapse_site *site)
{
    events_note_by_id(thread, code, site && site_publish(thread, site) ? site->id : 0);
}

void events_text_note(const char *text)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter_or_drop();
    bool fresh = false;

    if (!thread)
        return;

    struct lapse_site *site = site_named(text);
    struct note_record *note = find_named_record(thread, NOTE_TEXT, site, sizeof *note, &fresh);

    count_note(note, fresh, NOTE_TEXT, site->id);
    thread_leave(thread);
}

void events_keep_bytes(struct lapse_site *site, const void *bytes, size_t length)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter_or_drop();

    if (!thread)
        return;

    uint64_t now_ns = clock_now_ns();

    poke(thread->record->stamp_ns, now_ns);
    if (length <= LAPSE_MAX_KEPT_BYTES && site != &site_other && site_publish(thread, site))
        keep_bytes(thread, site, now_ns, bytes, length);
    else
        process_count_dropped(1);
    thread_leave(thread);
}

static void keep_sample(struct series_record *series, uint64_t at_ns, double value)
{
    uint64_t kept = LESSER(peek(series->kept), SERIES_SAMPLES);

    if (peek(series->count) % GREATER(peek(series->stride), 1) != 0)
        return;
    if (kept == SERIES_SAMPLES) {
        for (kept = 0; kept < SERIES_SAMPLES / 2; kept++) {
            poke(series->samples[kept].at_ns, peek(series->samples[2 * kept].at_ns));
            poke(series->samples[kept].value, peek(series->samples[2 * kept].value));
        }
        poke(series->kept, kept);
        poke(series->stride, 2 * peek(series->stride));
    }
    poke(series->samples[kept].at_ns, at_ns);
    poke(series->samples[kept].value, double_bits(value));
    store_fence(); /* with the load_fence() in the sealer's seal_series() */
    poke(series->kept, kept + 1);
}

static void add_to_series(struct series_record *series, uint64_t at_ns, double value)
{
    bool first = peek(series->count) == 0;

    poke(series->last_ns, at_ns);
    poke(series->last, double_bits(value));
    if (first || value < bits_double(peek(series->least)))
        poke(series->least, double_bits(value));
    if (first || value > bits_double(peek(series->most)))
        poke(series->most, double_bits(value));
    poke(series->sum, double_bits(bits_double(peek(series->sum)) + value));
    owner_add(series->count, 1);
}

static void clear_series(struct series_record *series, uint64_t reset_ns)
{
    poke(series->count, 0);
    poke(series->kept, 0);
    poke(series->stride, 1);
    poke(series->sum, double_bits(0));
    store_fence(); /* with the load_fence() in the sealer's seal_series() */
    poke(series->reset_ns, reset_ns);
}

static bool add_sample(struct thread *thread, enum series_type type, struct lapse_site *site, uint64_t at_ns,
                       double value)
{
    bool fresh = false;
    struct series_record *series = find_named_record(thread, SORT_MARK + type, site, sizeof *series, &fresh);

    poke(thread->record->stamp_ns, at_ns);
    if (!series)
        return false;
    if (fresh || peek(series->reset_ns) != thread->reset_ns)
        clear_series(series, thread->reset_ns);
    if (type != SERIES_TALLY)
        keep_sample(series, at_ns, value);
    add_to_series(series, at_ns, value);
    if (fresh) {
        series->site = site->id;
        series->type = type;
        record_publish(&series->record, RECORD_SERIES);
    }
    return true;
}

static void record_sample(enum series_type type, struct lapse_site *site, double value)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter_or_drop();

    if (!thread)
        return;

    uint64_t now_ns = clock_now_ns();

    if (!thread->paused && !isfinite(value))
        process_count_dropped(1);
    else if (!thread->paused && add_sample(thread, type, site, now_ns, value) && peek(site->kept))
        keep_event(thread, site, type, now_ns, value);
    thread_leave(thread);
}

void events_phase(struct thread *thread, struct lapse_site *site, uint64_t end_ns, uint64_t length_ns)
{
    add_sample(thread, SERIES_PHASE, site, end_ns, (double)length_ns);
}

void events_tally(struct thread *thread, struct lapse_site *site, uint64_t at_ns, uint64_t amount)
{
    add_sample(thread, SERIES_TALLY, site, at_ns, (double)amount);
}

void events_mark(const char *name)
{
    record_sample(SERIES_MARK, site_named(name), 0);
}

void events_gauge(const char *name, double value, const char *unit)
{
    record_sample(SERIES_GAUGE, site_get(name, &(lapse_site_options){.unit = unit}), value);
}

static void set_label(struct label_record *label, const char *value)
{
    char padded[sizeof label->values[0]] = {0};
    uint64_t version = peek(label->version) + 1;

    utf8_copy(padded, LABEL_MAX_BYTES + 1, value ? value : "");
    words_store(label->values[version % 2], LABEL_WORDS, padded);
    poke(label->set_ns, clock_now_ns());
    store_fence(); /* with the load_fence() in the sealer's seal_label() */
    poke(label->version, version);
}

void events_label(const char *key, const char *value)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter_or_drop();
    bool fresh = false;

    if (!thread)
        return;

    struct lapse_site *site = site_named(key);
    struct label_record *label = find_named_record(thread, SORT_LABEL, site, sizeof *label, &fresh);

    if (label)
        set_label(label, value);
    if (label && fresh) {
        label->key_site = site->id;
        record_publish(&label->record, RECORD_LABEL);
    }
    thread_leave(thread);
}
