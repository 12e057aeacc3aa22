add_subdirectory(programs)
# Of a cross build, the native tests only run a program under an emulator.
if(NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(unit)
    add_subdirectory(e2e)
    add_subdirectory(fuzz)
endif()
