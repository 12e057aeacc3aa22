/* The names of the files of a Charm++ summary: NAME.sum.sts, and NAME.PE.sum and NAME.PE.sumd for each PE. */
#ifndef LAPSE_CMD_CHARM_FILES_H
#define LAPSE_CMD_CHARM_FILES_H

#include "os/file.h"

#define STS_ENDING ".sum.sts"
#define SUM_ENDING ".sum"
#define DETAIL_ENDING ".sumd"

/* The first line of an .sts that lapse wrote. */
#define OWN_MACHINE_LINE "MACHINE \"lapse\""

#define NS_PER_MICROSECOND UINT64_C(1000)

/* Projections reads every figure into an int. */
#define LARGEST_FIGURE ((uint64_t)INT32_MAX)

/* NAME, with its folder. Any ending fits after it in a path. */
struct set_name {
    char text[PATH_MAX - 32];
};

struct set_path {
    char text[PATH_MAX];
};

bool has_ending(const char *text, const char *ending);

/* How much of `path` is NAME, or 0 if no file of a set has such a name. */
size_t set_name_length(const char *path);

/* Takes the first `length` bytes of `text`. Returns false after saying that they are too many. */
bool set_name_from(struct set_name *name, const char *text, size_t length);

struct set_path set_file(const struct set_name *name, const char *ending);
struct set_path set_pe_file(const struct set_name *name, uint32_t pe, const char *ending);

#endif
