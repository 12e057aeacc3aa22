function(lapse_adapter name)
    add_library(lapse_${name} MODULE ${ARGN})
    set_target_properties(lapse_${name} PROPERTIES OUTPUT_NAME lapse-${name} C_VISIBILITY_PRESET hidden
                          LIBRARY_OUTPUT_DIRECTORY "${LAPSE_BUILD_ADAPTERS}" INSTALL_RPATH "$ORIGIN/..")
endfunction()

lapse_adapter(kokkos kokkos/memory.c kokkos/sections.c kokkos/spans.c)
target_link_libraries(lapse_kokkos PRIVATE lapse Threads::Threads)

lapse_adapter(preload preload/preload.c)
target_link_libraries(lapse_preload PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(lapse_preload PROPERTIES NO_SANITIZER ON)

add_dependencies(lapse_command lapse_kokkos lapse_preload)

lapse_add_components(.)
