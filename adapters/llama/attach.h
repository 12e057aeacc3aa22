/* What passes between the preloaded shim and the adapter. */
#ifndef LAPSE_LLAMA_ATTACH_H
#define LAPSE_LLAMA_ATTACH_H

/* Returns the `symbol` that code at `caller` would call without the shim, or NULL. It is never unloaded. */
typedef void *symbol_finder(const char *symbol, const void *caller);

/* Called as llama.cpp makes each context, with an address in its library. */
__attribute__((visibility("default"))) void lapse_llama_attach(const void *caller, symbol_finder *find);

#endif
