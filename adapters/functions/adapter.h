/* What the shim and the adapter share. */
#ifndef LAPSE_FUNCTIONS_ADAPTER_H
#define LAPSE_FUNCTIONS_ADAPTER_H

#include <setjmp.h>
#include <stdint.h>
#include <ucontext.h>

#define ENTER_HOOK "__cyg_profile_func_enter"
#define LEAVE_HOOK "__cyg_profile_func_exit"

/* The caller's stack pointer as it made the call. */
#if defined(__clang__)
#define CALLERS_STACK ((uintptr_t)__builtin_frame_address(0) + 2 * sizeof(void *))
#else
#define CALLERS_STACK ((uintptr_t)__builtin_dwarf_cfa())
#endif

#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* The compiler passes the function and where that returns to. The shim adds the stack pointer and the return address
 * of the call to the hook. */
typedef void function_hook(uintptr_t function, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site);

typedef int context_swap(ucontext_t *from, const ucontext_t *to);

struct functions_adapter {
    function_hook *enter, *leave;
    void (*before_longjmp)(const struct __jmp_buf_tag *target);
    void (*before_setcontext)(const ucontext_t *target);
    int (*swapcontext)(ucontext_t *from, const ucontext_t *to, context_swap *next);
    void (*after_dlclose)(void);
};

/* Returns NULL if the process is not recording. Thread-safe. */
__attribute__((visibility("default"))) const struct functions_adapter *lapse_functions_start(void);

/* In the shim: NULL until an instrumented function has run. */
extern __attribute__((visibility("hidden"))) const struct functions_adapter *_Atomic shim_functions_adapter;

#endif
