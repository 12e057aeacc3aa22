set(CURSES_NEED_NCURSES ON)
set(CURSES_NEED_WIDE ON)
find_package(Curses QUIET)
if(NOT CURSES_FOUND)
    return()
endif()

lapse_companion(top
    batch.c grid.c header.c help.c keys.c main.c misses.c runs.c screen.c sheet.c spans.c terminal.c threads.c tokens.c views.c
    watch.c)
target_compile_definitions(lapse_top PRIVATE NCURSES_WIDECHAR=1)
target_include_directories(lapse_top SYSTEM PRIVATE ${CURSES_INCLUDE_DIRS})
list(FILTER CURSES_LIBRARIES EXCLUDE REGEX "libformw?\\.")
target_link_libraries(lapse_top PRIVATE ${CURSES_LIBRARIES})
