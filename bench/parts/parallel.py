"""Kokkos and MPI programs, and the merging of their ranks."""

import os
import re
import subprocess

from harness import BUILD, LAPSE, lapse_run, median_with_interval, output_of, paired, side_by_side


def trilinos() -> None:
    solver = [f"{BUILD}/examples/trilinos_cg"]
    solves, wholes = [], []
    for pair in range(30):
        order = 1 if pair % 2 else -1
        runs = side_by_side([solver, lapse_run() + solver][::order], max(os.sched_getaffinity(0)))[::order]
        plain, measured = (float(re.findall(r"total solve time +(\S+)", table)[0]) for _, table in runs)
        solves.append((measured / plain - 1) * 100)
        wholes.append((runs[1][0] / runs[0][0] - 1) * 100)
    print(f"Trilinos under lapse run, the solve by its own timer: {median_with_interval(solves, '%')}; target 1%")
    print(f"Trilinos under lapse run, all CPU time with the launcher's: {median_with_interval(wholes, '%')}")


def mpi() -> None:
    for name in "openmpi", "mpich":
        print(f"{name}; the target is at most 10 ns beyond a span", flush=True)
        subprocess.run(lapse_run("-q") + [f"{BUILD}/bench/{name}_cost"], check=True)


def lammps() -> None:
    """One rank on each of two cores. The two jobs run one after the other, since waiting ranks spin."""
    def loop_seconds(launcher: list[str]) -> float:
        log = output_of(["mpirun.openmpi", "-n", "2", "--oversubscribe", "--bind-to", "core", *launcher, "lmp",
                         "-log", "none", "-in", "/usr/share/lammps/examples/melt/in.melt"])
        return float(re.findall(r"Loop time of (\S+)", log)[0])

    pairs = paired(lambda: loop_seconds([]), lambda: loop_seconds(lapse_run("-q")), 100)
    slower = [(measured / plain - 1) * 100 for plain, measured in pairs]
    print(f"LAMMPS under lapse run, by its own loop time: {median_with_interval(slower, '%')}; target 1%")


def merge() -> None:
    for bins in "8", "234":
        print(f"each site in {bins} bins; the target is 10 s and 1 GiB for 10,000 ranks", flush=True)
        subprocess.run([BUILD / "bench/merge_ranks", LAPSE, f"parts-{bins}", bins], check=True)


BENCHMARKS = trilinos, mpi, lammps, merge
