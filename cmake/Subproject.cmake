# For lapse as part of another project. What is set here holds for lapse's folders alone.

# project() gives its version to a parent that has none.
if(NOT ${CMAKE_PROJECT_NAME}_VERSION)
    foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
        unset(CMAKE_PROJECT_VERSION${part} CACHE)
    endforeach()
endif()

# Files have private names in common, and the command finds the adapters by name.
set(CMAKE_UNITY_BUILD OFF)
foreach(configuration ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER ${configuration} configuration)
    set(CMAKE_${configuration}_POSTFIX "")
endforeach()

# The hooks would call themselves.
string(REGEX REPLACE "-finstrument-functions[^ ]*" "" CMAKE_C_FLAGS "${CMAKE_C_FLAGS}")
get_directory_property(inherited_options COMPILE_OPTIONS)
string(REGEX REPLACE "-finstrument-functions[^ ;>]*" "" inherited_options "${inherited_options}")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${inherited_options}")

# A parent that chose nothing would get a recorder that is not optimised.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT " ${CMAKE_C_FLAGS};${inherited_options}" MATCHES "[ ;:]-O")
    add_compile_options(-O2)
endif()
