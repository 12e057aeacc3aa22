function(lapse_internal_library name)
    add_library(${name} OBJECT ${ARGN})
    target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/lib" "${PROJECT_SOURCE_DIR}/include")
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
    target_compile_options(${name} PRIVATE -fno-semantic-interposition -fno-lto ${LAPSE_PADDED_JUMPS})
endfunction()

# The tests build these two groups again, with a clock of their own in place of os/clock.c and os/counter.h.
file(GLOB reading_sources CONFIGURE_DEPENDS os/*.c text/*.c segment/*.c format/*.c profile/*.c report/*.c runtime/variables.c)
file(GLOB recording_sources CONFIGURE_DEPENDS record/*.c runtime/*.c)
list(FILTER reading_sources EXCLUDE REGEX "/os/clock\\.c$")
list(FILTER recording_sources EXCLUDE REGEX "/runtime/variables\\.c$")
set(LAPSE_SOURCES_BUT_CLOCK ${reading_sources} ${recording_sources} PARENT_SCOPE)

lapse_internal_library(lapse_reading ${reading_sources} os/clock.c)
lapse_internal_library(lapse_recording ${recording_sources})
set(objects $<TARGET_OBJECTS:lapse_reading> $<TARGET_OBJECTS:lapse_recording>)

# These are empty from glibc 2.34 on.
set(libc_parts ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})

add_library(lapse SHARED ${objects})
target_link_libraries(lapse PRIVATE ${libc_parts})
# Bound now, so that no first call runs the loader inside a span or a signal handler.
target_link_options(lapse PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/liblapse.map"
                    LINKER:-z,now LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(lapse PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY "${LAPSE_BUILD_LIBDIR}"
                      LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/liblapse.map")

# One object whose inner names are local, so that they cannot clash with a program's.
add_custom_command(
    OUTPUT liblapse.o
    COMMAND ${CMAKE_LINKER} -r -o joined.o ${objects}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden joined.o liblapse.o
    DEPENDS lapse_reading lapse_recording ${objects}
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(lapse_static STATIC "${CMAKE_CURRENT_BINARY_DIR}/liblapse.o")
target_link_libraries(lapse_static INTERFACE ${libc_parts})
set_target_properties(lapse_static PROPERTIES OUTPUT_NAME lapse EXPORT_NAME static LINKER_LANGUAGE C
                      ARCHIVE_OUTPUT_DIRECTORY "${LAPSE_BUILD_LIBDIR}")

foreach(library lapse lapse_static)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(lapse::lapse ALIAS lapse)
add_library(lapse::static ALIAS lapse_static)
