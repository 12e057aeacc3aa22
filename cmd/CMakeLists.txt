include(CheckLibraryExists)

add_executable(lapse_command
    cli.c doctor.c main.c recover.c report.c run.c
    launch/adapters.c launch/collector.c launch/launch.c launch/orphans.c launch/program.c launch/signals.c)
target_include_directories(lapse_command PRIVATE .)
target_compile_definitions(lapse_command PRIVATE "ADAPTERS_FROM_COMMAND=\"${LAPSE_ADAPTERS_FROM_COMMAND}\"")
target_link_libraries(lapse_command PRIVATE lapse_reading Threads::Threads)
set_target_properties(lapse_command PROPERTIES OUTPUT_NAME lapse EXPORT_NAME command
                      RUNTIME_OUTPUT_DIRECTORY "${LAPSE_BUILD_BINDIR}")

# libsupc++ gives the demangler alone, and spares each run the loading of libstdc++.
foreach(library supc++ stdc++)
    string(MAKE_C_IDENTIFIER "LAPSE_HAVE_${library}" found)
    check_library_exists(${library} __cxa_demangle "" ${found})
    if(${found})
        target_link_options(lapse_command PRIVATE LINKER:-u,__cxa_demangle)
        target_link_libraries(lapse_command PRIVATE -Wl,--push-state,--no-as-needed ${library} -Wl,--pop-state)
        set(LAPSE_DEMANGLER ON PARENT_SCOPE)
        break()
    endif()
endforeach()
