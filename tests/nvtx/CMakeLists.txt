# Neither links to lapse.
add_library(nvtx_plugin SHARED plugin.c)
target_link_libraries(nvtx_plugin PRIVATE lapse_nvtx_headers)

add_executable(nvtx_ranges ranges.c)
target_link_libraries(nvtx_ranges PRIVATE lapse_nvtx_headers nvtx_plugin)
