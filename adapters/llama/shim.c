/* The shim's one entry for llama.cpp, whose library calls it in ggml's as it makes a context.
 *
 * Every other hook is put in place then, by the adapter. So a program pays for no hook that it does not use, and
 * other users of ggml, or second copies of it, are left alone. */
#include <errno.h>
#include <stdint.h>

#include "attach.h"
#include "preload/shim.h"

/* Its parameters have changed over time, but were always fewer words than these. */
#define PARAMETERS \
    uintptr_t w0, uintptr_t w1, uintptr_t w2, uintptr_t w3, uintptr_t w4, uintptr_t w5, uintptr_t w6, uintptr_t w7

static void attach(const void *caller)
{
    void *adapter = shim_open_beside("liblapse-llama.so");
    any_function *entry = adapter ? as_function(dlsym(adapter, "lapse_llama_attach")) : NULL;

    if (entry)
        ((__typeof__(lapse_llama_attach) *)entry)(caller, shim_find_next);
    else
        shim_note("llama.cpp is not recorded: its adapter cannot be loaded. See `lapse doctor`.");
}

__attribute__((visibility("default"))) void *ggml_backend_sched_new(PARAMETERS);

void *ggml_backend_sched_new(PARAMETERS)
{
    int saved_errno = errno;
    const void *caller = __builtin_return_address(0);
    any_function *real = as_function(shim_find_next("ggml_backend_sched_new", caller));

    if (shim_find_in(shim_file_of(caller), "llama_decode"))
        attach(caller);
    dlerror(); /* our failed searches are not the program's */
    errno = saved_errno;
    return real ? ((__typeof__(ggml_backend_sched_new) *)real)(w0, w1, w2, w3, w4, w5, w6, w7) : NULL;
}
