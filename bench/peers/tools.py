"""How each tool is built into a program, how it records, and how what it recorded is read. All work in the current
folder, which is empty at the start of a recording."""

import json
import os
import pathlib
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

from harness import BUILD, LAPSE, SOURCE, lapse_run
from peers import sandbox

HERE = pathlib.Path(__file__).resolve().parent
UNPACKED = SOURCE / "build/tools"
TRACY_DRAIN = "tracy_drain"
NO_SANDBOX = "it runs only in namespaces of its own, and `unshare --map-root-user --net --mount --pid` is refused"


@dataclass
class Reading:
    spans: int
    size_bytes: int


def run(*command: object, **variables: str) -> str:
    done = subprocess.run(list(map(str, command)), env={**os.environ, **variables}, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"failed with status {done.returncode}: {' '.join(map(str, command))}\n{done.stderr}")
    return done.stdout


def programs_folder() -> pathlib.Path:
    (BUILD / "bench/peers").mkdir(parents=True, exist_ok=True)
    return BUILD / "bench/peers"


def bytes_under(folder: str) -> int:
    return sum(file.stat().st_size for file in pathlib.Path(folder).rglob("*") if file.is_file())


def has_library(name: str) -> bool:
    return subprocess.run(["pkg-config", "--exists", name]).returncode == 0


def version_in(text: str) -> str:
    return str(re.findall(r"\d+\.\d+(?:\.\d+)?", text)[0])


class Tool:
    """As it stands, no tool at all: the program runs alone."""
    uncounted_cpu_s = 0.0  # of the latest recording
    size_note = ""

    def __init__(self, name: str, keeps: str = "") -> None:
        self.name, self.keeps = name, keeps

    def missing(self) -> str:
        """Why it cannot run here, if it cannot."""
        return ""

    def title(self) -> str:
        return self.name

    def build(self, program: pathlib.Path) -> None:
        run("gcc", "-O2", HERE / "spans.c", "-o", program)

    def record(self, command: list[str]) -> str:
        """Returns the program's output, once all is written and every helper has ended."""
        return run(*command)

    def read(self) -> Reading | None:
        return None


class Lapse(Tool):
    def __init__(self, *options: str, name: str = "", header: str = "with_lapse.h") -> None:
        super().__init__(name or f"`{' '.join(['lapse run', *options])}`",
                         "trace and statistics" if "--trace" in options else "statistics")
        self.options, self.header = options, header

    def build(self, program: pathlib.Path) -> None:
        libraries = next(BUILD.glob("lib*/**/liblapse.so")).parent
        run("gcc", "-O2", f"-I{SOURCE}/include", "-include", HERE / self.header, HERE / "spans.c", f"-L{libraries}",
            f"-Wl,-rpath,{libraries}", "-llapse", "-o", program)

    def record(self, command: list[str]) -> str:
        return run(*lapse_run(*self.options), *command)

    def read(self) -> Reading:
        if "--trace" in self.options:
            # The report's count of kept spans is the writer's word. An export has to decode each.
            spans = int(run("sh", "-c", """"$0" export -f chrome -o - bench.lapse | grep -c '^{"ph":"X"' """, LAPSE))
        else:
            spans = sum(site["count"] for site in json.loads(run(LAPSE, "report", "--json", "bench.lapse"))["sites"])
        return Reading(spans, os.path.getsize("bench.lapse"))


class Uftrace(Tool):
    def __init__(self) -> None:
        super().__init__("uftrace", "trace")

    def missing(self) -> str:
        return "" if shutil.which("uftrace") else "it needs Debian's uftrace"

    def title(self) -> str:
        return f"uftrace {version_in(run('uftrace', '--version'))}"

    def build(self, program: pathlib.Path) -> None:
        run("gcc", "-O2", "-finstrument-functions", "-include", HERE / "with_uftrace.h", HERE / "spans.c",
            "-o", program)

    def record(self, command: list[str]) -> str:
        return run("uftrace", "record", "--no-libcall", "--no-event", "--libmcount-single", "--buffer=1M",
                   "--num-thread=1", *command)

    def read(self) -> Reading:
        calls = re.findall(r"^ +(\d+) ", run("uftrace", "report", "--no-pager", "--output-fields=call"), re.MULTILINE)
        return Reading(sum(map(int, calls)), bytes_under("uftrace.data"))


class Tracy(Tool):
    size_note = " sent"

    def __init__(self) -> None:
        super().__init__("Tracy", "trace")
        self.prefix = UNPACKED / "tracy"

    def missing(self) -> str:
        if not (self.prefix / "lib/libTracyClient.so").exists() or not has_library("liblz4"):
            return "it needs conda-forge's tracy-profiler-client in build/tools/tracy, and Debian's liblz4-dev"
        return "" if sandbox.is_inside() else NO_SANDBOX

    def title(self) -> str:
        return f"Tracy {version_in((self.prefix / 'lib/libTracyClient.so').resolve().name)}, without its viewer"

    def build(self, program: pathlib.Path) -> None:
        compiler = "g++", "-O2", "-DTRACY_ENABLE", "-DTRACY_IMPORTS", f"-I{self.prefix}/include/tracy"
        linking = f"-L{self.prefix}/lib", f"-Wl,-rpath,{self.prefix}/lib", "-lTracyClient", "-pthread"
        self.drain = program.with_name(TRACY_DRAIN)
        run(*compiler, "-include", HERE / "with_tracy.h", "-xc++", HERE / "spans.c", *linking, "-o", program)
        run(*compiler, HERE / "tracy_drain.cpp", "-llz4", "-o", self.drain)

    def record(self, command: list[str]) -> str:
        assert sandbox.is_inside()
        with open("drained", "w") as counts:
            drain = subprocess.Popen([self.drain], stdout=counts)
        output = run(*command, TRACY_NO_SYS_TRACE="1", TRACY_ONLY_LOCALHOST="1", TRACY_ONLY_IPV4="1", TRACY_PORT="8086")
        _, status, usage = os.wait4(drain.pid, 0)
        drain.returncode = os.waitstatus_to_exitcode(status)
        if drain.returncode != 0:
            sys.exit(f"failed: {self.drain}")
        self.uncounted_cpu_s = usage.ru_utime + usage.ru_stime
        return output

    def read(self) -> Reading:
        begun, ended, sent_bytes = map(int, pathlib.Path("drained").read_text().split())
        return Reading(min(begun, ended), sent_bytes)


class Lttng(Tool):
    """Installing lttng-tools would start a daemon, so it may be merely unpacked."""

    def __init__(self) -> None:
        super().__init__("LTTng-UST", "trace")
        self.usr = UNPACKED / "usr" if (UNPACKED / "usr/bin/lttng").exists() else pathlib.Path("/usr")

    def missing(self) -> str:
        if not ((self.usr / "bin/lttng").exists() and shutil.which("babeltrace2") and has_library("lttng-ust >= 2.13")):
            return "it needs Debian's lttng-tools, liblttng-ust-dev and babeltrace2"
        return "" if sandbox.is_inside() else NO_SANDBOX

    def title(self) -> str:
        return f"LTTng-UST {version_in(run('pkg-config', '--modversion', 'lttng-ust'))}"

    def build(self, program: pathlib.Path) -> None:
        run("gcc", "-O2", f"-I{HERE}", "-include", HERE / "with_lttng.h", HERE / "spans.c",
            *run("pkg-config", "--cflags", "--libs", "lttng-ust").split(), "-o", program)

    def start_daemon(self, settings: dict[str, str]) -> subprocess.Popen[bytes]:
        consumer = next(self.usr.glob("lib/*/lttng/libexec/lttng-consumerd"))
        ready: list[int] = []
        signal.signal(signal.SIGUSR1, lambda number, _: ready.append(number))
        daemon = subprocess.Popen([self.usr / "bin/lttng-sessiond", "--no-kernel", "--quiet", "--sig-parent",
                                   f"--consumerd64-path={consumer}"], env={**os.environ, **settings})
        while not ready:
            if daemon.poll() is not None:
                sys.exit("lttng-sessiond did not start")
            time.sleep(0.01)
        return daemon

    def record(self, command: list[str]) -> str:
        assert sandbox.is_inside()
        settings = {"LTTNG_HOME": os.getcwd()}

        def lttng(*words: str) -> None:
            run(self.usr / "bin/lttng", "--no-sessiond", *words, **settings)

        daemon = self.start_daemon(settings)
        lttng("create", "bench", f"--output={os.getcwd()}/trace")
        lttng("enable-channel", "--userspace", "--num-subbuf=8", "--subbuf-size=4M", "spans")
        lttng("enable-event", "--userspace", "--channel=spans", "bench:*")
        lttng("start")
        output = run(*command, **settings)
        lttng("destroy")
        daemon.terminate()
        daemon.wait()
        return output

    def read(self) -> Reading:
        counts = run("babeltrace2", "trace", "--component=sink.utils.counter", "--params=step=+0")
        return Reading(int(re.findall(r"(\d+) Event message", counts)[0]) // 2, bytes_under("trace"))
