/* The roll under a PMIx server: Open MPI's mpirun, or srun --mpi=pmix. The client library counts its users, so we share
 * it with MPI. It is loaded by name, since a job under another process manager needs none. */
#include "job_roll.h"

#include <stddef.h>

#ifdef LAPSE_HAVE_PMIX
#include <dlfcn.h>
#include <mpi.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>

#define KEY "lapse.roll.1"

/* Open MPI may load the library only as it starts. Any other MPI that uses it is linked with it. */
#ifdef OPEN_MPI
#define LOADING (RTLD_LAZY | RTLD_GLOBAL)
#else
#define LOADING (RTLD_LAZY | RTLD_NOLOAD)
#endif

static struct {
    __typeof__(PMIx_Init) *init;
    __typeof__(PMIx_Put) *put;
    __typeof__(PMIx_Get) *get;
    __typeof__(PMIx_Finalize) *finalize;
    pmix_proc_t self;
} client;

static bool find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);

    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool has(int rank)
{
    const pmix_info_t at_once = {.key = PMIX_IMMEDIATE, .value = {.type = PMIX_BOOL, .data.flag = true}};
    pmix_proc_t other = client.self;
    pmix_value_t *value = NULL;

    other.rank = (pmix_rank_t)rank;
    if (client.get(&other, KEY, &at_once, 1, &value) != PMIX_SUCCESS) {
        /* If MPI_Init did not collect the keys, this waits for all of the rank's and brings them here. It cannot be
         * freed by a call that every release has, and is small. */
        client.get(&other, NULL, NULL, 0, &value);
        if (client.get(&other, KEY, &at_once, 1, &value) != PMIX_SUCCESS)
            return false;
    }
    free(value);
    return true;
}

static void close_client(void)
{
    client.finalize(NULL, 0);
}

const struct roll *roll_sign_pmix(void)
{
    static const struct roll roll = {has, close_client};
    pmix_value_t present = {.type = PMIX_BOOL, .data.flag = true};
    const pmix_key_t key = KEY;
    void *library = getenv("PMIX_NAMESPACE") ? dlopen("libpmix.so.2", LOADING) : NULL;

    if (!library || !find(library, "PMIx_Init", &client.init) || !find(library, "PMIx_Put", &client.put) ||
        !find(library, "PMIx_Get", &client.get) || !find(library, "PMIx_Finalize", &client.finalize) ||
        client.init(&client.self, NULL, 0) != PMIX_SUCCESS)
        return NULL;
    /* MPI's own commit carries this. One of ours would tell the others that MPI's keys are there before they are. */
    if (client.put(PMIX_GLOBAL, key, &present) == PMIX_SUCCESS)
        return &roll;
    close_client();
    return NULL;
}
#else
const struct roll *roll_sign_pmix(void)
{
    return NULL;
}
#endif
