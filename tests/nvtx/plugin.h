#ifndef LAPSE_TESTS_NVTX_PLUGIN_H
#define LAPSE_TESTS_NVTX_PLUGIN_H

/* Ends the caller's innermost range, after one of its own in the domain "solver". */
void plugin_work_and_pop(void);

#endif
