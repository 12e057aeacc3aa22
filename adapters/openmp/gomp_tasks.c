#include "gomp_tasks.h"

#include <stdatomic.h>

#include <lapse/lapse.h>

#include "gomp_team.h"

/* Each is set once. Relaxed throughout: the runtime orders a task's start after its making. */
#define STAND_INS 512
static _Atomic(gomp_body *) bodies[STAND_INS];

/* These count in octal, from 0000 to 0777. */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) \
    EIGHT(X, n##0)       \
    EIGHT(X, n##1)       \
    EIGHT(X, n##2)       \
    EIGHT(X, n##3)       \
    EIGHT(X, n##4)       \
    EIGHT(X, n##5)       \
    EIGHT(X, n##6)       \
    EIGHT(X, n##7)
#define EACH_SLOT(X)  \
    SIXTY_FOUR(X, 00) \
    SIXTY_FOUR(X, 01) \
    SIXTY_FOUR(X, 02) \
    SIXTY_FOUR(X, 03) \
    SIXTY_FOUR(X, 04) \
    SIXTY_FOUR(X, 05) \
    SIXTY_FOUR(X, 06) \
    SIXTY_FOUR(X, 07)

#define DEFINE_STAND_IN(slot)                                                                \
    static void stand_in_##slot(void *data)                                                  \
    {                                                                                        \
        gomp_team_run_task(atomic_load_explicit(&bodies[slot], memory_order_relaxed), data); \
    }
#define LIST_STAND_IN(slot) stand_in_##slot,

EACH_SLOT(DEFINE_STAND_IN)

static gomp_body *const stand_ins[STAND_INS] = {EACH_SLOT(LIST_STAND_IN)};

gomp_body *gomp_task_stand_in(gomp_body *body)
{
    for (size_t probe = 0; probe < STAND_INS; probe++) {
        size_t slot = ((uintptr_t)body / 16 + probe) % STAND_INS;
        gomp_body *owner = atomic_load_explicit(&bodies[slot], memory_order_relaxed);

        if (!owner && atomic_compare_exchange_strong_explicit(&bodies[slot], &owner, body, memory_order_relaxed,
                                                              memory_order_relaxed))
            owner = body;
        if (owner == body)
            return stand_ins[slot];
    }
    lapse_note("The program has over 512 OpenMP task constructs. Later ones count as waiting if run at a barrier.");
    return body;
}
