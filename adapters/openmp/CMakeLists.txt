target_sources(lapse_preload PRIVATE shim_binding.c shim_entries.c)

lapse_adapter(openmp gomp_tasks.c gomp_team.c muster.c names.c region.c)
target_link_libraries(lapse_openmp PRIVATE lapse lapse_symbols Threads::Threads ${CMAKE_DL_LIBS})
# LLVM's runtime unloads its tool when it shuts down, while the shim may still call this one.
target_link_options(lapse_openmp PRIVATE LINKER:-z,nodelete)
add_dependencies(lapse_command lapse_openmp)
install(TARGETS lapse_openmp LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/lapse")

# The header lies among clang's own, which no other compiler can use. So it is copied out.
file(GLOB clang_headers /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include)
find_file(LAPSE_OMP_TOOLS_HEADER omp-tools.h PATHS ${clang_headers})
if(LAPSE_OMP_TOOLS_HEADER)
    configure_file("${LAPSE_OMP_TOOLS_HEADER}" system/omp-tools.h COPYONLY)
    target_include_directories(lapse_openmp SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/system")
    target_sources(lapse_openmp PRIVATE ompt.c)
endif()

lapse_summarise("OpenMP on LLVM's runtime" LAPSE_OMP_TOOLS_HEADER libomp-dev)

# The tests compile these themselves, with each compiler. This target only gives the linter their options.
if(LAPSE_TESTS AND CMAKE_CXX_COMPILER)
    file(GLOB test_programs "${PROJECT_SOURCE_DIR}/tests/openmp/*.c*")
    add_library(openmp_test_programs OBJECT EXCLUDE_FROM_ALL ${test_programs})
    target_compile_options(openmp_test_programs PRIVATE -fopenmp)
    target_link_libraries(openmp_test_programs PRIVATE lapse)
endif()
