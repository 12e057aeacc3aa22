/* The callbacks that Kokkos looks up by name. They are declared here rather than taken from a Kokkos header, because
 * one adapter serves every version and must build where none is installed. The tests compare them with Kokkos's own. */
#ifndef LAPSE_KOKKOS_CALLBACKS_H
#define LAPSE_KOKKOS_CALLBACKS_H

#include <stdbool.h>
#include <stdint.h>

#define SPACE_NAME_BYTES 64

#ifndef KOKKOSP_INTERFACE_VERSION
struct Kokkos_Profiling_KokkosPDeviceInfo;

struct Kokkos_Profiling_SpaceHandle {
    char name[SPACE_NAME_BYTES];
};

struct Kokkos_Tools_ToolSettings {
    bool requires_global_fencing;
    bool padding[255];
};
#endif

typedef struct Kokkos_Profiling_SpaceHandle kokkos_space;

#pragma GCC visibility push(default)

void kokkosp_init_library(int sequence, uint64_t version, uint32_t devices,
                          struct Kokkos_Profiling_KokkosPDeviceInfo *info);
void kokkosp_request_tool_settings(uint32_t count, struct Kokkos_Tools_ToolSettings *settings);
void kokkosp_declare_metadata(const char *key, const char *value);
void kokkosp_profile_event(const char *name);

void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *id);
void kokkosp_begin_parallel_reduce(const char *name, uint32_t device, uint64_t *id);
void kokkosp_begin_parallel_scan(const char *name, uint32_t device, uint64_t *id);
void kokkosp_begin_fence(const char *name, uint32_t device, uint64_t *id);
void kokkosp_end_parallel_for(uint64_t id);
void kokkosp_end_parallel_reduce(uint64_t id);
void kokkosp_end_parallel_scan(uint64_t id);
void kokkosp_end_fence(uint64_t id);
void kokkosp_push_profile_region(const char *name);
void kokkosp_pop_profile_region(void);
void kokkosp_begin_deep_copy(kokkos_space to_space, const char *to_label, const void *to, kokkos_space from_space,
                             const char *from_label, const void *from, uint64_t bytes);
void kokkosp_end_deep_copy(void);

void kokkosp_create_profile_section(const char *name, uint32_t *id);
void kokkosp_start_profile_section(uint32_t id);
void kokkosp_stop_profile_section(uint32_t id);
void kokkosp_destroy_profile_section(uint32_t id);

void kokkosp_allocate_data(kokkos_space space, const char *label, const void *data, uint64_t bytes);
void kokkosp_deallocate_data(kokkos_space space, const char *label, const void *data, uint64_t bytes);

#pragma GCC visibility pop

#endif
