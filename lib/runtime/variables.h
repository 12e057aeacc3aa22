/* The LAPSE_* environment variables, for the library and the command alike. A setuid program sees none of them. */
#ifndef LAPSE_RUNTIME_VARIABLES_H
#define LAPSE_RUNTIME_VARIABLES_H

#include "os/buffer.h"
#include "os/file.h"

#define VARIABLE_OUT "LAPSE_OUT"
#define VARIABLE_CLOCK "LAPSE_CLOCK"
#define VARIABLE_BUDGET "LAPSE_BUDGET"
#define VARIABLE_SHM_DIR "LAPSE_SHM_DIR"
#define VARIABLE_QUIET "LAPSE_QUIET"
#define VARIABLE_NO_ADAPTERS "LAPSE_NO_ADAPTERS"
#define VARIABLE_KOKKOS_FENCE "LAPSE_KOKKOS_FENCE"
#define VARIABLE_INCLUDE_FUNCTIONS "LAPSE_INCLUDE_FUNCTIONS"
#define VARIABLE_EXCLUDE_FUNCTIONS "LAPSE_EXCLUDE_FUNCTIONS"
#define VARIABLE_LLM_OPS "LAPSE_LLM_OPS"
#define VARIABLE_NO_CUPTI "LAPSE_NO_CUPTI"
#define VARIABLE_DEADLINE "LAPSE_DEADLINE"
#define VARIABLE_MISSES "LAPSE_MISSES"
#define VARIABLE_TRACE "LAPSE_TRACE"
#define VARIABLE_KEEP "LAPSE_KEEP"
#define VARIABLE_TRACE_BUFFER "LAPSE_TRACE_BUFFER"
#define VARIABLE_PAUSED "LAPSE_PAUSED"
#define VARIABLE_CHECKPOINT "LAPSE_CHECKPOINT"
#define VARIABLE_REALTIME "LAPSE_REALTIME"
#define VARIABLE_ENERGY "LAPSE_ENERGY"
#define VARIABLE_ENERGY_PERIOD "LAPSE_ENERGY_PERIOD"
#define VARIABLE_POWERCAP_DIR "LAPSE_POWERCAP_DIR"
#define VARIABLE_RANKS "LAPSE_RANKS"
#define VARIABLE_ALL_RANKS "LAPSE_ALL_RANKS"

#define USUAL_REALTIME_BYTES (UINT64_C(32) << 20)

/* Set by `lapse run` alone: the run's id and the launcher's secret, in hex, with a colon between. */
#define VARIABLE_RUN "LAPSE_RUN"

/* In the order of enum clock_mode. */
extern const char *const clock_mode_words[];

/* NULL if it is unset or blank. */
const char *variable_text(const char *name);

bool variable_is_on(const char *name);

/* A path, without the carriage return that a script saved on Windows leaves. Returns false if it is unset. */
bool variable_path(const char *name, char path[PATH_MAX]);

/* Each gives the usual value if its variable is unset or impossible, and returns false for the latter. */
bool variable_misses(uint32_t *misses);
bool variable_budget_ppm(uint32_t *ppm);
bool variable_trace_bytes(uint64_t *bytes);
bool variable_realtime_bytes(uint64_t *bytes);
bool variable_checkpoint_ns(uint64_t *ns);
bool variable_energy_period_ns(uint64_t *ns);

/* The rank that mpirun or srun gave this process, or UINT32_MAX. */
uint32_t variable_rank(void);

/* What becomes of the ranks of a job; see docs/jobs.md. */
enum ranks_mode {
    RANKS_AUTO,
    RANKS_WHOLE,
    RANKS_SUMMED,
};

enum ranks_mode variable_ranks_mode(void);

/* Where segments are kept. */
void variable_shared_root(char root[PATH_MAX]);

/* Replaces %p with this process's id and %% with %, and makes the path absolute. Returns 0 or -errno. */
int expand_output(const char *pattern, char path[PATH_MAX]);

/* Calls `complain` with a sentence for each variable that is unknown or has an impossible value.
 * Returns how many have such a value. */
unsigned variables_check(void (*complain)(const char *sentence));

#endif
