#include "image.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns NULL unless the file holds all of this. */
static const void *part(const struct image *image, uint64_t offset, uint64_t bytes)
{
    return image->bytes && offset <= image->length && bytes <= image->length - offset ? image->bytes + offset : NULL;
}

static bool is_file_of(const struct image *image, const struct object *object)
{
    const ElfW(Ehdr) *header = part(image, 0, sizeof *header);
    size_t bytes = object->segment_count * sizeof *object->segments;
    const void *segments = header ? part(image, header->e_phoff, bytes) : NULL;

    return segments && bytes > 0 && memcmp(segments, object->segments, bytes) == 0;
}

struct image image_open(const struct object *object)
{
    int fd = open(*object->path ? object->path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    struct image image = {0};
    struct stat status;

    if (fd < 0)
        return image;
    if (fstat(fd, &status) == 0) {
        /* Writable, because libelf updates the headers of sections that it decompresses. */
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);

        if (bytes != MAP_FAILED)
            image = (struct image){bytes, (size_t)status.st_size};
    }
    close(fd);
    if (!is_file_of(&image, object))
        image_close(&image);
    return image;
}

void image_close(struct image *image)
{
    if (image->bytes)
        munmap(image->bytes, image->length);
    *image = (struct image){0};
}

static const char *search_table(const struct image *image, const ElfW(Shdr) * table, const ElfW(Shdr) * strings,
                                uintptr_t offset)
{
    const ElfW(Sym) *symbols = part(image, table->sh_offset, table->sh_size);
    const char *names = part(image, strings->sh_offset, strings->sh_size);

    if (!symbols || !names || strings->sh_size == 0 || names[strings->sh_size - 1] != '\0')
        return NULL;
    for (const ElfW(Sym) *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbols; symbol++)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            offset - symbol->st_value < symbol->st_size && symbol->st_name < strings->sh_size)
            return names + symbol->st_name;
    return NULL;
}

const char *image_function_at(const struct image *image, uintptr_t offset)
{
    const ElfW(Ehdr) *header = part(image, 0, sizeof *header);
    const ElfW(Shdr) *sections = header ? part(image, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    const char *name = NULL;

    for (size_t index = 0; sections && index < header->e_shnum && !name; index++) {
        const ElfW(Shdr) *table = &sections[index];

        if ((table->sh_type == SHT_SYMTAB || table->sh_type == SHT_DYNSYM) && table->sh_link < header->e_shnum)
            name = search_table(image, table, &sections[table->sh_link], offset);
    }
    return name;
}

/* Returns the bytes that are loaded just before `offset`, or NULL. */
static const unsigned char *code_before(const struct image *image, uintptr_t offset, size_t bytes)
{
    const ElfW(Ehdr) *header = part(image, 0, sizeof *header);
    const ElfW(Phdr) *segments = header ? part(image, header->e_phoff, header->e_phnum * sizeof *segments) : NULL;

    for (size_t index = 0; segments && index < header->e_phnum; index++) {
        uintptr_t within = offset - bytes - segments[index].p_vaddr;

        if (segments[index].p_type == PT_LOAD && within < segments[index].p_filesz)
            return part(image, segments[index].p_offset + within, bytes);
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
