include(CheckCSourceCompiles)
target_link_libraries(lapse_command PRIVATE ${CMAKE_DL_LIBS})

# A part of `lapse export` that needs a library is a shared object, which the command finds beside the adapters.
# It is built if the expression `use` links: a cross build may find the host's library, and old releases lack calls.
function(lapse_export_module name title package header library use)
    find_path(LAPSE_${name}_INCLUDE_DIR ${header} HINTS ${ARGN} PATH_SUFFIXES include)
    find_library(LAPSE_${name}_LIBRARY ${library} HINTS ${ARGN} PATH_SUFFIXES lib lib64)
    if(LAPSE_${name}_INCLUDE_DIR AND LAPSE_${name}_LIBRARY)
        set(CMAKE_REQUIRED_INCLUDES "${LAPSE_${name}_INCLUDE_DIR}")
        set(CMAKE_REQUIRED_LIBRARIES "${LAPSE_${name}_LIBRARY}" m)
        # A static library will do only if it can go into a shared object.
        set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--no-undefined)
        check_c_source_compiles("#include <${header}>\nint main(void) { return ${use}; }" LAPSE_${name}_WORKS)
    endif()
    if(LAPSE_${name}_WORKS)
        add_library(lapse_export_${name} MODULE ${name}.c)
        target_include_directories(lapse_export_${name} SYSTEM PRIVATE "${LAPSE_${name}_INCLUDE_DIR}")
        target_link_libraries(lapse_export_${name} PRIVATE lapse_cli ${CMAKE_REQUIRED_LIBRARIES})
        set_target_properties(lapse_export_${name} PROPERTIES PREFIX "" OUTPUT_NAME export-${name}
                              LIBRARY_OUTPUT_DIRECTORY "${LAPSE_BUILD_ADAPTERS}" INSTALL_RPATH_USE_LINK_PATH ON)
        add_dependencies(lapse_command lapse_export_${name})
        install(TARGETS lapse_export_${name} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/lapse")
    endif()
    lapse_summarise("${title}" "TARGET;lapse_export_${name}" ${package})
endfunction()

lapse_export_module(gzip "gzip for pprof" zlib1g-dev zlib.h z "deflateEnd(0)")
lapse_export_module(sqlite "SQLite export" libsqlite3-dev sqlite3.h sqlite3 "sqlite3_system_errno(0)")

# On a cluster, loading OTF2's or Score-P's module puts otf2-config on the path.
find_program(LAPSE_OTF2_CONFIG otf2-config)
cmake_path(SET otf2_prefix NORMALIZE "${LAPSE_OTF2_CONFIG}/../..")
lapse_export_module(otf2 "OTF2 export" libotf2-trace-dev otf2/otf2.h otf2
                    "(int)OTF2_GlobalDefWriter_WriteClockProperties(0, 1, 0, 0, 0)" "${otf2_prefix}")

if(LAPSE_BENCH)
    add_executable(export_subject "${PROJECT_SOURCE_DIR}/bench/export_subject.c")
    target_link_libraries(export_subject PRIVATE lapse::lapse)
    set_target_properties(export_subject PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
endif()
