set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")

# Through the shared library, as most programs call it.
add_executable(span_cost span_cost.c)
target_include_directories(span_cost PRIVATE "${PROJECT_SOURCE_DIR}/lib")
target_link_libraries(span_cost PRIVATE lapse::lapse Threads::Threads)

add_executable(realtime_cost realtime_cost.c)
target_include_directories(realtime_cost PRIVATE "${PROJECT_SOURCE_DIR}/lib")
target_link_libraries(realtime_cost PRIVATE lapse::lapse)

add_executable(budget_truth budget_truth.c)
target_link_libraries(budget_truth PRIVATE lapse::lapse)

add_executable(footprint footprint.c)
target_link_libraries(footprint PRIVATE lapse::lapse Threads::Threads)

add_executable(empty empty.c)
target_link_libraries(empty PRIVATE lapse::lapse)

add_executable(empty_without_lapse empty.c)
target_include_directories(empty_without_lapse PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(empty_without_lapse PRIVATE LAPSE_DISABLE)
