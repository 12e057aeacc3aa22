#include "open.h"

#include <string.h>

#include "mix.h"

#define BUCKETS 65536U

static LIST_HEAD(, open_link) buckets[BUCKETS];

/* Unlike a pthread_t, it is never given to a later thread. */
static uint64_t thread_number(void)
{
    static uint64_t threads;
    static _Thread_local uint64_t number;

    return number ? number : (number = ++threads);
}

uint64_t open_name_key(const struct lapse_wb_impl_call *call)
{
    uint64_t key = mix((uint64_t)call->kind, call->message_bytes);

    for (size_t at = 0; at < call->message_bytes; at += sizeof key) {
        size_t left = call->message_bytes - at;
        uint64_t word = 0;

        memcpy(&word, call->message + at, left < sizeof word ? left : sizeof word);
        key = mix(key, word);
    }
    return key;
}

static uint64_t key_in(enum chain chain, int kind, uint64_t name_key)
{
    uint64_t what = chain <= SAME_MESSAGE ? name_key : chain <= SAME_KIND ? (uint64_t)kind : 0;

    return mix(mix(what, chain), chain == SAME_MESSAGE || chain == SAME_KIND ? 0 : thread_number());
}

void open_add(struct open_timer *timer)
{
    for (enum chain chain = 0; chain < CHAINS; chain++) {
        struct open_link *link = &timer->links[chain];

        link->key = key_in(chain, timer->record->kind, timer->name_key);
        link->timer = timer;
        LIST_INSERT_HEAD(&buckets[link->key % BUCKETS], link, bucket);
    }
}

static void leave_chain(struct open_link *link)
{
    if (link->timer)
        LIST_REMOVE(link, bucket);
    link->timer = NULL;
}

void open_remove(struct open_timer *timer)
{
    for (enum chain chain = 0; chain < CHAINS; chain++)
        leave_chain(&timer->links[chain]);
}

void open_disown(struct open_timer *timer)
{
    leave_chain(&timer->links[SAME_THREAD]);
}

bool open_has_message(const struct open_timer *timer, const struct lapse_wb_impl_call *call)
{
    return timer->record->message_bytes == call->message_bytes &&
           memcmp(timer->record->message, call->message, call->message_bytes) == 0;
}

/* With a `stop`, only a timer that has its message counts. */
static struct open_timer *newest(uint64_t key, const struct lapse_wb_impl_call *stop)
{
    for (struct open_link *link = LIST_FIRST(&buckets[key % BUCKETS]); link; link = LIST_NEXT(link, bucket))
        if (link->key == key && (!stop || open_has_message(link->timer, stop)))
            return link->timer;
    return NULL;
}

struct open_timer *open_parent(void)
{
    return newest(key_in(SAME_THREAD, 0, 0), NULL);
}

struct open_timer *open_match(const struct lapse_wb_impl_call *stop, uint64_t name_key)
{
    const struct lapse_wb_impl_call *named = stop->message_bytes > 0 ? stop : NULL;
    struct open_timer *own =
        newest(key_in(named ? SAME_THREAD_AND_MESSAGE : SAME_THREAD_AND_KIND, stop->kind, name_key), named);

    return own ? own : newest(key_in(named ? SAME_MESSAGE : SAME_KIND, stop->kind, name_key), named);
}
