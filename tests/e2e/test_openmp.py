"""Unmodified OpenMP programs, on libgomp and on LLVM's runtime."""

import pathlib
import re
import shutil
import signal
import subprocess
import sys

import pytest

from harness import SOURCE

PROGRAMS = SOURCE / "tests/openmp"
TEAM = 3
PASSIVE = {"OMP_WAIT_POLICY": "passive"}

both_compilers = pytest.mark.parametrize("compiler", ["gcc", "clang"])
all_pairings = pytest.mark.parametrize("compiler", ["gcc", "clang", "gcc on libomp"])


def library_of(compiler, name):
    return pathlib.Path(subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip()).resolve()


@pytest.fixture
def build(lab, compile_once):
    """Compiles a program, once for all tests."""
    lab.skip_if_sanitized("neither the OpenMP runtimes nor these programs are built with the sanitizer")
    lab.env.update(PASSIVE)

    def compiled(compiler, source="regions.c", *options):
        if compiler == "gcc on libomp":
            (lab.folder / "libgomp.so.1").symlink_to(library_of("gcc", "libomp.so.5"))
            assert (lab.folder / "libgomp.so.1").exists(), "needs libomp-dev"
            lab.env["LD_LIBRARY_PATH"] = str(lab.folder)
        return compile_once(compiler.split()[0], "-O2", "-g", "-fopenmp", PROGRAMS / source, *options)

    return compiled


def region(function, mark=None, source="regions.c"):
    lines = (PROGRAMS / source).read_text().splitlines()
    (line,) = [number for number, text in enumerate(lines, 1) if text.endswith(f"/* {mark or function} */")]
    return f"{function} ({source}:{line})"


def record(lab, *command, **options):
    """Gives the numbers that the program printed, and the report."""
    done = lab.run(*lab.launched(*command), **options)
    assert done.stderr == ""
    return [int(word) for word in done.stdout.split()], lab.report()


def without_naming(counts):
    """How often a region is named depends on inlining, and on which threads reach it together."""
    return {path: count for path, count in counts.items() if not path.endswith("(naming a region)")}


def with_barriers(counts):
    return {**counts, **{f"{path}/barrier": count for path, count in counts.items()}}


@all_pairings
def test_an_injected_imbalance_has_its_size_and_culprit(lab, build, compiler):
    (slowest_ns, work_ns, regions_ns), report = record(lab, build(compiler), "imbalance")
    name = region("imbalance")
    (team,) = report["teams"]

    assert report.counts == with_barriers({name: 3 * TEAM})
    assert (team["path"], team["runs"], team["short_runs"], team["slowest_member"]) == ([name], 3, 0, 1)
    assert team["slowest_ns"] == pytest.approx(slowest_ns, rel=0.2)
    assert team["work_ns"] == pytest.approx(work_ns, rel=0.2)
    assert team["lost_ns"] == pytest.approx(TEAM * slowest_ns - work_ns, rel=0.2)
    assert report.span(name)["self_ns"] >= 0.99 * work_ns
    assert report.span(f"{name}/barrier")["total_ns"] > 0.5 * team["lost_ns"]
    assert report.notes == ""


@pytest.mark.parametrize("policy", ["passive", "active"])
@both_compilers
def test_serial_time_between_regions_is_not_barrier_wait(lab, build, compiler, policy):
    (_, work_ns, regions_ns), report = record(lab, build(compiler), "imbalance", env={"OMP_WAIT_POLICY": policy})
    barrier = report.span(region("imbalance") + "/barrier")

    assert (barrier["kind"], barrier["category"], barrier["count"]) == ("wait", "openmp", 3 * TEAM)
    assert barrier["total_ns"] <= 1.01 * TEAM * regions_ns - work_ns


@all_pairings
def test_loops_sections_and_barriers_are_each_counted_once(lab, build, compiler):
    output, report = record(lab, build(compiler), "constructs")
    combined = {region("constructs", mark): TEAM for mark in ["dynamic", "runtime", "sections"]}
    barriers = region("constructs", "barriers")

    assert output == [14850, 11, 32]
    assert report.counts == {**with_barriers(combined), barriers: TEAM, f"{barriers}/barrier": 4 * TEAM}


def test_a_runtime_preloaded_ahead_of_the_shim_reports_gccs_regions_once(lab, build):
    _, report = record(lab, build("gcc"), "constructs", env={"LD_PRELOAD": "libomp.so.5"})

    assert sorted(report.counts.values()) == [TEAM] * 7 + [4 * TEAM]


@both_compilers
def test_a_region_started_by_a_tail_call_is_named_for_its_own_function(lab, build, compiler):
    (team,) = record(lab, build(compiler), "tail_call")[1]["teams"]

    assert team["path"][0].startswith("ends_in_region (regions.c:")


@both_compilers
def test_nested_regions_nest_and_a_team_of_one_never_waits(lab, build, compiler):
    output, report = record(lab, build(compiler), "nested")
    # clang 14 keeps no name for the function that a nested region is in.
    within = "nested" if compiler == "gcc" else "parallel"
    outer = region("nested", "outer")
    inner = f"{outer}/{region(within, 'inner')}"
    counts = without_naming(report.counts)

    assert output == [11]
    assert counts == {**with_barriers({outer: 2, inner: 4}), f"{inner}/{region(within, 'too deep')}": 4,
                      region("nested", "serialised"): 1}
    assert sorted(team["runs"] for team in report["teams"]) == [1, 1, 2, 4]


@all_pairings
def test_a_task_run_at_a_barrier_is_work(lab, build, compiler):
    (tasks_ns,), report = record(lab, build(compiler), "tasks")
    name = region("tasks")

    assert report.counts[f"{name}/task"] == 2
    assert report.span(f"{name}/task")["total_ns"] >= 0.99 * tasks_ns
    assert report["teams"][0]["work_ns"] >= 0.99 * tasks_ns
    assert report.span(f"{name}/barrier")["total_ns"] < TEAM * report.span(name)["max_ns"] - 0.5 * tasks_ns


@pytest.mark.parametrize("scenario, output, status", [("shared_data", [21, 4950], 0), ("league", [1], 0),
                                                      ("helper_task", [5], 0), ("exits", [], 3)])
@both_compilers
def test_output_and_status_are_unchanged(lab, build, compiler, scenario, output, status):
    assert record(lab, build(compiler), scenario, status=status)[0] == output


@both_compilers
def test_a_cancelled_region_ends_and_is_recorded(lab, build, compiler):
    output, report = record(lab, build(compiler), "cancelled", env={"OMP_CANCELLATION": "true"})

    assert output == [0]
    assert report.counts[region("cancelled")] == 20 * TEAM
    assert "in no thread's own time" in report.notes


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_spans_inside_a_region_have_one_path_under_the_span_that_started_it(lab, build, compiler):
    library = lab.build / "lib"
    program = build(compiler, "spans.cpp", f"-I{SOURCE}/include", f"-L{library}", f"-Wl,-rpath,{library}", "-llapse")
    output, report = record(lab, program)
    name = region("solver::sweep(int)", "sweep", "spans.cpp")

    assert output == [TEAM, TEAM]
    assert report.counts["first/(naming a region)"] == 1
    assert without_naming(report.counts) == {
        "first": 1, "second": 1,
        **{f"{top}/{name}{below}": TEAM for top in ["first", "second"] for below in ["", "/inside", "/barrier"]}}
    assert report.notes == ""


def test_a_long_name_loses_its_template_arguments(lab, build):
    (team,) = record(lab, build("g++", "templates.cpp"))[1]["teams"]

    assert team["path"] == [region("int count_members<>()", "count", "templates.cpp")]


def test_fortran_is_recorded(lab, build):
    output, report = record(lab, build("gfortran", "sum.f90"))

    assert output == [5050]
    assert report.counts == with_barriers({"MAIN__ (sum.f90:6)": TEAM})


@both_compilers
def test_a_forked_child_records_its_own_regions(lab, build, compiler):
    output, report = record(lab, build(compiler), "forked")

    assert output == [TEAM, 1]
    assert report.site(region("count_members", "count"))["count"] == TEAM + 1


@both_compilers
def test_names_survive_a_kill(lab, build, compiler):
    lab.run(*lab.launched(build(compiler), "killed"), status=-signal.SIGKILL)

    assert lab.report().counts == with_barriers({region("count_members", "count"): TEAM})


@pytest.mark.parametrize("strip, function", [("--strip-debug", "constructs"), ("--strip-all", "parallel")])
@both_compilers
def test_without_debug_information_regions_are_told_apart_by_offset(lab, build, compiler, strip, function):
    lab.run("strip", strip, "-o", "bare", build(compiler))
    names = [path for path in record(lab, "./bare", "constructs")[1].counts if "/" not in path]

    assert len(names) == 4
    assert all(re.fullmatch(function + r" \(bare\+0x[0-9a-f]+\)", name) for name in names), names


def test_a_broken_libdw_costs_only_the_line_numbers(lab, build):
    (lab.folder / "libdw.so.1").write_text("not a library")
    _, report = record(lab, build("gcc"), "tasks", env={"LD_LIBRARY_PATH": str(lab.folder)})

    assert report["teams"][0]["path"][0].startswith("tasks (program+0x")
    assert "no line numbers" in report.notes


def renamed_copy(lab, plugin):
    """The plugin with a libgomp of its own under another name, as in a Python wheel."""
    for source, copy in [(plugin, "wheel.so"), (library_of("gcc", "libgomp.so.1"), "libgoxx.so.1")]:
        (lab.folder / copy).write_bytes(source.read_bytes().replace(b"libgomp.so.1\0", b"libgoxx.so.1\0"))
    lab.env["LD_LIBRARY_PATH"] = str(lab.folder)
    return "./wheel.so"


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_each_loaded_library_reaches_its_own_libgomp(lab, build, scope):
    plugin = build("gcc", "plugin.c", "-shared", "-fPIC")
    script = (f"from ctypes import *; wheel = CDLL('{renamed_copy(lab, plugin)}'); plain = CDLL('{plugin}', {scope});"
              "print(wheel.members(), plain.members(), wheel.members())")
    output, report = record(lab, sys.executable, "-c", script)
    name = region("members", source="plugin.c")

    assert output == [0b111] * 3
    assert report.counts == {name: 3 * TEAM, f"{name}/barrier": 6 * TEAM}


@both_compilers
def test_a_region_may_run_while_its_library_is_being_loaded(lab, build, compiler):
    plugin = build(compiler, "plugin.c", "-shared", "-fPIC", "-DRUN_AT_LOAD")
    output, report = record(lab, sys.executable, "-c", f"import ctypes; print(ctypes.CDLL('{plugin}').members())")

    assert output == [77]
    assert report.counts[region("members", source="plugin.c")] == 2 * TEAM


def test_the_shim_without_its_adapter_passes_everything_through(lab, build):
    (shim,) = lab.build.glob("lib*/**/liblapse-preload.so")
    alone = shutil.copy(shim, lab.folder)

    assert lab.run(build("gcc"), "constructs", env={"LD_PRELOAD": alone}).stdout == "14850 11 32\n"


def test_the_users_tool_is_kept_and_the_clash_is_named(lab):
    done = lab.run(*lab.launched("printenv", "OMP_TOOL_LIBRARIES"), env={"OMP_TOOL_LIBRARIES": "theirs.so"})

    assert done.stdout == "theirs.so\n"
    assert "OMP_TOOL_LIBRARIES" in done.stderr + lab.report().notes
