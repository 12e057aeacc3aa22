#include "search.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The releases whose records are known to have the fields that are read in the same places. */
#define OLDEST_MAJOR 12
#define NEWEST_MAJOR 13

static void *open_in(const char *folder, const char *below, const char *library, int major, int flags)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s%s%s.so.%d", folder, below, library, major);

    return length < PATH_MAX ? dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags) : NULL;
}

bool search_function(void *library, const char *name, void *function)
{
    void *symbol = library ? dlsym(library, name) : NULL;

    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

const char *search_file_of(void *library)
{
    struct link_map *object = NULL;

    return library && dlinfo(library, RTLD_DI_LINKMAP, &object) == 0 ? object->l_name : "";
}

int search_driver_version(void)
{
    int (*get_version)(int *), version = 0;

    if (!search_function(dlopen(CUDA_DRIVER_LIBRARY, RTLD_LAZY | RTLD_NOLOAD), "cuDriverGetVersion", &get_version))
        return 0;
    return get_version(&version) == 0 ? version : 0;
}

void *search_loaded_cupti(void)
{
    void *library = NULL;

    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR && !library; major--)
        library = open_in("", "", "libcupti", major, RTLD_NOLOAD);
    return library;
}

/* Where toolkits, conda and Python's wheels keep it. */
static void *open_under(const char *root, int major)
{
    static const char *const folders[] = {"/lib64/", "/lib/", "/extras/CUPTI/lib64/", "/../cuda_cupti/lib/"};
    void *library = NULL;

    for (size_t index = 0; root && *root && !library && index < sizeof folders / sizeof *folders; index++)
        library = open_in(root, folders[index], "libcupti", major, 0);
    return library;
}

static void *open_beside_runtime(int major)
{
    const char *runtime = search_file_of(open_in("", "", "libcudart", major, RTLD_NOLOAD));
    const char *slash = strrchr(runtime, '/');
    char root[PATH_MAX];

    if (!slash)
        return NULL;
    snprintf(root, sizeof root, "%.*s/..", (int)(slash - runtime), runtime);
    return open_under(root, major);
}

/* From what the user chose, to what the machine has. */
enum place {
    NAMED_TOOLKIT,
    LOADER_PATH,
    PROGRAM_RUNTIME,
    USUAL_TOOLKIT,
    BUILD_TOOLKIT,
    PLACES
};

static void *open_at(enum place place, int major)
{
    const char *named = secure_getenv("CUDA_HOME");

    switch (place) {
    case LOADER_PATH:
        return open_in("", "", "libcupti", major, 0);
    case NAMED_TOOLKIT:
        return open_under(named ? named : secure_getenv("CUDA_PATH"), major);
    case PROGRAM_RUNTIME:
        return open_beside_runtime(major);
    case USUAL_TOOLKIT: // NOLINT(bugprone-branch-clone): lapse may have been built with that one
        return open_under("/usr/local/cuda", major);
    default:
        return open_under(BUILD_CUPTI_ROOT, major);
    }
}

void *search_cupti(int driver_version)
{
    int newest = driver_version > 0 && driver_version / 1000 < NEWEST_MAJOR ? driver_version / 1000 : NEWEST_MAJOR;
    void *library = NULL;

    /* The newest wherever it lies, since an older one may not know the GPU or the program's runtime. */
    for (int major = newest; major >= OLDEST_MAJOR && !library; major--)
        for (enum place place = NAMED_TOOLKIT; place < PLACES && !library; place++)
            library = open_at(place, major);
    return library;
}
