add_library(lapse_fortran STATIC lapse.f90)
target_link_libraries(lapse_fortran PUBLIC lapse)
target_include_directories(lapse_fortran INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/modules>)
set_target_properties(lapse_fortran PROPERTIES OUTPUT_NAME lapse-fortran EXPORT_NAME fortran
                      Fortran_MODULE_DIRECTORY "${PROJECT_BINARY_DIR}/modules" ARCHIVE_OUTPUT_DIRECTORY "${LAPSE_BUILD_LIBDIR}")
add_library(lapse::fortran ALIAS lapse_fortran)
