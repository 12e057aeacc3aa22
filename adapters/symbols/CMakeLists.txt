# What gives names to code addresses: for the adapters, the shim and lapse-names.
include(CheckIncludeFile)

add_library(lapse_symbols STATIC dynamic.c image.c image_debug.c image_file.c lines.c objects.c spelling.c)
target_include_directories(lapse_symbols INTERFACE ..)
target_link_libraries(lapse_symbols PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(lapse_symbols PROPERTIES C_VISIBILITY_PRESET hidden)

check_include_file(elfutils/libdw.h LAPSE_HAVE_LIBDW)
if(LAPSE_HAVE_LIBDW)
    target_compile_definitions(lapse_symbols PRIVATE HAVE_LIBDW)
endif()
lapse_summarise("Line numbers of functions and OpenMP regions" LAPSE_HAVE_LIBDW libdw-dev)
