#include "slots.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
#define IS_SLOT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#else
#define IS_SLOT(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#endif

struct object {
    size_t to_skip;
    char name[PATH_MAX];
    uintptr_t base, start, end, sealed_start, sealed_end; /* the last two bound what the loader made read-only */
    const ElfW(Sym) * symbols;
    const char *names;
};

static void *at_address(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr): the loader's tables hold addresses as numbers */
}

static int describe_object(struct dl_phdr_info *info, size_t size, void *context)
{
    struct object *object = context;
    uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);

    (void)size;
    if (object->to_skip-- > 0)
        return 0;
    snprintf(object->name, sizeof object->name, "%s", info->dlpi_name);
    object->base = info->dlpi_addr;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;

        if (segment->p_type == PT_LOAD) {
            object->start = object->end ? object->start : start;
            object->end = end;
        } else if (segment->p_type == PT_GNU_RELRO) {
            object->sealed_start = start & page_mask;
            object->sealed_end = end & page_mask;
        }
    }
    return 1;
}

static bool holds(const struct object *object, const void *address)
{
    return (uintptr_t)address >= object->start && (uintptr_t)address < object->end;
}

static bool leads_to(const struct object *object, const void *target, const struct redirection *wanted,
                     symbol_finder *find)
{
    if (!wanted->from || target == wanted->from)
        return true;
    if (!holds(object, target))
        return false;

    /* A slot that has not been used yet leads back into its own object. */
    const void *global = dlsym(RTLD_DEFAULT, wanted->symbol);

    return (global ? global : find(wanted->symbol, target)) == wanted->from;
}

static bool store(const struct object *object, void **slot, void *target)
{
    bool sealed = (uintptr_t)slot >= object->sealed_start && (uintptr_t)slot < object->sealed_end;
    size_t page_bytes = (size_t)getpagesize();
    void *page = at_address((uintptr_t)slot & ~(page_bytes - 1));

    if (sealed && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return false;
    /* Another thread may call through the slot at once, and must find all that the hook needs. */
    __atomic_store_n(slot, target, __ATOMIC_RELEASE);
    if (sealed)
        mprotect(page, page_bytes, PROT_READ);
    return true;
}

static void redirect_table(const struct object *object, const ElfW(Rela) * table, size_t bytes,
                           struct redirection *list, symbol_finder *find)
{
    for (size_t index = 0; table && index < bytes / sizeof *table; index++) {
        if (!IS_SLOT(ELF64_R_TYPE(table[index].r_info)))
            continue;

        const char *name = object->names + object->symbols[ELF64_R_SYM(table[index].r_info)].st_name;
        void **slot = at_address(object->base + table[index].r_offset);

        for (struct redirection *wanted = list; wanted->symbol; wanted++)
            if (name[0] == wanted->symbol[0] && wanted->to && strcmp(name, wanted->symbol) == 0 &&
                *slot != wanted->to && leads_to(object, *slot, wanted, find))
                wanted->slots += store(object, slot, wanted->to);
    }
}

static void redirect_object(struct object *object, const ElfW(Dyn) * dynamic, struct redirection *list,
                            symbol_finder *find)
{
    uintptr_t values[DT_JMPREL + 1] = {0};
    void *addresses[DT_JMPREL + 1] = {0};

    for (; dynamic->d_tag != DT_NULL; dynamic++) {
        uintptr_t value = dynamic->d_un.d_val;

        if (dynamic->d_tag > 0 && dynamic->d_tag <= DT_JMPREL) {
            values[dynamic->d_tag] = value;
            /* The loader adds the base only where it can write the table. */
            addresses[dynamic->d_tag] = at_address(value < object->base ? object->base + value : value);
        }
    }
    object->symbols = addresses[DT_SYMTAB];
    object->names = addresses[DT_STRTAB];
    if (!object->symbols || !object->names)
        return;
    redirect_table(object, addresses[DT_JMPREL], values[DT_PLTRELSZ], list, find);
    redirect_table(object, addresses[DT_RELA], values[DT_RELASZ], list, find);
}

void slots_redirect(struct redirection *list, const void *within, symbol_finder *find)
{
    for (size_t index = 0;; index++) {
        struct object object = {.to_skip = index};
        struct link_map *map = NULL;

        if (!dl_iterate_phdr(describe_object, &object))
            return;
        if (within && !holds(&object, within))
            continue;

        /* This waits for a thread that is still loading it, and keeps others from unloading it. */
        void *handle = dlopen(*object.name ? object.name : NULL, RTLD_LAZY | RTLD_NOLOAD);

        if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_addr == object.base && map->l_ld)
            redirect_object(&object, map->l_ld, list, find);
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
