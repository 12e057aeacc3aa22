/* The one library that `lapse run` preloads. It does nothing until a runtime asks for its tool.
 *
 * The launcher sets KOKKOS_TOOLS_LIBS. Kokkos before 3.7 reads only KOKKOS_PROFILE_LIBRARY, while later ones warn
 * when that is set and abort when the two differ. So the old variable is answered here, for an old Kokkos alone. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEW_VARIABLE "KOKKOS_TOOLS_LIBS"
#define OLD_VARIABLE "KOKKOS_PROFILE_LIBRARY"
#define TOOL_OPTION "--kokkos-tools-lib"
#define ADAPTER "/liblapse-kokkos.so"

static char *(*next_getenv)(const char *name);

/* Not looked up on first use: dlsym may allocate, and allocators call getenv as they start. */
__attribute__((constructor)) static void find_next_getenv(void)
{
    void *symbol = dlsym(RTLD_NEXT, "getenv");

    memcpy(&next_getenv, &symbol, sizeof symbol);
}

static char *real_getenv(const char *name)
{
    if (next_getenv)
        return next_getenv(name);

    size_t length = strlen(name);

    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

struct question {
    const char *name; /* as the caller passed it: a literal among its own constants */
    bool from_old_kokkos;
};

/* Not memmem: in a program with AddressSanitizer that is checked, and fails on the gaps between constants. */
static bool holds_new_variable(const char *bytes, size_t length)
{
    size_t matched = 0;

    for (size_t at = 0; at < length && matched < sizeof NEW_VARIABLE; at++)
        matched = bytes[at] == NEW_VARIABLE[matched] ? matched + 1 : bytes[at] == NEW_VARIABLE[0];
    return matched == sizeof NEW_VARIABLE;
}

/* A Kokkos that knows the new variable has its name among the same constants, however it was linked or stripped. */
static int examine_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct question *question = context;

    (void)size;
    for (size_t index = 0; index < object->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
        size_t offset = (uintptr_t)question->name - (object->dlpi_addr + segment->p_vaddr);

        if (segment->p_type == PT_LOAD && offset < segment->p_filesz) {
            question->from_old_kokkos = !holds_new_variable(question->name - offset, segment->p_filesz);
            return 1;
        }
    }
    return 0;
}

/* An old Kokkos aborts if its command line names one tool and its environment another. */
static bool command_line_names_a_tool(void)
{
    char chunk[512];
    size_t matched = 0;
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);

    for (ssize_t length; fd >= 0 && TOOL_OPTION[matched] && (length = read(fd, chunk, sizeof chunk)) > 0;)
        for (ssize_t at = 0; at < length && TOOL_OPTION[matched]; at++)
            matched = chunk[at] == TOOL_OPTION[matched] ? matched + 1 : 0;
    if (fd >= 0)
        close(fd);
    return !TOOL_OPTION[matched];
}

static bool is_adapter(const char *path)
{
    const char *file = path ? strrchr(path, '/') : NULL;

    return file && strcmp(file, ADAPTER) == 0;
}

static char *answer_old_variable(const char *name)
{
    struct question question = {.name = name};
    char *adapter = real_getenv(NEW_VARIABLE);
    int saved_errno = errno;

    if (is_adapter(adapter))
        dl_iterate_phdr(examine_object, &question);

    bool wanted = question.from_old_kokkos && !command_line_names_a_tool();

    errno = saved_errno;
    return wanted ? adapter : NULL;
}

__attribute__((visibility("default"))) char *getenv(const char *name)
{
    char *value = real_getenv(name);

    if (name[0] != 'K')
        return value;
    if (!value && strcmp(name, OLD_VARIABLE) == 0)
        return answer_old_variable(name);
    /* A script under the launcher chose its own tool by the old name: ours gives way. */
    if (is_adapter(value) && strcmp(name, NEW_VARIABLE) == 0 && real_getenv(OLD_VARIABLE))
        return NULL;
    return value;
}
