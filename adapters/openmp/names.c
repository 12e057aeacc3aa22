#include "names.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/lines.h"
#include "symbols/spelling.h"

#define BUCKETS 1024

/* Never changed or freed once listed. */
struct known {
    const struct known *next;
    uintptr_t address;
    uint64_t unloads;
    lapse_site *site;
};

typedef char *demangler(const char *symbol, char *buffer, size_t *length, int *status);

static _Atomic(const struct known *) buckets[BUCKETS];

/* Relaxed: it points to code that the loader has finished with. */
static _Atomic(demangler *) demangle;

/* Loaded only for a mangled name, which spares a C program the C++ library. */
static demangler *find_demangler(bool may_load)
{
    demangler *found = atomic_load_explicit(&demangle, memory_order_relaxed);

    if (found || !may_load)
        return found;

    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    void *symbol = dlsym(library ? library : RTLD_DEFAULT, "__cxa_demangle");

    memcpy(&found, &symbol, sizeof symbol);
    atomic_store_explicit(&demangle, found, memory_order_relaxed);
    dlerror();
    return found;
}

static _Atomic(const struct known *) *bucket_of(uintptr_t address)
{
    return &buckets[address / 16 % BUCKETS];
}

lapse_site *names_find(struct code_place place)
{
    /* Pairs with the release in remember(). */
    const struct known *known = atomic_load_explicit(bucket_of(place.address), memory_order_acquire);

    while (known && known->address != place.address)
        known = known->next;
    return known && known->unloads == objects_unloaded() ? known->site : NULL;
}

static void remember(uintptr_t address, lapse_site *site)
{
    struct known *known = malloc(sizeof *known);

    if (!known)
        return;
    *known = (struct known){NULL, address, objects_unloaded(), site};
    /* Pairs with the acquire in names_find(). */
    while (!atomic_compare_exchange_weak_explicit(bucket_of(address), &known->next, known, memory_order_release,
                                                  memory_order_relaxed))
        continue;
}

/* Returns what the source calls a function, to be freed. Compilers add a suffix to the pieces that they cut from
 * one, as in "solve._omp_fn.0"; clang's ".omp_outlined." leaves nothing. */
static char *source_name(const char *symbol, bool may_load)
{
    char *stem = symbol && *symbol && *symbol != '.' ? strndup(symbol, strcspn(symbol, ".")) : NULL;
    demangler *demangle_now = stem && strncmp(stem, "_Z", 2) == 0 ? find_demangler(may_load) : NULL;
    int status;
    char *plain = demangle_now ? demangle_now(stem, NULL, NULL, &status) : NULL;

    if (!plain)
        return stem;
    free(stem);
    spelling_shorten(plain);
    return plain;
}

/* Without a line, the offset keeps the regions of one function apart. */
static lapse_site *make_site(const struct source *source, const struct object *object, uintptr_t offset, bool may_load)
{
    lapse_site_options options = {
        .kind = LAPSE_COMPUTE, .category = "openmp", .file = source->file, .line = source->line};
    char *function = source_name(source->function, may_load), *name = NULL;
    char where[2 * NAME_MAX];

    if (source->file)
        snprintf(where, sizeof where, "%s:%" PRIu32, basename(source->file), source->line);
    else
        snprintf(where, sizeof where, "%s+0x%" PRIxPTR,
                 *object->path ? basename(object->path) : program_invocation_short_name, offset);
    if (asprintf(&name, "%s (%s)", function ? function : "parallel", where) < 0)
        name = NULL;

    lapse_site *site = lapse_site_get(name ? name : where, &options);

    free(name);
    free(function);
    return site;
}

/* A function that ends in a region may jump to the runtime, which then returns to that function's caller.
 * Returns the start of such a function, or 0 if the call went to the runtime itself. */
static uintptr_t tail_caller(const struct image *image, uintptr_t return_offset)
{
    uintptr_t callee = image_callee_before(image, return_offset);
    const char *name = callee ? image_function_at(image, callee) : NULL;
    bool is_start = name && name != image_function_at(image, callee - 1);

    return is_start && !strstr(name, "__kmpc_") && !strstr(name, "GOMP_") ? callee : 0;
}

static void explain_missing_lines(void)
{
    char text[200];

    snprintf(text, sizeof text, "OpenMP regions have no line numbers: %s.", lines_obstacle());
    lapse_note(text);
}

lapse_site *names_add(struct code_place place, bool may_load)
{
    struct object object = object_at(place.address);
    struct image image = image_open(&object);
    uintptr_t given = place.address - object.bias;
    uintptr_t start = place.is_body ? given : tail_caller(&image, given);
    uintptr_t offset = start ? start : given - 1; /* within the call */
    struct source source = {.function = image_function_at(&image, offset)};
    struct lines lines = lines_open(&image);

    if (lines_obstacle())
        explain_missing_lines();
    lines_find(&lines, offset, start != 0, &source);

    lapse_site *site = make_site(&source, &object, offset, may_load);

    lines_close(&lines);
    image_close(&image);
    remember(place.address, site);
    return site;
}
