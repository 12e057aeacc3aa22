"""`lapse merge`, and the parts of ranks that cannot reach each other. None of this needs MPI."""

import pytest

from harness import both_ways

PARTS = "out.lapse.parts-00000abc"


def rank_program(lab, rank, ranks):
    program = lab.build / "tests/job/job_lone_rank"
    if not program.exists():
        pytest.skip("the programs for jobs are not built with a sanitizer, or on this system")
    return [program, str(rank), str(ranks)]


def save_parts(lab, *numbers, ranks=8, env=None):
    for rank in numbers:
        lab.run(*lab.alone(*rank_program(lab, rank, ranks)), env=env)
    return [f"{PARTS}/{rank}.lapse" for rank in numbers]


def merge(lab, *words, status=0):
    return lab.run(lab.lapse, "merge", *words, status=status).stderr


def figures(report):
    keys = ["count", "total_ns", "self_ns", "min_ns", "max_ns", "p50_ns", "p99_ns"]
    return {"/".join(row["path"]): [row[key] for key in keys] for row in report["spans"]}


def ranks_of(report):
    return [row["rank"] for row in report["ranks"]]


def test_a_folder_of_parts_becomes_the_jobs_file_and_missing_ranks_are_told(lab):
    save_parts(lab, 1, 2, 5)
    assert "3 of the job's 8 ranks" in merge(lab, PARTS + "/")
    report = lab.report()
    assert report.counts == {"work": 11, "work/odd": 8, "work/even": 3}
    assert ranks_of(report) == [1, 2, 5]


def test_merging_changes_no_figure_in_any_order_or_grouping(lab):
    a, b, c, d = save_parts(lab, 1, 2, 3, 4)
    merge(lab, "-o", "left.lapse", d, a)
    merge(lab, "-o", "right.lapse", b, c)
    merge(lab, "-o", "out.lapse", "right.lapse", "left.lapse")
    assert figures(lab.report()) == figures(lab.report(a, b, c, file=d))


def test_parts_that_take_several_batches_are_all_summed(lab):
    for rank in range(1, 13):
        lab.run(*lab.alone(*rank_program(lab, rank, 16), "5000"))  # over 1 MB each
    merge(lab, PARTS)
    report = lab.report()
    assert [count for path, count in report.counts.items() if path.isdigit()] == [12] * 5000
    assert ranks_of(report) == list(range(1, 13))


def test_a_rank_counts_once_however_often_it_is_given(lab):
    a, b = save_parts(lab, 1, 2)
    merge(lab, "-o", "out.lapse", a, a, b)
    merge(lab, "-o", "out.lapse", a, "out.lapse", "out.lapse")
    assert lab.report().counts["work"] == 5
    assert ranks_of(lab.report()) == [1, 2]


def test_sums_that_share_a_rank_are_refused(lab):
    a, b, c = save_parts(lab, 1, 2, 3)
    merge(lab, "-o", "left.lapse", a, b)
    merge(lab, "-o", "right.lapse", b, c)
    assert "count twice" in merge(lab, "-o", "out.lapse", "left.lapse", "right.lapse", status=1)


def test_whole_keeps_the_threads_of_every_rank(lab):
    save_parts(lab, 1, 2, 3)
    merge(lab, "--whole", PARTS)
    assert len(lab.report()["threads"]) == 3


def test_kept_spans_survive_a_merge(lab):
    save_parts(lab, 1, 2, env={"LAPSE_KEEP": "work"})
    merge(lab, PARTS)
    assert lab.report()["kept"] == 5


def test_profiles_of_ordinary_programs_are_joined_as_they_are(lab):
    for name in ["a.lapse", "b.lapse"]:
        lab.run(lab.lapse, "run", "-q", "-o", name, "--", *rank_program(lab, 0, 1))
    lab.run(lab.lapse, "run", "-q", "-o", "c.lapse", "--", "true")
    merge(lab, "-o", "out.lapse", "a.lapse", "b.lapse", "c.lapse")
    assert figures(lab.report()) == figures(lab.report("a.lapse", "b.lapse", file="c.lapse"))


@both_ways
def test_the_last_rank_to_save_its_part_joins_them(lab, way):
    for rank in [2, 1, 0]:
        assert lab.run(*way(lab, *rank_program(lab, rank, 3)), env={"PMI_RANK": str(rank)}).stderr == ""
    assert [path.name for path in lab.folder.iterdir()] == ["out.lapse"]
    assert ranks_of(lab.report()) == [0, 1, 2]


def test_the_first_rank_tells_of_parts_that_are_left_lying(lab):
    assert "lapse merge" in lab.run(*lab.alone(*rank_program(lab, 0, 5000))).stderr


def test_a_bad_input_is_named_and_the_output_is_left_alone(lab):
    (part,) = save_parts(lab, 1)
    (lab.folder / "notes.txt").write_text("no profile\n")
    (lab.folder / "out.lapse").write_text("precious")
    for name in ["notes.txt", "missing.lapse"]:
        assert name in merge(lab, "-o", "out.lapse", part, name, status=1)
    assert "-o FILE" in merge(lab, part, status=2)
    assert "cannot write" in merge(lab, "-o", "nowhere/out.lapse", part, status=1)
    assert (lab.folder / "out.lapse").read_text() == "precious"


def test_a_cut_part_is_told_of_and_the_others_are_still_joined(lab):
    _, cut = save_parts(lab, 1, 2)
    (lab.folder / cut).write_bytes((lab.folder / cut).read_bytes()[:60])
    assert "2.lapse" in merge(lab, PARTS)
    assert ranks_of(lab.report()) == [1]
