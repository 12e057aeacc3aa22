/* Finding out which ranks run under lapse, without a message to any that does not. Before MPI_Init a rank puts a key
 * in the process manager's store. MPI_Init exchanges all keys, as it must its own, so afterwards every rank gets the
 * same answer for each. */
#ifndef LAPSE_ADAPTERS_MPI_JOB_ROLL_H
#define LAPSE_ADAPTERS_MPI_JOB_ROLL_H

#include <stdbool.h>

struct roll {
    bool (*has)(int rank);
    void (*close)(void); /* may be NULL */
};

/* Each enters this rank, or returns NULL if its process manager is not there. */
const struct roll *roll_sign_hydra(void);
const struct roll *roll_sign_pmix(void);

#endif
