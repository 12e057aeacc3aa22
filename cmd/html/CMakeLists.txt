include("${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")

lapse_embed(lapse_html_style html_style style.css)
