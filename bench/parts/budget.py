"""What a sampled span costs, and how true its total is."""

import json
import statistics
import subprocess

from harness import BUILD, LAPSE, lapse_run, output_of


def judge_totals(shape: str) -> None:
    lines = output_of(lapse_run("-q", "--budget", "2%") + [f"{BUILD}/bench/budget_truth", shape]).splitlines()
    errors, widths, timed, covered = [], [], [], 0
    for file, runs, truth in map(str.split, lines):
        (leaf,) = json.loads(output_of([LAPSE, "report", "--json", file]))["spans"]
        assert leaf["count"] == int(runs) and leaf["estimated"], leaf
        errors.append(100 * (leaf["total_ns"] / int(truth) - 1))
        widths.append(100 * (leaf["total_high_ns"] - leaf["total_low_ns"]) / int(truth))
        timed.append(100 * leaf["timed"] / leaf["count"])
        covered += leaf["total_low_ns"] <= int(truth) <= leaf["total_high_ns"]
    print(f"{shape:9} of {len(lines)} totals, {sum(abs(error) <= 3 for error in errors)} within 3% and {covered} in "
          f"their interval; medians: error {statistics.median(errors):+.1f}%, width {statistics.median(widths):.1f}%, "
          f"timed {statistics.median(timed):.1f}%, a run {int(truth) / int(runs):.0f} ns", flush=True)


def budget() -> None:
    subprocess.run(lapse_run("-q", "--budget", "2%") + [f"{BUILD}/bench/span_cost", "sampled"], check=True)
    for shape in "even", "longer", "periodic", "skewed":
        judge_totals(shape)


BENCHMARKS = (budget,)
