/* Keeps the frames right across longjmp() and changes of context. */
#ifndef LAPSE_FUNCTIONS_JUMPS_H
#define LAPSE_FUNCTIONS_JUMPS_H

#include "adapter.h"

void jumps_start(void);
void jumps_before_longjmp(const struct __jmp_buf_tag *target);
void jumps_before_setcontext(const ucontext_t *target);

/* A coroutine's spans go under the function in which the thread left its own stack. They end when the coroutine is
 * suspended and begin again when it goes on, which may be on another thread. */
int jumps_swapcontext(ucontext_t *from, const ucontext_t *to, context_swap *next);

#endif
