#include "job.h"

#include <lapse/job.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "job_link.h"
#include "job_members.h"

static const struct roll *roll;
static MPI_Comm members;
static pid_t joined_pid;

static bool all_ranks_are_promised(void)
{
    static const char *const words[] = {"1", "yes", "on", "true", NULL};
    const char *value = secure_getenv("LAPSE_ALL_RANKS");

    for (const char *const *word = words; value && *word; word++)
        if (strcasecmp(value, *word) == 0)
            return true;
    return false;
}

/* Ranks that cannot talk must still agree on it. */
static uint64_t id_from_environment(void)
{
    static const char *const names[] = {"PMIX_NAMESPACE", "SLURM_JOB_ID", "SLURM_STEP_ID", "PMI_JOBID",
                                        "PALS_APID",      "FLUX_JOB_ID",  "PBS_JOBID",     NULL};
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */

    for (const char *const *name = names; *name; name++) {
        for (const char *text = getenv(*name); text && *text; text++)
            hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
        hash *= UINT64_C(0x100000001b3);
    }
    return hash | 1;
}

static int gather(MPI_Comm self, int key, void *value, void *extra)
{
    (void)self, (void)key, (void)value, (void)extra;
    if (getpid() != joined_pid)
        return MPI_SUCCESS;
    /* So that the wait for the slowest rank is in each one's MPI_Finalize. */
    if (link_barrier(members) == 0)
        lapse_job_gather();
    PMPI_Comm_free(&members);
    return MPI_SUCCESS;
}

/* MPI deletes the attributes of MPI_COMM_SELF first as it ends, the oldest last. So this runs after the program's own
 * callbacks, and even if a rank gets past our MPI_Finalize, which would leave the others waiting for it. */
static void gather_at_finalize(void)
{
    int key;

    joined_pid = getpid();
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, gather, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

static void connect_members(lapse_job *job)
{
    int member, count;

    members = MPI_COMM_NULL;
    if (job->ranks > 1 && all_ranks_are_promised())
        PMPI_Comm_dup(MPI_COMM_WORLD, &members);
    else if (job->ranks > 1 && roll)
        members = members_connect(roll, (int)job->rank, (int)job->ranks);
    if (members == MPI_COMM_NULL)
        return;
    PMPI_Comm_set_errhandler(members, MPI_ERRORS_RETURN);
    PMPI_Comm_rank(members, &member);
    PMPI_Comm_size(members, &count);
    job->member = (uint32_t)member;
    job->members = (uint32_t)count;
    gather_at_finalize();
}

void job_before_init(void)
{
    if (roll || !lapse_recording() || all_ranks_are_promised())
        return;
    roll = roll_sign_hydra();
    roll = roll ? roll : roll_sign_pmix();
}

void job_after_init(void)
{
    lapse_job job = {.size = sizeof job, .context = &members, .send = link_send, .receive = link_receive};
    int rank, ranks;

    if (!lapse_recording())
        return;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    job.rank = (uint32_t)rank;
    job.ranks = (uint32_t)ranks;
    connect_members(&job);
    if (roll && roll->close)
        roll->close();
    job.id = job.members == 0 && ranks > 1 ? id_from_environment() : 0;
    lapse_job_join(&job);
}

/* Never deferred to the exit: mpirun would fail a program that leaves by _exit or exec, and the program's callbacks
 * would run after its data is gone. */
int job_finalize(void)
{
    return PMPI_Finalize();
}

int job_finalized(int *flag)
{
    return PMPI_Finalized(flag);
}

/* The figures are in shared memory, where the launcher or `lapse recover` finds them. */
void job_before_abort(void)
{
}
