"""The adapter in the real Kokkos of Debian's Trilinos. Only kernels on a GPU come from a stand-in."""

import re

import pytest

MIB = 1 << 20


@pytest.fixture
def features(lab):
    return lab.programs / "kokkos_features"


def test_everything_that_kokkos_tells_is_in_the_profile(lab, features):
    plain = lab.run(features)
    measured = lab.run(*lab.launched(features))
    assert (measured.stdout, measured.stderr) == (plain.stdout, plain.stderr)
    report = lab.report()
    for name, category in [("fill", "parallel_for"), ("prefix", "parallel_scan"), ("sum", "parallel_reduce"),
                           ("physics::Unlabelled", "parallel_for")]:
        row = report.span(f"round/{name}")
        assert (row["count"], row["kind"], row["category"]) == (2, "compute", category)
    copy = report.span("round/deep_copy source -> copy (Host -> Host)")
    assert (copy["kind"], copy["work"], copy["unit"]) == ("copy", 2 * MIB, "bytes")
    assert (report.span("section")["count"], report.span("section")["async"]) == (2, True)
    assert [(mark["name"], mark["count"]) for mark in report["marks"]] == [("round over", 2)]
    assert report["labels"]["mesh"] == "coarse" and report["labels"]["kokkos.fencing"] == "off"
    (memory,) = report["gauges"]
    assert memory["name"] == "Kokkos memory in Host" and 2 * MIB <= memory["max"] < 2.1 * MIB
    assert report["notes"] == []


def test_trilinos_own_timer_table_agrees(lab):
    lab.skip_if_sanitized("the solver is built once, without sanitizers")
    table = lab.run(*lab.launched(lab.build / "examples/trilinos_cg")).stdout
    report = lab.report()
    timers = {name: (float(seconds) * 1e9, int(count))
              for name, seconds, count in re.findall(r"^(Belos: .*?) +(\S+) \((\d+)\) *$", table, re.M) if count != "0"}
    assert "iterations 231" in table and len(timers) >= 2
    for name, (total_ns, count) in timers.items():
        assert report.site(name)["count"] == count
        assert report.site(name)["total_ns"] == pytest.approx(total_ns, rel=0.01)
    kernels = {"KokkosBlas::update<a,b,0>": 694, "KokkosBlas::dot<1D>": 463, "KokkosBlas::Nrm2::S0": 233}
    assert {name: report.site(name)["count"] for name in kernels} == kernels


def test_a_program_behind_a_script_is_recorded(lab, features):
    assert lab.record("sh", "-c", '"$0"; true', features).span("round/fill")["count"] == 2


@pytest.mark.parametrize("variable", ["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"])
def test_the_users_own_tool_is_kept_and_the_clash_is_named(lab, features, variable):
    done = lab.run(*lab.launched("sh", "-c", f'"$0" && printenv {variable}', features), env={variable: "libm.so.6"})
    assert done.stdout.endswith("libm.so.6\n") and f"{variable} names another tool" in done.stderr
    assert lab.report().counts == {}


def test_a_tool_named_on_the_command_line_is_kept(lab, features):
    done = lab.run(*lab.launched(features, "--kokkos-tools-library=libm.so.6"))
    assert "--kokkos-tools-library=libm.so.6 names another tool" in done.stderr


def test_adapters_can_be_turned_off(lab, features):
    assert "Adapters were turned off" in lab.run(lab.lapse, "run", "--no-adapters", features).stderr


def test_the_adapter_loaded_by_hand_writes_a_profile(lab, features):
    (adapter,) = lab.build.glob("lib*/**/liblapse-kokkos.so")
    lab.run(features, env={"KOKKOS_PROFILE_LIBRARY": str(adapter)})
    (file,) = lab.folder.glob("kokkos-*.lapse")
    assert lab.report(file=file).span("round/fill")["count"] == 2


def test_an_unfenced_gpu_kernel_is_labelled_launch_time(lab):
    assert lab.run(*lab.launched(lab.programs / "kokkos_stand_in")).stdout == "fencing 0\n"
    report = lab.report()
    assert report.span("axpy")["launch"] and "--kokkos-fence" in report.notes
    assert report.span("own fence")["kind"] == "wait"
    assert "axpy [launch]" in lab.text()


def test_a_fenced_gpu_kernel_keeps_the_wait_as_its_own_time(lab):
    done = lab.run(lab.lapse, "run", "--kokkos-fence", "-o", "out.lapse", lab.programs / "kokkos_stand_in")
    assert done.stdout == "fencing 1\n"
    report = lab.report()
    assert report.counts == {"axpy": 1, "own fence": 1}
    assert (report.span("axpy")["kind"], report.span("axpy")["launch"]) == ("gpu", False)
    assert report["labels"]["kokkos.fencing"] == "on" and "nothing overlaps" in report.notes
