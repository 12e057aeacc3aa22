/* What timing adds to a token of llama.cpp: llama_cost MODEL THREADS SECONDS [callback].
 *
 * One context generates in short blocks, in turns with and without. Under `lapse run`, without is as if lapse were not
 * there: every slot that the adapter changed is put back. With `callback`, it is llama.cpp's own evaluation callback
 * that is turned on and off. Prints the medians of each pair of blocks, in nanoseconds a token. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <llama.h>

#include "median.h"

#define SETTLING_TOKENS 2
#define BLOCK_TOKENS 7
#define MOST_SLOTS 65536

static struct slot {
    void **address, *plain, *hooked;
} slots[MOST_SLOTS];
static size_t slot_count;
static bool callback_on;
static double callback_ns;

static double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int note_slots(struct dl_phdr_info *object, size_t size, void *unused)
{
    bool ours = !*object->dlpi_name || strstr(object->dlpi_name, "/libllama") || strstr(object->dlpi_name, "/libggml");

    (void)size, (void)unused;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; ours && part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        void **start = (void **)(object->dlpi_addr + part->p_vaddr); /* NOLINT(performance-no-int-to-ptr) */

        for (size_t at = 0; part->p_type == PT_GNU_RELRO && at < part->p_memsz / sizeof *start; at++)
            if (slot_count < MOST_SLOTS)
                slots[slot_count++] = (struct slot){start + at, start[at], NULL};
    }
    return 0;
}

static void keep_changed_slots(void)
{
    size_t kept = 0, page_bytes = (size_t)getpagesize();

    for (struct slot *slot = slots; slot < slots + slot_count; slot++) {
        if (*slot->address != slot->plain) {
            mprotect((char *)slot->address - (uintptr_t)slot->address % page_bytes, page_bytes, PROT_READ | PROT_WRITE);
            slots[kept++] = (struct slot){slot->address, slot->plain, *slot->address};
        }
    }
    slot_count = kept;
}

/* The OpenMP adapter is no part of a run without lapse either. */
static void bypass_shim(void)
{
    for (struct slot *slot = slots; slot < slots + slot_count; slot++) {
        Dl_info plain;

        if (dladdr(slot->plain, &plain) && plain.dli_sname && strstr(plain.dli_fname, "liblapse-preload"))
            slot->plain = dlsym(dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD), plain.dli_sname);
    }
}

static void turn(bool on)
{
    callback_on = on;
    for (struct slot *slot = slots; slot < slots + slot_count; slot++)
        *slot->address = on ? slot->hooked : slot->plain;
}

static bool time_node(struct ggml_tensor *tensor, bool ask, void *unused)
{
    (void)tensor, (void)unused;
    if (!ask)
        callback_ns = now_ns();
    return !ask || callback_on;
}

static double block_ns(struct llama_context *context, bool on)
{
    double times[SETTLING_TOKENS + BLOCK_TOKENS];
    llama_token token = 300;

    turn(on);
    llama_memory_clear(llama_get_memory(context), false);
    for (size_t at = 0; at < SETTLING_TOKENS + BLOCK_TOKENS; at++) {
        double begin_ns = now_ns();

        if (llama_decode(context, llama_batch_get_one(&token, 1)) != 0)
            exit(EXIT_FAILURE);
        llama_synchronize(context);
        times[at] = now_ns() - begin_ns;
    }
    return median(times + SETTLING_TOKENS, BLOCK_TOKENS);
}

int main(int count, char **arguments)
{
    if (count < 4)
        return EXIT_FAILURE;

    struct llama_context_params params = llama_context_default_params();

    llama_backend_init();

    struct llama_model *model = llama_model_load_from_file(arguments[1], llama_model_default_params());

    params.n_ctx = 256;
    params.n_threads = params.n_threads_batch = atoi(arguments[2]);
    params.cb_eval = count > 4 ? time_node : NULL;
    dl_iterate_phdr(note_slots, NULL);

    struct llama_context *context = llama_init_from_model(model, params);

    keep_changed_slots();
    bypass_shim();
    if (count == 4 && slot_count == 0) {
        fputs("nothing is hooked: run this under lapse\n", stderr);
        return EXIT_FAILURE;
    }
    double end_ns = now_ns() + atof(arguments[3]) * 1e9;

    for (bool first_on = false; now_ns() < end_ns; first_on = !first_on) {
        double first_ns = block_ns(context, first_on), second_ns = block_ns(context, !first_on);

        printf("%.0f %.0f\n", first_on ? second_ns : first_ns, first_on ? first_ns : second_ns);
    }
    return EXIT_SUCCESS;
}
