"""The CPU time and the memory of all the processes that this one starts."""

import contextlib
import os
import pathlib
import re
import resource
import threading
from collections.abc import Iterator

SAMPLE_PERIOD_S = 0.004

# A page that several processes map counts once. Code and other pages of files do not count.
OWN_MEMORY = re.compile(r"^Pss_(?:Anon|Shmem): +(\d+) kB", re.MULTILINE)


def children_cpu_s() -> float:
    """Of those that have been waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def wait_for_orphans() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def descendants(pid: str) -> Iterator[str]:
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            for child in pathlib.Path(f"/proc/{pid}/task/{thread}/children").read_text().split():
                yield child
                yield from descendants(child)


def memory_bytes(pid: str, left_out: str) -> int:
    try:
        if pathlib.Path(f"/proc/{pid}/comm").read_text().strip() == left_out:
            return 0
        if os.readlink(f"/proc/{pid}/exe") == os.readlink("/proc/self/exe"):  # not yet past its exec
            return 0
        return 1024 * sum(map(int, OWN_MEMORY.findall(pathlib.Path(f"/proc/{pid}/smaps_rollup").read_text())))
    except OSError:
        return 0


@contextlib.contextmanager
def memory_samples(left_out: str) -> Iterator[list[int]]:
    """Sampling takes CPU time from what it watches, so such a run is not timed. `left_out` is a program's name."""
    samples = [0]
    done = threading.Event()

    def sample() -> None:
        while not done.wait(SAMPLE_PERIOD_S):
            samples.append(sum(memory_bytes(pid, left_out) for pid in descendants("self")))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()
