lapse_companion(names choice.c gather.c main.c title.c)
target_link_libraries(lapse_names PRIVATE lapse_symbols)
