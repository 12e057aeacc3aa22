# For each toolkit that was found, a folder with a stand-in CUPTI and a stand-in driver of its version.
foreach(major ${toolkits})
    add_library(stand_in_cupti_${major} SHARED stand_in_cupti.c)
    add_library(stand_in_driver_${major} SHARED stand_in_driver.c)
    set_target_properties(stand_in_cupti_${major} PROPERTIES OUTPUT_NAME cupti SOVERSION ${major}
                          LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${major}/extras/CUPTI/lib64")
    set_target_properties(stand_in_driver_${major} PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                          LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${major}/driver")
    foreach(target stand_in_cupti_${major} stand_in_driver_${major})
        target_link_libraries(${target} PRIVATE lapse_cupti_headers_${major} Threads::Threads ${CMAKE_DL_LIBS})
    endforeach()
endforeach()

add_executable(cuda_player player.c)
target_link_libraries(cuda_player PRIVATE lapse Threads::Threads ${CMAKE_DL_LIBS})
