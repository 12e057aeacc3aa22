/* llama.cpp and ggml as the adapter knows them. No header of theirs is used: they change too often to build against. */
#ifndef LAPSE_LLAMA_RUNTIME_H
#define LAPSE_LLAMA_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct llama_context;
struct llama_memory;
struct llama_model;
struct ggml_backend;
struct ggml_graph;
struct ggml_scheduler;
struct ggml_tensor;

/* Read only if `knows_batches`. */
struct llama_batch {
    int32_t n_tokens;
    int32_t *token;
    float *embd;
    int32_t *pos, *n_seq_id, **seq_id;
    int8_t *logits;
};

/* Room for a batch of any later version, so that one is passed on and returned whole. */
struct roomy_batch {
    struct llama_batch batch;
    uint64_t later_fields[9];
};

/* On x86-64 a large struct is passed on the stack. Elsewhere it is passed by address. */
#ifdef __x86_64__
#define BATCH_PARAMETERS void *w1, void *w2, void *w3, void *w4, void *w5, struct roomy_batch roomy
#define BATCH_ARGUMENTS w1, w2, w3, w4, w5, roomy
#define BATCH_ADDRESS (&roomy.batch)
#else
#define BATCH_PARAMETERS void *w1, void *w2, void *w3, void *w4, void *w5
#define BATCH_ARGUMENTS w1, w2, w3, w4, w5
#define BATCH_ADDRESS ((const struct llama_batch *)w1)
#endif

/* The start of ggml_compute_params. */
struct ggml_place {
    int member, members;
};

/* Each function is the real one, or NULL if this version lacks it. All is set before the first hook is. */
extern struct runtime {
    /* Those that are hooked. */
    int32_t (*llama_decode)(struct llama_context *, BATCH_PARAMETERS);
    int32_t (*llama_encode)(struct llama_context *, BATCH_PARAMETERS);
    int (*decode_method)(struct llama_context *, const struct llama_batch *);
    int (*encode_method)(struct llama_context *, const struct llama_batch *);
    void (*llama_set_warmup)(struct llama_context *, bool);
    void (*warmup_method)(struct llama_context *, bool);
    void (*llama_free)(struct llama_context *);
    void (*destructor)(struct llama_context *);
    void (*llama_memory_clear)(struct llama_memory *, bool);
    void (*older_clear)(struct llama_context *);
    void (*llama_memory_seq_cp)(struct llama_memory *, int32_t, int32_t, int32_t, int32_t);
    void (*llama_memory_seq_add)(struct llama_memory *, int32_t, int32_t, int32_t, int32_t);
    int (*ggml_backend_sched_graph_compute_async)(struct ggml_scheduler *, struct ggml_graph *);
    void (*ggml_backend_sched_synchronize)(struct ggml_scheduler *);
    int (*ggml_backend_graph_compute_async)(struct ggml_backend *, struct ggml_graph *, void *, void *);
    void (*ggml_backend_synchronize)(struct ggml_backend *);
    int (*ggml_graph_compute)(struct ggml_graph *, void *);
    bool (*ggml_cpu_extra_compute_forward)(const struct ggml_place *, struct ggml_tensor *);
    void (*fused_norm)(const struct ggml_place *, struct ggml_tensor *, struct ggml_tensor *);
    void (*ggml_barrier)(void *);
    void (*gomp_barrier)(void);
    void (*kmpc_barrier)(void *, int32_t);

    /* Those that are only called. */
    const struct llama_model *(*llama_get_model)(const struct llama_context *);
    int32_t (*llama_model_desc)(const struct llama_model *, char *, size_t);
    struct llama_memory *(*llama_get_memory)(const struct llama_context *);
    int32_t (*llama_memory_seq_pos_max)(struct llama_memory *, int32_t);
    const char *(*ggml_backend_name)(struct ggml_backend *);
    int (*ggml_graph_n_nodes)(struct ggml_graph *);
    struct ggml_tensor *(*ggml_graph_node)(struct ggml_graph *, int);
    const char *(*ggml_op_desc)(const struct ggml_tensor *);
    const char *(*ggml_get_name)(const struct ggml_tensor *);
    const char *(*ggml_type_name)(int);
    int64_t (*ggml_nelements)(const struct ggml_tensor *);

    bool knows_batches;
    bool sees_reads;      /* the wait for results is hooked */
    bool times_operators; /* the user asked, and this version allows it */
    bool times_nodes;     /* those on the CPU too */
    bool first_run_is_warm_up, prompts_come_whole;
} real;

#define DECLARE_HOOK(member) __typeof__(*real.member) hook_##member

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* lapse_note(), the first time that this line is reached. */
#define NOTE_ONCE(text)                                                       \
    do {                                                                      \
        static atomic_flag noted = ATOMIC_FLAG_INIT;                          \
        /* Relaxed: it guards nothing but the cost of a repeated note. */     \
        if (!atomic_flag_test_and_set_explicit(&noted, memory_order_relaxed)) \
            lapse_note(text);                                                 \
    } while (0)

#endif
