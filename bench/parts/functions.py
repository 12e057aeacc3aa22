"""Programs built with -finstrument-functions: a call against a span. The part `peers` has a real program."""

import subprocess

from harness import BUILD, SOURCE, lapse_run


def function_calls() -> None:
    libraries = next(BUILD.glob("lib*/**/liblapse.so")).parent
    subprocess.run(["gcc", "-O2", "-finstrument-functions", f"-I{SOURCE}/include", SOURCE / "bench/function_cost.c",
                    f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-llapse", "-o", "function_cost"], check=True)
    for clock in "fast", "ordered":
        print(f"in {clock} gear", flush=True)
        subprocess.run(lapse_run("-q", "--clock", clock, "--exclude-functions", "excluded") + ["./function_cost"],
                       check=True)


BENCHMARKS = (function_calls,)
