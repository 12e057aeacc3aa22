# Debian's own Python is the one that has Debian's pytest.
find_program(LAPSE_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB topics RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS test_*.py)
list(TRANSFORM topics REPLACE "test_(.*)\\.py" "\\1")
if(LAPSE_SANITIZE)
    # These build programs of their own, or measure.
    list(REMOVE_ITEM topics building timing)
endif()
foreach(topic ${topics})
    add_test(NAME e2e.${topic} COMMAND "${LAPSE_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider
             "--build=${PROJECT_BINARY_DIR}" "--sanitizer=${LAPSE_SANITIZE}" test_${topic}.py
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(e2e.${topic} PROPERTIES TIMEOUT 600)
endforeach()
