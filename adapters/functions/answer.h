/* What lapse-names writes for the adapter. It reads the object's file on its standard input, and is run as one of
 *
 *   lapse-names functions FROM TO OBJECT INCLUDED EXCLUDED     the functions that start between two offsets
 *   lapse-names catch OFFSET                                   how many inlined calls are open at a catch clause
 *
 * Offsets are in hex. An answer is the header, the functions in order of offset, and their texts. */
#ifndef LAPSE_FUNCTIONS_ANSWER_H
#define LAPSE_FUNCTIONS_ANSWER_H

#include <stdbool.h>
#include <stdint.h>

/* A text is given as its distance from the start of the answer, or 0 for none. */
struct named_function {
    uint64_t offset;
    uint32_t name; /* none if the function is to have no span */
    uint32_t file, line;
    bool lacks_symbol;
};

struct answer {
    uint32_t bytes, count;
    uint32_t why_no_lines;
    uint32_t inlined_depth;
    bool has_code_of_clang;
    struct named_function functions[];
};

#endif
