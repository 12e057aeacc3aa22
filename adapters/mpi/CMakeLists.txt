# The wrappers pass arguments as 64-bit words, and the shim's entries rely on glibc's symbol versions.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h LAPSE_HAVE_GLIBC)
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR NOT LAPSE_HAVE_GLIBC)
    message(STATUS "lapse: MPI: no (needs a 64-bit system with glibc)")
    return()
endif()

# The shim has its entries even if no adapter is built, so that the report can say what is missing.
target_sources(lapse_preload PRIVATE shim_choice.c shim_entries.c shim_lookup.c shim_notes.c shim_rivals.c)
target_compile_definitions(lapse_preload PRIVATE LAPSE_SONAME="$<TARGET_SONAME_FILE_NAME:lapse>")
target_link_options(lapse_preload BEFORE PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/shim.map")
set_property(TARGET lapse_preload APPEND PROPERTY LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/shim.map")

file(GLOB job_sources CONFIGURE_DEPENDS job*.c)
set(LAPSE_MPI_ADAPTERS "")
if(NOT CMAKE_CROSSCOMPILING)
    find_package(PkgConfig QUIET)
endif()

# FindMPI finds only one MPI, so pkg-config is asked for each. PkgConfig::LAPSE_${name} is for programs to link to.
function(lapse_mpi_adapter name module)
    if(PKG_CONFIG_FOUND AND NOT CMAKE_CROSSCOMPILING)
        pkg_check_modules(LAPSE_${name} QUIET IMPORTED_TARGET GLOBAL ${module} ${ARGN})
    endif()
    if(NOT TARGET PkgConfig::LAPSE_${name})
        return()
    endif()
    lapse_adapter(${name} bytes.c lifetime.c wrappers.c ${job_sources})
    target_include_directories(lapse_${name} SYSTEM PRIVATE ${LAPSE_${name}_INCLUDE_DIRS})
    target_compile_options(lapse_${name} PRIVATE -fexceptions -fno-plt)
    target_link_libraries(lapse_${name} PRIVATE lapse Threads::Threads)
    add_dependencies(lapse_command lapse_${name})
    install(TARGETS lapse_${name} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/lapse")
    set(LAPSE_MPI_ADAPTERS ${LAPSE_MPI_ADAPTERS} lapse_${name} PARENT_SCOPE)
endfunction()

lapse_mpi_adapter(openmpi ompi-c>=3 ompi-c<6)
lapse_mpi_adapter(mpich mpich>=3.2)
lapse_summarise("Open MPI" "TARGET;lapse_openmpi" "libopenmpi-dev and pkgconf")
lapse_summarise("MPICH" "TARGET;lapse_mpich" "libmpich-dev and pkgconf")

include("${CMAKE_CURRENT_SOURCE_DIR}/job.cmake" OPTIONAL)
