set(scenario_folder "${PROJECT_SOURCE_DIR}/tests/programs/scenarios")

add_executable(time_meas_scenario "${scenario_folder}/scenario.c" fields.c identity.c printers.c registered.c)
target_include_directories(time_meas_scenario PRIVATE "${scenario_folder}")
target_link_libraries(time_meas_scenario PRIVATE lapse::time_meas Threads::Threads)

# The tests compile it again in each language and against an installation.
add_executable(time_meas_spellings spellings.c later_flag.c)
target_link_libraries(time_meas_spellings PRIVATE lapse::time_meas)
