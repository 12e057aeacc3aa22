"""Deadlines, traces and the live view."""

import json
import os
import signal
import subprocess
import sys
import time

from harness import BUILD, LAPSE, lapse_run, median_with_interval, output_of, paired

REALTIME_COST = f"{BUILD}/bench/realtime_cost"


def deadlines() -> None:
    print("With --misses 0, which does not tell working from descheduled:", flush=True)
    subprocess.run(lapse_run("-q", "--clock", "fast", "--misses", "0") + [f"{BUILD}/bench/span_cost", "deadline"],
                   check=True)
    subprocess.run([REALTIME_COST, "tail"], check=True)


def print_kept() -> None:
    report = json.loads(output_of([LAPSE, "report", "--json", "bench.lapse"]))
    print(f"{report['kept']:,} spans kept and {report['kept_lost']:,} lost; "
          f"{os.path.getsize('bench.lapse') / report['kept']:.2f} bytes a span", flush=True)


def trace() -> None:
    subprocess.run(lapse_run("-q", "--clock", "fast", "--trace") + [f"{BUILD}/bench/span_cost", "traced"], check=True)
    print_kept()
    seconds = float(output_of(lapse_run("-q", "--trace") + [REALTIME_COST, "flood", "100000000", "10000000"]))
    print(f"at {100 / seconds:.1f} million spans a second: ", end="")
    print_kept()
    for name in "perfetto", "chrome":
        begin = time.perf_counter()
        export = subprocess.Popen([LAPSE, "export", "-f", name, "-o", "-", "bench.lapse"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(export.pid, 0)
        export.returncode = os.waitstatus_to_exitcode(status)
        if export.returncode != 0:
            sys.exit(f"failed: {export.args!r}")
        print(f"as {name}: {time.perf_counter() - begin:.0f} s, {usage.ru_maxrss / 1024:.0f} MiB; target 100 MiB")


def top() -> None:
    """The viewer is stopped and continued in turns while one program runs, which counts its own progress."""
    program = subprocess.Popen(lapse_run("-q") + [REALTIME_COST, "seconds"], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, text=True, bufsize=1)
    assert program.stdin and program.stdout
    ask, answer = program.stdin, program.stdout

    def one_second() -> float:
        ask.write("\n")
        return float(answer.readline())

    def watched() -> float:
        viewer.send_signal(signal.SIGCONT)
        spans_done = one_second()
        viewer.send_signal(signal.SIGSTOP)
        return spans_done

    one_second()
    viewer = subprocess.Popen([LAPSE, "top", "--batch", str(program.pid)], stdout=subprocess.DEVNULL)
    watched()
    slower = [(plain / measured - 1) * 100 for plain, measured in paired(one_second, watched, 40)]
    viewer.kill()
    cpu_seconds = sum(os.wait4(viewer.pid, 0)[2][:2])
    viewer.returncode = 0
    program.communicate()
    print(f"a program under lapse top: {median_with_interval(slower, '%')}; target 1%")
    print(f"lapse top itself: {cpu_seconds / (len(slower) + 1) * 100:.2f}% of a core")


BENCHMARKS = deadlines, trace, top
