/* Forked children mostly leave by _exit, which saves nothing. If no launcher collects their segments, those of a
 * program that forks without end would fill the user's share of memory. So now and then a new child saves them. */
#ifndef LAPSE_RUNTIME_SIBLINGS_H
#define LAPSE_RUNTIME_SIBLINGS_H

/* Call it once, when recording starts. */
void siblings_watch(void);

#endif
