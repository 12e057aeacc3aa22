"""Loads llama.cpp as a language binding does, with RTLD_LOCAL and dlsym: binding.py LIBRARY MODEL."""

import ctypes
import sys

pointer = ctypes.c_void_p


class Roomy(ctypes.Structure):
    """Holds any version's parameters, which are only passed back."""
    _fields_ = [("words", ctypes.c_uint64 * 32)]


llama = ctypes.CDLL(sys.argv[1], mode=ctypes.RTLD_LOCAL)
for name, result, parameters in [
    ("llama_model_default_params", Roomy, []),
    ("llama_context_default_params", Roomy, []),
    ("llama_model_load_from_file", pointer, [ctypes.c_char_p, Roomy]),
    ("llama_init_from_model", pointer, [pointer, Roomy]),
    ("llama_set_n_threads", None, [pointer, ctypes.c_int32, ctypes.c_int32]),
    ("llama_batch_get_one", Roomy, [pointer, ctypes.c_int32]),
    ("llama_decode", ctypes.c_int32, [pointer, Roomy]),
    ("llama_get_logits_ith", ctypes.POINTER(ctypes.c_float), [pointer, ctypes.c_int32]),
    ("llama_free", None, [pointer]),
]:
    getattr(llama, name).restype = result
    getattr(llama, name).argtypes = parameters

llama.llama_backend_init()
model = llama.llama_model_load_from_file(sys.argv[2].encode(), llama.llama_model_default_params())
for _ in range(2):
    context = llama.llama_init_from_model(model, llama.llama_context_default_params())
    llama.llama_set_n_threads(context, 1, 1)
    tokens = [300, 301, 302]
    for _ in range(5):
        array = (ctypes.c_int32 * len(tokens))(*tokens)
        assert llama.llama_decode(context, llama.llama_batch_get_one(array, len(tokens))) == 0
        logits = llama.llama_get_logits_ith(context, -1)[:512]
        tokens = [logits.index(max(logits))]
        print(tokens[0])
    llama.llama_free(context)
