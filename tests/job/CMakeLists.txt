set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/job")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/job")

add_library(job_shifted_clock MODULE shifted_clock.c)
target_link_libraries(job_shifted_clock PRIVATE ${CMAKE_DL_LIBS})

add_executable(job_lone_rank lone_rank.c)
target_link_libraries(job_lone_rank PRIVATE lapse)

add_custom_target(job_test_programs DEPENDS job_shifted_clock job_lone_rank)
foreach(adapter IN LISTS LAPSE_MPI_ADAPTERS)
    string(REPLACE lapse_ "" mpi ${adapter})
    add_executable(job_${mpi} ranks.c)
    target_link_libraries(job_${mpi} PRIVATE PkgConfig::LAPSE_${mpi} lapse)
    add_dependencies(job_test_programs job_${mpi})
endforeach()
