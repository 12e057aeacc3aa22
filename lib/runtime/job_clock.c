#include "runtime/job_clock.h"

#include <stdlib.h>

#include "os/clock.h"
#include "record/process.h"
#include "text/hash.h"

/* The quickest counts. The first waits for the parent to get round to this child. */
#define ROUND_TRIPS 6

struct reading {
    uint64_t calendar_ns, error_ns, host;
    int64_t offset_ns;
};

/* As the profile has it: set once, as the process starts, and never stepped. */
static uint64_t calendar_ns(void)
{
    const struct segment_identity *identity = &this_process->segment.identity;

    return identity->start_unix_ns + (clock_now_ns() - identity->start_ns);
}

static uint64_t own_host(void)
{
    return hash_text(this_process->segment.identity.host);
}

static struct alignment ask_parent(struct tree *tree)
{
    struct alignment best = {.error_ns = UINT64_MAX};
    struct reading parent = {0};

    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        uint64_t asked_ns = calendar_ns();

        tree_send(tree, tree->parent, "", 1);
        tree_receive(tree, tree->parent, &parent, sizeof parent);

        uint64_t half_ns = (calendar_ns() - asked_ns + 1) / 2;

        if (half_ns < best.error_ns)
            best = (struct alignment){(int64_t)(parent.calendar_ns - (asked_ns + half_ns)), half_ns};
    }
    /* Processes of one host share a clock, which is better than any measurement that does not contradict it. */
    if (parent.host == own_host() && (uint64_t)llabs(best.offset_ns) <= best.error_ns)
        best = (struct alignment){0};
    return tree->error ? (struct alignment){0}
                       : (struct alignment){best.offset_ns + parent.offset_ns, best.error_ns + parent.error_ns};
}

static void answer_child(struct tree *tree, uint32_t child, struct alignment own)
{
    struct reading reading = {.error_ns = own.error_ns, .host = own_host(), .offset_ns = own.offset_ns};

    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        char question;

        tree_receive(tree, child, &question, sizeof question);
        reading.calendar_ns = calendar_ns();
        tree_send(tree, child, &reading, sizeof reading);
    }
}

struct alignment job_clock_measure(struct tree *tree)
{
    struct alignment own = tree_is_root(tree) ? (struct alignment){0} : ask_parent(tree);

    for (uint32_t child = tree->child_count; child-- > 0;)
        answer_child(tree, tree->children[child], own);
    return own;
}

struct alignment job_clock_span(struct alignment first, struct alignment second)
{
    int64_t least_ns = LESSER(first.offset_ns - (int64_t)first.error_ns, second.offset_ns - (int64_t)second.error_ns);
    int64_t most_ns = GREATER(first.offset_ns + (int64_t)first.error_ns, second.offset_ns + (int64_t)second.error_ns);
    int64_t half_ns = (most_ns - least_ns + 1) / 2;

    return (struct alignment){least_ns + half_ns, (uint64_t)half_ns};
}
