/* The entry to a function and the exit from it. */
#ifndef LAPSE_FUNCTIONS_HOOKS_H
#define LAPSE_FUNCTIONS_HOOKS_H

#include "adapter.h"

function_hook hooks_enter, hooks_leave;

#endif
