#include "segment/control.h"

#include <string.h>

#include "os/clock.h"
#include "text/words.h"

/* Two resets within one step of the clock must still differ. */
#define RESET_SLACK_NS NS_PER_MS

/* Pairs with the load of the epoch in steering_catch_up(): a thread that sees it sees the change. */
static void announce(struct control *control)
{
    atomic_fetch_add(&control->epoch, 1);
}

/* While running, the word holds the time paused so far. While paused, it holds the clock less that time. */
static uint64_t paused_ns_at(uint64_t word, uint64_t now_ns)
{
    return word & 1 ? subtract_or_zero(now_ns, word >> 1) : word >> 1;
}

struct control_state control_read(const struct control *control, uint64_t now_ns)
{
    uint64_t word = peek(control->pause), changed_ns = peek(control->changed_ns), reset_ns = peek(control->reset_ns);
    uint64_t latest_ns = GREATER(now_ns, clock_now_ns());

    word = word >> 1 <= latest_ns ? word : 0;
    return (struct control_state){
        .paused = word & 1,
        .paused_ns = paused_ns_at(word, now_ns),
        .changed_ns = LESSER(changed_ns, latest_ns),
        .reset_ns = reset_ns <= latest_ns + RESET_SLACK_NS ? reset_ns : 0,
    };
}

void control_pause(struct control *control, bool paused)
{
    uint64_t word = peek(control->pause), now_ns, flipped;

    do {
        if ((word & 1) == paused)
            return;
        now_ns = clock_now_ns();
        flipped = subtract_or_zero(now_ns, word >> 1) << 1 | paused;
    } while (!atomic_compare_exchange_weak(&control->pause, &word, flipped));
    poke(control->changed_ns, now_ns);
    announce(control);
}

void control_reset(struct control *control)
{
    uint64_t now_ns = clock_now_ns(), before_ns = control_read(control, now_ns).reset_ns;

    for (size_t slot = 0; slot < COUNT_OF(control->incidents); slot++)
        poke(control->incidents[slot], 0);
    poke(control->reset_ns, GREATER(now_ns, before_ns + 1));
    announce(control);
}

static size_t rule_count(const struct control *control)
{
    uint64_t count = peek(control->rule_count);

    return LESSER(count, RULE_SLOTS);
}

/* Returns the rule's verdict, or 0 if it has none yet. */
static uint64_t read_rule(const struct rule *rule, char pattern[RULE_BYTES])
{
    /* Pairs with the store in control_switch(). */
    uint64_t verdict = atomic_load(&rule->verdict);

    words_load(rule->pattern, COUNT_OF(rule->pattern), pattern);
    return verdict;
}

bool control_rule(const struct control *control, size_t index, char pattern[RULE_BYTES])
{
    return index < rule_count(control) && read_rule(&control->rules[index], pattern) != 0;
}

static struct rule *rule_for(struct control *control, const char padded[RULE_BYTES])
{
    char known[RULE_BYTES];

    for (size_t index = 0; index < RULE_SLOTS; index++)
        if (control_rule(control, index, known) && strcmp(known, padded) == 0)
            return &control->rules[index];

    /* Relaxed: it only hands out distinct slots. */
    uint64_t index = atomic_fetch_add_explicit(&control->rule_count, 1, memory_order_relaxed);

    if (index >= RULE_SLOTS)
        return NULL;
    words_store(control->rules[index].pattern, COUNT_OF(control->rules[index].pattern), padded);
    return &control->rules[index];
}

void control_touch_rules(struct control *control)
{
    atomic_fetch_add(&control->rule_epoch, 1);
    announce(control);
}

int control_switch(struct control *control, const char *pattern, bool on)
{
    char padded[RULE_BYTES] = {0};
    size_t length = word_trim(&pattern);

    if (length == 0 || length >= RULE_BYTES)
        return length ? -ENAMETOOLONG : -EINVAL;
    memcpy(padded, pattern, length);

    struct rule *rule = rule_for(control, padded);

    if (!rule)
        return -ENOSPC;
    atomic_store(&rule->verdict, (atomic_fetch_add(&control->rule_epoch, 1) + 1) << 1 | on);
    poke(control->changed_ns, clock_now_ns());
    control_touch_rules(control);
    return 0;
}

bool control_allows(const struct control *control, const char *name)
{
    uint64_t deciding = 1;

    for (size_t index = 0; index < rule_count(control); index++) {
        char pattern[RULE_BYTES];
        uint64_t verdict = read_rule(&control->rules[index], pattern);

        if (verdict > deciding && word_fits(pattern, strlen(pattern), name))
            deciding = verdict;
    }
    return deciding & 1;
}

void control_copy_rules(struct control *to, const struct control *from)
{
    size_t count = rule_count(from);

    for (size_t index = 0; index < count; index++) {
        char pattern[RULE_BYTES];
        uint64_t verdict = read_rule(&from->rules[index], pattern);

        words_store(to->rules[index].pattern, COUNT_OF(to->rules[index].pattern), pattern);
        poke(to->rules[index].verdict, verdict);
    }
    poke(to->rule_epoch, peek(from->rule_epoch));
    poke(to->rule_count, count);
}
