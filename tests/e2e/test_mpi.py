"""MPI's calls in unmodified programs. Figures are summed over the ranks, however their files are combined."""

import collections
import pathlib
import shutil

import pytest

MPIRUN = {"openmpi": ["mpirun.openmpi", "--oversubscribe", "--bind-to", "none"], "mpich": ["mpirun.mpich"]}
# Ranks that wait give up their core, and Open MPI does not spend its start looking for networks.
ENVIRONMENT = {"OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader"}
LIFETIME = {"MPI_Init": (2, 0), "MPI_Finalize": (2, 0)}
MELT = pathlib.Path("/usr/share/lammps/examples/melt/in.melt")


class Profile:
    def __init__(self, lab):
        reports = [lab.report(file=path.name) for path in lab.folder.glob("out.lapse*")]
        self.notes = "\n".join(report.notes for report in reports)
        self.sites = {row["name"]: row for report in reports for row in report["sites"]}
        counts, work = collections.Counter(), collections.Counter()
        for row in (row for report in reports for row in report["spans"]):
            counts["/".join(row["path"])] += row["count"]
            work["/".join(row["path"])] += row.get("work") or 0
        self.calls = {path: (count, work[path]) for path, count in counts.items()}


class Mpi:
    def __init__(self, lab, name):
        if not (lab.build / f"tests/mpi/{name}_calls").exists() or not shutil.which(MPIRUN[name][0]):
            pytest.skip(f"lapse was built without {name}, or there is no {MPIRUN[name][0]}")
        self.lab, self.name = lab, name

    def program(self, name):
        return built(self.lab, f"{self.name}_{name}")

    def run(self, *command, ranks=2, **options):
        return self.lab.run(*MPIRUN[self.name], "-n", str(ranks), *command, env=ENVIRONMENT, **options).stdout

    def record(self, *command, **options):
        self.output = self.run(*self.lab.launched(*command), **options)
        return Profile(self.lab)


def built(lab, name):
    path = lab.build / "tests/mpi" / name
    if not path.exists():
        pytest.skip(f"{name} was not built")
    return path


@pytest.fixture(autouse=True)
def unsanitized(lab):
    lab.skip_if_sanitized("the MPI libraries are built without the sanitizer")


@pytest.fixture(params=MPIRUN)
def mpi(lab, request):
    return Mpi(lab, request.param)


def test_transfers_have_exact_counts_bytes_and_kinds(mpi):
    profile = mpi.record(mpi.program("calls"), "transfers")
    assert profile.calls == {
        **LIFETIME,
        "MPI_Send": (3, 12),  # two go to MPI_PROC_NULL
        "MPI_Ssend": (1, 20),
        "MPI_Probe": (1, 0),
        "MPI_Recv": (2, 12 + 20),  # what came, not the size of the buffer
        "MPI_Irecv": (2, 2 * 32),  # the size of the buffer
        "MPI_Isend": (2, 2 * 16),
        "MPI_Waitall": (2, 0),
        "MPI_Test": (2, 0),
        "MPI_Sendrecv": (2, 2 * (24 + 24)),
        "MPI_Barrier": (2, 0),
        "MPI_Bcast": (2, 2 * 20),
        "MPI_Allreduce": (2, 2 * 4),
        "MPI_Gather": (2, 2 * 8),
        "MPI_Scatterv": (2, 4 + 12),
        "MPI_Allgatherv": (2, 4 + 12),
        "MPI_Alltoall": (2, 2 * 24),
        "MPI_Alltoallv": (2, 8 + 24),
        "MPI_Alltoallw": (2, 8 + 24),
        "MPI_Reduce_scatter": (2, 4 + 12),
        "MPI_Iallreduce": (2, 2 * 28),
        "MPI_Wait": (2, 0),
        "MPI_Cart_create": (2, 0),
        "MPI_Neighbor_allgather": (2, 2 * 40),
        "MPI_Intercomm_create": (2, 0),
        "MPI_Scatter": (2, 44),  # between two groups, the root keeps no block
        "MPI_Win_allocate": (2, 0),
        "MPI_Win_fence": (4, 0),
        "MPI_Put": (2, 2 * 24),
        "MPI_Win_lock": (2, 0),
        "MPI_Get_accumulate": (2, 2 * 8),
        "MPI_Fetch_and_op": (2, 2 * 4),
        "MPI_Win_unlock": (2, 0),
        "MPI_Win_free": (2, 0),
    }
    kinds = collections.defaultdict(set)
    for name, site in profile.sites.items():
        kinds[site["category"], site["kind"]].add(name.removeprefix("MPI_"))
    assert set(kinds) == {("mpi", "driver"), ("mpi", "wait"), ("mpi", "communication")}
    assert kinds["mpi", "driver"] == {"Init", "Finalize"}
    assert kinds["mpi", "wait"] == {"Probe", "Wait", "Waitall", "Barrier", "Win_fence", "Win_lock", "Win_unlock"}
    assert "not recorded" not in profile.notes


def test_file_calls_count_once_with_the_bytes_really_read(mpi):
    profile = mpi.record(mpi.program("calls"), "files")
    assert profile.calls == {
        **LIFETIME,
        "MPI_File_open": (2, 0),
        "MPI_File_write_at_all": (2, 80),
        "MPI_File_sync": (2, 0),
        "MPI_Barrier": (2, 0),
        "MPI_File_read_at": (2, 2 * 20),
        "MPI_File_close": (2, 0),
    }
    assert profile.sites["MPI_File_read_at"]["kind"] == "io"


def test_a_derived_type_counts_its_data_even_if_its_handle_is_reused(mpi):
    assert mpi.record(mpi.program("calls"), "derived_types").calls == {**LIFETIME, "MPI_Bcast": (4, 2 * (8 + 12))}


def test_a_failed_call_returns_its_error_and_has_no_bytes(mpi):
    assert mpi.record(mpi.program("calls"), "failed_call").calls == {**LIFETIME, "MPI_Send": (2, 0)}


def test_the_code_of_an_abort_reaches_mpirun(mpi, lab):
    mpi.run(*lab.launched(mpi.program("calls"), "abort"), ranks=1, status=7)


def test_calls_nest_under_spans_and_kokkos_regions(mpi):
    paths = ["solve", "solve/halo", "solve/halo/MPI_Barrier", "solve/MPI_Barrier"]
    assert mpi.record(mpi.program("calls"), "nested").calls == {**LIFETIME, **dict.fromkeys(paths, (2, 0))}


def test_threads_that_call_at_once_lose_nothing(mpi):
    assert mpi.record(mpi.program("calls"), "threads").calls == {
        "MPI_Init_thread": (2, 0), "MPI_Sendrecv_replace": (200, 200 * 8), "MPI_Finalize": (2, 0)}


@pytest.mark.parametrize("interface", ["mpif", "mpi", "mpi_f08"])
def test_fortran_sentinels_keep_their_meaning_and_calls_count_once(mpi, interface):
    assert mpi.record(mpi.program(interface)).calls == {
        **LIFETIME,
        "MPI_Allreduce": (2, 24),
        "MPI_Bcast": (2, 16),
        "MPI_Isend": (2, 24),
        "MPI_Recv": (2, 24),
        "MPI_Waitall": (2, 0),
        "MPI_Barrier": (2, 0),
        "MPI_File_open": (2, 0),
        "MPI_File_write_at": (2, 24),
        "MPI_File_close": (2, 0),
    }
    assert mpi.output == " 3 3 3 7 7 3 3 3 0 T\n"
    assert (mpi.lab.folder / "sums").stat().st_size == 24


def test_mpi_loaded_by_dlopen_behind_a_script_is_recorded(mpi, lab):
    command = [built(lab, "mpi_host"), built(lab, f"lib{mpi.name}_module.so"), "barrier"]
    profile = mpi.record("sh", "-c", '/bin/echo child && "$@" && /bin/true', "sh", *command)
    assert profile.calls == {**LIFETIME, "MPI_Barrier": (2, 0)}
    assert mpi.output == "child\n" * 2


def test_a_tool_in_a_library_and_lapse_both_see_the_calls(mpi):
    assert mpi.record(mpi.program("with_shared_tool"), "barrier").calls == {**LIFETIME, "MPI_Barrier": (2, 0)}
    assert mpi.output == "the tool saw 1\n" * 2


def test_a_tool_in_the_program_keeps_its_calls_and_is_named(mpi):
    profile = mpi.record(mpi.program("with_own_tool"), "barrier")
    assert profile.calls == {"MPI_Init": (2, 0)}
    assert "with_own_tool defines MPI_Barrier itself" in profile.notes
    assert mpi.output == "the tool saw 1\n" * 2


def test_a_missing_adapter_is_named_and_the_other_is_not_used(mpi, lab):
    adapter = f"liblapse-{mpi.name}.so"
    (libraries,) = [path.parent.parent for path in lab.build.glob(f"lib*/**/{adapter}")]
    copy = lab.folder / "copy"
    shutil.copytree(libraries, copy / libraries.relative_to(lab.build), symlinks=True,
                    ignore=shutil.ignore_patterns(adapter, "CMakeFiles", "*.a"))
    (copy / "bin").mkdir()
    lab.lapse = shutil.copy(lab.lapse, copy / "bin")
    profile = mpi.record(mpi.program("calls"), "transfers")
    assert profile.calls == {}
    assert "MPI is not recorded" in profile.notes and adapter in profile.notes


def test_mpi_reached_only_through_dlsym_is_explained(mpi, lab):
    profile = mpi.record(built(lab, "mpi_optional"), built(lab, f"lib{mpi.name}_module.so"))
    assert "MPI is not recorded: the program reached it through dlsym()" in profile.notes


def test_an_unknown_mpi_gets_its_arguments_unchanged(lab):
    done = lab.run(*lab.launched(built(lab, "mpi_host"), built(lab, "stranger/libmpi.so.40")), status=42)
    assert done.stdout == f"1 2 3 4 5 6 7 8 9 10 11 {1 << 40}\n"
    assert "libmpi.so.40 has the binary interface of neither" in lab.report().notes


@pytest.mark.parametrize("program", ["mpi_probing", "mpi_with_probe"])
def test_a_program_that_looks_for_mpi_finds_none(lab, program):
    assert lab.run(*lab.launched(built(lab, program))).stdout == "MPI 0 0 0, OpenMP 0\nfound 0\n"


def test_a_library_that_is_loaded_later_finds_none(lab):
    command = [built(lab, "mpi_optional"), built(lab, "libmpi_probe.so")]
    assert lab.run(*lab.launched(*command), status=1).stdout == "MPI 0 0 0, OpenMP 0\n"


def test_a_weak_reference_finds_an_mpi_that_is_there(mpi, lab):
    profile = mpi.record(built(lab, "mpi_host"), built(lab, f"lib{mpi.name}_probe.so"))
    assert mpi.output == "MPI 1 1 0, OpenMP 0\n" * 2
    assert profile.calls == LIFETIME


def test_lammps_computes_the_same_and_its_messages_balance(lab):
    if not shutil.which("lmp") or not MELT.exists():
        pytest.skip("needs Debian's lammps and lammps-examples")
    mpi = Mpi(lab, "openmpi")
    (lab.folder / "in.melt").write_text(MELT.read_text().replace("250", "50"))
    command = ["lmp", "-log", "none", "-in", "in.melt"]

    def thermodynamics(output):
        return output[output.index("Step"):output.index("Loop time")]

    calls = mpi.record(*command, ranks=4).calls
    assert thermodynamics(mpi.output) == thermodynamics(mpi.run(*command, ranks=4))
    assert calls["MPI_Init"] == calls["MPI_Finalize"] == (4, 0)
    assert calls["MPI_Send"][0] == calls["MPI_Irecv"][0] == calls["MPI_Wait"][0] > 0
    assert 0 < calls["MPI_Send"][1] <= calls["MPI_Irecv"][1]
