/* What the fuzz targets share. They are all in one program, which runs in an empty folder of its own. */
#ifndef LAPSE_TESTS_FUZZ_H
#define LAPSE_TESTS_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "format/seal.h"

struct target {
    const char *name;
    void (*prepare)(void); /* once; it adds the seeds */
    /* A NUL follows the input. */
    void (*run)(const char *input, size_t length);
    bool takes_profile; /* so a mutation must keep the checksums sound */
};

void target_register(struct target target);

#define TARGET(name, prepare, takes_profile)                                          \
    static void fuzz_##name(const char *input, size_t length);                        \
    __attribute__((constructor)) static void add_##name(void)                         \
    {                                                                                 \
        target_register((struct target){#name, prepare, fuzz_##name, takes_profile}); \
    }                                                                                 \
    static void fuzz_##name(const char *input, size_t length __attribute__((unused)))

_Noreturn void fail_at(const char *file, int line, const char *condition);

#define REQUIRE(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition))

/* main.c */

void seed_add(const void *bytes, size_t length);
void seed_add_texts(const char *const *texts, size_t count);
void seed_add_file(const char *path);

/* rig.c */

void put_file(const char *path, const void *bytes, size_t length);

/* Empty if there is no such file. Free it. */
struct buffer get_file(const char *path);

void remove_tree(const char *path);

/* Cuts `*rest` at the next `divider`, and returns a copy of what came before it. Free that. */
char *take_part(const char **rest, char divider);

/* Runs a subcommand in this process, with the NULL-ended words, and returns its exit status. */
int run_words(const struct command *command, const char *const *words);

#define RUN(command, ...) run_words(&command##_command, (const char *const[]){__VA_ARGS__, NULL})

/* What the last subcommand printed. It lasts until the next call. */
struct buffer *printed(void);

/* Runs `program` in a child, where ids start from `seed`. */
void run_in_child(void (*program)(void), uint64_t seed);

/* checks.c: none of these uses the product's own code. */

bool is_utf8(const char *text, size_t length);

/* UTF-8 with no control character but those in `allowed`. */
bool is_printable(const struct buffer *text, const char *allowed);

bool is_json(struct buffer *text);

/* mutate.c */

size_t mutate_profile(char *bytes, size_t length, size_t most, uint64_t seed);

/* libFuzzer's own. */
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t most);

/* programs.c */

/* Writes NAME.lapse for tree, realtime, llm, gpu, kokkos, energy and job, and adds each as a seed if asked. */
void record_profiles(bool as_seeds);

/* Writes tree.lapse as another run, whose times differ a little. */
void record_again(uint64_t seed);

/* Starts to record in this process, and uses every sort of record. Returns a descriptor of the segment. */
struct segment_file record_here(void);

#endif
