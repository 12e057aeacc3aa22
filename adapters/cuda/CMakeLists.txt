# Each toolkit of version 12 or later that has CUPTI's headers, and its own that those include. The first is used.
set(toolkits "")
set(roots ${LAPSE_CUDA_HINTS})
if(NOT CMAKE_CROSSCOMPILING)
    list(APPEND roots /usr)
endif()
foreach(root ${roots})
    foreach(cupti_root "${root}" "${root}/extras/CUPTI")
        if(EXISTS "${cupti_root}/include/cupti_activity.h" AND EXISTS "${root}/include/crt/host_defines.h"
           AND EXISTS "${root}/include/cuda.h")
            file(STRINGS "${root}/include/cuda.h" line REGEX "^#define CUDA_VERSION ")
            string(REGEX REPLACE "[^0-9]*([0-9]+)[0-9][0-9][0-9].*" "\\1" major "${line}")
            if(major GREATER_EQUAL 12 AND NOT major IN_LIST toolkits)
                list(APPEND toolkits ${major})
                set(cupti_root_${major} "${cupti_root}")
                add_library(lapse_cupti_headers_${major} INTERFACE)
                target_include_directories(lapse_cupti_headers_${major} SYSTEM INTERFACE
                                           "${cupti_root}/include" "${root}/include")
            endif()
        endif()
    endforeach()
endforeach()
set(first "")
if(toolkits)
    list(GET toolkits 0 first)
endif()
lapse_summarise(CUDA toolkits "libcupti-dev 12 or later, or set CUDAToolkit_ROOT")

# `lapse run` and `lapse doctor` look for the driver and for CUPTI just as the adapter does.
add_library(lapse_cuda_search OBJECT search.c)
set_target_properties(lapse_cuda_search PROPERTIES C_VISIBILITY_PRESET hidden)
# A package for other machines keeps no path of this one.
set(build_cupti_root "$<$<NOT:$<BOOL:${CMAKE_SKIP_INSTALL_RPATH}>>:${cupti_root_${first}}>")
target_compile_definitions(lapse_cuda_search PRIVATE "BUILD_CUPTI_ROOT=\"${build_cupti_root}\"")
target_sources(lapse_command PRIVATE $<TARGET_OBJECTS:lapse_cuda_search>)
target_include_directories(lapse_command PRIVATE ..)
target_link_libraries(lapse_command PRIVATE ${CMAKE_DL_LIBS})

if(NOT toolkits)
    return()
endif()

lapse_adapter(cuda calls.c collector.c injection.c launches.c library.c overlap.c records.c stretches.c waits.c)
target_link_libraries(lapse_cuda PRIVATE lapse lapse_cuda_search lapse_cupti_headers_${first}
                      Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(lapse_cuda PRIVATE LINKER:-z,nodelete)
add_dependencies(lapse_command lapse_cuda)
install(TARGETS lapse_cuda LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/lapse")

if(LAPSE_TESTS AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory("${PROJECT_SOURCE_DIR}/tests/cuda" "${PROJECT_BINARY_DIR}/tests/cuda")
endif()
