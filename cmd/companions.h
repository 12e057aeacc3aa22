/* The optional parts of the command, which lie beside the adapters. */
#ifndef LAPSE_CMD_COMPANIONS_H
#define LAPSE_CMD_COMPANIONS_H

#include "os/file.h"

/* Returns false after saying which package brings it. */
bool companion_find(const char *file, const char *package, char path[PATH_MAX]);

#endif
