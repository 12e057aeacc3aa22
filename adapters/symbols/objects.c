#include "objects.h"

struct search {
    uintptr_t address;
    struct object found;
};

struct object object_from(const struct dl_phdr_info *info)
{
    struct object object = {info->dlpi_name, UINTPTR_MAX, 0, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};

    for (size_t index = 0; index < object.segment_count; index++) {
        const ElfW(Phdr) *segment = &object.segments[index];
        uintptr_t begin = object.bias + segment->p_vaddr;

        if (segment->p_type == PT_LOAD) {
            object.begin = begin < object.begin ? begin : object.begin;
            object.end = begin + segment->p_memsz; /* segments are in order of address */
        }
    }
    return object;
}

const ElfW(Phdr) * object_segment(const struct object *object, ElfW(Word) type)
{
    for (size_t index = 0; index < object->segment_count; index++)
        if (object->segments[index].p_type == type)
            return &object->segments[index];
    return NULL;
}

static int examine(struct dl_phdr_info *info, size_t size, void *context)
{
    struct search *search = context;
    struct object object = object_from(info);

    (void)size;
    if (!object_holds(&object, search->address))
        return 0;
    search->found = object;
    return 1;
}

struct object object_at(uintptr_t address)
{
    struct search search = {address, {.path = ""}};

    dl_iterate_phdr(examine, &search);
    return search.found;
}

static int read_unloads(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = info->dlpi_subs;
    return 1;
}

uint64_t objects_unloaded(void)
{
    uint64_t count = 0;

    dl_iterate_phdr(read_unloads, &count);
    return count;
}
