# Shared only: a program and the modules that it loads must agree on the flag and on what a ticket means.
add_library(lapse_time_meas SHARED counter.c lock.c names.c places.c print.c registry.c ticks.c tracks.c)
add_library(lapse::time_meas ALIAS lapse_time_meas)
target_include_directories(lapse_time_meas PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/lapse-time-meas>)
target_link_libraries(lapse_time_meas PUBLIC lapse PRIVATE ${CMAKE_THREAD_LIBS_INIT})
target_compile_options(lapse_time_meas PRIVATE -fno-plt)

# Bound now, so that no first call runs the loader inside a run. Never unloaded, since its sites outlive any module.
set(version_script "${CMAKE_CURRENT_SOURCE_DIR}/liblapse-time-meas.map")
target_link_options(lapse_time_meas PRIVATE "LINKER:--version-script=${version_script}"
                    LINKER:-z,now LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(lapse_time_meas PROPERTIES OUTPUT_NAME lapse-time-meas EXPORT_NAME time_meas
                      VERSION ${PROJECT_VERSION} SOVERSION 0 C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN"
                      LIBRARY_OUTPUT_DIRECTORY "${LAPSE_BUILD_LIBDIR}" LINK_DEPENDS "${version_script}")

# A folder of its own, so that only those who ask for it find a time_meas.h.
install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/lapse-time-meas")
install(TARGETS lapse_time_meas EXPORT lapse)
configure_file(lapse-time-meas.pc.in lapse-time-meas.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/lapse-time-meas.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(LAPSE_BENCH)
    add_executable(time_meas_cost "${PROJECT_SOURCE_DIR}/bench/time_meas_cost.c")
    target_link_libraries(time_meas_cost PRIVATE lapse::time_meas)
    set_target_properties(time_meas_cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
endif()
if(LAPSE_TESTS)
    add_subdirectory("${PROJECT_SOURCE_DIR}/tests/compat" "${PROJECT_BINARY_DIR}/tests/compat")
endif()
