target_sources(lapse_command PRIVATE
    cuda_visible.c ledger.c meter.c nvml.c powercap.c recording.c sampler.c sensors.c track.c watch.c)
target_link_libraries(lapse_command PRIVATE ${CMAKE_DL_LIBS})
