"""Runs the real command in a folder of its own, with shared memory of its own."""

import contextlib
import json
import os
import pathlib
import select
import signal
import subprocess
import time

import pytest

SOURCE = pathlib.Path(__file__).resolve().parents[2]
PATIENCE_S = 240


class Report(dict):
    """The JSON report."""

    def span(self, path):
        (row,) = [row for row in self["spans"] if "/".join(row["path"]) == path]
        return row

    def site(self, name):
        (row,) = [row for row in self["sites"] if row["name"] == name]
        return row

    @property
    def counts(self):
        return {"/".join(row["path"]): row["count"] for row in self["spans"]}

    @property
    def stacks(self):
        return {thread["name"]: [frame["name"] for frame in thread["stack"]] for thread in self["threads"]}

    @property
    def notes(self):
        return "\n".join(self["notes"])


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def read_line(process):
    assert select.select([process.stdout], [], [], 60)[0], "gave up waiting for a line"
    return process.stdout.readline().decode()


def need_root():
    if os.geteuid() != 0:
        pytest.skip("only root can change its user")


@contextlib.contextmanager
def standard_input(command, text):
    """MPICH's mpirun may die of SIGPIPE when it passes the end of its input to a short job, so its input never ends."""
    if text or "mpirun.mpich" not in command:
        yield {"input": text}
        return
    reading, writing = os.pipe()
    with open(reading) as source, open(writing, "w"):
        yield {"stdin": source}


class Lab:
    def __init__(self, build, sanitizer, folder, shared):
        self.build, self.sanitizer, self.folder, self.shared = build, sanitizer, folder, shared
        self.lapse = build / "bin/lapse"
        self.programs = build / "tests/programs"
        self.scenario = self.programs / "scenario"
        self.started = []
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "LAPSE_SHM_DIR": str(shared),
            "TSAN_OPTIONS": "atexit_sleep_ms=0:die_after_fork=0",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        }

    def skip_if_sanitized(self, reason):
        if self.sanitizer:
            pytest.skip(reason)

    def run(self, *command, status=0, env=None, input="", **options):
        with standard_input(command, input) as source:
            done = subprocess.run(command, cwd=self.folder, env={**self.env, **(env or {})}, encoding="utf-8",
                                  capture_output=True, timeout=PATIENCE_S, **source, **options)
        assert status in (None, done.returncode), done.stderr
        assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
        return done

    def launched(self, *command):
        return [self.lapse, "run", "-q", "-o", "out.lapse", "--", *command]

    def alone(self, *command):
        return ["env", "LAPSE_OUT=out.lapse", *command]

    def record(self, *command, **options):
        """Runs under `lapse run`, which must have nothing to say, and gives the report."""
        assert self.run(*self.launched(*command), **options).stderr == ""
        assert self.segments() == []
        return self.report()

    def start(self, *command, env=None):
        """Starts a scenario in its own process group, and waits until it is ready."""
        process = subprocess.Popen(command, cwd=self.folder, env={**self.env, **(env or {})}, start_new_session=True,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
        self.started.append(process)
        word, pid = read_line(process).split()
        assert word == "ready"
        process.program = int(pid)
        return process

    def finish(self, process, status=0):
        """Lets it go on, and gives its output."""
        out, errors = process.communicate(timeout=PATIENCE_S)
        assert process.returncode == status, errors
        return out.decode(), errors.decode()

    def kill(self, process):
        os.kill(process.program, signal.SIGKILL)
        return self.finish(process, -signal.SIGKILL)

    def end_processes(self):
        for process in self.started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def report(self, *options, file="out.lapse"):
        return Report(json.loads(self.run(self.lapse, "report", "--json", *options, file).stdout))

    def text(self, *options, file="out.lapse"):
        return self.run(self.lapse, "report", *options, file).stdout

    def segments(self):
        return sorted(self.shared.glob("*/*"))

    def on_small_tmpfs(self, folder, size, *command):
        """The command, with a tmpfs of this size on a folder that only it sees."""
        private = ["unshare", "--map-root-user", "--mount"]
        if subprocess.run([*private, "true"], capture_output=True).returncode != 0:
            pytest.skip("this system allows no private mounts")
        return [*private, "sh", "-c", f'mount -t tmpfs -o size={size} tmpfs "$0" && exec "$@"', folder, *command]


# The two ways to record: methods of Lab.
both_ways = pytest.mark.parametrize("way", [Lab.launched, Lab.alone], ids=["launched", "alone"])
