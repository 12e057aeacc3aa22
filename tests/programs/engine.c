/* Calls every function of lapse/llm.h and lapse/device.h. It is both C11 and C++11. */
#include <lapse/device.h>
#include <lapse/llm.h>

#ifdef __cplusplus
#define NOTHING nullptr
#else
#define NOTHING NULL
#endif

static void flush(void)
{
}

static void launch(void)
{
    static lapse_site_options options;
    const lapse_path *parent = NOTHING;
    uint64_t begin_ns = lapse_now_ns();

    options.size = sizeof options;
    options.category = LAPSE_DEVICE_KERNEL;
    lapse_device_set_flush(flush);
    if (lapse_device_launch(&parent)) {
        lapse_device_span_add(parent, lapse_site_get("gemm", &options), begin_ns, begin_ns + 100, 0, 0, 7);
        lapse_device_time_add(0, LAPSE_DEVICE_COMPUTING, begin_ns, begin_ns + 100);
        lapse_device_flaw_add(LAPSE_DEVICE_LATE, 2);
    }
}

int main(void)
{
    lapse_llm *llm = lapse_llm_new("engine");
    lapse_llm_part part = {0, 0, 5, LAPSE_LLM_FIRST | LAPSE_LLM_PROMPT | LAPSE_LLM_OUTPUT};
    lapse_llm_operator_options options = {sizeof options, "MUL_MAT", "ffn_up", "", "GPU", 1, LAPSE_LAUNCH};
    lapse_llm_run run = {lapse_llm_operator_get(&options), 10, NOTHING, 0};

    lapse_llm_begin(llm, &part, 1);
    launch();
    lapse_llm_add_runs(llm, &run, 1);
    lapse_llm_end(llm, LAPSE_LLM_RUNNING, LAPSE_LLM_UNKNOWN);
    lapse_llm_wait(llm);
    lapse_llm_ready(llm);
    lapse_llm_free(llm);
    return 0;
}
