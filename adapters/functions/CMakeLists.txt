include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h LAPSE_HAVE_GLIBC)
if(NOT LAPSE_HAVE_GLIBC OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|aarch64")
    message(STATUS "lapse: Instrumented functions: no (needs x86-64 or AArch64, with glibc)")
    return()
endif()

target_sources(lapse_preload PRIVATE shim_hooks.c shim_jumps.c)

lapse_adapter(functions address_map.c catches.c frames.c hooks.c jumps.c namer.c sites.c start.c windows.c)
target_compile_options(lapse_functions PRIVATE ${LAPSE_PADDED_JUMPS})
target_link_libraries(lapse_functions PRIVATE lapse lapse_symbols Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(lapse_command lapse_functions)
install(TARGETS lapse_functions LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/lapse")

# The tests and the benchmark compile these themselves, with each compiler. This target gives the linter their options.
if(LAPSE_TESTS AND CMAKE_CXX_COMPILER)
    file(GLOB programs "${PROJECT_SOURCE_DIR}/tests/functions/*.c*" "${PROJECT_SOURCE_DIR}/bench/function_*.c")
    add_library(functions_programs OBJECT EXCLUDE_FROM_ALL ${programs})
    target_link_libraries(functions_programs PRIVATE lapse)
endif()
