"""libwb's timer around a real kernel."""

import os
import re
import shutil
import subprocess

import pytest

from harness import SOURCE
from test_wb import exported, linked


def timer_and_kernel_ns(lab, *options):
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
    lab.skip_if_sanitized("compiles a program of its own")
    if not nvcc:
        pytest.skip("needs nvcc")
    if not re.search("^GPU [0-9]", subprocess.getoutput("nvidia-smi -L"), re.M):
        pytest.skip("needs an NVIDIA GPU, and nvidia-smi shows none")
    lab.env.update({name: value for name, value in os.environ.items()
                    if name == "LD_LIBRARY_PATH" or name.startswith("CUDA_")})
    lab.run(nvcc, "-arch=native", *options, SOURCE / "tests/gpu/wb.cu", *linked(lab))
    kernel_ns = int(lab.run(*lab.launched("./a.out")).stdout)
    (record,) = exported(lab)
    assert (record["kind"], record["message"], record["stopped"]) == ("Compute", "spin for 200000000 cycles", True)
    return record["elapsed_time"], kernel_ns


def test_a_timer_holds_its_own_kernel_and_not_the_one_before(lab):
    timer_ns, kernel_ns = timer_and_kernel_ns(lab)
    assert 0.98 * kernel_ns < timer_ns < 2 * kernel_ns


def test_without_the_wait_it_holds_only_the_launch(lab):
    timer_ns, kernel_ns = timer_and_kernel_ns(lab, "-DLAPSE_WB_NO_SYNC")
    assert timer_ns < kernel_ns / 2
