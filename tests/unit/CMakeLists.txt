find_library(CMOCKA_LIBRARY cmocka REQUIRED)

# The whole library again, on the injected clock.
add_library(unit_fixture OBJECT ${LAPSE_SOURCES_BUT_CLOCK} fake/clock.c fixture.c)
target_include_directories(unit_fixture PUBLIC fake "${PROJECT_SOURCE_DIR}/lib" "${PROJECT_SOURCE_DIR}/include")
if(LAPSE_SANITIZE)
    target_compile_definitions(unit_fixture PUBLIC SANITIZED)
endif()
target_link_libraries(unit_fixture PUBLIC "${CMOCKA_LIBRARY}" Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB topics RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS test_*.c)
list(TRANSFORM topics REPLACE "test_(.*)\\.c" "\\1")
foreach(topic ${topics})
    add_executable(test_${topic} test_${topic}.c)
    target_link_libraries(test_${topic} PRIVATE unit_fixture)
    # Else the loader's first lookups would be stepped through too.
    target_link_options(test_${topic} PRIVATE LINKER:-z,now)
    add_test(NAME unit.${topic} COMMAND test_${topic})
    set_tests_properties(unit.${topic} PROPERTIES TIMEOUT 300)
endforeach()
