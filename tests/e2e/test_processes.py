"""Children, daemons, changes of user, and several copies of the library."""

import os

import pytest

from harness import both_ways, need_root, wait_until

PARENT = {"main": 1, "main/in parent": 4, "main/spawning": 1}


@both_ways
@pytest.mark.parametrize("call", ["fork", "clone"])
def test_a_copied_process_records_on_its_own_under_the_open_spans(lab, way, call):
    if call == "clone":
        lab.skip_if_sanitized("a sanitizer cannot follow a bare clone")
    lab.run(*way(lab, lab.scenario, "makes_child", call))
    report = lab.report()
    assert report.counts == {**PARENT, "main/spawning/in child": 3}
    assert (len(report["processes"]), report["notes"], lab.segments()) == (2, [], [])


@both_ways
@pytest.mark.parametrize("call", ["vfork", "posix_spawn"])
def test_a_new_program_joins_the_profile(lab, way, call):
    lab.run(*way(lab, lab.scenario, "makes_child", call))
    assert lab.report().counts == {**PARENT, "in child": 3}


def test_the_programs_of_a_script_make_one_profile(lab):
    report = lab.record("sh", "-c", '"$0" steps; cd /; "$0" steps & "$0" steps; wait', lab.scenario)
    assert (report.counts, len(report["processes"])) == ({"main": 3, "main/step": 30}, 3)


def test_spans_from_before_an_exec_are_kept(lab):
    assert lab.record(lab.scenario, "replaces_itself").counts == {"before exec": 1, "main": 1, "main/step": 10}


@both_ways
def test_hundreds_of_children_that_leave_by_exit_are_all_there(lab, way):
    assert lab.run(*way(lab, lab.scenario, "many_children", "300")).stderr == ""
    assert (lab.report().counts, lab.segments()) == ({"main": 1, "main/in child": 300}, [])


def test_a_run_inside_a_run_keeps_to_its_own_file(lab):
    inner = [lab.lapse, "run", "-q", lab.scenario, "names", "inner"]
    assert lab.record(*inner).counts == {}
    assert lab.report(file="scenario.lapse").counts == {"inner": 1}


@both_ways
def test_a_daemon_keeps_its_descriptors_and_its_profile_lands_where_asked(lab, way):
    lab.run(*way(lab, lab.scenario, "becomes_daemon"))
    (lab.folder / "go").touch()
    wait_until(lambda: lab.report().counts == {"before": 1, "serving": 3})
    wait_until(lambda: lab.segments() == [])
    assert (lab.folder / "data").read_bytes() == b""


@both_ways
@pytest.mark.parametrize("early_span", [["early"], []], ids=["after_a_span", "before_any_span"])
def test_a_program_that_drops_root_still_gets_its_profile(lab, way, early_span):
    need_root()
    lab.shared.chmod(0o1777)
    lab.env["ASAN_OPTIONS"] = "detect_leaks=0"  # that check needs ptrace, which a change of user forbids
    assert lab.run(*way(lab, lab.scenario, "drops_root", *early_span)).stderr == ""
    assert len(lab.report()["spans"]) == 2000 + len(early_span)
    lab.run(lab.lapse, "recover")
    assert (lab.segments(), os.listdir(lab.folder)) == ([], ["out.lapse"])


@both_ways
@pytest.mark.parametrize("host", ["lapse", "static", "without"])
@pytest.mark.parametrize("links", [("lapse", "lapse"), ("static", "static"), ("static", "lapse")], ids="+".join)
def test_libraries_that_come_and_go_with_any_copy_of_lapse_make_one_tree(lab, way, host, links):
    plugins = [lab.programs / f"lib{name}_{link}.so" for name, link in zip(["first", "other"], links)]
    lab.run(*way(lab, lab.programs / f"host_{host}", *plugins))
    report = lab.report()
    assert report.counts == ({"first": 2, "other": 2} if host == "without" else
                             {"host": 1, "host/first": 2, "host/other": 2})
    assert {mark["name"]: mark["count"] for mark in report["marks"]} == {"first": 2, "other": 2}
    assert len(report["processes"]) == 1


def test_the_users_own_preload_is_kept_and_comes_first(lab):
    lab.skip_if_sanitized("the command itself would refuse the preload")
    done = lab.run(*lab.launched("printenv", "LD_PRELOAD", "OMP_TOOL_LIBRARIES"),
                   env={"LD_PRELOAD": "libm.so.6", "OMP_TOOL_LIBRARIES": "theirs.so"})
    preload, tools = done.stdout.splitlines()
    assert preload.startswith("libm.so.6:") and tools == "theirs.so"
