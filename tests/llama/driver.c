/* Uses llama.cpp in ways that its own programs do not: driver MODEL SCENARIO. Prints what it generates. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <llama.h>

#ifdef ADDED_LINES
#include ADDED_LINES
#define llama_decode timed_decode
#endif

#define LONG_PAUSE_NS 400000000

static struct llama_model *model;
static unsigned long callbacks;

static bool watch_node(struct ggml_tensor *tensor, bool ask, void *unused)
{
    (void)unused;
    callbacks = callbacks * 31 + (ask ? 1 : (unsigned long)tensor->op);
    return true;
}

static struct llama_context *new_context(int threads, bool watched)
{
    struct llama_context_params params = llama_context_default_params();

    params.n_ctx = 256;
    params.n_threads = params.n_threads_batch = threads;
    params.cb_eval = watched ? watch_node : NULL;
    return llama_init_from_model(model, params);
}

static int feed(struct llama_context *context, llama_token token, int count)
{
    llama_token tokens[256];

    for (int at = 0; at < count; at++)
        tokens[at] = token + at % 7;
    return llama_decode(context, llama_batch_get_one(tokens, count));
}

static llama_token pick(struct llama_context *context)
{
    const float *logits = llama_get_logits_ith(context, -1);
    llama_token best = 0;

    for (llama_token token = 0; token < llama_vocab_n_tokens(llama_model_get_vocab(model)); token++)
        best = logits[token] > logits[best] ? token : best;
    return best;
}

static llama_token generate(struct llama_context *context, int steps)
{
    for (int step = 0; step < steps; step++)
        feed(context, pick(context), 1);
    return pick(context);
}

/* 8 prompt tokens and 10 decode steps. */
static llama_token converse(int threads, bool watched)
{
    struct llama_context *context = new_context(threads, watched);

    feed(context, 300, 8);

    llama_token last = generate(context, 10);

    llama_free(context);
    return last;
}

static void *converse_thrice(void *result)
{
    for (int round = 0; round < 3; round++)
        *(llama_token *)result += converse(2, false);
    return NULL;
}

static void on_threads(void)
{
    llama_token results[2] = {0};
    pthread_t other;

    pthread_create(&other, NULL, converse_thrice, &results[0]);
    converse_thrice(&results[1]);
    pthread_join(other, NULL);
    llama_free(NULL);
    printf("%d %d\n", results[0], results[1]);
}

static void pause_long(void)
{
    nanosleep(&(struct timespec){.tv_nsec = LONG_PAUSE_NS}, NULL);
}

/* Both are given their tokens, and only after a pause are their results read. */
static void interleaved(void)
{
    struct llama_context *contexts[] = {new_context(1, false), new_context(1, false)};

    feed(contexts[0], 300, 8);
    feed(contexts[1], 310, 5);
    pause_long();
    for (int step = 0; step < 4; step++) {
        llama_token tokens[] = {pick(contexts[0]), pick(contexts[1])};

        feed(contexts[0], tokens[0], 1);
        feed(contexts[1], tokens[1], 1);
        printf("%d %d\n", tokens[0], tokens[1]);
    }
}

static void late_wait(void)
{
    struct llama_context *context = new_context(1, false);

    feed(context, 300, 8);
    pause_long();
    printf("%d\n", generate(context, 3));
    feed(context, 300, 8);
    feed(context, 300, 8);
    printf("%d\n", pick(context));
    llama_free(context);
}

static void overflowing(void)
{
    struct llama_context *context = new_context(1, false);
    llama_memory_t memory = llama_get_memory(context);

    feed(context, 300, 250);
    generate(context, 6);
    printf("%d\n", feed(context, 300, 1));
    llama_memory_seq_rm(memory, 0, 4, 104);
    llama_memory_seq_add(memory, 0, 104, 256, -100);
    feed(context, 300, 1);
    printf("%d\n", generate(context, 2));
    llama_free(context);
}

static void be_quiet(enum ggml_log_level level, const char *text, void *unused)
{
    (void)level, (void)text, (void)unused;
}

int main(int count, char **arguments)
{
    struct llama_model_params params = llama_model_default_params();

    if (count != 3)
        return EXIT_FAILURE;
    llama_log_set(be_quiet, NULL);
    llama_backend_init();
    params.n_gpu_layers = 1; /* a software device takes many seconds to compile the shaders of a whole model */
    model = llama_model_load_from_file(arguments[1], params);
    if (strcmp(arguments[2], "threads") == 0) {
        on_threads();
    } else if (strcmp(arguments[2], "interleaved") == 0) {
        interleaved();
    } else if (strcmp(arguments[2], "late-wait") == 0) {
        late_wait();
    } else if (strcmp(arguments[2], "overflowing") == 0) {
        overflowing();
    } else {
        printf("%d\n", converse(strcmp(arguments[2], "team") == 0 ? 2 : 1, strcmp(arguments[2], "watched") == 0));
        printf("%lu\n", callbacks);
    }
    return EXIT_SUCCESS;
}
