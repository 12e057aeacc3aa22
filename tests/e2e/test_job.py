"""One profile of an MPI job, however it is started and however it ends."""

import os
import shutil
import signal
import subprocess

import pytest

from harness import PATIENCE_S, read_line, wait_until

MPIRUN = {"openmpi": ["mpirun.openmpi", "--oversubscribe", "--bind-to", "none"], "mpich": ["mpirun.mpich"]}
# Ranks that wait give up their core, and Open MPI does not spend its start looking for networks.
ENVIRONMENT = {"OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader"}
HOUR_NS = 3600 * 10**9


class Job:
    def __init__(self, lab, name):
        lab.skip_if_sanitized("the MPI libraries are built without the sanitizer")
        self.lab, self.name, self.mpirun = lab, name, MPIRUN[name]
        self.program = lab.build / f"tests/job/job_{name}"
        if not self.program.exists() or not shutil.which(self.mpirun[0]):
            pytest.skip(f"lapse was built without {name}, or there is no {self.mpirun[0]}")
        lab.env.update(ENVIRONMENT)

    def rank(self, way, *options):
        return [self.lab.lapse, "run", "-o", "out.lapse", *options, "--", self.program, way]

    def unlaunched(self, way, output="out.lapse"):
        (shim,) = self.lab.build.glob("lib*/**/liblapse-preload.so")
        return ["env", f"LAPSE_OUT={output}", f"LD_PRELOAD={shim}", self.program, way]

    def run(self, ranks, *command, **options):
        return self.lab.run(*self.mpirun, "-n", str(ranks), *command, **options)

    def start(self, ranks, *command):
        process = subprocess.Popen([*self.mpirun, "-n", str(ranks), *command], cwd=self.lab.folder, env=self.lab.env,
                                   start_new_session=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, bufsize=0)
        self.lab.started.append(process)
        return process

    def start_waiting(self, ranks, *command):
        """Gives mpirun, and the process id of each rank."""
        process = self.start(ranks, *command)
        lines = [read_line(process).split() for _ in range(ranks + 1)]
        return process, [int(words[1]) for words in lines if words[0] == "ready"]

    def files(self):
        return sorted(path.name for path in self.lab.folder.glob("[!.]*lapse*"))

    def ranks(self, **options):
        return [row["rank"] for row in self.lab.report(**options)["ranks"]]

    def await_profile(self):
        """mpirun need not wait for those who save a killed job."""
        wait_until(lambda: self.files() == ["out.lapse"] and not self.lab.segments())
        return self.lab.report()


@pytest.fixture(params=MPIRUN)
def job(lab, request):
    return Job(lab, request.param)


@pytest.fixture
def any_job(lab):
    """For what does not depend on the MPI."""
    return Job(lab, "mpich")


def reports_in(done):
    return done.stderr.count("profile saved")


def test_a_job_gives_one_file_and_one_report(lab, job):
    (lab.folder / "out.lapse").write_text("of an earlier job")
    done = job.run(5, *job.rank("plain"))
    assert (done.stdout, reports_in(done), done.stderr.count("lapse:")) == ("sum 10\n", 1, 1)
    assert job.files() == ["out.lapse"] and lab.segments() == []
    report = lab.report()
    assert report.counts == {"MPI_Init": 5, "MPI_Sendrecv": 5, "MPI_Allreduce": 5, "MPI_Finalize": 5}
    assert job.ranks() == [0, 1, 2, 3, 4]
    assert (report.notes, report["clock_error_ns"], len(report["threads"])) == ("", 0, 1)


@pytest.mark.parametrize("mode", ["auto", "summed", "whole"])
def test_ranks_may_have_different_sites(lab, job, mode):
    assert reports_in(job.run(3, *job.rank("sites", "--ranks", mode))) == 1
    report = lab.report()
    assert (report.counts["even"], report.counts["odd"]) == (1 + 3, 2)
    assert "recorded only up to MPI_Finalize" in report.notes if mode == "summed" else report.notes == ""
    assert len(report["threads"]) == (3 if mode == "whole" else 1)


def test_profiles_that_take_several_messages_arrive_whole(lab, any_job):
    for mode in ["auto", "summed"]:
        any_job.run(4, *any_job.rank("large", "-q", "--ranks", mode))
        assert sum(count for path, count in lab.report().counts.items() if path.isdigit()) == 4 * 12000


def test_a_span_round_finalize_has_its_whole_time_and_no_warning(lab, job):
    assert reports_in(job.run(3, *job.rank("enclosed"))) == 1
    report = lab.report()
    assert (report.counts["all"], report.counts["all/afterwards"], report.notes) == (3, 3, "")
    assert report.span("all")["self_ns"] >= 3 * 50_000_000


def test_a_summed_rank_ends_its_open_spans_at_finalize(lab, job):
    job.run(3, *job.rank("enclosed", "--ranks", "summed"))
    report = lab.report()
    assert (report.counts["all"], report.counts["all/MPI_Finalize"], report.counts["all/afterwards"]) == (3, 3, 1)
    assert report.span("all")["open"] == 0 and "recorded only up to MPI_Finalize" in report.notes


@pytest.mark.parametrize("way", ["quick", "bypass"])
def test_an_odd_way_out_of_mpi_neither_fails_nor_hangs_the_job(job, way):
    assert reports_in(job.run(3, *job.rank(way))) == 1
    assert job.ranks() == [0, 1, 2]


def test_ranks_without_lapse_get_no_message_and_hold_up_nobody(job):
    bare, launched = [job.program, "plain"], job.rank("plain")
    done = job.run(1, *bare, ":", "-n", "2", *launched, ":", "-n", "1", *bare, ":", "-n", "1", *launched)
    assert (done.stdout, reports_in(done)) == ("sum 10\n", 1)
    assert job.ranks() == [1, 2, 4]


def test_the_roll_holds_when_open_mpi_fetches_keys_on_demand(lab):
    job = Job(lab, "openmpi")
    lazy = {"OMPI_MCA_pmix_base_async_modex": "1", "OMPI_MCA_pmix_base_collect_data": "0"}
    # So set, Open MPI 4.1 loses a race of its own in about one start in 40, with or without lapse.
    for _ in range(4):
        (lab.folder / "out.lapse").unlink(missing_ok=True)
        done = job.run(3, *job.rank("plain"), ":", "-n", "1", job.program, env=lazy, status=None)
        if "PML add procs failed" not in done.stderr:
            break
    assert done.returncode == 0, done.stderr
    assert job.ranks() == [0, 1, 2]


def test_a_promise_replaces_the_roll_call(job):
    assert reports_in(job.run(2, *job.rank("plain", "--all-ranks"))) == 1
    assert job.ranks() == [0, 1]


def test_without_a_roll_the_ranks_still_end_in_one_file(any_job):
    assert reports_in(any_job.run(3, "env", "-u", "MPI_LOCALNRANKS", *any_job.rank("plain"))) == 1
    assert any_job.files() == ["out.lapse"] and any_job.ranks() == [0, 1, 2]


def test_a_clock_that_is_an_hour_ahead_is_aligned_with_a_stated_error(lab, job):
    shifted = ["env", f"LD_PRELOAD={lab.build}/tests/job/libjob_shifted_clock.so"]
    job.run(2, *job.rank("plain"), ":", "-n", "1", *shifted, *job.rank("plain"), ":", "-n", "1", *job.rank("plain"))
    report = lab.report()
    assert job.ranks() == [0, 1, 2, 3]
    assert report["wall_ns"] < HOUR_NS / 2
    assert 0 < report["clock_error_ns"] < HOUR_NS / 2


def test_one_launcher_may_stand_above_mpirun(lab, job):
    done = lab.run(lab.lapse, "run", "-o", "out.lapse", "--", *job.mpirun, "-n", "3", job.program, "enclosed")
    assert reports_in(done) == 1
    assert job.ranks() == [0, 1, 2] and lab.report().counts["all/afterwards"] == 3


@pytest.mark.parametrize("way", ["plain", "enclosed"])
def test_ranks_need_no_launcher(lab, job, way):
    assert job.run(3, *job.unlaunched(way)).stderr == ""
    assert job.files() == ["out.lapse"] and lab.segments() == []
    assert job.ranks() == [0, 1, 2] and lab.report().site("MPI_Finalize")["count"] == 3


def test_a_singleton_is_an_ordinary_run(lab, job):
    assert lab.record(job.program, "enclosed").counts["all/afterwards"] == 1


def test_a_process_id_in_the_name_still_gives_one_file(lab, any_job):
    assert reports_in(any_job.run(3, lab.lapse, "run", "-o", "%p.lapse", "--", any_job.program, "sites")) == 1
    (name,) = any_job.files()
    assert any_job.ranks(file=name) == [0, 1, 2]


def test_ranks_keep_their_kept_spans_and_misses(lab, any_job):
    any_job.run(3, *any_job.rank("sites", "--keep", "even;odd", "--ranks", "summed"))
    assert lab.report()["kept"] == 1 + 2 + 3
    any_job.run(3, *any_job.rank("plain", "--deadline", "MPI_Init=1ns"))
    assert len(lab.report()["misses"]) == 3


def test_an_unwritable_output_changes_nothing_for_the_program(lab, any_job):
    done = any_job.run(2, *any_job.unlaunched("sites", output="nowhere/out.lapse"))
    assert done.stdout == "sum 1\n" and "lapse recover" in done.stderr
    lab.run(lab.lapse, "recover", "-o", "out.lapse")
    assert any_job.ranks() == [0, 1]


def test_a_job_that_nobody_finalizes_has_a_profile(lab, job):
    job.start(3, *job.rank("unfinalized")).communicate(timeout=PATIENCE_S)
    assert job.await_profile().counts["MPI_Allreduce"] == 3


@pytest.mark.parametrize("way", ["abort", "crash"])
def test_one_rank_that_fails_leaves_the_profile_of_all(lab, job, way):
    process = job.start(3, *job.rank(way))
    process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 7 if way == "abort" else process.returncode != 0
    report = job.await_profile()
    assert report.counts["MPI_Allreduce"] == 3 and job.ranks() == [0, 1, 2]
    assert way == "abort" or report["signal"] == signal.SIGSEGV


def test_a_job_at_its_time_limit_is_saved_and_stale_parts_stay_out(lab, job):
    stale = lab.folder / "out.lapse.parts-00000abc"
    lab.run(*lab.alone(lab.build / "tests/job/job_lone_rank", "1", "3"))
    process, _ = job.start_waiting(3, *job.rank("wait"))
    process.terminate()
    process.communicate(timeout=PATIENCE_S)
    wait_until(lambda: job.files() == ["out.lapse", stale.name] and not lab.segments())
    report = lab.report()
    assert report.span("last")["open"] == 3 and "work" not in report.counts


def test_recover_joins_the_ranks_that_nobody_saved(lab, job):
    process, pids = job.start_waiting(3, *job.unlaunched("wait"))
    os.kill(pids[0], signal.SIGKILL)
    process.communicate(timeout=PATIENCE_S)
    wait_until(lambda: lab.run(lab.lapse, "recover") and not lab.segments())
    assert job.files() == ["out.lapse"] and job.ranks() == [0, 1, 2]
