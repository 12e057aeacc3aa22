"""Crashes, kills and signals."""

import os
import random
import signal
import struct
import time

import pytest

from harness import both_ways, read_line, wait_until

STACKS = {"scenario": ["main", "doomed"], "stuck worker": ["task", "lock"]}


@pytest.mark.parametrize("how, status", [
    ("kill", -signal.SIGKILL), ("segfault", -signal.SIGSEGV), ("abort", -signal.SIGABRT), ("_exit", 7)])
def test_every_finished_span_outlives_the_program_and_open_ones_show(lab, how, status):
    report = lab.record(lab.scenario, "dies", how, status=status)
    assert report.span("main/step")["count"] == 1000
    assert report.stacks == STACKS
    assert (report["signal"], report["exit_status"]) == ((-status, None) if status < 0 else (None, status))
    assert "Open at the end" in lab.text()


def test_recover_does_the_same_with_no_launcher(lab):
    lab.run(*lab.alone(lab.scenario, "dies", "kill"), status=-signal.SIGKILL)
    assert "lapse recover" in lab.run(lab.lapse, "report", "out.lapse", status=1).stderr
    assert "out.lapse" in lab.run(lab.lapse, "recover", "--list").stdout
    assert "recovered scenario" in lab.run(lab.lapse, "recover").stdout
    report = lab.report()
    assert (report["ended"], report.span("main/step")["count"], report.stacks) == ("lost", 1000, STACKS)
    assert lab.segments() == []


def test_a_kill_at_a_random_moment_leaves_at_most_one_span_in_doubt(lab):
    moments = random.Random(4)
    for _ in range(20):
        process = lab.start(*lab.launched(lab.scenario, "counts_until_killed", "count"))
        process.stdin.write(b"\n")
        time.sleep(moments.uniform(0, 0.02))
        lab.kill(process)
        (finished,) = struct.unpack("Q", (lab.folder / "count").read_bytes())
        report = lab.report()
        assert report["complete"] and report.counts.get("step", 0) - finished in (0, 1)


def test_signals_to_the_launcher_reach_the_program(lab):
    process = lab.start(*lab.launched(lab.scenario, "reports_signals"))
    process.stdin.write(b"\n")
    for number in (signal.SIGUSR1, signal.SIGUSR2, signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        process.send_signal(number)
        assert int(read_line(process)) == number
    assert lab.finish(process) == ("", "")


def test_a_signal_to_the_group_arrives_once(lab):
    """As Ctrl-C does. A real-time signal shows a repeat for certain, since those are queued."""
    process = lab.start(*lab.launched(lab.scenario, "reports_signals"))
    process.stdin.write(b"\n")
    for number in (signal.SIGINT, signal.SIGRTMIN + 1):
        os.killpg(process.pid, number)
        assert int(read_line(process)) == number
        process.send_signal(signal.SIGRTMIN + 2)
        assert int(read_line(process)) == signal.SIGRTMIN + 2
    process.terminate()
    assert lab.finish(process) == (f"{int(signal.SIGTERM)}\n", "")


def test_term_to_the_group_still_seals(lab):
    process = lab.start(*lab.launched(lab.scenario, "waits"))
    os.killpg(process.pid, signal.SIGTERM)
    lab.finish(process, -signal.SIGTERM)
    assert lab.report().counts == {"main": 0, "main/step": 10, "main/waiting": 0}


def test_without_its_launcher_the_program_is_unharmed_and_saves_its_own_profile(lab):
    process = lab.start(*lab.launched(lab.scenario, "waits"))
    process.kill()
    process.wait()
    assert lab.finish(process, -signal.SIGKILL) == ("done\n", "")
    wait_until(lambda: lab.segments() == [])
    assert lab.report().span("main/step")["count"] == 15


def test_a_run_that_is_killed_with_its_launcher_is_recoverable(lab):
    process = lab.start(*lab.launched(lab.scenario, "waits"))
    os.killpg(process.pid, signal.SIGKILL)
    lab.finish(process, -signal.SIGKILL)
    lab.run(lab.lapse, "recover")
    assert lab.report().span("main/step")["count"] == 10


def test_a_span_in_a_signal_handler_is_recorded_or_counted_as_dropped(lab):
    steps, handled = map(int, lab.run(*lab.launched(lab.scenario, "spans_in_handlers")).stdout.split())
    report = lab.report()
    assert set(report.counts) <= {"main", "main/step", "main/handler", "main/step/handler"}
    assert report.span("main/step")["count"] == steps
    assert sum(count for path, count in report.counts.items() if "handler" in path) + report["dropped"] == handled
    assert sum(row["self_ns"] for row in report["spans"]) == pytest.approx(report.span("main")["total_ns"], abs=4)


@both_ways
@pytest.mark.parametrize("program", ["lifetime", "lifetime_static"])
def test_spans_before_main_in_destructors_and_across_exceptions_are_all_there(lab, way, program):
    lab.run(*way(lab, lab.programs / program))
    report = lab.report()
    assert report.counts == {"earliest": 1, "constructor": 2, "thread destructor": 1, "throws": 1, "throws/inner": 1,
                             "caught": 1, "atexit": 1, "static destructor": 1, "latest": 1}
    assert report["notes"] == []
