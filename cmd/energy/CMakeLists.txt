target_sources(lapse_command PRIVATE
    accounts.c cuda_visible.c meter.c nvml.c powercap.c recording.c sampler.c sensors.c track.c watch.c)
target_link_libraries(lapse_command PRIVATE ${CMAKE_DL_LIBS})

if((LAPSE_TESTS OR LAPSE_BENCH) AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory("${PROJECT_SOURCE_DIR}/tests/energy" "${PROJECT_BINARY_DIR}/tests/energy")
endif()
if(LAPSE_BENCH)
    add_executable(energy_load "${PROJECT_SOURCE_DIR}/bench/energy_load.c")
    target_link_libraries(energy_load PRIVATE lapse::lapse Threads::Threads)
    set_target_properties(energy_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
endif()
