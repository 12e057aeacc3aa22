"""The files of Kokkos's energy profiler, from the real Kokkos where names allow it."""

import csv
import json
import re
import time

import pytest

from energy_rig import Puppet, one_package, stand_in, variables
from test_job import Job

KERNEL_HEADING = ["name", "type", "start_time_epoch_ms", "end_time_epoch_ms", "duration_ms"]
ODD_NAMES = ['Tpetra::fill<a,b> "quoted"', " spaces ", "=1+1", "行列の積", "carriage\rreturn"]


def export(lab, name, *options, **keywords):
    return lab.run(lab.lapse, "export", "--format", name, *options, "out.lapse", **keywords)


def read(folder, pattern):
    (file,) = folder.glob(pattern)
    with file.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream, strict=True))


def record_features(lab, *options, env=None):
    lab.run(lab.lapse, "run", "-q", "-o", "out.lapse", *options, lab.programs / "kokkos_features", env=env)
    return lab.report()


def tree_of(events):
    """The path of each event, after checking what the dashboard asks of them."""
    by_id = {event["id"]: event for event in events}
    assert len(by_id) == len(events) and "0" not in by_id

    def path(event):
        if event["parent_id"] == "0":
            return event["name"]
        parent = by_id[event["parent_id"]]
        assert int(parent["start_ns"]) <= int(event["start_ns"]) <= int(event["end_ns"]) <= int(parent["end_ns"])
        return f"{path(parent)}/{event['name']}"

    return [path(event) for event in events]


def test_form_a_has_every_run_in_order_of_ending(lab):
    report = record_features(lab, "--trace", "--energy", env=stand_in(lab, "pp"))
    done = export(lab, "kokkos-csv")
    prefix = f"out-kokkos/{report['host']}-{report['processes'][0]['pid']}"
    assert done.stdout.splitlines() == [
        f"Timing data exported to {prefix}_kernels.csv", f"Region data exported to {prefix}_regions.csv",
        f"Deep copy data exported to {prefix}_deepcopies.csv",
        f"Power data exported to {prefix}_nvml_power_samples.csv"]
    kernels = read(lab.folder, f"{prefix}_kernels.csv")
    assert list(kernels[0]) == KERNEL_HEADING
    assert [(row["name"], row["type"]) for row in kernels if "Kokkos::" not in row["name"]] == 2 * [
        ("fill", "parallel_for"), ("prefix", "parallel_scan"), ("sum", "parallel_reduce"),
        ("physics::Unlabelled", "parallel_for")]
    for row in kernels:
        start, end, duration = (int(row[column]) for column in KERNEL_HEADING[2:])
        assert duration == end - start and abs(start / 1000 - time.time()) < 600
    assert [row["name"] for row in read(lab.folder, f"{prefix}_regions.csv")] == ["round", "round"]
    copies = read(lab.folder, f"{prefix}_deepcopies.csv")
    assert [row["name"] for row in copies] == ["copy", "copy"] and "type" not in copies[0]
    power = read(lab.folder, f"{prefix}_nvml_power_samples.csv")
    assert list(power[0]) == ["timestamp", "power_watts"]
    assert [float(row["power_watts"]) for row in power] == pytest.approx([300] * len(power), rel=0.01)


def test_an_option_keeps_the_time_below_a_millisecond(lab):
    report = record_features(lab, "--trace")
    assert "add: --time-unit ns" in export(lab, "kokkos-csv").stderr
    assert "--time-unit" not in export(lab, "kokkos-csv", "--time-unit", "NS", "-o", "fine").stderr
    kernels = read(lab.folder, "fine/*_kernels.csv")
    assert list(kernels[0]) == [column.replace("_ms", "_ns") for column in KERNEL_HEADING]
    total_ns = sum(int(row["duration_ns"]) for row in kernels if row["name"] == "fill")
    assert total_ns == pytest.approx(report.site("fill")["total_ns"], rel=0.01)
    assert list(lab.folder.glob("fine/*power*")) == []
    assert "ms, us or ns" in export(lab, "kokkos-csv", "--time-unit", "s", status=2).stderr
    assert "only for kokkos-csv" in export(lab, "chrome", "--time-unit", "ns", status=2).stderr


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_the_rows_of_the_tables_line_up_with_their_headings(lab, unit):
    record_features(lab, "--trace")
    text = export(lab, "kokkos-table", "--time-unit", unit, "--site", "sum,round", "-o", "-").stdout
    tables = [table.splitlines() for table in text.split("\n====")[1:]]
    assert [(table[0], len(table) - 3) for table in tables] == [
        (" KERNELS ====", 2), (" REGIONS ====", 2), (" DEEP COPIES ====", 0)]
    for table in tables:
        assert len({tuple(bar.start() for bar in re.finditer(r"\|", line)) for line in table[1:]}) == 1
    if unit == "ms":
        assert tables[0][1:3] == [
            "| Name                                 | Type           | Start(ms)         | End(ms)           "
            "| Duration (ms) |",
            "|--------------------------------------|----------------|-------------------|-------------------"
            "|---------------|"]


def test_form_c_has_the_tree_of_a_real_kokkos_program(lab):
    report = record_features(lab, "--trace", "--energy", env=stand_in(lab, "cp"))
    export(lab, "kokkos-energy")
    events = read(lab.folder, "out-energy/events.csv")
    assert list(events[0]) == ["id", "parent_id", "name", "category", "start_ns", "end_ns"]
    found = list(zip(tree_of(events), (event["category"] for event in events)))
    for wanted in [("round", "USER_REGION"), ("round/fill", "PARALLEL_FOR"), ("round/sum", "PARALLEL_REDUCE"),
                   ("round/prefix", "PARALLEL_SCAN"), ("round/source -> copy", "DEEP_COPY")]:
        assert found.count(wanted) == 2
    power = read(lab.folder, "out-energy/power_samples.csv")
    assert list(power[0]) == ["timestamp_ns", "domain", "device_id", "power_watts", "energy_joules"]
    assert {(row["domain"], row["device_id"], row["energy_joules"] != "") for row in power} == {
        ("GPU", "0", True), ("GPU", "1", False)}
    assert int(power[0]["timestamp_ns"]) <= int(events[0]["start_ns"]) <= int(power[-1]["timestamp_ns"])
    metadata = json.loads((lab.folder / "out-energy/metadata.json").read_text())
    assert (metadata["spec_version"], metadata["hostname"]) == ("1.0", report["host"])


def test_form_c_gives_its_reader_each_joule_once_by_either_column(lab):
    rapl = one_package(lab).zone("intel-rapl:0:0", "core").zone("intel-rapl:0:1", "dram").zone("intel-rapl:1", "psys")
    puppet = Puppet(lab, variables(rapl), "--trace")
    puppet("push", "work")
    for entry, joules in zip(rapl.zones, (10, 7, 2, 30)):
        rapl.draw(joules, entry)
    puppet("pop")
    puppet.finish()
    export(lab, "kokkos-energy")
    power = read(lab.folder, "out-energy/power_samples.csv")
    assert {row["domain"]: float(row["energy_joules"]) for row in power} == {"CPU_PKG": 10, "CPU_DRAM": 2}
    area = sum((float(a["power_watts"]) + float(b["power_watts"])) * (int(b["timestamp_ns"]) - int(a["timestamp_ns"]))
               for a, b in zip(power, power[1:]) if a["domain"] == b["domain"])
    assert area / 2e9 == pytest.approx(12, rel=0.001)


def test_odd_names_and_labels_survive(lab):
    puppet = Puppet(lab, stand_in(lab, "p"), "--trace")
    for name in ODD_NAMES:
        puppet("push", name, "parallel_for")
        puppet("pop")
    labels = ["a -> b (c)", "", 'x,"y"']
    for label in labels:
        puppet("copy", "-> from -> here ->", label)
    puppet.finish()
    export(lab, "kokkos-csv", "-o", "a")
    export(lab, "kokkos-energy", "-o", "c")
    assert [row["name"] for row in read(lab.folder, "a/*_kernels.csv")] == ODD_NAMES
    assert [row["name"] for row in read(lab.folder, "a/*_deepcopies.csv")] == labels
    assert [row["name"] for row in read(lab.folder, "c/events.csv")][:len(ODD_NAMES)] == ODD_NAMES
    assert list(lab.folder.glob("a/*_regions.csv")) == []
    assert len(export(lab, "kokkos-table", "-o", "-").stdout.splitlines()) == 3 * 4 + len(ODD_NAMES) + len(labels)


def test_open_spans_and_other_threads_have_the_right_parents(lab):
    puppet = Puppet(lab, stand_in(lab, "p"), "--trace")
    puppet("push", "outer")
    puppet("push", "a fence", "fence")
    puppet("repeat", "inner", 2)
    puppet("start", "worker")
    puppet("join")
    lab.kill(puppet.process)
    assert "still open" in export(lab, "kokkos-energy").stderr
    events = read(lab.folder, "out-energy/events.csv")
    assert sorted(tree_of(events)) == ["outer", "outer/inner", "outer/inner", "worker"]


def test_each_rank_has_its_own_files(lab):
    job = Job(lab, "mpich")
    job.run(2, *job.rank("spans", "-q", "--trace", "--energy"), env=stand_in(lab, "p"))
    export(lab, "kokkos-energy")
    for rank, names in enumerate([["even"], ["odd", "odd"]]):
        assert tree_of(read(lab.folder, f"out-energy/rank_{rank}/events.csv")) == names
    assert len(read(lab.folder, "out-energy/rank_1/power_samples.csv")) > 1
    assert "rank_0 from another export" in export(lab, "kokkos-energy", "--rank", "1", status=1).stderr
    export(lab, "kokkos-csv")
    assert len(list(lab.folder.glob("out-kokkos/*_regions.csv"))) == 2


def test_what_is_missing_is_named_with_its_cure(lab):
    record_features(lab)
    assert "lapse run --trace" in export(lab, "kokkos-csv", status=1).stderr
    record_features(lab, "--trace")
    assert "not recorded with --energy" in export(lab, "kokkos-energy", status=1).stderr
    assert "name a folder" in export(lab, "kokkos-csv", "-o", "-", status=1).stderr
    assert "cannot make the folder" in export(lab, "kokkos-csv", "-o", "no/such", status=1).stderr
    assert "No space left" in export(lab, "kokkos-table", "-o", "/dev/full", status=1).stderr
    assert [file.name for file in lab.folder.iterdir()] == ["out.lapse"]
