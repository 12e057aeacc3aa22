# The sources here are part of the command. Its fault suite interposes on libc, as a sanitizer does, so not under one.
if(LAPSE_TESTS AND NOT LAPSE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory("${PROJECT_SOURCE_DIR}/tests/faults" "${PROJECT_BINARY_DIR}/tests/faults")
endif()
