"""Shared memory that is missing, full, deleted or piling up."""

import os
import resource
import signal

import pytest

from harness import both_ways


def assert_saved_from_private_memory(lab, done, cause, spans):
    (line,) = done.stderr.splitlines()
    assert cause in line and "private memory" in line
    report = lab.report()
    assert report["complete"] and report["notes"] == [] and len(report["spans"]) == spans


@both_ways
def test_without_a_tmpfs_the_profile_is_still_written(lab, way):
    done = lab.run(*way(lab, lab.scenario, "steps"), env={"LAPSE_SHM_DIR": "/no/such/folder"})
    assert_saved_from_private_memory(lab, done, "No such file", 2)


@both_ways
@pytest.mark.parametrize("size", ["4k", "200k"], ids=["at_the_start", "midway"])
def test_a_full_tmpfs_gives_no_sigbus(lab, way, size):
    done = lab.run(*lab.on_small_tmpfs(lab.shared, size, *way(lab, lab.scenario, "many_names", "2000")))
    assert_saved_from_private_memory(lab, done, "No space left", 2000)


@both_ways
@pytest.mark.parametrize("limit", [200 << 10, 400 << 10], ids=["at_the_start", "midway"])
def test_a_low_file_size_limit_gives_no_sigxfsz(lab, way, limit):
    done = lab.run(*way(lab, lab.scenario, "many_names", "2000"),
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert_saved_from_private_memory(lab, done, "ulimit -f", 2000)


def test_a_limit_too_low_for_the_profile_leaves_the_exit_status_alone(lab):
    done = lab.run(*lab.alone(lab.scenario, "steps", "5"), status=5,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert "File too large" in done.stderr


def test_a_kill_after_the_tmpfs_filled_keeps_what_fitted_and_says_so(lab):
    command = lab.launched(lab.scenario, "many_names", "2000", "wait")
    lab.kill(lab.start(*lab.on_small_tmpfs(lab.shared, "200k", *command)))
    report = lab.report()
    assert not report["complete"] and "Shared memory ran out" in report.notes
    assert 100 < len(report["spans"]) < 2000


def test_a_kill_in_private_memory_is_said_to_have_lost_its_spans(lab):
    done = lab.run(*lab.launched(lab.scenario, "dies", "kill"), env={"LAPSE_SHM_DIR": "/no/such/folder"},
                   status=-signal.SIGKILL)
    assert "its spans are missing" in done.stderr


def test_a_folder_that_others_may_enter_is_not_used(lab):
    folder = lab.shared / f"lapse-{os.geteuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    assert_saved_from_private_memory(lab, lab.run(*lab.launched(lab.scenario, "steps")), "open to other users", 2)


@both_ways
def test_a_segment_that_is_deleted_mid_run_still_gives_the_whole_profile(lab, way):
    process = lab.start(*way(lab, lab.scenario, "waits"))
    (segment,) = lab.segments()
    assert segment.stat().st_mode & 0o777 == 0o600
    segment.unlink()
    assert lab.finish(process) == ("done\n", "")
    assert lab.report().span("main/step")["count"] == 15


def test_a_deleted_segment_survives_a_kill_under_the_launcher(lab):
    process = lab.start(*lab.launched(lab.scenario, "waits"))
    lab.segments()[0].unlink()
    lab.kill(process)
    assert lab.report().span("main/step")["count"] == 10


@pytest.mark.parametrize("sweeper", [["recover"], ["run", "-q", "true"]], ids=["recover", "run"])
def test_orphans_are_sealed_and_removed_but_never_a_live_segment(lab, sweeper):
    live = lab.start(lab.scenario, "waits", env={"LAPSE_OUT": "live.lapse"})
    kept = lab.segments()
    for name in ("first.lapse", "second.lapse"):
        lab.kill(lab.start(lab.scenario, "waits", env={"LAPSE_OUT": name}))
    lab.run(lab.lapse, *sweeper)
    assert lab.segments() == kept
    assert "is still running" in lab.run(lab.lapse, "recover", str(live.program), status=1).stderr
    lab.finish(live)
    counts = [lab.report(file=f"{name}.lapse").span("main/step")["count"] for name in ("first", "second", "live")]
    assert counts == [10, 10, 15]


def test_a_recovered_run_never_replaces_a_later_one(lab):
    lab.kill(lab.start(*lab.alone(lab.scenario, "waits")))
    lab.run(*lab.alone(lab.scenario, "names", "later"))
    lab.run(lab.lapse, "recover")
    (beside,) = lab.folder.glob("out-*.lapse")
    assert lab.report().counts == {"later": 1}
    assert lab.report(file=beside).span("main/step")["count"] == 10


def test_past_the_total_of_segments_new_processes_use_private_memory(lab):
    folder = lab.shared / f"lapse-{os.geteuid()}"
    folder.mkdir(0o700)
    for index in range(2048):
        (folder / f"{index + 1:016x}-{1:016x}.seg").write_bytes(b"\0")
    assert_saved_from_private_memory(lab, lab.run(*lab.alone(lab.scenario, "steps")), "run `lapse recover`", 2)
    lab.run(lab.lapse, "recover")
    assert lab.segments() == []


def test_a_segment_with_its_header_overwritten_still_gives_its_spans_and_a_warning(lab):
    process = lab.start(*lab.launched(lab.scenario, "waits"))
    with open(lab.segments()[0], "r+b") as segment:
        segment.write(b"\xa5" * 8192)
    assert lab.finish(process)[0] == "done\n"
    report = lab.report()
    assert not report["complete"] and "stray write" in report.notes
    assert report.span("main/step")["count"] == 15
