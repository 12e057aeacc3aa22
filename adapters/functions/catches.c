#include "catches.h"

#include <dlfcn.h>
#include <string.h>

#include "frames.h"
#include "sites.h"
#include "symbols/dynamic.h"

#define BEGIN_CATCH "__cxa_begin_catch"

/* Of the one C++ runtime whose users are watched. Set before the first of them is. It changes only if that runtime is
 * unloaded, and its users with it: until then, an object that is bound to another is left alone. */
static uintptr_t next_begin_catch;

/* What a call that the loader has yet to bind will reach, or 0. */
static uintptr_t global_begin_catch;

static void end_unwound(uintptr_t stack, uintptr_t clause)
{
    struct frame *top = frames_seize();

    if (!top)
        return;

    struct frame *catcher = frames_at_or_above(top, stack), *host = frames_host_of(catcher);

    top = frames_end_above(top, catcher);
    /* Of the functions that are inlined there, only those around the clause still run. */
    if (host < catcher && this_thread.excess == 0) {
        size_t depth = sites_depth_of_catch(clause);

        top = depth < (size_t)(catcher - host) ? frames_end_above(top, host + depth) : top;
    }
    if (this_thread.excess == 0)
        frames_give_back(top);
}

static void *begin_catch(void *exception)
{
    void *(*next)(void *);

    end_unwound(CALLERS_STACK, RETURN_ADDRESS - 1);
    memcpy(&next, &next_begin_catch, sizeof next);
    return next(exception);
}

void catches_start(void)
{
    global_begin_catch = (uintptr_t)dlsym(RTLD_DEFAULT, BEGIN_CATCH);
}

void catches_watch(const struct object *object)
{
    struct dynamic dynamic = dynamic_of(object);
    struct slot slot;

    if (dynamic_defines(&dynamic, BEGIN_CATCH))
        return;
    for (size_t cursor = 0; dynamic_next_slot(&dynamic, &cursor, &slot);) {
        if (strcmp(slot.name, BEGIN_CATCH) != 0 || *slot.word == (uintptr_t)begin_catch)
            continue;

        uintptr_t target = object_holds(object, *slot.word) ? global_begin_catch : *slot.word;

        if (target && !next_begin_catch)
            next_begin_catch = target;
        if (target && target == next_begin_catch)
            dynamic_set_slot(object, &slot, (uintptr_t)begin_catch);
    }
}

void catches_forget_unloaded(void)
{
    if (next_begin_catch && !object_at(next_begin_catch).end)
        next_begin_catch = 0;
}
