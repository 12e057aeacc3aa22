"""NVTX ranges, and CUDA on a real GPU."""

import json
import os
import re
import shutil
import statistics
import subprocess

from harness import BUILD, LAPSE, SOURCE, lapse_run, median_with_interval, output_of, paired


def nvtx() -> None:
    program = BUILD / "bench/nvtx_cost"
    if not program.exists():
        print("NVTX: skipped, since lapse was built without its headers")
        return
    print("NVTX; the target is at most 2 spans for a range", flush=True)
    subprocess.run([*lapse_run("-q"), str(program)], check=True)


def find_tool(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")


def cuda_work(title: str) -> str | None:
    """Builds the program, or says why it cannot run."""
    nvcc = find_tool("nvcc")
    listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout if shutil.which("nvidia-smi") else b""
    if not nvcc or b"GPU " not in listed:
        print(f"{title}: skipped, since there is no {'NVIDIA GPU' if nvcc else 'nvcc'}")
        return None
    if not os.path.exists("cuda_work"):
        output_of([nvcc, "-O2", "-arch=native", "-o", "cuda_work", str(SOURCE / "tests/gpu/cuda_work.cu")])
    print(f"{title}, on {listed.decode().splitlines()[0].partition(' (')[0]}", flush=True)
    return "./cuda_work"


def recorded(*path: str) -> tuple[int, int]:
    """The count and total of a path in the latest profile."""
    report = json.loads(output_of([LAPSE, "report", "--json", "bench.lapse"]))
    for row in report["spans"]:
        if row["path"] == list(path):
            return row["count"], row["total_ns"]
    raise SystemExit(f"the profile lacks {'/'.join(path)}: {' '.join(report['notes'])}")


def kernel_times() -> None:
    if program := cuda_work("Kernel times against CUDA events"):
        for name, by_events in map(str.split, output_of([*lapse_run("-q"), program, "events"]).splitlines()):
            count, total_ns = recorded(name, "spin(long long)")
            print(f"{count} kernels of {total_ns / count / 1e6:.2f} ms: {(total_ns / int(by_events) - 1) * 100:+.2f}%; "
                  "the target is within 2%")


def launches() -> None:
    if program := cuda_work("A loop of 200,000 empty kernels"):
        compare_launches(program, find_tool("nsys"))


def compare_launches(program: str, nsys: str | None) -> None:
    def each_ns(launcher: list[str]) -> float:
        return float(re.findall(r"each launch ([\d.]+)", output_of([*launcher, program, "launches"]))[0])

    launchers = {"lapse run": lapse_run("-q"), "lapse run --trace": lapse_run("-q", "--trace")}
    if nsys:
        launchers["nsys, tracing CUDA and NVTX only"] = [
            nsys, "profile", "--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none", "--force-overwrite=true",
            "--output=bench"]
    for title, launcher in launchers.items():
        pairs = paired(lambda: each_ns([]), lambda: each_ns(launcher), 5)
        if recorded("nothing()")[0] != 200000:
            raise SystemExit("some kernels were not recorded")
        slower = [(measured / plain - 1) * 100 for plain, measured in pairs]
        print(f"{title}: {median_with_interval(slower, '%')} on "
              f"{statistics.median(plain for plain, _ in pairs):.0f} ns a launch", flush=True)
    print("the target is no more than nsys" + ("" if nsys else ", which is not installed"))


BENCHMARKS = nvtx, kernel_times, launches
