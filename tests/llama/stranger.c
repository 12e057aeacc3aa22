/* A llama.cpp that does not exist yet: its batches and tensors are laid out anew, it has no C++ methods, and its two
 * threads meet out of sight. With LIBRARY it is the library, and otherwise a program that uses it. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct batch {
    void *flags;
    int64_t count;
    int32_t *tokens;
    int64_t later_fields[8];
};

void *llama_new_context(void);
struct batch llama_batch_get_one(int32_t *tokens, int32_t count);
int32_t llama_decode(void *context, struct batch batch);
int64_t llama_result(void);

#ifdef LIBRARY
struct tensor {
    char name[64];
};

struct batch llama_batch_init(void);
void llama_batch_free(void);
void *ggml_backend_sched_new(void);
int ggml_graph_n_nodes(void);
struct tensor *ggml_graph_node(void *graph, int index);
const char *ggml_op_desc(void);
const char *ggml_get_name(const struct tensor *tensor);
bool ggml_cpu_extra_compute_forward(const int *place, struct tensor *tensor);
int ggml_graph_compute(void *graph, void *plan);

static struct tensor nodes[] = {{"mix-0"}, {"mix-1"}};
static pthread_barrier_t meeting;
static int64_t result;

struct batch llama_batch_get_one(int32_t *tokens, int32_t count)
{
    return (struct batch){NULL, count, tokens, {[7] = 1000}};
}

struct batch llama_batch_init(void)
{
    return (struct batch){0};
}

void llama_batch_free(void)
{
}

void *ggml_backend_sched_new(void)
{
    return nodes;
}

void *llama_new_context(void)
{
    pthread_barrier_init(&meeting, NULL, 2);
    return ggml_backend_sched_new() == nodes ? &meeting : NULL;
}

int ggml_graph_n_nodes(void)
{
    return 2;
}

struct tensor *ggml_graph_node(void *graph, int index)
{
    return (struct tensor *)graph + index;
}

const char *ggml_op_desc(void)
{
    return "MIX";
}

const char *ggml_get_name(const struct tensor *tensor)
{
    return tensor->name;
}

bool ggml_cpu_extra_compute_forward(const int *place, struct tensor *tensor)
{
    return place[0] < place[1] && tensor;
}

static void *work(void *place)
{
    for (int index = 0; index < 2; index++) {
        ggml_cpu_extra_compute_forward(place, &nodes[index]);
        pthread_barrier_wait(&meeting);
    }
    return NULL;
}

int ggml_graph_compute(void *graph, void *plan)
{
    pthread_t other;

    (void)graph, (void)plan;
    pthread_create(&other, NULL, work, (int[]){1, 2});
    work((int[]){0, 2});
    return pthread_join(other, NULL);
}

int32_t llama_decode(void *context, struct batch batch)
{
    result += batch.tokens[batch.count - 1] + batch.later_fields[7];
    return context ? ggml_graph_compute(nodes, NULL) : -1;
}

int64_t llama_result(void)
{
    return result;
}
#else
int main(void)
{
    void *context = llama_new_context();

    for (int32_t token = 1; token <= 3; token++)
        if (llama_decode(context, llama_batch_get_one(&token, 1)) != 0)
            return 1;
    printf("%lld\n", (long long)llama_result());
    return 0;
}
#endif
