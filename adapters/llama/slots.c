#include "slots.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "symbols/dynamic.h"

struct nth_object {
    size_t to_skip;
    struct object object;
    char path[PATH_MAX]; /* a copy, since it may be unloaded before it is held */
};

static int describe_object(struct dl_phdr_info *info, size_t size, void *context)
{
    struct nth_object *nth = context;

    (void)size;
    if (nth->to_skip-- > 0)
        return 0;
    nth->object = object_from(info);
    snprintf(nth->path, sizeof nth->path, "%s", info->dlpi_name);
    return 1;
}

static bool leads_to(const struct object *object, const struct slot *slot, const struct redirection *wanted,
                     symbol_finder *find)
{
    uintptr_t target;

    memcpy(&target, slot->word, sizeof target);
    if (target == (uintptr_t)wanted->to)
        return false;
    if (!wanted->from || target == (uintptr_t)wanted->from)
        return true;
    if (!slot->is_for_calls || !object_holds(object, target))
        return false;

    /* A slot that has not been used yet leads back into its own object. */
    const void *global = dlsym(RTLD_DEFAULT, wanted->symbol);

    return (global ? global : find(wanted->symbol, to_pointer(target))) == wanted->from;
}

static void redirect_object(const struct object *object, struct redirection *list, symbol_finder *find)
{
    struct dynamic dynamic = dynamic_of(object);
    struct slot slot;

    for (size_t cursor = 0; dynamic_next_slot(&dynamic, &cursor, &slot);)
        for (struct redirection *wanted = list; slot.name[0] && wanted->symbol; wanted++)
            if (slot.name[0] == wanted->symbol[0] && wanted->to && strcmp(slot.name, wanted->symbol) == 0 &&
                leads_to(object, &slot, wanted, find))
                wanted->slots += dynamic_set_slot(object, &slot, (uintptr_t)wanted->to);
}

void slots_redirect(struct redirection *list, const void *within, symbol_finder *find)
{
    for (size_t index = 0;; index++) {
        struct nth_object nth = {.to_skip = index};
        struct link_map *map = NULL;

        if (!dl_iterate_phdr(describe_object, &nth))
            return;
        if (within && !object_holds(&nth.object, (uintptr_t)within))
            continue;

        /* This waits for a thread that is still loading it, and keeps others from unloading it. */
        void *handle = dlopen(*nth.path ? nth.path : NULL, RTLD_LAZY | RTLD_NOLOAD);

        if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_addr == nth.object.bias)
            redirect_object(&nth.object, list, find);
        if (handle)
            dlclose(handle);
    }
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = info->dlpi_adds;
    return 1;
}

bool slots_are_new(void)
{
    static unsigned long long loads;
    unsigned long long before = loads;

    dl_iterate_phdr(count_loads, &loads);
    return loads != before;
}
