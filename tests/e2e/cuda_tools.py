"""Finding nvcc and a GPU, for the tests that need them."""

import os
import shutil
import subprocess

import pytest


def need_gpu(lab):
    """Skips without one. With one, the lab's programs get the variables by which they find it."""
    listed = shutil.which("nvidia-smi") and subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout
    if not listed or b"GPU " not in listed:
        pytest.skip("needs an NVIDIA GPU, and nvidia-smi shows none")
    lab.skip_if_sanitized("NVIDIA's libraries are built without the sanitizer")
    lab.env.update({name: value for name, value in os.environ.items()
                    if name == "LD_LIBRARY_PATH" or name.startswith(("CUDA_", "NVIDIA_"))})


def compile_cuda(lab, source, *options):
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
    if not nvcc:
        pytest.skip("needs nvcc")
    lab.run(nvcc, *options, "-o", source.stem, source)
    return lab.folder / source.stem
