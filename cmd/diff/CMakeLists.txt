target_sources(lapse_command PRIVATE html.c json.c markdown.c sides.c text.c wording.c write.c)
target_link_libraries(lapse_command PRIVATE lapse_html_style)

if(LAPSE_BENCH)
    add_executable(diff_subject "${PROJECT_SOURCE_DIR}/bench/diff_subject.c")
    target_link_libraries(diff_subject PRIVATE lapse::lapse)
    set_target_properties(diff_subject PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
endif()
