# lapse_embed(LIBRARY SYMBOL FILE...) makes a static library with `const char SYMBOL[]`: the files' text, joined.
# JavaScript modules are joined into one, so their imports of each other are left out. List the imported ones first.
function(lapse_embed library symbol)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c")
    add_custom_command(
        OUTPUT "${source}"
        COMMAND "${CMAKE_COMMAND}" "-Dsource=${source}" "-Dsymbol=${symbol}" "-Dfiles=${ARGN}"
                -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
        DEPENDS ${ARGN} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        VERBATIM)
    add_library(${library} STATIC "${source}")
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
    set(joined "")
    foreach(file ${files})
        file(READ "${file}" text)
        if(file MATCHES "\\.js$")
            string(REGEX REPLACE "import {[^}]*} from \"[^\"]*\";\n" "" text "${text}")
        endif()
        string(APPEND joined "${text}")
    endforeach()
    # Characters, since C promises no string longer than 4,095.
    string(HEX "${joined}" digits)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${digits}")
    file(WRITE "${source}" "const char ${symbol}[] = {${characters} 0};\n")
endif()
