# The shim is built with no sanitizer, so it has its own copies of what it shares.
target_sources(lapse_preload PRIVATE shim_lookup.c shim_notes.c weak_needs.c ../symbols/dynamic.c ../symbols/objects.c)
target_include_directories(lapse_preload PRIVATE ..)
target_compile_definitions(lapse_preload PRIVATE LAPSE_SONAME="$<TARGET_SONAME_FILE_NAME:lapse>")
