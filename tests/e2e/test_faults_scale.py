"""Far more of everything than the limits allow for, under caps on memory and time."""

import resource

import pytest

from fault_rig import LONG, STATUS, rig_fixture, tabulate  # noqa: F401
from harness import Lab, both_ways

MOST_DEPTH, MOST_SITES = 512, 65536


def record_under_caps(rig, way, title, command, *, cpu_s, memory_mib, shared_mib, status=0):
    """A tmpfs that filled up would show on stderr. The caps on CPU time are several times what is needed."""
    lab = rig.lab
    gauged = [rig.gauge, "usage", *way(lab, *map(str, command))]
    done = lab.run(*lab.on_small_tmpfs(lab.shared, f"{shared_mib}m", *gauged), status=status,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (cpu_s, cpu_s)))
    assert done.stderr[:500] == ""
    used_s, peak_kib = map(float, (lab.folder / "usage").read_text().split())
    assert used_s <= cpu_s and peak_kib <= memory_mib * 1024
    tabulate("3-scale", {"load": title, "recorded by": "`lapse run`" if way is Lab.launched else "`LAPSE_OUT`",
                         "CPU, s (cap)": f"{used_s:.2f} ({cpu_s})",
                         "peak memory, MiB (cap)": f"{peak_kib / 1024:.0f} ({memory_mib})", "tmpfs, MiB": shared_mib,
                         "profile, KiB": rig.output.stat().st_size >> 10})
    report = lab.report()
    assert report["complete"] and report["dropped"] == 0
    return report


@pytest.mark.skipif(not LONG, reason="test_threads.py has this at a fifth of the size; scripts/faults runs it")
def test_a_million_threads(rig):
    count = 1_000_000
    report = record_under_caps(rig, Lab.launched, f"{count:,} threads", [rig.lab.scenario, "many_threads", count],
                               cpu_s=200, memory_mib=32, shared_mib=16)
    assert report.counts == {"task": count} and sum(thread["threads"] for thread in report["threads"]) == count


@both_ways
def test_forks_by_the_thousand_that_leave_by_exit(rig, way):
    count = 10_000 if LONG else 2_200  # more than the segments that one user may have
    report = record_under_caps(rig, way, f"{count:,} forks", [rig.lab.scenario, "many_children", count],
                               cpu_s=60, memory_mib=32, shared_mib=256)
    assert (report.counts, len(report["processes"])) == ({"main": 1, "main/in child": count}, count + 1)


@both_ways
def test_names_by_the_million(rig, way):
    if not LONG and way is Lab.alone:
        pytest.skip("scripts/faults runs it")
    count = 10_000_000 if LONG else 1_000_000
    report = record_under_caps(rig, way, f"{count:,} names", [rig.lab.scenario, "many_names", count],
                               cpu_s=30, memory_mib=192, shared_mib=128)
    assert report.counts == {**{f"name {index}": 1 for index in range(MOST_SITES)}, "(other)": count - MOST_SITES}
    assert "too many distinct names" in report.notes


@both_ways
def test_recursion_a_million_deep(rig, way):
    depth = 1_000_000
    report = record_under_caps(rig, way, f"recursion {depth:,} deep", [rig.subject, "recurses", depth],
                               cpu_s=5, memory_mib=160, shared_mib=4, status=STATUS)
    counts = {row["name"]: row["count"] for row in report["sites"]}
    assert counts == {"descend": MOST_DEPTH, "(too deep)": depth - MOST_DEPTH, "step 0": 1}
    assert report.span("step 0")["count"] == 1 and "nested more than 512 deep" in report.notes
    assert sum(row["self_ns"] for row in report["spans"] if row["path"][0] == "descend") == pytest.approx(
        report.span("descend")["total_ns"], abs=MOST_DEPTH + 1)
