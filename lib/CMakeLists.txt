function(lapse_internal_library name)
    add_library(${name} OBJECT ${ARGN})
    target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/lib" "${PROJECT_SOURCE_DIR}/include")
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
    target_compile_options(${name} PRIVATE -fno-semantic-interposition -fno-lto)
endfunction()

# The tests build these two groups again, with a clock of their own in place of os/clock.c and os/counter.h.
set(reading_sources
    os/background.c os/buffer.c os/channel.c os/file.c os/memory.c os/message.c os/process.c os/rate.c os/shared.c
    text/amounts.c text/escape.c text/lists.c text/utf8.c text/words.c
    segment/control.c segment/folder.c segment/segment.c segment/view.c
    format/crc32.c format/drain.c format/events.c format/names.c format/nodes.c format/output.c format/reader.c
    format/rings.c format/seal.c format/tally.c format/threads.c format/writer.c
    profile/deadlines.c profile/demangle.c profile/figures.c profile/load.c profile/load_events.c profile/load_flight.c
    profile/load_tree.c profile/map.c profile/misses.c profile/profile.c profile/rows.c profile/summary.c
    profile/trace.c
    report/deadlines.c report/json.c report/json_flight.c report/json_writer.c report/misses.c report/notes.c
    report/report.c report/sections.c report/spans.c report/table.c report/text.c report/units.c
    runtime/variables.c)
set(recording_sources
    record/async.c record/calibrate.c record/deadline.c record/events.c record/flight.c record/gear.c record/hot.c
    record/index.c record/keep.c record/node.c record/path.c record/process.c record/publish.c record/realtime.c
    record/review.c record/site.c record/stack.c record/steering.c record/thread.c
    runtime/api.c runtime/copies.c runtime/finish.c runtime/helper.c runtime/service.c runtime/snapshot.c
    runtime/start.c)
list(TRANSFORM reading_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
list(TRANSFORM recording_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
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
