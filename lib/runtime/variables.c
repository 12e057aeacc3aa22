#include "runtime/variables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/shared.h"
#include "segment/layout.h"
#include "text/amounts.h"
#include "text/lists.h"
#include "text/words.h"

#define PREFIX "LAPSE_"

#define USUAL_MISSES 8
#define USUAL_TRACE_BYTES (UINT64_C(32) << 20)
#define LEAST_SIZE_BYTES (UINT64_C(64) << 10)
#define MOST_SIZE_BYTES (UINT64_C(512) << 20)
#define SIZES "a size from 64K to 512M"
#define LEAST_BUDGET_PPM 100
#define LEAST_CHECKPOINT_NS (10 * NS_PER_MS)
#define USUAL_ENERGY_PERIOD_NS (50 * NS_PER_MS)

const char *const clock_mode_words[] = {"auto", "ordered", "fast", "system", NULL};
static const char *const ranks_mode_words[] = {"auto", "whole", "summed", NULL};

static const char *const switches[] = {
    VARIABLE_QUIET,     VARIABLE_NO_ADAPTERS, VARIABLE_KOKKOS_FENCE, VARIABLE_TRACE,  VARIABLE_PAUSED,
    VARIABLE_ALL_RANKS, VARIABLE_LLM_OPS,     VARIABLE_NO_CUPTI,     VARIABLE_ENERGY, NULL};
static const char *const with_values[] = {VARIABLE_OUT,
                                          VARIABLE_CLOCK,
                                          VARIABLE_SHM_DIR,
                                          VARIABLE_RUN,
                                          VARIABLE_DEADLINE,
                                          VARIABLE_MISSES,
                                          VARIABLE_KEEP,
                                          VARIABLE_TRACE_BUFFER,
                                          VARIABLE_CHECKPOINT,
                                          VARIABLE_REALTIME,
                                          VARIABLE_RANKS,
                                          VARIABLE_BUDGET,
                                          VARIABLE_INCLUDE_FUNCTIONS,
                                          VARIABLE_EXCLUDE_FUNCTIONS,
                                          VARIABLE_ENERGY_PERIOD,
                                          VARIABLE_POWERCAP_DIR,
                                          NULL};

const char *variable_text(const char *name)
{
    const char *value = secure_getenv(name), *trimmed = value;

    return value && word_trim(&trimmed) > 0 ? value : NULL;
}

bool variable_is_on(const char *name)
{
    const char *value = variable_text(name);

    return value && word_switch(value) == 1;
}

bool variable_path(const char *name, char path[PATH_MAX])
{
    const char *value = variable_text(name);

    if (value)
        snprintf(path, PATH_MAX, "%.*s", (int)strlen(value) - (value[strlen(value) - 1] == '\r'), value);
    return value != NULL;
}

bool variable_misses(uint32_t *misses)
{
    const char *text = variable_text(VARIABLE_MISSES);
    size_t length = text ? word_trim(&text) : 0;
    bool sound = text && strspn(text, "0123456789") == length && strtoull(text, NULL, 10) <= MOST_MISSES;

    *misses = sound ? (uint32_t)strtoull(text, NULL, 10) : USUAL_MISSES;
    return sound || !text;
}

static bool read_size(const char *text, uint64_t *bytes, uint64_t usual_bytes)
{
    bool sound =
        text && amount_bytes(text, strlen(text), bytes) && *bytes >= LEAST_SIZE_BYTES && *bytes <= MOST_SIZE_BYTES;

    *bytes = sound ? *bytes : usual_bytes;
    return sound || !text;
}

bool variable_trace_bytes(uint64_t *bytes)
{
    return read_size(variable_text(VARIABLE_TRACE_BUFFER), bytes, USUAL_TRACE_BYTES);
}

bool variable_realtime_bytes(uint64_t *bytes)
{
    const char *text = variable_text(VARIABLE_REALTIME);
    int on = text ? word_switch(text) : 0;

    return read_size(on < 0 ? text : NULL, bytes, on == 1 ? USUAL_REALTIME_BYTES : 0);
}

bool variable_checkpoint_ns(uint64_t *ns)
{
    const char *text = variable_text(VARIABLE_CHECKPOINT);
    bool sound = text && amount_duration(text, strlen(text), NS_PER_S, ns) && (*ns == 0 || *ns >= LEAST_CHECKPOINT_NS);

    *ns = sound ? *ns : 0;
    return sound || !text;
}

bool variable_energy_period_ns(uint64_t *ns)
{
    const char *text = variable_text(VARIABLE_ENERGY_PERIOD);
    bool sound = text && amount_duration(text, strlen(text), 0, ns) && *ns >= NS_PER_MS && *ns <= 10 * NS_PER_S;

    *ns = sound ? *ns : USUAL_ENERGY_PERIOD_NS;
    return sound || !text;
}

bool variable_budget_ppm(uint32_t *ppm)
{
    const char *text = variable_text(VARIABLE_BUDGET);
    uint64_t read = 0;
    bool sound =
        !text || word_switch(text) == 0 ||
        (amount_share(text, strlen(text), &read) && (read == 0 || read >= LEAST_BUDGET_PPM) && read <= WHOLE_PPM);

    *ppm = sound ? (uint32_t)read : 0;
    return sound;
}

static bool list_fits(const char *name)
{
    return !variable_text(name) || strlen(variable_text(name)) < LIST_BYTES;
}

static bool deadlines_are_sound(void)
{
    const char *list = variable_text(VARIABLE_DEADLINE);

    for (struct list_entry entry; list && list_next_deadline(&list, &entry);)
        continue;
    return !list || !*list;
}

uint32_t variable_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};

    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (variable_text(names[index]))
            return (uint32_t)(strtoul(variable_text(names[index]), NULL, 10) % INT32_MAX);
    return UINT32_MAX;
}

enum ranks_mode variable_ranks_mode(void)
{
    const char *text = variable_text(VARIABLE_RANKS);
    int mode = text ? word_index(text, ranks_mode_words) : RANKS_AUTO;

    return mode < 0 ? RANKS_AUTO : (enum ranks_mode)mode;
}

void variable_shared_root(char root[PATH_MAX])
{
    char given[PATH_MAX];

    if (!variable_path(VARIABLE_SHM_DIR, given) || file_absolute(given, root) != 0)
        snprintf(root, PATH_MAX, "%s", SHARED_DEFAULT_ROOT);
}

int expand_output(const char *pattern, char path[PATH_MAX])
{
    struct buffer expanded = {0};

    for (; *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'p')
            buffer_printf(&expanded, "%d", (int)getpid());
        else
            buffer_append(&expanded, pattern, 1);
        pattern += pattern[0] == '%' && (pattern[1] == 'p' || pattern[1] == '%');
    }
    const char *text = buffer_text(&expanded);
    int error = expanded.failed ? -ENOMEM : file_absolute(text, path);

    buffer_free(&expanded);
    return error;
}

static void check_name(const char *entry, void (*complain)(const char *sentence))
{
    char sentence[256];
    const char *suffixes[COUNT_OF(switches) + COUNT_OF(with_values)] = {0};
    size_t length = strcspn(entry, "="), count = 0;

    for (int list = 0; list < 2; list++) {
        for (const char *const *name = list ? switches : with_values; *name; name++) {
            if (strlen(*name) == length && strncmp(entry, *name, length) == 0)
                return;
            suffixes[count++] = *name + strlen(PREFIX);
        }
    }
    const char *nearest = word_nearest(entry + strlen(PREFIX), length - strlen(PREFIX), suffixes);

    snprintf(sentence, sizeof sentence, "unknown variable %.*s is ignored; %s%s%s", (int)LESSER(length, 100), entry,
             nearest ? "did you mean " PREFIX : "`lapse run --help` lists the variables", nearest ? nearest : "",
             nearest ? "?" : "");
    complain(sentence);
}

static unsigned complain_of_value(const char *name, const char *choices, void (*complain)(const char *sentence))
{
    char sentence[256];

    snprintf(sentence, sizeof sentence, "%s is '%.100s', but must be %s", name, variable_text(name), choices);
    complain(sentence);
    return 1;
}

static unsigned check_amounts(void (*complain)(const char *sentence))
{
    uint32_t count, ppm;
    uint64_t amounts[4];
    const struct {
        const char *name, *choices;
        bool sound;
    } checks[] = {
        {VARIABLE_DEADLINE, "NAME=TIME with a unit, such as slot=500us,decode=0.2ms", deadlines_are_sound()},
        {VARIABLE_DEADLINE, "shorter than 4,096 bytes; use * in names", list_fits(VARIABLE_DEADLINE)},
        {VARIABLE_KEEP, "shorter than 4,096 bytes; use * in names", list_fits(VARIABLE_KEEP)},
        {VARIABLE_INCLUDE_FUNCTIONS, "shorter than 4,096 bytes; use * in names", list_fits(VARIABLE_INCLUDE_FUNCTIONS)},
        {VARIABLE_EXCLUDE_FUNCTIONS, "shorter than 4,096 bytes; use * in names", list_fits(VARIABLE_EXCLUDE_FUNCTIONS)},
        {VARIABLE_MISSES, "a number from 0 to 32", variable_misses(&count)},
        {VARIABLE_BUDGET, "a percentage from 0.01% to 100%, such as 2%", variable_budget_ppm(&ppm)},
        {VARIABLE_TRACE_BUFFER, SIZES, variable_trace_bytes(&amounts[0])},
        {VARIABLE_REALTIME, "1, 0 or " SIZES, variable_realtime_bytes(&amounts[1])},
        {VARIABLE_CHECKPOINT, "the time between checkpoints, such as 30s, and 10ms at least",
         variable_checkpoint_ns(&amounts[2])},
        {VARIABLE_ENERGY_PERIOD, "a time with a unit, from 1ms to 10s", variable_energy_period_ns(&amounts[3])},
    };
    unsigned impossible = 0;

    for (size_t index = 0; index < COUNT_OF(checks); index++)
        impossible += checks[index].sound ? 0 : complain_of_value(checks[index].name, checks[index].choices, complain);
    return impossible;
}

unsigned variables_check(void (*complain)(const char *sentence))
{
    const char *clock = variable_text(VARIABLE_CLOCK), *ranks = variable_text(VARIABLE_RANKS);
    unsigned impossible = 0;

    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) == 0)
            check_name(*entry, complain);
    if (clock && word_index(clock, clock_mode_words) < 0)
        impossible += complain_of_value(VARIABLE_CLOCK, "auto, ordered, fast or system", complain);
    if (ranks && word_index(ranks, ranks_mode_words) < 0)
        impossible += complain_of_value(VARIABLE_RANKS, "auto, whole or summed", complain);
    for (const char *const *name = switches; *name; name++)
        if (variable_text(*name) && word_switch(variable_text(*name)) < 0)
            impossible += complain_of_value(*name, "1 or 0 (or yes, no, on, off)", complain);
    return impossible + check_amounts(complain);
}
