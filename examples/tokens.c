/* A toy language model that reports its tokens and operators through lapse/llm.h: lapse run -- ./tokens */
#include <stdio.h>

#include <lapse/llm.h>

#define WIDTH 256
#define LAYERS 4
#define PROMPT_TOKENS 48
#define CONTEXT 512

static float weights[LAYERS][WIDTH][WIDTH], keys[LAYERS][CONTEXT][WIDTH], state[WIDTH];

static float dot(const float *a, const float *b)
{
    float sum = 0;

    for (int at = 0; at < WIDTH; at++)
        sum += a[at] * b[at];
    return sum;
}

static void project(uint32_t layer, uint32_t position)
{
    for (int row = 0; row < WIDTH; row++)
        keys[layer][position][row] = dot(weights[layer][row], state);
}

/* This looks at every earlier token, so a step grows slower with the context. */
static void attend(uint32_t layer, uint32_t position)
{
    for (uint32_t earlier = 0; earlier <= position; earlier++) {
        float score = dot(keys[layer][earlier], keys[layer][position]);

        state[earlier % WIDTH] = 0.5F + score / (1 + score * score);
    }
}

static const struct {
    const char *type, *role;
    void (*compute)(uint32_t layer, uint32_t position);
} stages[] = {{"MUL_MAT", "keys", project}, {"ATTENTION", "scores", attend}};

#define STAGES (sizeof stages / sizeof *stages)

static const lapse_llm_operator *operators[LAYERS][STAGES];

static void step(lapse_llm *llm, uint32_t position, uint32_t tokens, uint32_t flags)
{
    uint64_t cpu_ns = 0;

    lapse_llm_begin(llm, &(lapse_llm_part){0, position, tokens, flags | LAPSE_LLM_OUTPUT}, 1);
    for (uint32_t layer = 0; layer < LAYERS; layer++) {
        for (size_t stage = 0; stage < STAGES; stage++) {
            uint64_t begin_ns = lapse_now_ns();

            for (uint32_t token = 0; token < tokens; token++)
                stages[stage].compute(layer, position + token);

            uint64_t ns = lapse_now_ns() - begin_ns;

            lapse_llm_add_runs(llm, &(lapse_llm_run){operators[layer][stage], ns, &ns, 1}, 1);
            cpu_ns += ns;
        }
    }
    lapse_llm_end(llm, LAPSE_LLM_READY, cpu_ns);
}

int main(void)
{
    lapse_llm *llm = lapse_llm_new("toy");

    for (uint32_t layer = 0; layer < LAYERS; layer++) {
        for (int at = 0; at < WIDTH * WIDTH; at++)
            weights[layer][at / WIDTH][at % WIDTH] = (float)(at % 17 - 8) / WIDTH;
        for (size_t stage = 0; stage < STAGES; stage++)
            operators[layer][stage] = lapse_llm_operator_get(&(lapse_llm_operator_options){
                .type = stages[stage].type, .role = stages[stage].role, .layer = layer + 1});
    }
    step(llm, 0, 1, LAPSE_LLM_WARM_UP);
    step(llm, 0, PROMPT_TOKENS, LAPSE_LLM_PROMPT | LAPSE_LLM_FIRST);
    for (uint32_t position = PROMPT_TOKENS; position < CONTEXT; position++)
        step(llm, position, 1, 0);
    lapse_llm_free(llm);
    printf("%g\n", (double)state[0]);
    return 0;
}
