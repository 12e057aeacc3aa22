# The hooks are put into the slots that glibc's loader fills, whose kinds depend on the processor.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h LAPSE_HAVE_GLIBC)
if(NOT LAPSE_HAVE_GLIBC OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    message(STATUS "lapse: llama.cpp: no (needs x86-64 or 64-bit Arm, with glibc)")
    return()
endif()

target_sources(lapse_preload PRIVATE shim.c)

lapse_adapter(llama attach.c catalogue.c contexts.c graphs.c nodes.c sequences.c slots.c steps.c tensors.c)
target_link_libraries(lapse_llama PRIVATE lapse lapse_symbols Threads::Threads ${CMAKE_DL_LIBS})
# llama.cpp's exceptions pass through the hooks.
target_compile_options(lapse_llama PRIVATE -fexceptions -fno-plt)
target_link_options(lapse_llama PRIVATE LINKER:-z,nodelete)
add_dependencies(lapse_command lapse_llama)
install(TARGETS lapse_llama LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/lapse")

# The tests and the benchmark compile these against each llama.cpp. This target only gives the linter their options.
set(headers "${PROJECT_SOURCE_DIR}/build/tools/llama-9222/include")
if(LAPSE_TESTS AND EXISTS "${headers}/llama.h")
    file(GLOB programs "${PROJECT_SOURCE_DIR}/tests/llama/*.c" "${PROJECT_SOURCE_DIR}/bench/llama_*.c")
    add_library(llama_test_programs OBJECT EXCLUDE_FROM_ALL ${programs})
    target_include_directories(llama_test_programs SYSTEM PRIVATE "${headers}")
    target_compile_definitions(llama_test_programs PRIVATE LIBRARY)
endif()
