/* A program may ask whether it has MPI or OpenMP by testing a weak reference. The loader binds that to the shim's
 * wrapper even if there is nothing to wrap, so such references are put back to null before the object's code runs. */
#include <errno.h>
#include <stdatomic.h>

#include "shim.h"
#include "symbols/dynamic.h"

#define AT_EACH_START "__gmon_start__"

struct review {
    struct object shim;
    struct dynamic of_shim;
    size_t to_skip;
};

/* Relaxed: the loader starts objects one thread at a time. */
static _Atomic uint64_t loads_reviewed;

static int defines_but_is_not_shim(struct dl_phdr_info *info, size_t size, void *name)
{
    struct object object = object_from(info);
    struct dynamic dynamic = dynamic_of(&object);

    (void)size;
    return dynamic_defines(&dynamic, name) && !shim_holds(object.begin);
}

/* A slot that is only called through stays, since no test can see it. */
static void clear_slots(const struct review *review, const struct object *object, const char *name)
{
    struct dynamic dynamic = dynamic_of(object);
    struct slot slot;

    for (size_t cursor = 0; dynamic_next_slot(&dynamic, &cursor, &slot);) {
        uintptr_t target = 0;

        if (slot.name == name && !slot.is_for_calls)
            memcpy(&target, slot.word, sizeof target);
        if (object_holds(&review->shim, target))
            dynamic_set_slot(object, &slot, 0);
    }
}

static int review_object(struct dl_phdr_info *info, size_t size, void *context)
{
    struct review *review = context;

    (void)size;
    if (review->to_skip > 0) {
        review->to_skip--;
        return 0;
    }
    struct object object = object_from(info);
    struct dynamic dynamic = dynamic_of(&object);
    const char *name;

    for (size_t cursor = 0; dynamic_next_weak_need(&dynamic, &cursor, &name);)
        if (dynamic_defines(&review->of_shim, name) && strcmp(name, AT_EACH_START) != 0 &&
            !dl_iterate_phdr(defines_but_is_not_shim, (void *)name))
            clear_slots(review, &object, name);
    return 0;
}

static int count_object(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info, (void)size;
    ++*(size_t *)count;
    return 0;
}

/* Called for the first object, so that the list stays as it is meanwhile. New objects are at its end. */
static int review_new_objects(struct dl_phdr_info *info, size_t size, void *unused)
{
    uint64_t fresh = info->dlpi_adds - atomic_exchange_explicit(&loads_reviewed, info->dlpi_adds, memory_order_relaxed);
    size_t count = 0;

    (void)size, (void)unused;
    if (fresh == 0)
        return 1;
    dl_iterate_phdr(count_object, &count);

    struct review review = {.shim = shim_object(), .to_skip = count > fresh ? count - (size_t)fresh : 0};

    review.of_shim = dynamic_of(&review.shim);
    dl_iterate_phdr(review_object, &review);
    return 1;
}

__attribute__((constructor)) static void review_objects(void)
{
    int saved_errno = errno;

    dl_iterate_phdr(review_new_objects, NULL);
    errno = saved_errno;
}

/* The start-up code of every object calls gprof's hook, if there is one, before the object's constructors. That is the
 * one moment after dlopen() has bound a library and before it runs. A program built with -pg has the hook itself. */
__attribute__((visibility("default"))) void shim_at_each_start(void) __asm__(AT_EACH_START);

void shim_at_each_start(void)
{
    review_objects();
}
