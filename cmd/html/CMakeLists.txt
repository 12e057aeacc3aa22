include("${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")

# Each comes after those that it imports.
set(scripts units dom model sections widgets axes chart header findings tree flame latency utilisation heat moment
            deadlines balance phases gauges tokens gpu power run live main)
list(TRANSFORM scripts REPLACE ".+" "script/\\0.js")

lapse_embed(lapse_html_style html_style style.css)
lapse_embed(lapse_html_report_style html_report_style report.css)
lapse_embed(lapse_html_report_script html_report_script ${scripts})

add_library(lapse_html STATIC data.c data_incidents.c data_rows.c data_time.c page.c)
target_link_libraries(lapse_html PRIVATE lapse_cli lapse_html_style lapse_html_report_style lapse_html_report_script)
target_link_libraries(lapse_command PRIVATE lapse_html)

if(LAPSE_BENCH)
    add_executable(many_spans "${PROJECT_SOURCE_DIR}/bench/many_spans.c")
    target_link_libraries(many_spans PRIVATE lapse::lapse)
    set_target_properties(many_spans PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
endif()
