"""A real program, built with -finstrument-functions: the JavaScript engine Duktape."""

import pathlib
import sys
from statistics import median

from peers.rounds import Way, in_turn
from peers.table import FOOTPRINT_HEADS, Findings, footprint
from peers.tools import HERE, Lapse, Tool, Uftrace, programs_folder, run

ROUNDS = 5

# Reading a trace takes several times as long as making it.
READ_ROUNDS = 2

# Debian's duktape-dev has the source, which is some 100,000 lines of C.
DUKTAPE = pathlib.Path("/usr/share/duktape/duktape.c")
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


def duktape(name: str, *options: str) -> list[str]:
    """The engine is compiled once, since that takes longer than measuring."""
    program = programs_folder() / name
    engine = program.with_suffix(".o")
    if not engine.exists():
        run("gcc", "-O2", "-g", *options, "-c", DUKTAPE, "-o", program)
        program.rename(engine)
    run("gcc", "-O2", f"-I{DUKTAPE.parent}", HERE / "duktape_shell.c", engine, "-Wl,--wrap=gettimeofday", "-lm",
        "-o", program)
    return [str(program), SCRIPT]


def count_calls(command: list[str]) -> int:
    counter = programs_folder() / "count_calls.so"
    run("gcc", "-O2", "-shared", "-fPIC", HERE / "count_calls.c", "-o", counter)
    return int(run(*command, LD_PRELOAD=str(counter)).split()[-1])


def measure(findings: Findings) -> None:
    why_not = Uftrace().missing() if DUKTAPE.exists() else "it needs Debian's duktape-dev"
    if why_not:
        findings.skipped["The real program"] = why_not
        return

    instrumented = duktape("duktape_instrumented", "-finstrument-functions")
    plain = Way(Tool("not instrumented"), duktape("duktape"))
    own, peer = Way(Lapse(), instrumented), Way(Uftrace(), instrumented)
    ways = [plain, Way(Tool("instrumented, with no tool"), instrumented), own,
            Way(Lapse("--clock", "fast"), instrumented), Way(Lapse("--trace"), instrumented), peer]
    for way in ways:
        way.find_peak_memory()
    for way in in_turn(ways, ROUNDS):
        way.time(and_read=len(way.runs) < READ_ROUNDS)
        if way.runs[-1].output != plain.runs[0].output:
            sys.exit(f"Duktape's output changed under {way.tool.name}: {way.runs[-1].output}")

    def added(way: Way) -> float:
        return median((it.cpu_s - base.cpu_s) / (other.cpu_s - base.cpu_s)
                      for it, base, other in zip(way.runs, plain.runs, peer.runs))

    calls = count_calls(instrumented)
    findings.add_table(
        f"A script in Duktape, built with `-finstrument-functions`: {calls:,} calls.",
        ["", "all CPU", "of what uftrace adds", *FOOTPRINT_HEADS],
        [[way.tool.title(), f"{median(it.cpu_s for it in way.runs):.2f} s", f"{added(way):.2f}", *footprint(way, calls)]
         for way in ways])
    findings.add_target("the slowdown of Duktape, over that under uftrace", 0.5, added(own))
