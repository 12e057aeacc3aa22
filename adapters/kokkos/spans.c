/* Kokkos's start, and the callbacks that nest: kernels, fences, regions and deep copies. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <lapse/lapse.h>

#include "callbacks.h"

/* The first interface with which a tool can turn global fencing off. */
#define VERSION_WITH_SETTINGS 20210225
#define BACK_END_SHIFT 24

enum back_end {
    SERIAL,
    OPENMP,
    CUDA,
    HIP,
    OPENMP_TARGET,
    HPX,
    THREADS,
    SYCL,
    OPENACC
};

/* Set while Kokkos initialises, before any kernel. */
static bool fencing;

static bool user_wants_fencing(void)
{
    static const char *const words[] = {"1", "yes", "on", "true"};
    const char *value = secure_getenv("LAPSE_KOKKOS_FENCE");
    char word[8] = "";

    if (value && sscanf(value, "%7s", word) == 1)
        for (size_t index = 0; index < sizeof words / sizeof *words; index++)
            if (strcasecmp(word, words[index]) == 0)
                return true;
    return false;
}

void kokkosp_init_library(int sequence, uint64_t version, uint32_t devices,
                          struct Kokkos_Profiling_KokkosPDeviceInfo *info)
{
    (void)sequence, (void)devices, (void)info;
    /* This does nothing under `lapse run` or LAPSE_OUT. Whoever loads the adapter by hand wants a profile too. */
    int error = lapse_start(&(lapse_start_options){.output = "kokkos-%p.lapse"});

    if (error)
        fprintf(stderr, "lapse: not recording: cannot write a profile in this folder: %s; set LAPSE_OUT\n",
                strerror(-error));
    fencing = version < VERSION_WITH_SETTINGS || user_wants_fencing();
    lapse_label("kokkos.fencing", fencing ? "on" : "off");
    if (fencing)
        lapse_note("Kokkos waited for every device before and after each kernel and region. Kernel times are true run "
                   "times, but nothing overlaps and the program may be slower.");
}

void kokkosp_request_tool_settings(uint32_t count, struct Kokkos_Tools_ToolSettings *settings)
{
    (void)count;
    settings->requires_global_fencing = fencing;
}

void kokkosp_declare_metadata(const char *key, const char *value)
{
    lapse_label(key, value);
}

void kokkosp_profile_event(const char *name)
{
    lapse_mark(name);
}

/* The id that Kokkos hands back is the scope itself, so an end can only close the span that it names. */
static uint64_t begin_kernel(const char *name, uint32_t device, const char *category)
{
    uint32_t back_end = device >> BACK_END_SHIFT;
    bool on_gpu =
        back_end == CUDA || back_end == HIP || back_end == OPENMP_TARGET || back_end == SYCL || back_end == OPENACC;
    lapse_site_options options = {
        .kind = on_gpu ? LAPSE_GPU : LAPSE_COMPUTE, .category = category, .flags = LAPSE_MANGLED};

    if (!fencing && (on_gpu || back_end == HPX)) {
        options.kind = LAPSE_DRIVER;
        options.flags |= LAPSE_LAUNCH;
        lapse_note("Kernels marked launch show their launch time only; their run time appears in a later fence or "
                   "copy. To time each one, use `lapse run --kokkos-fence`.");
    }
    return lapse_scope_begin(lapse_site_get(name, &options));
}

void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *id)
{
    *id = begin_kernel(name, device, "parallel_for");
}

void kokkosp_begin_parallel_reduce(const char *name, uint32_t device, uint64_t *id)
{
    *id = begin_kernel(name, device, "parallel_reduce");
}

void kokkosp_begin_parallel_scan(const char *name, uint32_t device, uint64_t *id)
{
    *id = begin_kernel(name, device, "parallel_scan");
}

void kokkosp_begin_fence(const char *name, uint32_t device, uint64_t *id)
{
    /* A fence that Kokkos makes for our sake holds the run time of the kernel around it, and is not idle time. */
    bool for_tool = fencing && strstr(name, "Kokkos Profile Tool Fence");

    (void)device;
    *id = for_tool
              ? 0
              : lapse_scope_begin(lapse_site_get(name, &(lapse_site_options){.kind = LAPSE_WAIT, .category = "fence"}));
}

void kokkosp_end_parallel_for(uint64_t id)
{
    lapse_scope_end(id);
}

void kokkosp_end_parallel_reduce(uint64_t id)
{
    lapse_scope_end(id);
}

void kokkosp_end_parallel_scan(uint64_t id)
{
    lapse_scope_end(id);
}

void kokkosp_end_fence(uint64_t id)
{
    lapse_scope_end(id);
}

void kokkosp_push_profile_region(const char *name)
{
    lapse_begin(lapse_site_get(name, &(lapse_site_options){.category = "region"}));
}

void kokkosp_pop_profile_region(void)
{
    lapse_end();
}

/* The exports take the first arrow in a copy's name for the one between its labels. */
static void blunt_arrows(char *source, size_t length)
{
    for (char *arrow; (arrow = strstr(source - 1, " -> ")) && arrow < source + length;)
        arrow[1] = '=';
}

void kokkosp_begin_deep_copy(kokkos_space to_space, const char *to_label, const void *to, kokkos_space from_space,
                             const char *from_label, const void *from, uint64_t bytes)
{
    char *name = NULL;

    (void)to, (void)from;
    if (asprintf(&name, "deep_copy %s -> %s (%.*s -> %.*s)", from_label, to_label, SPACE_NAME_BYTES, from_space.name,
                 SPACE_NAME_BYTES, to_space.name) < 0)
        name = NULL;
    else
        blunt_arrows(name + strlen("deep_copy "), strlen(from_label));
    lapse_begin(lapse_site_get(name ? name : "deep_copy",
                               &(lapse_site_options){.kind = LAPSE_COPY, .unit = "bytes", .category = "deep_copy"}));
    lapse_work(bytes);
    free(name);
}

void kokkosp_end_deep_copy(void)
{
    lapse_end();
}
