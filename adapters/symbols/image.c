#include "image.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const void *image_part(const struct image *image, uint64_t offset, uint64_t bytes)
{
    return image->bytes && offset <= image->length && bytes <= image->length - offset ? image->bytes + offset : NULL;
}

struct image image_map(int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        return (struct image){0};

    /* Writable, because libelf updates the headers of sections that it decompresses. */
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);

    return bytes == MAP_FAILED ? (struct image){0} : (struct image){bytes, (size_t)status.st_size};
}

struct image image_open(const struct object *object)
{
    int fd = image_open_file(object);

    if (fd < 0)
        return (struct image){0};

    struct image image = image_map(fd);

    close(fd);
    return image;
}

void image_close(struct image *image)
{
    if (image->bytes)
        munmap(image->bytes, image->length);
    *image = (struct image){0};
}

static const ElfW(Shdr) * section_at(const struct image *image, size_t index)
{
    const ElfW(Ehdr) *header = image_part(image, 0, sizeof *header);

    if (!header || index >= header->e_shnum || header->e_shoff % _Alignof(ElfW(Shdr)) != 0)
        return NULL;
    return image_part(image, header->e_shoff + index * sizeof(ElfW(Shdr)), sizeof(ElfW(Shdr)));
}

/* Returns NULL unless the section's last string is ended. */
static const char *strings_of(const struct image *image, const ElfW(Shdr) * section)
{
    const char *strings = section ? image_part(image, section->sh_offset, section->sh_size) : NULL;

    return strings && section->sh_size > 0 && strings[section->sh_size - 1] == '\0' ? strings : NULL;
}

const ElfW(Shdr) * image_section(const struct image *image, const char *name)
{
    const ElfW(Ehdr) *header = image_part(image, 0, sizeof *header);
    const ElfW(Shdr) *of_names = header ? section_at(image, header->e_shstrndx) : NULL, *section;
    const char *names = strings_of(image, of_names);

    for (size_t index = 0; names && (section = section_at(image, index)); index++)
        if (section->sh_name < of_names->sh_size && strcmp(names + section->sh_name, name) == 0 &&
            section->sh_type != SHT_NOBITS && image_part(image, section->sh_offset, section->sh_size))
            return section;
    return NULL;
}

static void begin_table(const struct image *image, struct symbol_walk *walk, const ElfW(Shdr) * table)
{
    const ElfW(Shdr) *strings = table ? section_at(image, table->sh_link) : NULL;

    walk->names = strings_of(image, strings);
    if (walk->names && table->sh_offset % _Alignof(ElfW(Sym)) == 0) {
        walk->names_bytes = strings->sh_size;
        walk->next = image_part(image, table->sh_offset, table->sh_size);
        walk->end = walk->next + table->sh_size / sizeof *walk->next;
    }
}

const ElfW(Sym) * image_next_symbol(const struct image *image, struct symbol_walk *walk, const char **name)
{
    while (walk->next == walk->end && walk->tables_begun < 2)
        begin_table(image, walk, image_section(image, walk->tables_begun++ == 0 ? ".symtab" : ".dynsym"));
    if (walk->next == walk->end)
        return NULL;
    *name = walk->next->st_name < walk->names_bytes ? walk->names + walk->next->st_name : "";
    return walk->next++;
}

const char *image_function_at(const struct image *image, uintptr_t offset)
{
    struct symbol_walk walk = {0};
    const char *name;

    for (const ElfW(Sym) * symbol; (symbol = image_next_symbol(image, &walk, &name));)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            offset - symbol->st_value < symbol->st_size)
            return name;
    return NULL;
}

/* Returns the bytes that are loaded just before `offset`, or NULL. */
static const unsigned char *code_before(const struct image *image, uintptr_t offset, size_t bytes)
{
    const ElfW(Ehdr) *header = image_part(image, 0, sizeof *header);
    bool is_aligned = header && header->e_phoff % _Alignof(ElfW(Phdr)) == 0;
    const ElfW(Phdr) *segments =
        is_aligned ? image_part(image, header->e_phoff, header->e_phnum * sizeof *segments) : NULL;

    for (size_t index = 0; segments && index < header->e_phnum; index++) {
        uintptr_t within = offset - bytes - segments[index].p_vaddr;

        if (segments[index].p_type == PT_LOAD && within < segments[index].p_filesz)
            return image_part(image, segments[index].p_offset + within, bytes);
    }
    return NULL;
}

uintptr_t image_callee_before(const struct image *image, uintptr_t offset)
{
    const unsigned char *code = code_before(image, offset, 5);
    uint32_t word;

    if (!code)
        return 0;
    memcpy(&word, code + 1, sizeof word);
#if defined(__x86_64__)
    /* CALL: one byte, then a distance from the next instruction. */
    return code[0] == 0xe8 ? offset + (uintptr_t)(int32_t)word : 0;
#elif defined(__aarch64__)
    /* BL: six bits, then a distance in words from this instruction. */
    return word >> 26 == 0x25 ? offset - 4 + (uintptr_t)((int32_t)(word << 6) / 16) : 0;
#else
    return 0;
#endif
}
