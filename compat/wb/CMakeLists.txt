# Shared only: libwb, a program and its modules must agree on one list of timers.
add_library(lapse_wb SHARED document.c list.c open.c places.c profile.c timer.c)
add_library(lapse::wb ALIAS lapse_wb)
target_include_directories(lapse_wb PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/lapse-wb>)
target_link_libraries(lapse_wb PRIVATE lapse ${CMAKE_THREAD_LIBS_INIT})
target_compile_options(lapse_wb PRIVATE -fno-plt)

# Bound now, so that no first call runs the loader inside a timer. Never unloaded, since its records outlive any module.
set(version_script "${CMAKE_CURRENT_SOURCE_DIR}/liblapse-wb.map")
target_link_options(lapse_wb PRIVATE "LINKER:--version-script=${version_script}"
                    LINKER:-z,now LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(lapse_wb PROPERTIES OUTPUT_NAME lapse-wb EXPORT_NAME wb
                      VERSION ${PROJECT_VERSION} SOVERSION 0 C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN"
                      LIBRARY_OUTPUT_DIRECTORY "${LAPSE_BUILD_LIBDIR}" LINK_DEPENDS "${version_script}")

# The export shares the writers.
target_sources(lapse_command PRIVATE document.c)
target_include_directories(lapse_command PRIVATE "${PROJECT_SOURCE_DIR}/compat")

# A folder of its own, so that only those who ask for it find a wb.h.
install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/lapse-wb")
install(TARGETS lapse_wb EXPORT lapse)
configure_file(lapse-wb.pc.in lapse-wb.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/lapse-wb.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(LAPSE_BENCH AND CMAKE_CXX_COMPILER)
    add_executable(wb_cost "${PROJECT_SOURCE_DIR}/bench/wb_cost.cpp")
    target_link_libraries(wb_cost PRIVATE lapse::wb)
    set_target_properties(wb_cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
endif()
if(LAPSE_TESTS AND CMAKE_CXX_COMPILER)
    add_subdirectory("${PROJECT_SOURCE_DIR}/tests/wb" "${PROJECT_BINARY_DIR}/tests/wb")
endif()
