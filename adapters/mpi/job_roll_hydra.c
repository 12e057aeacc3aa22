/* The roll under Hydra, MPICH's mpirun. MPICH exports no call for its store, so this speaks the text protocol of PMI-1
 * on the socket that MPICH uses, at times when MPICH does not. */
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "job_roll.h"

#ifdef MPICH_VERSION
#define IS_MPICH true
#else
#define IS_MPICH false
#endif

#define LINE_BYTES 1024

static int server;
static char store[257], line[LINE_BYTES];

/* Sends the line, and replaces it with the answer. Returns false unless that came and reports no error. */
static bool ask(void)
{
    size_t length = strlen(line);
    ssize_t done;

    while ((done = send(server, line, length, MSG_NOSIGNAL)) < 0 && errno == EINTR)
        continue;
    if (done != (ssize_t)length)
        return false;
    for (length = 0; length == 0 || line[length - 1] != '\n'; length += done > 0 ? (size_t)done : 0) {
        done = recv(server, line + length, sizeof line - 1 - length, 0);
        if (done == 0 || (done < 0 && errno != EINTR))
            return false;
    }
    line[length] = '\0';

    const char *code = strstr(line, " rc=");

    return !code || code[strlen(" rc=")] == '0';
}

static bool has(int rank)
{
    snprintf(line, sizeof line, "cmd=get kvsname=%s key=lapse-1-%d\n", store, rank);
    return ask();
}

static bool find_store(void)
{
    snprintf(line, sizeof line, "cmd=init pmi_version=1 pmi_subversion=1\n");
    if (!ask())
        return false;
    snprintf(line, sizeof line, "cmd=get_my_kvsname\n");

    const char *name = ask() ? strstr(line, " kvsname=") : NULL;

    return name && sscanf(name, " kvsname=%256s", store) == 1;
}

const struct roll *roll_sign_hydra(void)
{
    static const struct roll roll = {.has = has};
    const char *fd = getenv("PMI_FD"), *rank = getenv("PMI_RANK");

    /* Only Hydra sets the third. Other servers, such as Slurm's, would refuse MPICH's greeting after ours. */
    if (!fd || !rank || !getenv("MPI_LOCALNRANKS") || !IS_MPICH)
        return NULL;
    server = (int)strtol(fd, NULL, 10);
    if (!find_store())
        return NULL;
    snprintf(line, sizeof line, "cmd=put kvsname=%s key=lapse-1-%ld value=1\n", store, strtol(rank, NULL, 10));
    return ask() ? &roll : NULL;
}
