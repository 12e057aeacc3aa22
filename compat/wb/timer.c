/* The library's entries. One lock guards all that is behind them. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "list.h"
#include "mix.h"
#include "profile.h"

#define QUOTED_MESSAGE_BYTES 200

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct st_wbTimer_t first_list;
static uint64_t starts, id_seeds[2];

/* The timer that this thread stopped last. */
static _Thread_local struct {
    uint64_t serial, name_key;
} last_stop;

wbTimer_t _timer = &first_list;

/* A text that is being written. Without memory, `out` is NULL. */
struct text {
    FILE *out;
    char *bytes;
    size_t length;
};

static bool text_open(struct text *text)
{
    text->out = open_memstream(&text->bytes, &text->length);
    if (text->out)
        __fsetlocking(text->out, FSETLOCKING_BYCALLER);
    return text->out != NULL;
}

static void say_no_memory(void)
{
    static bool said;

    /* Relaxed: it guards nothing. */
    if (!__atomic_exchange_n(&said, true, __ATOMIC_RELAXED))
        fputs("lapse: out of memory, so some wb timers or their output are missing\n", stderr);
}

/* Call it without the lock. Returns NULL without memory. */
static char *text_close(struct text *text)
{
    bool failed = !text->out || ferror(text->out);

    failed |= text->out && fclose(text->out) != 0;
    if (!failed)
        return text->bytes;
    free(text->bytes);
    say_no_memory();
    return NULL;
}

uint64_t lapse_wb_impl_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void choose_id_seeds(void)
{
    int saved_errno = errno;

    if (getrandom(id_seeds, sizeof id_seeds, GRND_NONBLOCK) != sizeof id_seeds) {
        id_seeds[0] = mix(lapse_wb_impl_now(), (uint64_t)getpid());
        id_seeds[1] = mix(id_seeds[0], (uint64_t)time(NULL));
    }
    errno = saved_errno;
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void begin_child(void)
{
    choose_id_seeds();
    profile_forget_parent();
    drop_lock();
}

/* This runs before the constructors of whatever is linked with the library. */
__attribute__((constructor)) static void begin_process(void)
{
    list_begin(&first_list);
    choose_id_seeds();
    pthread_atfork(take_lock, drop_lock, begin_child);
}

wbTimer_t lapse_wb_impl_new(void)
{
    wbTimer_t list = malloc(sizeof *list);

    if (list)
        list_begin(list);
    return list;
}

void lapse_wb_impl_delete(wbTimer_t list)
{
    if (!list)
        return;
    take_lock();
    list_clear(list);
    profile_leave_finished();
    if (_timer == list)
        _timer = NULL;
    if (list == &first_list)
        list_begin(list);
    else
        free(list);
    drop_lock();
}

static void open_record(wbTimerNode_t node, struct place *place, int rank)
{
    const struct open_timer *parent = open_parent();
    struct wb_record *record = &node->record;

    node->open->serial = ++starts;
    record->id[0] = mix(id_seeds[0], starts);
    record->id[1] = mix(id_seeds[1], starts);
    record->parent_index = parent && parent->node->list == node->list ? parent->record->index : -1;
    record->rank = rank;
    record->start = place->source;
    profile_leave_finished();
    open_add(node->open);
    profile_start(node->open, place, node->list->start_ns);
    record->start_ns = lapse_wb_impl_now(); /* last, so that none of this is timed */
}

wbTimerNode_t lapse_wb_impl_start(const struct lapse_wb_impl_call *call, int rank)
{
    int saved_errno = errno;

    take_lock();

    struct place *place = place_of(call, false);
    wbTimerNode_t node = place ? list_add(_timer ? _timer : &first_list, call) : NULL;

    if (node)
        open_record(node, place, rank);
    drop_lock();
    if (!node)
        say_no_memory();
    errno = saved_errno;
    return node;
}

static void close_record(struct open_timer *timer, const struct lapse_wb_impl_call *call, uint64_t now_ns)
{
    lapse_async_end(&timer->span, 0);

    struct wb_record *record = &timer->node->record;
    struct place *place = place_of(call, true);

    /* Another thread may have started it while this one waited for the lock. */
    record->end_ns = now_ns > record->start_ns ? now_ns : record->start_ns;
    record->stopped = true;
    if (place) {
        record->end = place->source;
        profile_stop(timer, place);
    }
    last_stop.serial = timer->serial;
    last_stop.name_key = timer->name_key;
    list_close(timer->node);
}

/* The timer that a stop with no match was probably meant for, or NULL. */
static struct open_timer *misspelt_timer(const struct lapse_wb_impl_call *call, uint64_t name_key)
{
    struct open_timer *newest = open_parent();

    if (!newest || (last_stop.name_key == name_key && last_stop.serial > newest->serial))
        return NULL; /* the second is a child that is stopped twice */
    return newest->record->kind == call->kind || open_has_message(newest, call) ? newest : NULL;
}

static void put_call(FILE *out, const char *verb, int kind, const char *message, size_t length, struct wb_place place)
{
    const char *slash = strrchr(place.file, '/');

    fprintf(out, "wbTime_%s(%s, ", verb, wb_kind_word(kind));
    wb_put_quoted(out, message, length < QUOTED_MESSAGE_BYTES ? length : QUOTED_MESSAGE_BYTES);
    fprintf(out, "%s) at %s:%d", length > QUOTED_MESSAGE_BYTES ? "..." : "", slash ? slash + 1 : place.file,
            place.line);
}

/* Returns whether there is a complaint to make. */
static bool handle_stray_stop(const struct lapse_wb_impl_call *call, uint64_t name_key, struct text *complaint)
{
    struct open_timer *meant = misspelt_timer(call, name_key);
    struct place *place = place_of(call, true);

    if (meant)
        open_disown(meant);
    if (!place || place->complained)
        return false;
    place->complained = true;
    if (!text_open(complaint))
        return true;
    put_call(complaint->out, "stop", call->kind, call->message, call->message_bytes, place->source);
    fputs(" matches no open timer.", complaint->out);
    if (meant) {
        const struct wb_record *record = meant->record;

        fputs(" To stop ", complaint->out);
        put_call(complaint->out, "start", record->kind, record->message, record->message_bytes, record->start);
        fputs(", give the same kind and message.", complaint->out);
    }
    return true;
}

static void complain(char *complaint)
{
    if (complaint) {
        fprintf(stderr, "lapse: %s\n", complaint);
        lapse_note(complaint);
    }
    free(complaint);
}

int lapse_wb_impl_stop(const struct lapse_wb_impl_call *call, char **line)
{
    uint64_t now_ns = lapse_wb_impl_now(), name_key = open_name_key(call);
    int saved_errno = errno;
    struct text text = {0};

    take_lock();

    struct open_timer *timer = open_match(call, name_key);
    wbTimerNode_t node = timer ? timer->node : NULL;
    bool complains = !node && handle_stray_stop(call, name_key, &text);

    if (node)
        close_record(timer, call, now_ns);
    profile_leave_finished();
    if (node && line && text_open(&text))
        wb_put_line(text.out, &node->record);
    drop_lock();
    if (node && line)
        *line = text_close(&text);
    else if (complains)
        complain(text_close(&text));
    errno = saved_errno;
    return node != NULL;
}

static char *document_of(wbTimer_t list, bool as_xml)
{
    struct text text = {0};
    uint64_t missing = 0;

    if (!list)
        return NULL;
    if (text_open(&text)) {
        take_lock();
        missing = list_write(list, as_xml, text.out);
        drop_lock();
    }
    if (missing > 0)
        fprintf(stderr,
                "lapse: the first %" PRIu64 " wb timers to stop are no longer in memory. To get them all, use "
                "`lapse run`, then `lapse export --format wb-%s`.\n",
                missing, as_xml ? "xml" : "json");
    return text_close(&text);
}

char *lapse_wb_impl_json(wbTimer_t list)
{
    return document_of(list, false);
}

char *lapse_wb_impl_xml(wbTimer_t list)
{
    return document_of(list, true);
}

void lapse_wb_impl_free(char *text)
{
    free(text);
}
