"""NVTX ranges of a program that was built with NVIDIA's headers, and knows nothing of lapse."""

import signal

import pytest

from test_trace import chrome_events

VARIABLE = "NVTX_INJECTION64_PATH"
EVERYTHING = {
    "outer": 1, "outer/turn 0": 2, "outer/turn 0/solver:step": 2, "outer/turn 1": 1, "outer/turn 1/solver:step": 1,
    "outer/é行😀": 1, "outer/é行😀/wide": 1, "outer/é行😀/wide/réseau:envoyé": 1,
    "outer/first": 1, "outer/second": 1, "outer/third": 1, "outer/solver:fourth": 1,
    "outer/host": 1, "outer/host/solver:step": 1,
}


@pytest.fixture
def ranges(lab):
    program = lab.build / "tests/nvtx/nvtx_ranges"
    if not program.exists():
        pytest.skip("lapse was built without NVTX's headers")
    return program


def test_every_sort_of_range_name_and_mark_arrives_from_the_program_and_its_library(lab, ranges):
    report = lab.record(ranges, "everything", env={"LC_ALL": "C"})
    assert report.counts == EVERYTHING
    assert {row["path"][-1] for row in report["spans"] if row["async"]} == {"first", "second", "third", "solver:fourth"}
    assert {row["category"] for row in report["spans"]} == {"nvtx"}
    assert {mark["name"]: mark["count"] for mark in report["marks"]} == {"plain": 3, "solver:converged": 1}
    assert "NVTX" not in report.notes and report["dropped"] == 0


def test_the_program_sees_the_results_and_errno_that_it_does_with_no_tool(lab, ranges):
    alone = lab.run(ranges, "everything").stdout
    assert lab.run(*lab.launched(ranges, "everything")).stdout == alone and alone.split()[2] == "1"


def test_whole_payloads_become_tags(lab, ranges):
    assert lab.record(ranges, "payloads", env={"LAPSE_TRACE": "1"}).site("(unnamed)")["count"] == 4
    slices = sorted((event for event in chrome_events(lab) if event["ph"] == "X"), key=lambda event: event["ts"])
    assert [event["args"].get("tag") for event in slices] == [7, None, None, 9]


def test_ranges_of_two_domains_that_do_not_nest_each_get_their_own_time(lab, ranges):
    report = lab.record(ranges, "crossed")
    assert report.counts == {"early": 1, "early/other:late": 1, "after": 1}
    early, late = report.span("early"), report.span("early/other:late")
    assert late["async"] and late["total_ns"] > 19_000_000
    assert early["total_ns"] + 19_000_000 < report["wall_ns"]
    assert report["dropped"] == 0 and "different domains" in report.notes


def test_mistakes_are_named_and_end_no_other_range(lab, ranges):
    report = lab.record(ranges, "mistakes")
    assert report.counts == {"kept": 1, "kept/once": 1, "kept/left open": 0, "kept/(unnamed)": 1,
                             "kept/(unnamed)/(unnamed)": 1, "kept/(unnamed)/(unnamed)/\ufffd\ufffd": 1}
    assert report.span("kept/left open")["open"] == 1
    assert "pop with no push" in report.notes and "range that was not open" in report.notes


def test_each_limit_is_named_and_later_ranges_are_right(lab, ranges):
    report = lab.record(ranges, "limits")
    counts = report.counts
    assert (counts["x" * 3000], counts["many"], counts["after"], counts["(other)"]) == (1, 65537, 1, 1)
    for limit in "65,536 started NVTX ranges", "too many distinct NVTX names", "nested more than 512":
        assert limit in report.notes
    assert "pop with no push" not in report.notes


def test_threads_end_each_others_ranges_and_are_named_by_themselves_or_by_another(lab, ranges):
    report = lab.record(ranges, "threads")
    assert report.counts == {"work": 4, "work/handed": 2000} and report.span("work/handed")["open"] == 0
    assert {thread["name"] for thread in report["threads"]} == {"by itself", "by pthread_self", "by main", "at its end"}


def test_a_forked_child_records_under_the_range_that_it_inherits(lab, ranges):
    assert lab.record(ranges, "forks").counts == {"parent": 1, "parent/stays": 1, "parent/child": 1}


def test_ranges_survive_a_kill(lab, ranges):
    lab.run(*lab.launched(ranges, "killed"), status=-signal.SIGKILL)
    report = lab.report()
    assert report.counts == {"open": 0, "open/done": 1} and report.stacks == {"nvtx_ranges": ["open"]}


def test_the_adapter_named_by_hand_writes_a_profile(lab, ranges):
    (adapter,) = lab.build.glob("lib*/**/liblapse-nvtx.so")
    lab.run(ranges, "everything", env={VARIABLE: str(adapter)})
    (profile,) = lab.folder.glob("nvtx-*.lapse")
    assert lab.report(file=profile).counts == EVERYTHING


@pytest.mark.parametrize("variable", [VARIABLE, "CUDA_INJECTION64_PATH"])
def test_a_users_own_tool_is_kept_and_the_clash_is_named(lab, variable):
    done = lab.run(*lab.launched("printenv", variable), env={variable: "/opt/tool.so"})
    assert done.stdout == "/opt/tool.so\n"
    assert done.stderr.count("\n") == 1 and f"{variable} names another tool" in done.stderr


def test_the_doctor_finds_the_adapter_and_a_clash(lab, ranges):
    assert "liblapse-nvtx.so" in lab.run(lab.lapse, "doctor").stdout
    assert f"{VARIABLE} names another" in lab.run(lab.lapse, "doctor", env={VARIABLE: "/opt/tool.so"}, status=1).stdout
