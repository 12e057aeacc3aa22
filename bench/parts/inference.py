"""How true, and how cheap, the timing of llama.cpp is."""

import json
import pathlib
import statistics
import subprocess
import sys
from typing import Any

from harness import LAPSE, SOURCE, lapse_run, median_with_interval, output_of

SECONDS = "4"


def installed_builds() -> list[pathlib.Path]:
    builds = sorted(mark.parent for mark in SOURCE.glob("build/tools/llama-*/complete"))
    if not builds:
        print("llama.cpp is not installed: that takes micromamba, mamba or conda")
    return builds


def make_model(size: str) -> str:
    output_of([sys.executable, str(SOURCE / "tests/llama/make_gguf.py"), f"{size}.gguf", "--size", size])
    return f"{size}.gguf"


def quiet_output(command: list[str]) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def recorded_model() -> Any:
    return json.loads(output_of([LAPSE, "report", "--json", "bench.lapse"]))["inference"][0]


def llama_truth() -> None:
    for build in installed_builds():
        tests = json.loads(quiet_output(lapse_run("-q") + [f"{build}/bin/llama-bench", "-m", make_model("100m"),
                                                           "-t", "1", "-p", "64", "-n", "32", "-r", "3", "-o", "json"]))
        model = recorded_model()
        for kind, test in zip(("prefill", "decode"), tests):
            excess = (model[kind]["total_ns"] / sum(test["samples_ns"]) - 1) * 100
            print(f"{build.name}, {kind} steps against samples_ns: {excess:+.3f}%; target within 1%", flush=True)


def added_ns(command: list[str]) -> tuple[float, list[float]]:
    """The time of a plain token, and what each pair of blocks found to be added."""
    pairs = [[float(word) for word in line.split()] for line in quiet_output(command).splitlines()]
    return statistics.median(plain for plain, _ in pairs), [timed - plain for plain, timed in pairs]


def llama_cost() -> None:
    for build in installed_builds():
        subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", SOURCE / "bench/llama_cost.c", "-o", "llama_cost",
                        f"-I{build}/include", f"-L{build}/lib", "-lllama",
                        f"-Wl,-z,now,-z,relro,-rpath,{build}/lib,--allow-shlib-undefined"], check=True)
        for threads in 1, 2:
            program = ["./llama_cost", make_model("narrow"), str(threads), SECONDS]
            token_ns, tokens = added_ns(lapse_run("-q") + program)
            _, operators = added_ns(lapse_run("-q", "--llm-ops") + program)
            decode = recorded_model()["decode"]
            visits = sum(row["finished"] for row in decode["by_type"]) / decode["count"]
            callback_ns = statistics.median(added_ns(program + ["callback"])[1])
            print(f"{build.name}, {threads} thread(s), {token_ns / 1000:.0f} us and {visits / threads:.0f} nodes a token")
            print(f"  tokens: {median_with_interval([ns / 1000 for ns in tokens], ' us')}; target 2 us")
            print(f"  operators, each node and thread: {median_with_interval([ns / visits for ns in operators], ' ns')};"
                  " target 50 ns")
            print(f"  that is {statistics.median(operators) / callback_ns:.2f} of the evaluation callback's "
                  f"{callback_ns / 1000:.0f} us; target 0.33", flush=True)


BENCHMARKS = llama_truth, llama_cost
