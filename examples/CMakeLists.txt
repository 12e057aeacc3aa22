set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE lapse::lapse)

add_executable(tokens tokens.c)
target_link_libraries(tokens PRIVATE lapse::lapse)

add_executable(radio radio.c)
target_link_libraries(radio PRIVATE lapse::lapse Threads::Threads)

if(CMAKE_CXX_COMPILER)
    add_executable(pool pool.cpp)
    target_link_libraries(pool PRIVATE lapse::lapse Threads::Threads)
    set_target_properties(pool PROPERTIES CXX_STANDARD 11)
endif()

if(TARGET lapse::fortran)
    add_executable(jacobi jacobi.f90)
    target_link_libraries(jacobi PRIVATE lapse::fortran)
endif()

if(LAPSE_TRILINOS)
    find_package(MPI REQUIRED COMPONENTS CXX)
    find_path(TRILINOS_INCLUDE_DIR Tpetra_Core.hpp PATH_SUFFIXES trilinos REQUIRED)

    # It knows nothing of lapse.
    add_executable(trilinos_cg trilinos_cg.cpp)
    target_include_directories(trilinos_cg SYSTEM PRIVATE "${TRILINOS_INCLUDE_DIR}")
    target_compile_options(trilinos_cg PRIVATE -g0)
    set(parts belostpetra belos tpetra tpetraclassic kokkoskernels teuchoscomm teuchosparameterlist teuchosnumerics
              teuchoskokkoscompat teuchoscore kokkoscontainers kokkoscore)
    list(TRANSFORM parts PREPEND trilinos_)
    target_link_libraries(trilinos_cg PRIVATE ${parts} MPI::MPI_CXX)
    set_target_properties(trilinos_cg PROPERTIES CXX_STANDARD 17)
endif()
