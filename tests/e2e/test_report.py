"""The views of `lapse report`, and the files that it reads."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata
import zlib

import pytest

import format_reader
from harness import SOURCE

SAMPLES = sorted((SOURCE / "tests/data").glob("*.lapse"))


def on_terminal(lab, columns, *options, env=None):
    reader, writer = pty.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    process = subprocess.Popen([lab.lapse, "report", *options, "out.lapse"], cwd=lab.folder, stdout=writer,
                               env={**lab.env, "TERM": "xterm", **(env or {})})
    os.close(writer)
    shown = b""
    with open(reader, "rb", buffering=0) as screen, pytest.raises(OSError):
        while True:
            shown += screen.read(4096)
    assert process.wait() == 0
    return shown.decode()


def width(line):
    return sum(0 if unicodedata.combining(letter) else 1 + (unicodedata.east_asian_width(letter) == "W")
               for letter in line)


def names_in(text, heading):
    rows = text.split(heading + "\n")[1].split("\n\n")[0].splitlines()
    return [row[rows[0].index("span"):].removesuffix(" [async]") for row in rows[1:]]


@pytest.mark.parametrize("key, order", [
    ("total", "heavy spiky often rare"), ("COUNT", "often spiky heavy rare"), ("mean", "rare heavy spiky often"),
    ("p50", "rare heavy often spiky"), ("max", "spiky rare heavy often"), ("name", "heavy often rare spiky")])
def test_rows_come_in_the_order_asked_for(lab, key, order):
    lab.record(lab.scenario, "known_times")
    assert names_in(lab.text("--sort", key), "Tree") == order.split()
    assert names_in(lab.text("--flat", "--limit=2", "--sort", key), "Sites")[:2] == order.split()[:2]
    assert list(lab.report("--sort", key).counts) == order.split()


def test_a_row_shows_each_figure_in_the_unit_that_suits_it(lab):
    lab.record(lab.scenario, "known_times")
    assert re.search(r"20\.2 ms .* 20\.2 ms +201 +100 us +1\.00 us +1\.00 us +20\.0 ms +spiky", lab.text())


def test_a_filter_keeps_what_is_above_and_below_a_match_and_a_depth_cuts(lab):
    lab.record(lab.scenario, "everything")
    assert names_in(lab.text("--filter", "SOLV"), "Tree") == ["main", "  solve", "    größe"]
    assert names_in(lab.text("--depth", "1"), "Tree") == ["main"]
    assert "No span matches 'absent'" in lab.text("--filter", "absent")


def test_each_thread_gets_its_own_table(lab):
    lab.record(lab.scenario, "everything")
    threads = {thread["name"]: thread for thread in lab.report("--by", "thread")["threads"]}
    assert [(row["path"], row["count"]) for row in threads["helper"]["spans"]] == [(["main"], 0), (["main", "task"], 4)]
    assert re.findall(r"^Thread (\w+)", lab.text("--by", "thread"), re.M) == ["scenario", "helper"]


def test_the_summary_accounts_for_the_wall_time(lab):
    report = lab.record(lab.scenario, "everything")
    assert report["outside_ns"] + report.span("main")["total_ns"] == pytest.approx(report["wall_ns"], abs=10)
    assert report["cpu_ns"] > 0 and report["peak_memory_bytes"] > 1 << 19
    assert report["overhead_ns"] > sum(report.counts.values())


def test_the_docs_name_every_json_field(lab):
    def keys(value):
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
        return set(value if isinstance(value, dict) else []).union(*map(keys, items))

    documented = set(re.findall(r"`(\w+)`", (SOURCE / "docs/json.md").read_text()))
    assert keys(lab.report("--by", "thread", file=SAMPLES[-1])) - documented == {"mesh"}  # a label's key


def test_colour_is_for_terminals_without_no_color(lab):
    lab.record(lab.scenario, "everything")
    assert "\033[" in on_terminal(lab, 80)
    assert "\033" not in on_terminal(lab, 80, env={"NO_COLOR": "1"}) + on_terminal(lab, 80, "--json") + lab.text()


@pytest.mark.parametrize("columns", [60, 80, 132])
def test_long_and_wide_names_keep_the_columns_aligned_and_on_the_screen(lab, columns):
    names = ["Kokkos::Impl::ViewCopy<" + "Kokkos::View<double**>, " * 30 + "1>", "行列の積" * 40, "e\u0301" * 200, "x"]
    lab.record(lab.scenario, "names", *names)
    shown = on_terminal(lab, columns, env={"NO_COLOR": "1"}).replace("\r", "")
    assert max(map(width, shown.splitlines())) <= columns
    assert sorted(name[0] for name in names_in(shown, "Tree")) == sorted(name[0] for name in names)
    assert sorted(names_in(lab.text(), "Tree")) == sorted(names)


def test_odd_names_stay_text_and_stay_distinct(lab):
    names = ["", " ", 'say "hi"\\', "line\nbreak", "\033[2J", "\u202eright to left", "%s%n", "😀"]
    report = lab.record(lab.scenario, "names", *names, b"\xff", b"\xfe")
    assert sorted(report.counts) == sorted([*names, "\\xff", "\\xfe"])
    assert len(names_in(lab.text(), "Tree")) == 10
    assert not re.search("[\033\u202e]", lab.text())


def test_output_is_the_same_in_every_locale(lab):
    lab.run("localedef", "-i", "de_DE", "-f", "UTF-8", "./de_DE.UTF-8")
    german = {"LOCPATH": str(lab.folder), "LC_ALL": "de_DE.UTF-8"}
    lab.env["ASAN_OPTIONS"] = "detect_leaks=0"  # glibc's newlocale leaks its copy of LOCPATH
    own = lab.run(*lab.launched(lab.scenario, "everything", "print"), env=german).stdout
    assert "1.23k J" in own and own.endswith("0,5\n")  # the program keeps its locale
    for options in (["--json"], ["--wide"]):
        assert lab.run(lab.lapse, "report", *options, "out.lapse", env=german).stdout == lab.text(*options)
    assert lab.report()["gauges"][0]["max"] == 1234.5


def test_files_are_summed_whether_named_together_or_concatenated(lab):
    for name in "ab":
        lab.run(lab.lapse, "run", "-q", "-o", name, lab.scenario, "known_times")
    together = lab.report("a", file="b")
    assert together.span("heavy")["total_ns"] == 100_000_000
    assert json.loads(lab.run("sh", "-c", 'cat b a | "$0" report --json -', lab.lapse).stdout) == together
    assert lab.report("a", file="a") == lab.report(file="a")


def from_newer_version(data):
    header = data[:16] + struct.pack("<I", 99)
    return header + struct.pack("<I", zlib.crc32(header)) + data[24:]


@pytest.mark.parametrize("spoil, status, message, readable", [
    (lambda data: data[:-30], 0, "is cut short at byte", True),
    (lambda data: data[:-60] + b"junk" + data[-56:], 1, "is damaged at byte", True),
    (lambda data: data[:10], 1, "is cut short at byte 10", False),
    (lambda data: b"", 1, "is empty", False),
    (lambda data: b'{"traceEvents": []}', 1, "is not a lapse profile", False),
    (from_newer_version, 1, "has format version 99, from a newer lapse", False),
], ids=["cut", "damaged", "stub", "empty", "foreign", "newer"])
def test_a_bad_file_gets_a_message_that_names_the_cause(lab, spoil, status, message, readable):
    (lab.folder / "bad.lapse").write_bytes(spoil(SAMPLES[-1].read_bytes()))
    done = lab.run(lab.lapse, "report", "--json", "bad.lapse", status=status)
    assert f"'bad.lapse' {message}" in done.stderr
    assert json.loads(done.stdout)["complete"] is False if readable else done.stdout == ""


@pytest.mark.parametrize("file, cause", [
    ("absent", "No such file"), (".", "Is a directory"), ("/dev/zero", "is not a")])
def test_a_file_that_cannot_be_read_is_named(lab, file, cause):
    errors = lab.run(lab.lapse, "report", file, status=1).stderr
    assert f"'{file}'" in errors and cause in errors


def test_a_report_that_cannot_be_written_is_an_error(lab):
    done = lab.run("sh", "-c", '"$@" >/dev/full', "sh", lab.lapse, "report", SAMPLES[-1], status=1)
    assert "No space left on device" in done.stderr


def test_a_reader_written_from_the_docs_agrees(lab):
    report = lab.record(lab.scenario, "everything")
    assert format_reader.spans((lab.folder / "out.lapse").read_bytes()) == {
        tuple(row["path"]): (row["count"], row["total_ns"], row["self_ns"], row["p50_ns"]) for row in report["spans"]}


def holds(found, wanted):
    """Later releases may add fields, and nothing else."""
    if isinstance(wanted, dict):
        return all(key in found and holds(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(holds, found, wanted))
    return found == wanted


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
def test_a_profile_of_each_format_version_opens_whole(lab, sample):
    assert holds(lab.report("--by", "thread", file=sample), json.loads(sample.with_suffix(".json").read_text()))
