#include "dynamic.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* After the filter come the buckets, and then a word of each hashed symbol's hash. */
struct gnu_hash {
    uint32_t bucket_count, first_hashed, filter_words, filter_shift;
    uintptr_t filter[];
};

/* The loader relocates these in place, except where the section is read-only. */
static const void *table_at(const struct object *object, uintptr_t value)
{
    return to_pointer(!value || object_holds(object, value) ? value : object->bias + value);
}

struct dynamic dynamic_of(const struct object *object)
{
    const ElfW(Phdr) *segment = object_segment(object, PT_DYNAMIC);
    uintptr_t values[DT_NUM] = {0}, gnu_hash = 0, relative_count = 0;

    for (const ElfW(Dyn) *entry = segment ? to_pointer(object->bias + segment->p_vaddr) : NULL; entry && entry->d_tag;
         entry++) {
        if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
            values[entry->d_tag] = entry->d_un.d_val;
        gnu_hash = entry->d_tag == DT_GNU_HASH ? entry->d_un.d_val : gnu_hash;
        relative_count = entry->d_tag == DT_RELACOUNT ? entry->d_un.d_val : relative_count;
    }
    if (!values[DT_SYMTAB] || !values[DT_STRTAB])
        return (struct dynamic){0};

    const ElfW(Rela) *of_data = table_at(object, values[DT_RELA]);

    return (struct dynamic){
        .bias = object->bias,
        .symbols = table_at(object, values[DT_SYMTAB]),
        .names = table_at(object, values[DT_STRTAB]),
        .gnu_hash = table_at(object, gnu_hash),
        .old_hash = table_at(object, values[DT_HASH]),
        .of_calls = {table_at(object, values[DT_JMPREL]),
                     values[DT_PLTREL] == DT_RELA ? values[DT_PLTRELSZ] / sizeof *of_data : 0},
        /* Those that need no symbol come first, and may be very many. */
        .of_data = {of_data ? of_data + relative_count : NULL, values[DT_RELASZ] / sizeof *of_data - relative_count},
    };
}

/* Every symbol that the object needs is among this many. */
static size_t unhashed_count(const struct dynamic *dynamic)
{
    return dynamic->gnu_hash ? dynamic->gnu_hash->first_hashed : dynamic->old_hash ? dynamic->old_hash[1] : 0;
}

static bool is_definition(const struct dynamic *dynamic, size_t index, const char *name)
{
    const ElfW(Sym) *symbol = &dynamic->symbols[index];

    return symbol->st_shndx != SHN_UNDEF && strcmp(dynamic->names + symbol->st_name, name) == 0;
}

static bool hash_has(const struct dynamic *dynamic, const char *name)
{
    const struct gnu_hash *table = dynamic->gnu_hash;
    const uint32_t *buckets = (const void *)(table->filter + table->filter_words);
    uint32_t hash = 5381;

    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    for (uint32_t index = table->bucket_count ? buckets[hash % table->bucket_count] : 0; index > 0; index++) {
        uint32_t listed = buckets[table->bucket_count + index - table->first_hashed];

        if ((listed | 1) == (hash | 1) && is_definition(dynamic, index, name))
            return true;
        if (listed & 1)
            break;
    }
    return false;
}

bool dynamic_defines(const struct dynamic *dynamic, const char *name)
{
    if (dynamic->gnu_hash)
        return hash_has(dynamic, name);
    for (size_t index = 0; index < unhashed_count(dynamic); index++)
        if (is_definition(dynamic, index, name))
            return true;
    return false;
}

bool dynamic_next_slot(const struct dynamic *dynamic, size_t *cursor, struct slot *slot)
{
    size_t calls = dynamic->of_calls.count, index = (*cursor)++;

    if (index >= calls + dynamic->of_data.count)
        return false;

    const ElfW(Rela) *entry = index < calls ? &dynamic->of_calls.first[index] : &dynamic->of_data.first[index - calls];
    const ElfW(Sym) *symbol = &dynamic->symbols[(uint64_t)entry->r_info >> (sizeof entry->r_info == 8 ? 32 : 8)];

    *slot = (struct slot){dynamic->names + symbol->st_name, to_pointer(dynamic->bias + entry->r_offset), index < calls};
    return true;
}

bool dynamic_next_weak_need(const struct dynamic *dynamic, size_t *cursor, const char **name)
{
    for (size_t count = unhashed_count(dynamic); *cursor < count;) {
        const ElfW(Sym) *symbol = &dynamic->symbols[(*cursor)++];

        if (symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK) {
            *name = dynamic->names + symbol->st_name;
            return true;
        }
    }
    return false;
}

static bool is_in_writable_segment(const struct object *object, uintptr_t address)
{
    for (const ElfW(Phdr) *segment = object->segments; segment < object->segments + object->segment_count; segment++)
        if (segment->p_type == PT_LOAD && address - object->bias - segment->p_vaddr < segment->p_memsz)
            return segment->p_flags & PF_W;
    return false;
}

bool dynamic_set_slot(const struct object *object, const struct slot *slot, uintptr_t value)
{
    const ElfW(Phdr) *sealed = object_segment(object, PT_GNU_RELRO);
    uintptr_t page_bytes = getauxval(AT_PAGESZ), page = (uintptr_t)slot->word & -page_bytes;
    uintptr_t sealed_from = sealed ? object->bias + sealed->p_vaddr : 0;
    /* The loader rounds both ends down. */
    bool is_sealed =
        sealed && page >= (sealed_from & -page_bytes) && page < ((sealed_from + sealed->p_memsz) & -page_bytes);

    if (!is_in_writable_segment(object, (uintptr_t)slot->word) ||
        (is_sealed && mprotect(to_pointer(page), page_bytes, PROT_READ | PROT_WRITE) != 0))
        return false;
    /* For the threads that call through it at once, and must find all that the new target needs. */
    atomic_thread_fence(memory_order_release);
    memcpy(slot->word, &value, sizeof value);
    if (is_sealed)
        mprotect(to_pointer(page), page_bytes, PROT_READ);
    return true;
}
