#include "launch/cuda.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cuda/search.h"
#include "launch/adapters.h"
#include "launch/program.h"

#define MOST_SECTIONS 256
#define MOST_STRING_BYTES (UINT64_C(64) << 20)
#define CONTROL_DEVICE "/dev/nvidiactl"

static bool has_string(const struct buffer *strings, const char *start)
{
    return strings->length > 0 && memmem(strings->bytes, strings->length, start, strlen(start));
}

static void append_section(struct buffer *strings, int fd, const Elf64_Shdr *section)
{
    void *room = section->sh_size <= MOST_STRING_BYTES ? buffer_grow(strings, section->sh_size) : NULL;

    if (room && pread(fd, room, section->sh_size, (off_t)section->sh_offset) < 0)
        strings->length -= section->sh_size;
}

/* The names of the sections, and those of the symbols and libraries that it needs. */
static void read_strings(struct buffer *strings, int fd)
{
    Elf64_Ehdr header;
    Elf64_Shdr sections[MOST_SECTIONS];

    if (read(fd, &header, sizeof header) != sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return;

    ssize_t bytes =
        pread(fd, sections, LESSER(header.e_shnum, MOST_SECTIONS) * sizeof *sections, (off_t)header.e_shoff);

    for (size_t index = 0; bytes > 0 && index < (size_t)bytes / sizeof *sections; index++)
        if (sections[index].sh_type == SHT_STRTAB &&
            (index == header.e_shstrndx || sections[index].sh_flags & SHF_ALLOC))
            append_section(strings, fd, &sections[index]);
}

struct cuda_use cuda_use_of(const char *program)
{
    struct buffer strings = {0};
    char path[PATH_MAX];
    int fd = program_find(program, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd >= 0) {
        read_strings(&strings, fd);
        close(fd);
    }
    struct cuda_use use = {
        .runs_cuda = has_string(&strings, ".nvFatBinSegment") || has_string(&strings, "libcudart.so"),
        .calls_cupti = has_string(&strings, "cuptiSubscribe") || has_string(&strings, "cuptiActivityRegisterCallbacks"),
    };

    buffer_free(&strings);
    return use;
}

const char *cuda_obstacle(void)
{
    if (!dlopen(CUDA_DRIVER_LIBRARY, RTLD_LAZY | RTLD_LOCAL))
        return "there is no NVIDIA driver here (" CUDA_DRIVER_LIBRARY " cannot be loaded)";
    if (access(CONTROL_DEVICE, R_OK | W_OK) != 0 && (errno == EACCES || errno == EPERM))
        return "this user has no permission to open " CONTROL_DEVICE;
    return NULL;
}

void cuda_examine(void (*fine)(const char *topic, const char *finding),
                  void (*advise)(const char *topic, const char *finding, const char *cure, bool problem))
{
    static const struct {
        const char *topic, *file, *variable;
    } adapters[] = {{"NVTX", NVTX_ADAPTER, NVTX_VARIABLE}, {"CUDA", CUDA_ADAPTER, CUDA_VARIABLE}};
    char path[PATH_MAX], finding[PATH_MAX + 128];

    for (size_t index = 0; index < COUNT_OF(adapters); index++) {
        snprintf(finding, sizeof finding, "%s names another tool, and only one is loaded", adapters[index].variable);
        if (!adapter_path(adapters[index].file, path))
            advise(adapters[index].topic, "was not built",
                   "Install the CUDA toolkit, 12 or later, set CUDAToolkit_ROOT, and build again.", false);
        else if (adapters_names_rival(adapters[index].variable, adapters[index].file))
            advise(adapters[index].topic, finding, "Unset it to profile with lapse.", true);
        else
            fine(adapters[index].topic, path);
    }
    const char *obstacle = cuda_obstacle();

    if (obstacle) {
        advise("GPU driver", obstacle, NULL, false);
        return;
    }
    int version = search_driver_version();
    void *cupti = search_cupti(version);

    snprintf(finding, sizeof finding, "supports CUDA %d.%d", version / 1000, version % 1000 / 10);
    fine("GPU driver", finding);
    if (cupti)
        fine("CUPTI", search_file_of(cupti));
    else
        advise("CUPTI", "none that suits this driver was found, so GPU work is not recorded", CUPTI_CURE, false);
}
