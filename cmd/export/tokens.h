/* What the two files of inference figures say alike. */
#ifndef LAPSE_CMD_TOKENS_H
#define LAPSE_CMD_TOKENS_H

#define HOW_TO_RECORD_STEPS "record a llama.cpp program that generates text, or one that uses lapse/llm.h"
#define NO_CPU_TIME                                                                                                 \
    "the engine did not give every step's time on the CPU, which this format needs; `lapse report --json` has the " \
    "rest"

#endif
