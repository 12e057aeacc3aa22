/* The hooks on llama.cpp's own functions: steps, and what changes how the next one is understood. */
#ifndef LAPSE_LLAMA_STEPS_H
#define LAPSE_LLAMA_STEPS_H

#include "runtime.h"

DECLARE_HOOK(llama_decode);
DECLARE_HOOK(llama_encode);
DECLARE_HOOK(decode_method);
DECLARE_HOOK(encode_method);
DECLARE_HOOK(llama_set_warmup);
DECLARE_HOOK(warmup_method);
DECLARE_HOOK(llama_free);
DECLARE_HOOK(destructor);
DECLARE_HOOK(llama_memory_clear);
DECLARE_HOOK(older_clear);
DECLARE_HOOK(llama_memory_seq_cp);
DECLARE_HOOK(llama_memory_seq_add);

#endif
