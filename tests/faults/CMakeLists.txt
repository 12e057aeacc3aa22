set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/faults")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/faults")

add_library(fault_injector SHARED board.c calendar.c refusals.c stages.c)
target_link_libraries(fault_injector PRIVATE rt ${CMAKE_DL_LIBS})
target_link_options(fault_injector PRIVATE LINKER:-z,initfirst)

add_executable(fault_subject subject.c)
target_link_libraries(fault_subject PRIVATE fault_injector lapse::lapse Threads::Threads)

add_executable(fault_gauge gauge.c)

add_custom_target(fault_test_programs DEPENDS fault_subject fault_gauge)
