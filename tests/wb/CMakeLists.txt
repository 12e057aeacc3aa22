set(CMAKE_CXX_STANDARD 11)
set(libwb_files "${PROJECT_SOURCE_DIR}/compat/wb/include/libwb")

add_executable(wb_macros macros.cpp)
target_link_libraries(wb_macros PRIVATE lapse::wb)

add_executable(wb_alone puppet.cpp)
target_link_libraries(wb_alone PRIVATE lapse::wb lapse::lapse Threads::Threads)

# As in a course, the library has the settings and the lab has none.
add_library(wb_stand_in STATIC "${libwb_files}/wbTimer.cpp")
target_sources(wb_stand_in INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/libwb/life.cpp")
target_include_directories(wb_stand_in BEFORE PUBLIC libwb "${libwb_files}" PRIVATE cuda)
target_compile_definitions(wb_stand_in PRIVATE JSON_OUTPUT WB_USE_CUDA)
target_link_libraries(wb_stand_in PUBLIC lapse::wb)

add_executable(wb_in_libwb puppet.cpp)
target_link_libraries(wb_in_libwb PRIVATE wb_stand_in lapse::lapse Threads::Threads)
