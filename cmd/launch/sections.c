#include "launch/sections.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "launch/program.h"
#include "os/file.h"

#define MOST_SECTIONS 256
#define MOST_BYTES (UINT64_C(64) << 20)

static void append(struct buffer *text, int fd, const Elf64_Shdr *section)
{
    /* The text grows as it is read, so a size that the file does not bear out costs nothing. */
    if (section->sh_size <= MOST_BYTES && lseek(fd, (off_t)section->sh_offset, SEEK_SET) >= 0)
        file_read(fd, text, section->sh_size);
}

static void append_named(struct buffer *text, int fd, const char *wanted)
{
    Elf64_Ehdr header;
    Elf64_Shdr sections[MOST_SECTIONS];
    struct buffer names = {0};

    if (read(fd, &header, sizeof header) != sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return;

    ssize_t bytes =
        pread(fd, sections, LESSER(header.e_shnum, MOST_SECTIONS) * sizeof *sections, (off_t)header.e_shoff);
    size_t count = bytes > 0 ? (size_t)bytes / sizeof *sections : 0;

    if (header.e_shstrndx < count)
        append(&names, fd, &sections[header.e_shstrndx]);

    const char *all_names = buffer_text(&names);

    for (size_t index = 0; index < count && !names.failed; index++) {
        if (sections[index].sh_name < names.length && strcmp(all_names + sections[index].sh_name, wanted) == 0) {
            append(text, fd, &sections[index]);
            break;
        }
    }
    buffer_free(&names);
}

void section_append(struct buffer *text, const char *program, const char *wanted)
{
    char path[PATH_MAX];
    int fd = program_find(program, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd >= 0) {
        append_named(text, fd, wanted);
        close(fd);
    }
}
