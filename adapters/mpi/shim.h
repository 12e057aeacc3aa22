/* The shim's part in recording MPI. It links to libc alone, and uses no MPI's header. */
#ifndef LAPSE_ADAPTERS_MPI_SHIM_H
#define LAPSE_ADAPTERS_MPI_SHIM_H

#include "binding.h"
#include "preload/shim.h"

/* ---- shim_choice.c ---- */

/* Returns the adapter's wrapper for `next`, or `next` itself if it cannot be recorded. */
any_function *shim_wrap(enum call call, enum language language, void *next);

/* ---- shim_rivals.c: other tools that wrap MPI ---- */

bool shim_rival_finalizes(void);

/* Names a tool that comes before the shim, and so keeps calls from it. Returns whether there is one. */
bool shim_note_rival(void);

#endif
