/* What the shim and the adapters share. The shim knows no MPI's types, so both pass every argument as a word: each is
 * an integer or a pointer, and on a 64-bit system takes one register or stack slot whatever its type. */
#ifndef LAPSE_ADAPTERS_MPI_BINDING_H
#define LAPSE_ADAPTERS_MPI_BINDING_H

#include <stdbool.h>
#include <stdint.h>

typedef void *word;
typedef void any_function(void);

#define LIST(...) __VA_ARGS__

/* WORDS(a, b) is `word a, word b`. */
#define WORDS(...) EACH(AS_WORD, __VA_ARGS__)
#define AS_WORD(name) word name

#define EACH(apply, ...)                                                                                        \
    FIFTEENTH(__VA_ARGS__, EACH_14, EACH_13, EACH_12, EACH_11, EACH_10, EACH_9, EACH_8, EACH_7, EACH_6, EACH_5, \
              EACH_4, EACH_3, EACH_2, EACH_1, )                                                                 \
    (apply, __VA_ARGS__)
#define FIFTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, fifteenth, ...) fifteenth
#define EACH_1(apply, last) apply(last)
#define EACH_2(apply, first, ...) apply(first), EACH_1(apply, __VA_ARGS__)
#define EACH_3(apply, first, ...) apply(first), EACH_2(apply, __VA_ARGS__)
#define EACH_4(apply, first, ...) apply(first), EACH_3(apply, __VA_ARGS__)
#define EACH_5(apply, first, ...) apply(first), EACH_4(apply, __VA_ARGS__)
#define EACH_6(apply, first, ...) apply(first), EACH_5(apply, __VA_ARGS__)
#define EACH_7(apply, first, ...) apply(first), EACH_6(apply, __VA_ARGS__)
#define EACH_8(apply, first, ...) apply(first), EACH_7(apply, __VA_ARGS__)
#define EACH_9(apply, first, ...) apply(first), EACH_8(apply, __VA_ARGS__)
#define EACH_10(apply, first, ...) apply(first), EACH_9(apply, __VA_ARGS__)
#define EACH_11(apply, first, ...) apply(first), EACH_10(apply, __VA_ARGS__)
#define EACH_12(apply, first, ...) apply(first), EACH_11(apply, __VA_ARGS__)
#define EACH_13(apply, first, ...) apply(first), EACH_12(apply, __VA_ARGS__)
#define EACH_14(apply, first, ...) apply(first), EACH_13(apply, __VA_ARGS__)

enum call {
#define TIMED(Name, ...) CALL_##Name,
#define SIZED TIMED
#define RECEIVING TIMED
#define NAMING TIMED
#define LIFETIME TIMED
#include "calls.def"
    CALLS
};

enum language {
    LANGUAGE_C,
    LANGUAGE_F77, /* mpif.h and the module mpi */
    LANGUAGE_F08,
    LANGUAGES
};

struct mpi_adapter {
    /* Comes first, once. `may_finalize` is false if another tool must see MPI_Finalize. */
    void (*start)(bool may_finalize);
    /* Returns a wrapper that records `call` and passes it to `next`. Thread-safe. */
    any_function *(*wrap)(enum call call, enum language language, any_function *next);
};

extern __attribute__((visibility("default"))) const struct mpi_adapter lapse_mpi_adapter;

#endif
