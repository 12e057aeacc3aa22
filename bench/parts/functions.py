"""Programs built with -finstrument-functions: a call against a span, and a real program against uftrace."""

import os
import pathlib
import resource
import shutil
import statistics
import subprocess

from harness import BUILD, SOURCE, lapse_run, output_of

INSTRUMENT = "-finstrument-functions"
ROUNDS = 5

# Debian's duktape-dev has the source of this JavaScript engine, which is some 100,000 lines of C.
DUKTAPE = pathlib.Path("/usr/share/duktape")
SHELL = """
#include <duktape.h>
int main(int count, char **arguments)
{
    duk_context *engine = duk_create_heap_default();
    int failed = duk_peval_string(engine, arguments[1]);
    puts(duk_safe_to_string(engine, -1));
    return failed;
}
"""
SCRIPT = """
var total = 0;
for (var round = 0; round < 10; round++) {
    var rows = [];
    for (var index = 0; index < 200; index++)
        rows.push({name: "row" + (index * 7919 + round) % 1000, size: index});
    rows = JSON.parse(JSON.stringify(rows)).sort(function (a, b) { return a.name < b.name ? -1 : 1; });
    rows.forEach(function (row) { total += row.name.replace(/[0-4]/g, "").length; });
    try { null.size; } catch (error) { total++; }
}
total
"""


def function_calls() -> None:
    libraries = next(BUILD.glob("lib*/**/liblapse.so")).parent
    subprocess.run(["gcc", "-O2", INSTRUMENT, f"-I{SOURCE}/include", SOURCE / "bench/function_cost.c",
                    f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-llapse", "-o", "function_cost"], check=True)
    for clock in "fast", "ordered":
        print(f"in {clock} gear", flush=True)
        subprocess.run(lapse_run("-q", "--clock", clock, "--exclude-functions", "excluded") + ["./function_cost"],
                       check=True)


def duktape(name: str, *options: str) -> list[str]:
    """It is kept in the build folder, since compiling takes longer than measuring."""
    program = BUILD / "bench" / name
    if not program.exists():
        subprocess.run(["gcc", "-O2", "-g", *options, f"-I{DUKTAPE}", "-xc", "-", DUKTAPE / "duktape.c", "-lm",
                        "-o", program], input=SHELL, text=True, check=True)
    return [str(program), SCRIPT]


def cpu_seconds(command: list[str], expected: str) -> float:
    """Of the command and all its children."""
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = so_far()
    assert output_of(command) == expected
    return so_far() - start


def function_peers() -> None:
    if not shutil.which("uftrace") or not DUKTAPE.exists():
        print("functions in a real program: needs Debian's uftrace and duktape-dev")
        return
    plain, program = duktape("duktape"), duktape("duktape_instrumented", INSTRUMENT)
    ways = {
        "not instrumented": plain,
        "instrumented, with no tool": program,
        "lapse": lapse_run("-q") + program,
        "lapse --clock fast": lapse_run("-q", "--clock", "fast") + program,
        # Without the option, uftrace would record the calls into libc as well.
        "uftrace": ["uftrace", "record", "--no-libcall", "--no-event", *program],
    }
    expected = output_of(plain)
    seconds: dict[str, list[float]] = {way: [] for way in ways}
    for turn in range(ROUNDS):
        for way in list(ways)[::1 if turn % 2 else -1]:
            seconds[way].append(cpu_seconds(ways[way], expected))
            trace_bytes = sum(file.stat().st_size for file in pathlib.Path().glob("uftrace.data/*"))
            if way == "uftrace":
                written = f"uftrace wrote {trace_bytes / 1e6:.0f} MB"
                shutil.rmtree("uftrace.data")

    print(f"Duktape, by the CPU time of all processes; the median of {ROUNDS} rounds")
    for way, times in seconds.items():
        added = [(own - base) / (peer - base)
                 for own, base, peer in zip(times, seconds["not instrumented"], seconds["uftrace"])]
        print(f"{way}: {statistics.median(times):.2f} s, {statistics.median(added):.2f} of the time that uftrace adds")
    print(f"the target is 0.5; {written}, and lapse {os.path.getsize('bench.lapse') / 1e6:.1f} MB")


BENCHMARKS = function_calls, function_peers
