include(CheckLibraryExists)

# What the command shares with its companions.
add_library(lapse_cli STATIC cli.c live/recorders.c)
target_include_directories(lapse_cli PUBLIC .)
target_link_libraries(lapse_cli PUBLIC lapse_reading Threads::Threads)

file(GLOB command_sources CONFIGURE_DEPENDS *.c export/*.c launch/*.c)
list(FILTER command_sources EXCLUDE REGEX "/cmd/cli\\.c$")
add_executable(lapse_command ${command_sources})
target_compile_definitions(lapse_command PRIVATE "ADAPTERS_FROM_COMMAND=\"${LAPSE_ADAPTERS_FROM_COMMAND}\"")
target_link_libraries(lapse_command PRIVATE lapse_cli)
set_target_properties(lapse_command PROPERTIES OUTPUT_NAME lapse EXPORT_NAME command
                      RUNTIME_OUTPUT_DIRECTORY "${LAPSE_BUILD_BINDIR}")
add_executable(lapse::command ALIAS lapse_command)

# libsupc++ gives the demangler alone, and spares each run the loading of libstdc++.
foreach(library supc++ stdc++)
    string(MAKE_C_IDENTIFIER "LAPSE_HAVE_${library}" found)
    check_library_exists(${library} __cxa_demangle "" ${found})
    if(${found})
        target_link_options(lapse_cli INTERFACE LINKER:-u,__cxa_demangle LINKER:--exclude-libs,libsupc++.a)
        target_link_libraries(lapse_cli INTERFACE -Wl,--push-state,--no-as-needed ${library} -Wl,--pop-state)
        set(LAPSE_DEMANGLER ON PARENT_SCOPE)
        break()
    endif()
endforeach()

# A subcommand that needs a large library is a program of its own, which the command finds beside the adapters.
function(lapse_companion name)
    add_executable(lapse_${name} ${ARGN})
    target_link_libraries(lapse_${name} PRIVATE lapse_cli)
    set_target_properties(lapse_${name} PROPERTIES OUTPUT_NAME lapse-${name}
                          RUNTIME_OUTPUT_DIRECTORY "${LAPSE_BUILD_ADAPTERS}")
    add_dependencies(lapse_command lapse_${name})
    install(TARGETS lapse_${name} RUNTIME DESTINATION "${CMAKE_INSTALL_LIBDIR}/lapse")
endfunction()

lapse_add_components(.)
