# Compilers, warnings and the layout of the build tree, which mirrors an installation.
include(CheckLanguage)

if(LAPSE_EXAMPLES OR LAPSE_TESTS)
    check_language(CXX)
    if(CMAKE_CXX_COMPILER)
        enable_language(CXX)
    endif()
endif()
if(LAPSE_FORTRAN)
    check_language(Fortran)
    if(CMAKE_Fortran_COMPILER)
        enable_language(Fortran)
    endif()
endif()
find_package(Threads REQUIRED)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # the static library is made with `ld -r`

file(RELATIVE_PATH LAPSE_ADAPTERS_FROM_COMMAND "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/lapse")
set(LAPSE_BUILD_BINDIR "${PROJECT_BINARY_DIR}/bin")
cmake_path(SET LAPSE_BUILD_ADAPTERS NORMALIZE "${LAPSE_BUILD_BINDIR}/${LAPSE_ADAPTERS_FROM_COMMAND}")
cmake_path(GET LAPSE_BUILD_ADAPTERS PARENT_PATH LAPSE_BUILD_LIBDIR)

add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_compile_options(
    -Wall -Wextra -pedantic
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wshadow;-Wconversion;-Wformat=2;-Wundef>"
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>"
    $<$<BOOL:${LAPSE_WERROR}>:-Werror>)

# From Skylake to Cascade Lake, a jump across such a boundary keeps its code out of the cache of decoded instructions.
set(LAPSE_PADDED_JUMPS -mbranches-within-32B-boundaries)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    string(PREPEND LAPSE_PADDED_JUMPS -Wa,)
endif()
include(CheckCCompilerFlag)
check_c_compiler_flag("-Werror ${LAPSE_PADDED_JUMPS}" LAPSE_CAN_PAD_JUMPS)
if(NOT LAPSE_CAN_PAD_JUMPS OR LAPSE_SANITIZE)
    set(LAPSE_PADDED_JUMPS "")
endif()

if(LAPSE_SANITIZE)
    # What is loaded into programs that were built without a sanitizer sets NO_SANITIZER.
    set(wanted "$<NOT:$<BOOL:$<TARGET_PROPERTY:NO_SANITIZER>>>")
    add_compile_options("$<${wanted}:-fsanitize=${LAPSE_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
    add_link_options("$<${wanted}:-fsanitize=${LAPSE_SANITIZE}>")
endif()

# Adds each folder in `parent` that has a build file of its own, in the order of their names.
function(lapse_add_components parent)
    file(GLOB files CONFIGURE_DEPENDS "${parent}/*/CMakeLists.txt")
    foreach(file ${files})
        cmake_path(GET file PARENT_PATH folder)
        add_subdirectory("${folder}")
    endforeach()
endfunction()

# Where to look for NVIDIA's headers: a toolkit that the user names, the one that scripts/setup.sh gets, the usual one.
set(LAPSE_CUDA_HINTS ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH}
    "${PROJECT_SOURCE_DIR}/build/tools/cuda/targets/${CMAKE_SYSTEM_PROCESSOR}-linux" /usr/local/cuda)

function(lapse_summarise feature condition package)
    if(${condition})
        message(STATUS "lapse: ${feature}: yes")
    else()
        message(STATUS "lapse: ${feature}: no (Debian package: ${package})")
    endif()
endfunction()
