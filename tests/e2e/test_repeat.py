"""`lapse run --repeat`, with real programs."""

import json
import os
import signal

import pytest

from harness import read_line
from test_job import MPIRUN, Job


def repeated(lab, count, *command):
    return [lab.lapse, "run", "-q", "--repeat", str(count), "-o", "out.lapse", "--", *command]


def compared(lab, status=0):
    return json.loads(lab.run(lab.lapse, "diff", "--json", "out.lapse", "out.lapse", status=status).stdout)


def counts(whole):
    return {site["name"]: site["base"]["count"] for site in whole["sites"]}


def test_the_runs_replace_the_file_and_stay_apart_in_it(lab):
    lab.record(lab.scenario, "names", "old")
    done = lab.run(lab.lapse, "run", "--repeat=3", "-o", "out.lapse", "sh", "-c", '"$0" steps; "$0" steps',
                   lab.scenario)
    assert done.stdout == "done\n" * 6
    assert "run 3 of 3 took" in done.stderr and "lapse diff BASE" in done.stderr
    assert lab.report().counts == {"main": 6, "main/step": 60}
    whole = compared(lab)
    assert (whole["base"]["runs"], counts(whole)) == (3, {"(whole run)": 1, "main": 2, "step": 20})
    assert (os.listdir(lab.folder), lab.segments()) == (["out.lapse"], [])


def test_each_run_starts_as_a_single_run_would(lab):
    look = ["sh", "-c", "ls /proc/$$/fd; ulimit -n; nice; env | grep -c . ; exec grep ^Sig[BI] /proc/self/status"]
    assert lab.run(*repeated(lab, 3, *look)).stdout == 3 * lab.run(*lab.launched(*look)).stdout


@pytest.mark.parametrize("failure, status", [("exit 7", 7), ("kill -KILL $$", -signal.SIGKILL)])
def test_a_failing_run_is_the_last_and_stays_in_the_file(lab, failure, status):
    script = f'"$0" steps; if [ -e ran ]; then {failure}; fi; touch ran'
    done = lab.run(*repeated(lab, 5, "sh", "-c", script, lab.scenario), status=status)
    assert "a run failed" in done.stderr and "has 2 of 5 runs" in done.stderr
    whole = compared(lab, status=1)
    assert (whole["base"]["runs"], whole["left_out"]) == (1, 2)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_and_no_run_follows_even_if_it_is_caught(lab, send):
    script = 'trap "echo caught; exit 0" TERM; echo ready $$; while :; do sleep 0.05; done'
    process = lab.start(*repeated(lab, 5, "sh", "-c", script))
    send(process.pid, signal.SIGTERM)
    out, errors = lab.finish(process, -signal.SIGTERM)
    assert out == "caught\n" and "interrupted" in errors and "has 1 of 5 runs" in errors
    assert os.listdir(lab.folder) == ["out.lapse"]


def test_each_run_reads_the_same_input_from_a_pipe_or_a_file(lab):
    lines = "".join(f"{number}\n" for number in range(100000))
    assert lab.run(*repeated(lab, 3, "cat"), input=lines).stdout == 3 * lines
    assert lab.run(*repeated(lab, 3, "sh", "-c", "if [ -e ran ]; then wc -l; else head -1; touch ran; fi"),
                   input=lines).stdout == "0\n100000\n100000\n"
    (lab.folder / "in").write_text("skipped\na\nb\n")
    assert lab.run("sh", "-c", '{ read -r line; "$@"; } <in', "sh", *repeated(lab, 2, "cat")).stdout == "a\nb\na\nb\n"


def test_a_pipe_that_never_ends_holds_up_no_run(lab):
    process = lab.start(*repeated(lab, 2, "sh", "-c", "echo ready $$"))
    assert read_line(process).startswith("ready")
    assert process.wait(60) == 0
    lab.finish(process)


@pytest.mark.parametrize("words, status, said", [
    (["--repeat", "0", "touch", "ran"], 2, "--repeat is '0'"),
    (["--repeat", "2", "-o", "/dev/null", "touch", "ran"], 125, "must be a regular file"),
    (["--repeat", "2", "-o", "no/out.lapse", "touch", "ran"], 125, "No such file"),
    (["--repeat", "2", "./absent"], 127, "cannot run './absent'")])
def test_what_cannot_work_is_refused_once_and_leaves_nothing(lab, words, status, said):
    assert lab.run(lab.lapse, "run", *words, status=status).stderr.count(said) == 1
    assert os.listdir(lab.folder) == []


def test_a_batch_script_may_repeat_but_a_step_of_several_tasks_may_not(lab):
    lab.run(*repeated(lab, 2, lab.scenario, "steps"), env={"SLURM_PROCID": "0"})
    assert compared(lab)["base"]["runs"] == 2
    assert "inside mpirun" in lab.run(*repeated(lab, 2, "true"), env={"SLURM_STEP_NUM_TASKS": "2"}, status=2).stderr


@pytest.mark.parametrize("mpi", MPIRUN)
def test_a_job_is_one_run_and_is_repeated_from_outside(lab, mpi):
    job = Job(lab, mpi)
    lab.run(*repeated(lab, 2, *job.mpirun, "-n", "2", job.program, "plain"))
    whole = compared(lab)
    assert (whole["base"]["runs"], counts(whole)["MPI_Allreduce"]) == (2, 2)
    jobs = []
    for _ in range(2):
        job.run(2, *job.rank("plain", "-q"))
        jobs.append((lab.folder / "out.lapse").read_bytes())
    (lab.folder / "out.lapse").write_bytes(b"".join(jobs))
    assert (compared(lab)["base"]["runs"], counts(compared(lab))) == (2, counts(whole))
    (lab.folder / "one.lapse").write_bytes(jobs[0])
    (lab.folder / "two.lapse").write_bytes(jobs[1])
    lab.run(lab.lapse, "merge", "-o", "out.lapse", "one.lapse", "two.lapse")
    assert "sum of several jobs" in lab.run(lab.lapse, "diff", "one.lapse", "out.lapse", status=1).stderr
    assert "lapse run --repeat N -- mpirun" in job.run(1, *repeated(lab, 2, job.program, "plain"), status=2).stderr
