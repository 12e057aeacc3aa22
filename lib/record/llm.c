#include "record/llm.h"

#include <stdio.h>

#include "record/hot.h"
#include "record/keep.h"
#include "record/ledger.h"
#include "record/operators.h"
#include "record/publish.h"

/* Results that lie untaken for this long were not waited for by any request, so the next prompt's clock starts anew. */
#define IDLE_NS (100 * NS_PER_MS)

struct sequence {
    uint64_t prompt_begin_ns; /* 0 unless a prompt is under way */
    uint64_t output_ns;       /* the end of its latest step, if that yielded a token; else 0 */
    bool listed;
};

struct step {
    enum {
        STEP_IS_OVER,
        STEP_IN_CALL,
        STEP_ON_DEVICE
    } state;
    enum llm_measure kind;
    bool recorded;
    uint32_t context, part_count;
    uint64_t begin_ns, returned_ns, cpu_ns;
    uint64_t prompt_tokens, decode_tokens, sequences;
    lapse_llm_part *parts;
};

struct lapse_llm {
    struct step steps[2], *call, *earlier;
    lapse_scope scope, wait_scope;
    uint32_t cell, listed_count;
    const struct lapse_path *cell_path, *measures[LLM_MEASURES];
    struct lapse_site *cpu_gauge, *calls[LLM_KINDS], *waits[LLM_KINDS];
    size_t runs_added;
    /* Pages of these are touched only as far as they are used. */
    struct sequence sequences[LAPSE_LLM_MAX_SEQUENCES];
    uint16_t listed[LAPSE_LLM_MAX_SEQUENCES]; /* those whose prompts may have ended with the results not yet taken */
    lapse_llm_part parts[2][LAPSE_LLM_MAX_SEQUENCES];
    struct shortcuts operators[LLM_KINDS];
};

static void make_sites(lapse_llm *llm, const struct lapse_path *model, enum llm_measure measure)
{
    static const char *const latencies[] = {"first token", "between tokens"};
    lapse_site_options options = {.line = measure, .category = LLM_MEASURE_CATEGORY};
    char name[64];

    if (measure >= LLM_KINDS) {
        llm->measures[measure] = path_get(model, site_get(latencies[measure - LLM_KINDS], &options));
        return;
    }
    snprintf(name, sizeof name, "%s step", llm_kind_word(measure));
    llm->measures[measure] = path_get(model, site_get(name, &options));
    options =
        (lapse_site_options){.kind = LAPSE_COMPUTE, .line = measure, .unit = "tokens", .category = LLM_SPAN_CATEGORY};
    llm->calls[measure] = site_get(measure == LLM_OTHER ? name : llm_kind_word(measure), &options);
    snprintf(name, sizeof name, "%s on the device", llm_kind_word(measure));
    llm->waits[measure] =
        site_get(name, &(lapse_site_options){.kind = LAPSE_WAIT, .line = measure, .category = LLM_SPAN_CATEGORY});
}

lapse_llm *llm_new(const char *model)
{
    KEEP_ERRNO;
    struct lapse_site *site = site_get(model, &(lapse_site_options){.category = LLM_MODEL_CATEGORY});
    const struct lapse_path *path = path_get(NULL, site);
    lapse_llm *llm = path ? pages_map(sizeof *llm) : NULL;
    bool whole = llm != NULL;

    for (enum llm_measure measure = 0; whole && measure < LLM_MEASURES; measure++) {
        make_sites(llm, path, measure);
        whole =
            llm->measures[measure] && !llm->measures[measure]->overflow && llm->measures[measure]->site != &site_other;
    }
    if (!whole) {
        if (llm)
            pages_unmap(llm, sizeof *llm);
        process_count_dropped(1);
        return NULL;
    }
    llm->cpu_gauge = site_get(LLM_CPU_GAUGE, &(lapse_site_options){.unit = "ns"});
    llm->call = &llm->steps[0];
    llm->earlier = &llm->steps[1];
    llm->call->parts = llm->parts[0];
    llm->earlier->parts = llm->parts[1];
    return llm;
}

static const struct lapse_path *cell_path(lapse_llm *llm, const struct step *step)
{
    uint32_t cell = llm_cell(step->context, step->decode_tokens);
    char name[64];

    if (!llm->cell_path || cell != llm->cell) {
        snprintf(name, sizeof name, "batch %u, context from %llu", cell / LLM_BANDS,
                 (unsigned long long)llm_band_start(cell % LLM_BANDS));
        llm->cell = cell;
        llm->cell_path = path_get(llm->measures[LLM_DECODE],
                                  site_get(name, &(lapse_site_options){.line = cell, .category = LLM_CELL_CATEGORY}));
    }
    return llm->cell_path;
}

static void record_step(struct thread *thread, lapse_llm *llm, const struct step *step, uint64_t end_ns, bool awaited)
{
    const struct lapse_path *path = llm->measures[step->kind];
    struct ledger_record *ledger = ledger_find(thread, path, NULL);
    uint64_t ns = subtract_or_zero(end_ns, step->begin_ns), cpu_ns = LESSER(step->cpu_ns, ns);

    if (!ledger)
        return;
    measure_add(thread, step->kind == LLM_DECODE ? cell_path(llm, step) : path, end_ns, ns, step->context);
    owner_add(ledger->fields[STEP_PROMPT_TOKENS], step->prompt_tokens);
    owner_add(ledger->fields[STEP_DECODE_TOKENS], step->decode_tokens);
    owner_add(ledger->fields[STEP_UNAWAITED], !awaited);
    ledger_raise_most(ledger, step->sequences);
    if (step->cpu_ns != LAPSE_LLM_UNKNOWN) {
        owner_add(ledger->fields[STEP_CPU_KNOWN_NS], ns);
        owner_add(ledger->fields[STEP_CPU_NS], cpu_ns);
        if (site_publish(thread, llm->cpu_gauge))
            keep_event(thread, llm->cpu_gauge, SERIES_GAUGE, end_ns, (double)cpu_ns);
    }
    owner_add(ledger->fields[STEP_COUNT], 1);
    keep_async(thread, path, end_ns, ns, step->prompt_tokens + step->decode_tokens);
}

/* The measuring functions take NULL for `thread` while nothing is to be recorded. */
static void end_prompt(struct thread *thread, const lapse_llm *llm, struct sequence *sequence)
{
    if (thread && sequence->prompt_begin_ns && sequence->output_ns)
        measure_add(thread, llm->measures[LLM_FIRST_TOKEN], sequence->output_ns,
                    subtract_or_zero(sequence->output_ns, sequence->prompt_begin_ns), 0);
    sequence->prompt_begin_ns = 0;
}

static void follow_part(struct thread *thread, lapse_llm *llm, const struct step *step, lapse_llm_part part,
                        uint64_t end_ns)
{
    struct sequence *sequence = &llm->sequences[part.sequence];

    if (part.flags & LAPSE_LLM_FIRST)
        sequence->prompt_begin_ns = sequence->output_ns = 0;
    if (part.flags & LAPSE_LLM_PROMPT) {
        if (!sequence->prompt_begin_ns || (sequence->output_ns && step->begin_ns > sequence->output_ns + IDLE_NS))
            sequence->prompt_begin_ns = step->begin_ns;
        if (!sequence->listed)
            llm->listed[llm->listed_count++] = (uint16_t)part.sequence;
        sequence->listed = true;
    } else {
        end_prompt(thread, llm, sequence);
        if (thread && sequence->output_ns && part.flags & LAPSE_LLM_OUTPUT)
            measure_add(thread, llm->measures[LLM_BETWEEN_TOKENS], end_ns,
                        subtract_or_zero(end_ns, sequence->output_ns), 0);
    }
    sequence->output_ns = part.flags & LAPSE_LLM_OUTPUT ? end_ns : 0;
    if (!thread || step->kind == LLM_WARM_UP)
        sequence->prompt_begin_ns = sequence->output_ns = 0;
}

static void finish(struct thread *thread, lapse_llm *llm, struct step *step, uint64_t end_ns, bool awaited)
{
    thread = thread && step->recorded && !thread->paused ? thread : NULL;
    if (thread)
        record_step(thread, llm, step, end_ns, awaited);
    for (uint32_t index = 0; index < step->part_count; index++)
        follow_part(step->kind == LLM_WARM_UP ? NULL : thread, llm, step, step->parts[index], end_ns);
    step->state = STEP_IS_OVER;
}

static void hand_on_results(struct thread *thread, lapse_llm *llm)
{
    while (llm->listed_count > 0) {
        struct sequence *sequence = &llm->sequences[llm->listed[--llm->listed_count]];

        sequence->listed = false;
        if (sequence->output_ns)
            end_prompt(thread && !thread->paused ? thread : NULL, llm, sequence);
    }
}

static void leave(struct thread *thread)
{
    if (thread)
        thread_leave(thread);
}

static void describe(struct step *step, const lapse_llm_part *parts, size_t count)
{
    uint64_t positions = 0;
    uint32_t flags = 0;

    step->prompt_tokens = step->decode_tokens = step->part_count = 0;
    step->sequences = count;
    for (const lapse_llm_part *part = parts; count > 0 && part < parts + count; part++) {
        *(part->flags & LAPSE_LLM_PROMPT ? &step->prompt_tokens : &step->decode_tokens) += part->tokens;
        positions += part->position;
        flags |= part->flags;
        if (part->sequence < LAPSE_LLM_MAX_SEQUENCES && step->part_count < LAPSE_LLM_MAX_SEQUENCES)
            step->parts[step->part_count++] = *part;
    }
    if (step->part_count < count)
        process_count_dropped((int64_t)(count - step->part_count));
    step->context = (uint32_t)(count > 1 ? positions / count : positions);
    if (flags & LAPSE_LLM_WARM_UP)
        step->kind = LLM_WARM_UP;
    else if (step->prompt_tokens > 0)
        step->kind = step->decode_tokens > 0 ? LLM_MIXED : LLM_PREFILL;
    else
        step->kind = step->decode_tokens > 0 ? LLM_DECODE : LLM_OTHER;
}

void llm_begin(lapse_llm *llm, const lapse_llm_part *parts, size_t count)
{
    KEEP_ERRNO;

    if (llm->call->state == STEP_IN_CALL)
        llm_end(llm, LAPSE_LLM_FAILED, LAPSE_LLM_UNKNOWN);

    struct step *step = llm->call;

    describe(step, parts, parts ? count : 0);
    step->state = STEP_IN_CALL;
    llm->runs_added = 0;
    llm->scope = hot_calls()->scope_begin(llm->calls[step->kind]);
    step->recorded = !current_thread->paused;
    step->begin_ns = clock_now_ns();
}

void llm_end(lapse_llm *llm, lapse_llm_outcome outcome, uint64_t cpu_ns)
{
    KEEP_ERRNO;
    struct step *step = llm->call;

    if (step->state != STEP_IN_CALL)
        return;
    step->returned_ns = clock_now_ns();
    step->cpu_ns = cpu_ns;
    if (llm->scope && outcome != LAPSE_LLM_FAILED)
        hot_calls()->work(step->prompt_tokens + step->decode_tokens);
    if (llm->scope)
        hot_calls()->end(llm->scope);

    struct thread *thread = thread_enter_or_drop();

    if (outcome == LAPSE_LLM_FAILED) {
        struct ledger_record *ledger =
            thread && !thread->paused ? ledger_find(thread, llm->measures[step->kind], NULL) : NULL;

        if (ledger)
            owner_add(ledger->fields[STEP_FAILED], 1);
        step->state = STEP_IS_OVER;
        leave(thread);
        return;
    }
    if (llm->earlier->state == STEP_ON_DEVICE)
        finish(thread, llm, llm->earlier, llm->earlier->returned_ns, false);
    if (outcome == LAPSE_LLM_RUNNING) {
        step->state = STEP_ON_DEVICE;
        llm->call = llm->earlier;
        llm->earlier = step;
    } else {
        finish(thread, llm, step, step->returned_ns, true);
    }
    if (outcome == LAPSE_LLM_READY)
        hand_on_results(thread, llm);
    leave(thread);
}

void llm_wait(lapse_llm *llm)
{
    if (llm->earlier->state == STEP_ON_DEVICE && !llm->wait_scope)
        llm->wait_scope = hot_calls()->scope_begin(llm->waits[llm->earlier->kind]);
}

void llm_ready(lapse_llm *llm)
{
    bool on_device = llm->earlier->state == STEP_ON_DEVICE, in_call = llm->call->state == STEP_IN_CALL;

    if (!on_device && llm->listed_count == 0)
        return;

    KEEP_ERRNO;
    uint64_t now_ns = on_device ? clock_now_ns() : 0;

    if (llm->wait_scope)
        hot_calls()->end(llm->wait_scope);
    llm->wait_scope = 0;

    struct thread *thread = thread_enter_or_drop();

    if (on_device)
        finish(thread, llm, llm->earlier, now_ns, true);
    if (on_device && in_call)
        llm->call->begin_ns = now_ns;
    /* The step that has begun may go on with a prompt, so nobody is taking these results. */
    if (!in_call)
        hand_on_results(thread, llm);
    leave(thread);
}

void llm_free(lapse_llm *llm)
{
    KEEP_ERRNO;

    llm_end(llm, LAPSE_LLM_FAILED, LAPSE_LLM_UNKNOWN);
    if (llm->wait_scope)
        llm_ready(llm);
    if (llm->earlier->state == STEP_ON_DEVICE) {
        struct thread *thread = thread_enter_or_drop();

        finish(thread, llm, llm->earlier, llm->earlier->returned_ns, false);
        leave(thread);
    }
    pages_unmap(llm, sizeof *llm);
}

void llm_add_runs(lapse_llm *llm, const lapse_llm_run *runs, size_t count)
{
    KEEP_ERRNO;
    struct thread *thread = llm->call->state == STEP_IN_CALL ? thread_enter() : NULL;

    if (!thread) {
        process_count_dropped((int64_t)count);
        return;
    }
    if (llm->call->recorded && !thread->paused)
        operators_add(thread, &llm->operators[llm->call->kind], llm->measures[llm->call->kind], llm->runs_added, runs,
                      count);
    llm->runs_added += count;
    thread_leave(thread);
}
