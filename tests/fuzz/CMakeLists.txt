# A project of its own, which scripts/fuzz builds with clang: every source once, and one program with all the targets.
cmake_minimum_required(VERSION 3.21)

cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")
set(folders tests/unit/fake tests/unit lib include cmd adapters compat)
list(TRANSFORM folders PREPEND "${root}")
file(GLOB targets CONFIGURE_DEPENDS *.c)
list(FILTER targets EXCLUDE REGEX "/elf_subject\\.c$")

# Within lapse's own build, this only gives the linter their options.
if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
    add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${targets} elf_subject.c)
    target_include_directories(fuzz_targets PRIVATE ${folders})
    target_compile_definitions(fuzz_targets PRIVATE ELF_SUBJECT="")
    return()
endif()

project(lapse_fuzz LANGUAGES C)
option(FUZZ_COVERAGE "Count lines for llvm-cov, in place of the sanitizers" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-gline-tables-only -Wall -Wextra -Werror)
include_directories(${folders})

function(sources_in variable)
    list(TRANSFORM ARGN PREPEND "${root}")
    file(GLOB found CONFIGURE_DEPENDS ${ARGN})
    list(FILTER found EXCLUDE REGEX "/(os/clock|names/main|serve/(main|listener)|energy/(nvml|meter))\\.c$")
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

# What makes the seeds, or is not ours to judge here, is built plainly, which is quicker.
sources_in(plain lib/record/*.c lib/runtime/*.c tests/unit/fake/clock.c cmd/launch/signals.c adapters/symbols/lines.c)
list(FILTER plain EXCLUDE REGEX "/runtime/variables\\.c$")
sources_in(fuzzed lib/os/*.c lib/text/*.c lib/segment/*.c lib/format/*.c lib/profile/*.c lib/report/*.c
           lib/runtime/variables.c cmd/cli.c cmd/inputs.c cmd/report.c cmd/export.c cmd/diff.c cmd/merge.c
           cmd/charm/*.c cmd/diff/*.c cmd/energy/*.c cmd/export/*.c cmd/html/*.c cmd/live/*.c cmd/names/*.c
           cmd/serve/*.c cmd/launch/program.c cmd/launch/sections.c compat/wb/document.c adapters/llama/tensors.c
           adapters/symbols/image*.c adapters/symbols/spelling.c)

if(FUZZ_COVERAGE)
    set(checks -fprofile-instr-generate -fcoverage-mapping)
else()
    set(checks -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
endif()
# Comparisons and the depth of the stack depend on addresses, so a run that followed them would not repeat.
set(guidance -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth)
set_property(SOURCE ${fuzzed} PROPERTY COMPILE_OPTIONS ${checks} ${guidance})
set_property(SOURCE ${targets} PROPERTY COMPILE_OPTIONS ${checks})
set_property(SOURCE "${root}lib/os/buffer.c" APPEND PROPERTY COMPILE_OPTIONS -include "${PROJECT_SOURCE_DIR}/heap.h")
set_property(SOURCE "${root}adapters/symbols/image_debug.c" PROPERTY COMPILE_DEFINITIONS open=open_debug_file)
# The recorder and the exports, which no other program joins, both have this name.
set_property(SOURCE ${plain} PROPERTY COMPILE_DEFINITIONS stack_next=recorder_stack_next)

add_library(elf_subject MODULE elf_subject.c)
target_compile_options(elf_subject PRIVATE -g0 -O0)
target_link_options(elf_subject PRIVATE -nostdlib LINKER:--build-id,-z,noseparate-code,-z,norelro)
add_custom_command(TARGET elf_subject POST_BUILD VERBATIM
                   COMMAND "${CMAKE_OBJCOPY}" "--add-gnu-debuglink=$<TARGET_FILE:elf_subject>" $<TARGET_FILE:elf_subject>)

# The page's style and script are no part of any parser.
file(CONFIGURE OUTPUT page_parts.c
     CONTENT "const char html_style[] = \"\", html_report_style[] = \"\", html_report_script[] = \"\";\n")

add_executable(fuzz ${targets} ${fuzzed} ${plain} "${PROJECT_BINARY_DIR}/page_parts.c")
set_property(SOURCE foreign.c PROPERTY COMPILE_DEFINITIONS ELF_SUBJECT="$<TARGET_FILE:elf_subject>")
add_dependencies(fuzz elf_subject)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rig.c)
file(STRINGS rig.c wrapped REGEX "^WRAP\\(")
list(TRANSFORM wrapped REPLACE "^WRAP\\([^,]*, ([a-z_]*),.*" "LINKER:--wrap=\\1")
target_link_options(fuzz PRIVATE ${checks} -fsanitize=fuzzer LINKER:-u,__cxa_demangle ${wrapped})
