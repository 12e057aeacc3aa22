"""Drives the programs in tests/faults. FAULTS_LONG, FAULTS_SEED and FAULTS_TABLES are set by scripts/faults."""

import contextlib
import ctypes
import json
import mmap
import os
import pathlib
import random
import signal
import subprocess
import types

import pytest

from harness import PATIENCE_S, Report, wait_until

LONG = bool(os.environ.get("FAULTS_LONG"))
SEED = os.environ.get("FAULTS_SEED", "1")

# As in tests/faults/board.h and subject.c.
PROGRAM, COMMAND, BOTH = 1, 2, 3
STARTING, WAITING, IN_SPANS, DRAINING, SEALING, READING = range(1, 7)
MEMORY, DESCRIPTORS = 1, 2
STATUS, DONE = 3, "done\n"

TRACE = {"LAPSE_TRACE": "1"}
PR_SET_CHILD_SUBREAPER = 36


def words(names, count=None):
    return [(name, ctypes.c_int64 * count if count else ctypes.c_int64) for name in names.split()]


class Board(ctypes.Structure):
    _fields_ = [*words("aimed_role aimed_stage aimed_entry delay_ns victim signal entries struck_stage"),
                *words("stops_before_write stops_before_rename"),
                *words("stage draining pid", BOTH),
                *words("refused_role resource first_refused last_refused requests calendar_step_s calendar_reads"),
                *words("finished", 4)]


class Rig:
    """A lab with the fault injector."""

    def __init__(self, lab):
        self.lab, self.output = lab, lab.folder / "out.lapse"
        self.subject, self.gauge = lab.build / "tests/faults/fault_subject", lab.build / "tests/faults/fault_gauge"
        path = lab.shared / "board"
        path.write_bytes(bytes(ctypes.sizeof(Board)))
        with open(path, "r+b") as file:
            self.board = Board.from_buffer(mmap.mmap(file.fileno(), 0))
        self.env = {"FAULT_BOARD": str(path), "LD_PRELOAD": str(lab.build / "tests/faults/libfault_injector.so")}

    def set(self, **fields):
        """Clears the board but for these."""
        ctypes.memmove(ctypes.byref(self.board), bytes(Board(**fields)), ctypes.sizeof(Board))

    def aim_at_command(self, stage, number, delay_ns):
        """At the next `lapse` to enter the stage. The rest of the board stays."""
        board = self.board
        board.aimed_role = board.victim = COMMAND
        board.entries, board.aimed_entry, board.signal, board.delay_ns = 0, 1, number, delay_ns
        board.aimed_stage = stage

    def tidy(self):
        for path in [*self.lab.folder.iterdir(), *self.lab.segments()]:
            path.unlink()

    def command(self, way, *arguments):
        return way(self.lab, self.subject, *map(str, arguments))

    def start(self, way, *arguments, env=None):
        return self.lab.start(*self.command(way, *arguments), env={**self.env, **(env or {})})

    def spawn(self, command, env=None, **options):
        process = subprocess.Popen(command, cwd=self.lab.folder, env={**self.lab.env, **self.env, **(env or {})},
                                   start_new_session=True, encoding="utf-8", errors="replace",
                                   **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                                      "stderr": subprocess.PIPE, **options})
        self.lab.started.append(process)
        return process

    def run(self, command, env=None, **options):
        return self.finish(self.spawn(command, env, **options))

    def finish(self, process):
        """Waits for the whole process group. `orphans` has the statuses of those that outlived their parent."""
        out, errors = process.communicate(timeout=PATIENCE_S)
        orphans = {}
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.waitpid(-process.pid, 0)
                orphans[pid] = os.waitstatus_to_exitcode(status)
        return types.SimpleNamespace(status=process.returncode, out=out, errors=errors, orphans=orphans)

    def recover(self, *options):
        return self.lab.run(self.lab.lapse, "recover", *options)

    def report_if_any(self, file="out.lapse"):
        done = self.run([self.lab.lapse, "report", "--json", file], env={"LD_PRELOAD": ""})
        return Report(json.loads(done.out)) if done.status == 0 else None


@pytest.fixture(name="rig")
def rig_fixture(lab):
    lab.skip_if_sanitized("a sanitizer replaces the same functions as the fault injector")
    libc = ctypes.CDLL(None)
    assert libc.prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1)) == 0
    yield Rig(lab)
    libc.prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))


def chance(*purpose):
    """Each test has numbers of its own, so that it repeats when it is run alone."""
    return random.Random(repr((SEED, *purpose)))


def log_uniform(numbers, least, most):
    return round(least * (most / least) ** numbers.random())


def wait_until_stopped(process):
    """False if it ended instead."""

    def news():
        return os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT | os.WNOHANG)

    wait_until(news)
    return news().si_code == os.CLD_STOPPED


def resume(process):
    process.send_signal(signal.SIGCONT)


def tabulate(table, row):
    """Adds a row to one of the tables in docs/reliability.md."""
    if "FAULTS_TABLES" not in os.environ:
        return
    path = pathlib.Path(os.environ["FAULTS_TABLES"], table)
    lines = [] if path.exists() else [f"| {' | '.join(row)} |", "|---" * len(row) + "|"]
    lines.append(f"| {' | '.join(f'{cell:,}' if isinstance(cell, int) else cell for cell in row.values())} |")
    with open(path, "a") as file:
        print(*lines, sep="\n", file=file)
