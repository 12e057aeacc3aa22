# Debian's own Python is the one that has Debian's pytest.
find_program(LAPSE_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB topics RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS test_*.py)
list(TRANSFORM topics REPLACE "test_(.*)\\.py" "\\1")
if(LAPSE_SANITIZE)
    # These build programs of their own, measure, or need runtimes that are built without the sanitizer.
    list(REMOVE_ITEM topics abi building completions engine_headers gpu_check instructions job llama man_page merge mpi
         openmp packages timing)
    list(FILTER topics EXCLUDE REGEX "^faults|_on_gpu$")
endif()
if(LAPSE_SANITIZE MATCHES thread)
    # What these test has one thread.
    list(REMOVE_ITEM topics budget charm command diff exports html repeat report tokens top)
endif()
# The longest start first, so that none is left to run alone at the end.
set(longest exports faults faults_kills functions html job llama mpi packages threads trace wb)
foreach(topic ${topics})
    add_test(NAME e2e.${topic} COMMAND "${LAPSE_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider
             "--build=${PROJECT_BINARY_DIR}" "--sanitizer=${LAPSE_SANITIZE}" test_${topic}.py
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(e2e.${topic} PROPERTIES TIMEOUT 600)
    if(topic IN_LIST longest)
        set_tests_properties(e2e.${topic} PROPERTIES COST 100)
    endif()
endforeach()
