/* Small programs, on the injected clock, whose profiles are the seeds. */
#include <lapse/device.h>
#include <lapse/job.h>
#include <lapse/llm.h>
#include <pthread.h>

#include "energy/recording.h"
#include "fake/clock.h"
#include "fuzz.h"
#include "record/process.h"
#include "wb/kept.h"

#define SITE(name, ...) lapse_site_get(name, &(lapse_site_options){.file = "solver.c", __VA_ARGS__})

static uint64_t extra_us;

static void start(uint64_t flags)
{
    REQUIRE(lapse_start(&(lapse_start_options){.flags = flags}) == 0);
    set_reading_cost_ns(1000);
    REQUIRE(process_open());
    set_reading_cost_ns(0);
}

static struct segment_file own_segment(void)
{
    const struct segment_identity *identity = &this_process->segment.identity;
    struct segment_name name = {identity->run_id, identity->process_id};

    return (struct segment_file){name, folder_open(".", name)};
}

static void span(lapse_site *site, uint64_t us)
{
    lapse_begin(site);
    advance_ns((us + extra_us) * NS_PER_US);
    lapse_work(us);
    lapse_end();
}

static void *help(void *context)
{
    lapse_thread_name("helper");

    lapse_scope scope = lapse_context_enter(context);

    span(SITE("relax", .kind = LAPSE_COMPUTE, .unit = "bytes"), 900);
    span(SITE("barrier", .kind = LAPSE_WAIT), 300);
    lapse_scope_end(scope);
    return NULL;
}

static void solve(void)
{
    pthread_t helper;

    lapse_label("grid", "64x64");
    lapse_phase("setup");
    span(SITE("_ZN4Mesh4loadEv", .flags = LAPSE_MANGLED, .kind = LAPSE_IO), 700);
    lapse_phase("solve");
    lapse_push("step");
    REQUIRE(pthread_create(&helper, NULL, help, (void *)lapse_context()) == 0 && pthread_join(helper, NULL) == 0);
    span(SITE("relax", .kind = LAPSE_COMPUTE, .unit = "bytes"), 1500);
    lapse_push("step");
    lapse_pop();
    lapse_team_add(lapse_context(), SITE("sweep", .line = 7), (const uint64_t[]){1000, 90000, UINT64_MAX}, 3);
    lapse_pop();
    lapse_pop();
    lapse_note("a note");
    lapse_push("open");
    advance_ns(1000);
}

static void miss_deadlines(void)
{
    for (uint64_t slot = 0; slot < 3; slot++) {
        lapse_async request = lapse_async_begin(SITE("request", .deadline_ns = 800000));

        lapse_begin(SITE("slot", .deadline_ns = 500000));
        lapse_tag(slot);
        span(SITE("decode", .line = 3), slot == 1 ? 900 : 100);
        lapse_gauge("queue", 1.5 * (double)slot, "items");
        lapse_end();
        lapse_async_end(&request, 1);
    }
    lapse_mark("sync");
    lapse_trigger("alarm");
    lapse_pause();
    advance_ns(1000);
    lapse_resume();
}

static void infer(void)
{
    lapse_llm *llm = lapse_llm_new("tiny");
    const lapse_llm_operator *node = lapse_llm_operator_get(&(lapse_llm_operator_options){
        .type = "MUL_MAT", .role = "ffn_up", .shape = "f32[8,8]", .backend = "CPU", .layer = 1});

    for (uint32_t step = 0; step < 4; step++) {
        uint32_t flags = LAPSE_LLM_OUTPUT | (step ? 0 : LAPSE_LLM_PROMPT | LAPSE_LLM_FIRST);
        const lapse_llm_part parts[] = {{0, 30 * step, step ? 1 : 30, flags}, {1, step, 1, flags}};

        lapse_llm_begin(llm, parts, step == 3 ? 2 : 1);
        advance_ns(400000 + UINT64_C(1000) * step);
        lapse_llm_add_runs(llm, &(lapse_llm_run){node, 9000, (const uint64_t[]){8000, 5000}, 2}, 1);
        lapse_llm_end(llm, LAPSE_LLM_READY, 300000);
    }
}

static void use_gpu(void)
{
    uint64_t begin_ns = lapse_now_ns();
    struct {
        struct wb_kept_start head;
        char message[8];
    } timer = {{.id = {5, 6}, .parent_index = -1, .list_start_ns = begin_ns, .start_ns = begin_ns}, "uploaded"};

    lapse_keep_bytes(SITE("main", .category = WB_START_CATEGORY), &timer, sizeof timer);
    span(SITE("cudaLaunchKernel", .flags = LAPSE_LAUNCH, .kind = LAPSE_DRIVER), 500);
    lapse_device_span_add(NULL, SITE("saxpy", .kind = LAPSE_GPU, .category = LAPSE_DEVICE_KERNEL), begin_ns,
                          begin_ns + 9000, 0, 0, 7);
    lapse_device_span_add(NULL, SITE("to host", .category = LAPSE_DEVICE_COPY, .unit = "bytes"), begin_ns,
                          begin_ns + 4000, 4096, 1, 2);
    lapse_device_time_add(0, LAPSE_DEVICE_COMPUTING, begin_ns, begin_ns + 9000);
    lapse_device_time_add(0, LAPSE_DEVICE_COMPUTING | LAPSE_DEVICE_AWAITED, begin_ns, begin_ns + 900);
    lapse_device_flaw_add(LAPSE_DEVICE_UNTIMED, 2);
    lapse_keep_bytes(SITE("main", .category = WB_STOP_CATEGORY), &(struct wb_kept_stop){5, begin_ns, lapse_now_ns()},
                     sizeof(struct wb_kept_stop));
}

static void use_kokkos(void)
{
    lapse_phase("solve");
    lapse_begin(SITE("cg", .category = "region"));
    span(SITE("axpy", .category = "parallel_for"), 6000);
    span(SITE("deep_copy x -> y (Host -> Cuda)", .category = "deep_copy", .unit = "bytes"), 800);
    lapse_end();
}

/* As a launcher does, but on a zone of our own. */
static void save_with_energy(void)
{
    struct sampler sampler = {0};
    struct accounts accounts = {0};
    struct watch watch;
    struct buffer image = {0};
    uint64_t start_ns = lapse_now_ns(), start_unix_ns = clock_unix_ns();

    REQUIRE(mkdir("rapl:0", 0777) == 0 && setenv("LAPSE_POWERCAP_DIR", ".", true) == 0);
    put_file("rapl:0/name", "package-0", 9);
    put_file("rapl:0/energy_uj", "1", 1);
    REQUIRE(sampler_open(&sampler) && watch_open(&watch, own_segment()));
    sampler_read(&sampler, 0);
    sampler_begin(&sampler);
    for (int reading = 1; reading <= 12; reading++) {
        struct demand demand = {0};
        char digits[16];

        if (reading == 1)
            use_kokkos();
        else if (reading == 2)
            infer();
        else if (reading == 3)
            lapse_begin(SITE("dot", .category = "parallel_reduce", .unit = "bytes"));
        advance_ns(NS_PER_MS);
        if (reading == 12)
            lapse_end();
        put_file("rapl:0/energy_uj", digits, (size_t)snprintf(digits, sizeof digits, "%d", 40000 * reading));
        sampler_read(&sampler, lapse_now_ns() - start_ns);

        struct draw draw = sampler_advance(&sampler, lapse_now_ns() - start_ns, reading == 12);

        watch_look(&watch, &sampler, &draw, start_ns, &demand);
        watch_charge(&watch, &draw, demand);
    }
    accounts_add(&accounts, &watch);
    image_begin(&image, watch.file.name.run_id);
    REQUIRE(seal_file(&image, watch.file) == 0);
    recording_write(&image, &(struct recording){watch.file.name.run_id, start_unix_ns, false, &sampler, &accounts});
    image_end(&image);
    put_file("recorded.lapse", image.bytes, image.length);
}

static uint32_t rank;

static void be_rank(void)
{
    REQUIRE(lapse_job_join(&(lapse_job){.id = 9, .rank = rank, .ranks = 3}) == 0);
    lapse_phase("solve");
    span(SITE("MPI_Init", .kind = LAPSE_DRIVER, .category = "mpi"), 100);
    span(SITE("relax", .kind = LAPSE_COMPUTE), 500 + UINT64_C(900) * rank);
    span(SITE("MPI_Allreduce", .kind = LAPSE_COMMUNICATION, .category = "mpi"), 2000 - UINT64_C(900) * rank);
}

static const struct program {
    const char *file;
    void (*run)(void);
    uint64_t flags;
} programs[] =
    {
        {"tree.lapse", solve, 0},
        {"realtime.lapse", miss_deadlines, LAPSE_TRACE},
        {"llm.lapse", infer, 0},
        {"gpu.lapse", use_gpu, LAPSE_TRACE},
        {"kokkos.lapse", use_kokkos, LAPSE_TRACE},
        {"energy.lapse", save_with_energy, LAPSE_TRACE},
        {"rank0.lapse", be_rank, 0},
        {"rank1.lapse", be_rank, 0},
        {"rank2.lapse", be_rank, 0},
},
  *program;

/* It ends as `lapse run` would end it. */
static void record_program(void)
{
    struct buffer image = {0}, notes = {0};

    start(program->flags);

    struct segment_file file = own_segment();
    struct life life = {.start_unix_ns = clock_unix_ns(), .ending = ENDING_EXIT, .host = "host", .command = "solver"};

    program->run();
    if (program->run != save_with_energy) {
        life.wall_ns = clock_unix_ns() - life.start_unix_ns;
        segment_file_set_ending(file.fd, &(struct segment_ending){ENDING_EXIT, 0, lapse_now_ns(), usage_of_self()});
        image_begin(&image, file.name.run_id);
        REQUIRE(seal_file(&image, file) == 0);
        buffer_append(&notes, "of the launcher", sizeof "of the launcher");
        image_add_run(&image, file.name.run_id, &life, &notes);
        image_end(&image);
        put_file("recorded.lapse", image.bytes, image.length);
    }
    REQUIRE(rename("recorded.lapse", program->file) == 0);
}

void record_again(uint64_t seed)
{
    program = programs;
    extra_us = seed * 37 % 50;
    run_in_child(record_program, seed);
    advance_ns(NS_PER_S);
}

void record_profiles(bool as_seeds)
{
    for (program = programs; program < programs + COUNT_OF(programs); program++) {
        run_in_child(record_program, (uint64_t)(program - programs) + 1);
        rank += program->run == be_rank;
        if (as_seeds && program->run != be_rank)
            seed_add_file(program->file);
        advance_ns(program->run == be_rank ? 0 : NS_PER_S);
    }
    REQUIRE(RUN(merge, "-o", "job.lapse", "rank0.lapse", "rank1.lapse", "rank2.lapse") == 0);
    REQUIRE(RUN(merge, "--whole", "-o", "whole.lapse", "rank0.lapse", "rank1.lapse") == 0);
    if (as_seeds) {
        seed_add_file("job.lapse");
        seed_add_file("whole.lapse");
    }
}

struct segment_file record_here(void)
{
    start(LAPSE_TRACE);
    be_rank();
    miss_deadlines();
    infer();
    use_gpu();
    solve();
    return own_segment();
}
