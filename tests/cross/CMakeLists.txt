# The unit tests and the end-to-end tests, under qemu-user.
if(NOT CMAKE_CROSSCOMPILING_EMULATOR OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    return()
endif()

set(arm_root "${PROJECT_SOURCE_DIR}/build/tools/arm64/usr")
find_library(CMOCKA_LIBRARY cmocka PATHS "${arm_root}/lib/aarch64-linux-gnu" /usr/lib/aarch64-linux-gnu NO_DEFAULT_PATH)
if(CMOCKA_LIBRARY)
    include_directories(SYSTEM "${arm_root}/include")
    add_subdirectory(../unit "${PROJECT_BINARY_DIR}/tests/unit")
else()
    add_test(NAME unit COMMAND echo "skipped: there is no cmocka for arm64; run tests/cross/get-libraries, and configure again")
    set_tests_properties(unit PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()

add_library(kernel_stand_in MODULE kernel_stand_in.c)
target_link_libraries(kernel_stand_in PRIVATE Threads::Threads)

# Of tests/programs, those that show how copies of the library find each other.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/programs")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/programs")
foreach(link lapse static)
    test_program(host_${link} lapse::${link} ../programs/plugin_host.c)
    foreach(name first other)
        add_library(${name}_${link} MODULE ../programs/plugin.c)
        target_compile_definitions(${name}_${link} PRIVATE PLUGIN_NAME="${name}")
        target_link_libraries(${name}_${link} PRIVATE lapse::${link})
    endforeach()
endforeach()
test_program(host_without "" ../programs/plugin_host.c)
target_include_directories(host_without PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(host_without PRIVATE LAPSE_DISABLE)

add_test(NAME mirror COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/mirror" "${PROJECT_BINARY_DIR}" /usr/aarch64-linux-gnu/lib
         "${arm_root}/lib/aarch64-linux-gnu")
set_tests_properties(mirror PROPERTIES FIXTURES_SETUP mirror)

find_program(LAPSE_PYTHON python3 HINTS /usr/bin REQUIRED)
function(emulated_test name)
    add_test(NAME e2e.${name} COMMAND "${LAPSE_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider -p under_qemu
             "--build=${PROJECT_BINARY_DIR}/emulated" ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tests/e2e")
    set_tests_properties(e2e.${name} PROPERTIES TIMEOUT 600 FIXTURES_REQUIRED mirror
                         ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

# The other files need a runtime, a library or a compiler that the cross build lacks.
foreach(topic balance command endings merge nvtx openmp processes realtime report shared_memory threads timing tokens trace)
    emulated_test(${topic} test_${topic}.py)
endforeach()
# What differs most between processors is in the quick set.
set(hooks "each_call_is_a_span or longjmp_ends")
emulated_test(hooks test_functions.py -k "${hooks}")
emulated_test(functions test_functions.py -k "not (${hooks})")
