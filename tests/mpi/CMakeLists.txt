set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/mpi")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/mpi")
add_custom_target(mpi_test_programs ALL)

# `kind` is PROGRAM, SHARED or MODULE.
function(mpi_test_target name kind)
    cmake_parse_arguments(PARSE_ARGV 2 its "" "" "FROM;WITH")
    if(kind STREQUAL PROGRAM)
        add_executable(${name} ${its_FROM})
    else()
        add_library(${name} ${kind} ${its_FROM})
    endif()
    target_link_libraries(${name} PRIVATE ${its_WITH} ${CMAKE_DL_LIBS})
    add_dependencies(mpi_test_programs ${name})
endfunction()

# Each MPI's own compiler knows where its modules are. Debian names them mpifort.openmpi and mpifort.mpich.
function(mpi_fortran_program mpi interface)
    set(program "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${mpi}_${interface}")
    add_custom_command(OUTPUT "${program}" DEPENDS sentinels.F90 VERBATIM
                       COMMAND "${LAPSE_${mpi}_FORTRAN}" -w -fallow-argument-mismatch -DUSE_${interface} -o "${program}"
                               "${CMAKE_CURRENT_SOURCE_DIR}/sentinels.F90")
    add_custom_target(${mpi}_${interface}_program DEPENDS "${program}")
    add_dependencies(mpi_test_programs ${mpi}_${interface}_program)
endfunction()

mpi_test_target(mpi_host PROGRAM FROM host.c)
mpi_test_target(mpi_optional PROGRAM FROM optional.c)
mpi_test_target(mpi_probe SHARED FROM probe.c)
mpi_test_target(mpi_probing PROGRAM FROM optional.c probe.c)
mpi_test_target(mpi_with_probe PROGRAM FROM optional.c WITH -Wl,--no-as-needed mpi_probe)
target_link_options(mpi_probing PRIVATE LINKER:-z,relro,-z,now,--hash-style=sysv)
mpi_test_target(mpi_stranger SHARED FROM stranger.c)
set_target_properties(mpi_stranger PROPERTIES OUTPUT_NAME mpi SOVERSION 40
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/stranger")

foreach(adapter IN LISTS LAPSE_MPI_ADAPTERS)
    string(REPLACE lapse_ "" mpi ${adapter})
    set(libraries PkgConfig::LAPSE_${mpi} lapse Threads::Threads)
    mpi_test_target(${mpi}_calls PROGRAM FROM calls.c WITH ${libraries})
    mpi_test_target(${mpi}_module MODULE FROM calls.c WITH ${libraries})
    mpi_test_target(${mpi}_probe MODULE FROM probe.c WITH -Wl,--no-as-needed PkgConfig::LAPSE_${mpi})
    target_compile_definitions(${mpi}_probe PRIVATE run=main)
    mpi_test_target(${mpi}_tool SHARED FROM tool.c WITH PkgConfig::LAPSE_${mpi})
    mpi_test_target(${mpi}_with_shared_tool PROGRAM FROM calls.c WITH ${mpi}_tool ${libraries})
    mpi_test_target(${mpi}_with_own_tool PROGRAM FROM calls.c tool.c WITH ${libraries})

    find_program(LAPSE_${mpi}_FORTRAN mpifort.${mpi})
    if(LAPSE_${mpi}_FORTRAN AND CMAKE_Fortran_COMPILER)
        foreach(interface mpif mpi mpi_f08)
            mpi_fortran_program(${mpi} ${interface})
        endforeach()
    endif()
endforeach()
