"""A powercap tree that the test fills, and a program that does as the test says.

The test waits for the launcher's readings before and after it adds energy, so figures are exact under any load.
"""

import ctypes
import os
import select

import pytest

from harness import read_line

IN_ACCESS = 1
RANGE_UJ = 262143328850


class Powercap:
    def __init__(self, root):
        self.root, self.zones, self.events = root, {}, None
        root.mkdir()

    def zone(self, entry, name, start_uj=1000, range_uj=RANGE_UJ):
        """As in sysfs, a subzone lies in its parent and is linked at the top."""
        parent = entry.rpartition(":")[0]
        folder = self.root / parent / entry if ":" in parent else self.root / entry
        folder.mkdir()
        if ":" in parent:
            (self.root / entry).symlink_to(folder)
        (folder / "name").write_text(f"{name}\n")
        (folder / "enabled").write_text("0\n")
        if range_uj:
            (folder / "max_energy_range_uj").write_text(f"{range_uj}\n")
        self.zones[entry] = [start_uj, range_uj or RANGE_UJ]
        self.add(0, entry)
        return self

    def add(self, joules, entry="intel-rapl:0"):
        zone = self.zones[entry]
        zone[0] = (zone[0] + round(joules * 1e6)) % zone[1]
        (self.root / "next").write_text(f"{zone[0]}\n")
        (self.root / "next").rename(self.root / entry / "energy_uj")

    def settle(self):
        """Returns once the launcher has made a whole reading that began after the call."""
        if self.events is None:
            libc = ctypes.CDLL(None)
            self.events = open(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC), "rb", buffering=0)
            first = self.root / next(iter(self.zones))
            assert libc.inotify_add_watch(self.events.fileno(), bytes(first), IN_ACCESS) >= 0
        while self.events.read(65536):
            pass
        readings = 0
        while readings < 3:
            assert select.select([self.events], [], [], 60)[0], "the launcher does not read the counter"
            readings += b"energy_uj" in self.events.read(65536)

    def draw(self, joules, entry="intel-rapl:0"):
        self.settle()
        self.add(joules, entry)
        self.settle()


def one_package(lab, name="powercap", **options):
    return Powercap(lab.folder / name).zone("intel-rapl:0", "package-0", **options)


def stand_in(lab, gpus):
    """The variables for GPUs as tests/energy/nvidia_stand_in.c describes them, and no RAPL."""
    if not (lab.build / "tests/energy/libnvidia-ml.so.1").exists():
        pytest.skip("the stand-in NVML was not built, for want of nvml.h")
    return {"LD_LIBRARY_PATH": str(lab.build / "tests/energy"), "STAND_IN_GPUS": gpus, "LAPSE_POWERCAP_DIR": "none"}


def variables(powercap):
    """Real GPUs are hidden."""
    return {"LAPSE_POWERCAP_DIR": str(powercap.root), "CUDA_VISIBLE_DEVICES": ""}


class Puppet:
    """tests/energy/puppet.c under `lapse run`. A call gives it a line, and returns its clock."""

    def __init__(self, lab, env, *options, output="out.lapse", before=(), through=()):
        self.lab, self.output = lab, output
        self.process = lab.start(*before, lab.lapse, "run", "-q", "--energy-period", "4ms", "-o", output, *options,
                                 "--", *through, lab.build / "tests/energy/energy_puppet", env=env)

    def __call__(self, *words):
        self.process.stdin.write(b"\t".join(w if isinstance(w, bytes) else str(w).encode() for w in words) + b"\n")
        return int(read_line(self.process))

    def finish(self):
        self.lab.finish(self.process)
        return self.lab.report(file=self.output)


def joules_of(rows, key="joules"):
    """By path or name."""
    return {row.get("name") or "/".join(row["path"]): row[key] for row in rows}


def about(expected):
    return pytest.approx(expected, rel=0.01, abs=0.001)
