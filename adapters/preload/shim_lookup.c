/* Finds a runtime's own functions, even in a library that was loaded with RTLD_LOCAL, as Python's extensions are. */
#include <limits.h>
#include <link.h>
#include <stdio.h>

#include "shim.h"

struct object shim_object(void)
{
    static const char in_shim = 0;

    return object_at((uintptr_t)&in_shim);
}

bool shim_holds(uintptr_t address)
{
    struct object shim = shim_object();

    return object_holds(&shim, address);
}

const char *shim_file_of(const void *address)
{
    Dl_info info;

    return address && dladdr(address, &info) && info.dli_fname ? info.dli_fname : "";
}

static void *open_loaded(const char *name, int flags)
{
    return *name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD | flags) : NULL;
}

static void *pinned(void *address)
{
    open_loaded(shim_file_of(address), RTLD_NODELETE);
    return address;
}

void *shim_find_in(const char *name, const char *symbol)
{
    void *library = open_loaded(name, 0);

    if (!library)
        return NULL;

    void *found = pinned(dlsym(library, symbol));

    dlclose(library);
    return found;
}

struct nth_object {
    size_t to_skip;
    char name[PATH_MAX];
};

static int copy_name(struct dl_phdr_info *object, size_t size, void *context)
{
    struct nth_object *nth = context;

    (void)size;
    if (nth->to_skip-- > 0)
        return 0;
    snprintf(nth->name, sizeof nth->name, "%s", object->dlpi_name);
    return 1;
}

/* One walk for each object, since dlopen() inside a walk would take the loader's locks in the wrong order. */
static void *find_anywhere(const char *symbol)
{
    void *found = NULL;

    for (size_t index = 0; !found; index++) {
        struct nth_object nth = {.to_skip = index};

        if (!dl_iterate_phdr(copy_name, &nth))
            break;
        found = shim_find_in(nth.name, symbol);
    }
    return found;
}

void *shim_find_next(const char *symbol, const void *caller)
{
    void *found = pinned(dlsym(RTLD_NEXT, symbol));

    if (!found)
        found = shim_find_in(shim_file_of(caller), symbol);
    return found ? found : find_anywhere(symbol);
}

/* A program that is not position-independent has a stub for each function whose address it takes. */
static bool is_defined_at(const void *function)
{
    Dl_info info;
    void *entry = NULL;

    return function && dladdr1(function, &info, &entry, RTLD_DL_SYMENT) && entry &&
           ((const ElfW(Sym) *)entry)->st_shndx != SHN_UNDEF;
}

void *shim_find_before(const char *symbol)
{
    void *first = dlsym(RTLD_DEFAULT, symbol);

    return !shim_holds((uintptr_t)first) && first != dlsym(RTLD_NEXT, symbol) && is_defined_at(first) ? first : NULL;
}
