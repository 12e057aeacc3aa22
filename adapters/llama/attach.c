/* Finds out what the loaded llama.cpp offers, puts the hooks in place, and says what is off. */
#include "attach.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "graphs.h"
#include "nodes.h"
#include "slots.h"
#include "steps.h"

struct runtime real;

typedef void any_function(void);

struct symbol {
    const char *names[2]; /* the newer first */
    size_t offset;
    any_function *hook;
    enum stage {
        CALLED,
        FOR_TOKENS,
        FOR_NODES,
        FOR_OPENMP_WAITS,
        FOR_OWN_WAITS
    } stage;
};

#define OFFSET(member) offsetof(struct runtime, member)
#define USED(name)                          \
    {                                       \
        {#name}, OFFSET(name), NULL, CALLED \
    }
#define HOOKED(stage, name)                                       \
    {                                                             \
        {#name}, OFFSET(name), (any_function *)hook_##name, stage \
    }
#define HOOKED_AS(stage, member, ...)                                       \
    {                                                                       \
        {__VA_ARGS__}, OFFSET(member), (any_function *)hook_##member, stage \
    }

/* A binding that calls the C functions through dlsym() passes their slots by, but they call the C++ methods. */
static const struct symbol symbols[] = {
    HOOKED(FOR_TOKENS, llama_decode),
    HOOKED(FOR_TOKENS, llama_encode),
    HOOKED_AS(FOR_TOKENS, decode_method, "_ZN13llama_context6decodeERK11llama_batch",
              "_ZN13llama_context6decodeER11llama_batch"),
    HOOKED_AS(FOR_TOKENS, encode_method, "_ZN13llama_context6encodeERK11llama_batch",
              "_ZN13llama_context6encodeER11llama_batch"),
    HOOKED(FOR_TOKENS, llama_set_warmup),
    HOOKED_AS(FOR_TOKENS, warmup_method, "_ZN13llama_context10set_warmupEb"),
    HOOKED(FOR_TOKENS, llama_free),
    HOOKED_AS(FOR_TOKENS, destructor, "_ZN13llama_contextD1Ev"),
    HOOKED(FOR_TOKENS, llama_memory_clear),
    HOOKED_AS(FOR_TOKENS, older_clear, "llama_kv_self_clear", "llama_kv_cache_clear"),
    HOOKED(FOR_TOKENS, llama_memory_seq_cp),
    HOOKED(FOR_TOKENS, llama_memory_seq_add),
    HOOKED(FOR_TOKENS, ggml_backend_sched_graph_compute_async),
    HOOKED(FOR_TOKENS, ggml_backend_sched_synchronize),
    HOOKED(FOR_TOKENS, ggml_backend_graph_compute_async),
    HOOKED(FOR_TOKENS, ggml_backend_synchronize),
    HOOKED(FOR_TOKENS, ggml_graph_compute),
    HOOKED(FOR_NODES, ggml_cpu_extra_compute_forward),
    HOOKED_AS(FOR_NODES, fused_norm, "ggml_compute_forward_rms_norm_mul_fused"),
    HOOKED_AS(FOR_OPENMP_WAITS, gomp_barrier, "GOMP_barrier"),
    HOOKED_AS(FOR_OPENMP_WAITS, kmpc_barrier, "__kmpc_barrier"),
    HOOKED(FOR_OWN_WAITS, ggml_barrier),
    USED(llama_get_model),
    USED(llama_model_desc),
    USED(llama_get_memory),
    USED(llama_memory_seq_pos_max),
    USED(ggml_backend_name),
    USED(ggml_graph_n_nodes),
    USED(ggml_graph_node),
    USED(ggml_op_desc),
    USED(ggml_get_name),
    USED(ggml_type_name),
    USED(ggml_nelements),
};

#define SYMBOLS (sizeof symbols / sizeof *symbols)

/* All of this is the lock's. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct redirection found[SYMBOLS];
static symbol_finder *find;

#define FOUND(member) found_at(OFFSET(member))

static const struct redirection *found_at(size_t offset)
{
    size_t index = 0;

    while (symbols[index].offset != offset)
        index++;
    return &found[index];
}

/* ggml's CPU code may be a plugin, whose OpenMP runtime is its own affair. */
static void find_symbols(const void *caller)
{
    for (size_t index = 0; index < SYMBOLS; index++) {
        const struct symbol *symbol = &symbols[index];
        const void *from = symbol->stage == FOR_OPENMP_WAITS ? FOUND(ggml_graph_compute)->from : caller;

        for (size_t name = 0; name < 2 && symbol->names[name] && !found[index].from; name++) {
            found[index].symbol = symbol->names[name];
            found[index].from = find(symbol->names[name], from);
        }
        memcpy((char *)&real + symbol->offset, &found[index].from, sizeof found[index].from);
        if (found[index].from)
            memcpy(&found[index].to, &symbol->hook, sizeof found[index].to);
    }
}

/* Returns how many slots it changed. */
static unsigned hook_stage(enum stage stage, const void *within)
{
    struct redirection list[SYMBOLS + 1] = {{0}};
    size_t count = 0;
    unsigned slots = 0;

    for (size_t index = 0; index < SYMBOLS; index++)
        if (symbols[index].stage == stage)
            list[count++] = (struct redirection){
                found[index].symbol, stage == FOR_OPENMP_WAITS ? NULL : found[index].from, found[index].to, 0};
    slots_redirect(list, within, find);
    while (count > 0)
        slots += list[--count].slots;
    return slots;
}

/* Has llama.cpp make two batches, and looks at where it puts what. */
static bool knows_batches(const void *caller)
{
    void *addresses[] = {find("llama_batch_get_one", caller), find("llama_batch_init", caller),
                         find("llama_batch_free", caller)};
    struct {
        struct roomy_batch (*get_one)(int32_t *, int32_t, int32_t, int32_t);
        struct roomy_batch (*init)(int32_t, int32_t, int32_t);
        void (*free)(struct roomy_batch);
    } make;
    int32_t tokens[3] = {0};

    if (!addresses[0] || !addresses[1] || !addresses[2])
        return false;
    memcpy(&make, addresses, sizeof make);

    struct llama_batch one = make.get_one(tokens, 3, 0, 0).batch;

    if (one.n_tokens != 3 || one.token != tokens || one.embd || one.pos || one.n_seq_id || one.seq_id || one.logits)
        return false;

    struct roomy_batch made = make.init(1, 0, 1);
    const struct llama_batch *full = &made.batch;
    bool known = full->token && !full->embd && full->pos && full->n_seq_id && full->seq_id && full->logits;

    make.free(made);
    return known;
}

static bool has_argument(const char *wanted)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    char *argument = NULL;
    size_t capacity = 0;
    bool has = false;

    while (file && !has && getdelim(&argument, &capacity, '\0', file) > 0)
        has = strcmp(argument, wanted) == 0;
    free(argument);
    if (file)
        fclose(file);
    return has;
}

static bool program_is(const char *name)
{
    return strncmp(program_invocation_short_name, name, strlen(name)) == 0;
}

static bool variable_is(const char *name, const char *const *words)
{
    const char *value = secure_getenv(name);
    char word[8] = "";

    for (bool set = value && sscanf(value, "%7s", word) == 1; set && *words; words++)
        if (strcasecmp(word, *words) == 0)
            return true;
    return false;
}

static void learn_version(const void *caller)
{
    bool wants_operators = variable_is("LAPSE_LLM_OPS", (const char *const[]){"1", "yes", "on", "true", NULL});

    find_symbols(caller);
    real.knows_batches = knows_batches(caller);
    real.sees_reads = real.ggml_backend_sched_synchronize && real.ggml_backend_sched_graph_compute_async;
    real.prompts_come_whole = program_is("llama-batched-bench");
    real.first_run_is_warm_up = (real.llama_memory_clear && real.llama_get_memory) || real.older_clear;
    real.first_run_is_warm_up &= real.prompts_come_whole || (program_is("llama-bench") && !has_argument("--no-warmup"));
    real.times_operators =
        wants_operators && real.ggml_graph_n_nodes && real.ggml_graph_node && real.ggml_op_desc && real.ggml_get_name;
    real.times_nodes = real.times_operators && real.ggml_graph_compute && real.ggml_cpu_extra_compute_forward;
    nodes_start(variable_is("LAPSE_CLOCK", (const char *const[]){"system", NULL}));
    if (!real.knows_batches)
        lapse_note("This version of llama.cpp lays out its batches in a way that lapse does not know. Its steps are "
                   "timed, but their tokens are not counted, and prefill is not told from decode.");
    if (!real.sees_reads)
        lapse_note("This version of llama.cpp waits for its devices in a way that lapse does not know, so a step on a "
                   "GPU is timed only to the end of its call.");
    if (wants_operators && !real.times_nodes)
        lapse_note("This version of ggml lacks functions that lapse needs, so operators on the CPU are not timed.");
}

/* ggml's threads meet hundreds of times in a token. As OpenMP spans, that would slow the token and tell little. */
static void bypass_openmp_adapter(const void *cpu_code)
{
    struct redirection list[] = {{.symbol = "GOMP_parallel"}, {.symbol = "GOMP_barrier"}, {0}};

    for (struct redirection *entry = list; entry->symbol; entry++)
        entry->to = find(entry->symbol, cpu_code);
    slots_redirect(list, cpu_code, find);
}

static void hook_cpu_code(void)
{
    const void *cpu_code = FOUND(ggml_graph_compute)->from;

    if (!cpu_code)
        return;
    bypass_openmp_adapter(cpu_code);
    if (!real.times_nodes)
        return;
    /* clang inlines ggml's own barrier, so OpenMP's is preferred where ggml uses that. */
    if (hook_stage(FOR_OPENMP_WAITS, cpu_code) == 0)
        hook_stage(FOR_OWN_WAITS, cpu_code);
    hook_stage(FOR_NODES, cpu_code);
}

void lapse_llama_attach(const void *caller, symbol_finder *finder)
{
    if (!lapse_recording())
        return;
    pthread_mutex_lock(&lock);
    if (!find) {
        find = finder;
        learn_version(caller);
        hook_cpu_code();
    }
    if (find("llama_decode", caller) != FOUND(llama_decode)->from)
        lapse_note("The program loaded a second copy of llama.cpp. Only the first is recorded.");
    else if (slots_are_new())
        hook_stage(FOR_TOKENS, NULL);
    pthread_mutex_unlock(&lock);
}
