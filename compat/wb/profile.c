#include "profile.h"

#include <string.h>

#include "kept.h"
#include "mix.h"

#define NAME_LIMIT 4096U
#define NAME_SLOTS ((size_t)2 * NAME_LIMIT)
#define DEPTH_LIMIT 32U
#define CUT_MARK "..."

static uint64_t process_life = 1;

/* A timer is an async span, because it may be stopped in any order and on any thread. Its thread enters its context,
 * so that other spans, such as kernels and MPI calls, go under it. */
static _Thread_local struct {
    size_t depth;
    struct entered {
        lapse_scope scope;
        const lapse_path *context;
        uint64_t serial;
    } timers[DEPTH_LIMIT];
} inside;

static lapse_kind lapse_kind_of(int kind)
{
    static const lapse_kind kinds[] = {
        [wbTimerKind_Generic] = LAPSE_GENERIC, [wbTimerKind_IO] = LAPSE_IO,
        [wbTimerKind_GPU] = LAPSE_GPU,         [wbTimerKind_Copy] = LAPSE_COPY,
        [wbTimerKind_Driver] = LAPSE_DRIVER,   [wbTimerKind_CopyAsync] = LAPSE_ASYNC_COPY,
        [wbTimerKind_Compute] = LAPSE_COMPUTE, [wbTimerKind_CPUGPUOverlap] = LAPSE_OVERLAP,
    };

    return (size_t)kind < sizeof kinds / sizeof *kinds ? kinds[kind] : LAPSE_GENERIC;
}

static lapse_site *site_named(const char *name, const struct wb_record *record)
{
    return lapse_site_get(name, &(lapse_site_options){.kind = lapse_kind_of(record->kind),
                                                      .file = record->start.file,
                                                      .line = (uint32_t)record->start.line,
                                                      .category = "wb",
                                                      .flags = LAPSE_KEEP});
}

/* A message with a counter in it would otherwise use up lapse's sites, and take kilobytes for each timer. */
static lapse_site *span_site(const struct open_timer *timer, const struct place *place)
{
    static struct {
        uint64_t key;
        lapse_site *site;
    } slots[NAME_SLOTS];
    static size_t names;
    const struct wb_record *record = timer->record;
    uint64_t key = mix(timer->name_key, (uintptr_t)place);
    size_t slot = key % NAME_SLOTS;

    for (; slots[slot].site; slot = (slot + 1) % NAME_SLOTS)
        if (slots[slot].key == key)
            return slots[slot].site;
    if (names < NAME_LIMIT) {
        names++;
        slots[slot].key = key;
        return slots[slot].site = site_named(record->message[0] ? record->message : wb_kind_word(record->kind), record);
    }
    lapse_note("The wb timers had over 4,096 messages, and later ones share the row \"(other messages)\". "
               "`lapse export --format wb-json` has each of them.");
    return site_named("(other messages)", record);
}

static void keep_at(struct place *place, const void *bytes, size_t length)
{
    if (!place->site)
        place->site =
            lapse_site_get(place->source.function,
                           &(lapse_site_options){.file = place->source.file,
                                                 .line = (uint32_t)place->source.line,
                                                 .category = place->is_stop ? WB_STOP_CATEGORY : WB_START_CATEGORY});
    lapse_keep_bytes(place->site, bytes, length);
}

static void keep_start(const struct wb_record *record, struct place *place, uint64_t list_start_ns)
{
    static struct {
        struct wb_kept_start head;
        char message[LAPSE_MAX_KEPT_BYTES - sizeof(struct wb_kept_start)];
    } kept;
    size_t length = record->message_bytes < sizeof kept.message ? record->message_bytes : sizeof kept.message;

    memcpy(kept.message, record->message, length);
    if (length < record->message_bytes) {
        length -= strlen(CUT_MARK);
        for (int backed = 0; backed < 3 && (kept.message[length] & 0xc0) == 0x80; backed++)
            length--;
        length = (size_t)((char *)mempcpy(kept.message + length, CUT_MARK, strlen(CUT_MARK)) - kept.message);
    }
    kept.head = (struct wb_kept_start){.id = {record->id[0], record->id[1]},
                                       .index = record->index,
                                       .parent_index = record->parent_index,
                                       .list_start_ns = list_start_ns,
                                       .start_ns = lapse_wb_impl_now(),
                                       .kind = record->kind,
                                       .rank = record->rank};
    keep_at(place, &kept, sizeof kept.head + length);
}

void profile_start(struct open_timer *timer, struct place *place, uint64_t list_start_ns)
{
    if (!lapse_recording())
        return;

    lapse_site *site = span_site(timer, place);

    keep_start(timer->record, place, list_start_ns);
    timer->recorded_in = process_life;
    timer->span = lapse_async_begin(site);

    const lapse_path *context = lapse_async_context(&timer->span);

    if (context && inside.depth < DEPTH_LIMIT)
        inside.timers[inside.depth++] = (struct entered){lapse_context_enter(context), context, timer->serial};
}

void profile_stop(const struct open_timer *timer, struct place *place)
{
    const struct wb_record *record = timer->record;
    const struct wb_kept_stop kept = {record->id[0], record->start_ns, record->end_ns};

    if (timer->recorded_in == process_life)
        keep_at(place, &kept, sizeof kept);
}

void profile_leave_finished(void)
{
    const struct open_timer *parent = inside.depth > 0 ? open_parent() : NULL;

    for (; inside.depth > 0; inside.depth--) {
        const struct entered *innermost = &inside.timers[inside.depth - 1];

        if (parent && innermost->serial <= parent->serial)
            return;
        /* Either a span that began inside it is still open and must not be cut short, or a scope around it has ended
         * it already. The two look the same, so it is forgotten only when room runs out. */
        if (lapse_context() != innermost->context) {
            inside.depth = inside.depth < DEPTH_LIMIT ? inside.depth : 0;
            return;
        }
        lapse_scope_end(innermost->scope);
    }
}

void profile_forget_parent(void)
{
    process_life++;
}
