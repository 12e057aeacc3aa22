"""An engine that uses lapse/llm.h, and the files that are made of its steps."""

import csv
import re
import subprocess

import pytest

from harness import SOURCE

HEADER = "batchsize,mode,throughput,CPU-latency-ratio"


@pytest.fixture
def model(lab):
    (recorded,) = lab.record(lab.build / "examples/tokens")["inference"]
    return recorded


def export(lab, name, *options, **more):
    return lab.run(lab.lapse, "export", "--format", name, *options, "out.lapse", **more)


def own_row(model):
    decode = model["decode"]
    return ["1", "Decode", f"{decode['tokens_per_second']:.6f}", f"{decode['cpu_percent'] / 100:.6f}"]


def test_the_example_has_every_figure_and_each_field_is_documented(lab, model):
    assert (model["model"], model["prompt_tokens"], model["decode_tokens"]) == ("toy", 48, 464)
    assert [row["layer"] for row in model["decode"]["by_layer"]] == [0, 1, 2, 3]
    assert model["growth_ns"] is not None and len(model["latest_steps"]) == 466
    fields = set(re.findall(r'"(\w+)": ', lab.text("--json").split('"inference"')[1].split('"processes"')[0]))
    assert fields <= set(re.findall(r"`(\w+)`", (SOURCE / "docs/json.md").read_text()))
    assert re.search(r"464 +464 .* decode\n(.*\n)* +464 .* between tokens\n", lab.text())


def test_token_csv_has_a_row_for_each_step_but_warm_up_and_replaces_its_file(lab, model):
    (lab.folder / "steps.csv").write_text("old\n" * 10000)
    export(lab, "token-csv", "-o", "steps.csv")
    assert (lab.folder / "steps.csv").read_bytes().decode() == "CPU Time Records,Token Time Records\n" + "".join(
        f"{step['cpu_ns'] / 1e6:.6f},{step['duration_ns'] / 1e6:.6f}\n" for step in model["latest_steps"][1:])


def test_runs_that_append_at_once_give_one_header_and_all_their_rows(lab, model):
    exports = [subprocess.Popen([lab.lapse, "export", "-f", "batch-csv", "-o", "batch.csv", "out.lapse"],
                                cwd=lab.folder, env=lab.env) for _ in range(16)]
    assert [process.wait() for process in exports] == [0] * 16
    assert (lab.folder / "batch.csv").read_bytes().decode() == f"{HEADER}\n" + (",".join(own_row(model)) + "\n") * 16


def test_a_file_of_several_runs_gives_a_row_for_each(lab, model):
    first = (lab.folder / "out.lapse").read_bytes()
    (second,) = lab.record(lab.build / "examples/tokens")["inference"]
    (lab.folder / "out.lapse").write_bytes(first + (lab.folder / "out.lapse").read_bytes())
    assert list(csv.reader(export(lab, "batch-csv", "-o", "-").stdout.splitlines()))[1:] == [own_row(model),
                                                                                             own_row(second)]


def test_new_rows_follow_what_a_spreadsheet_made_of_the_file(lab, model):
    row = own_row(model)
    plain, german = ",".join(row), ";".join(row).replace(".", ",")
    quoted = '1,Decode,"{}","{}"'.format(*(cell.replace(".", ",") for cell in row[2:]))
    for encoding, before, added in [
        ("utf-8-sig", f"{HEADER}\r\n4,Decode,200,0.75\r\n", f"{plain}\r\n"),
        ("utf-8", f"{HEADER}\n4,Decode,200,0.75", f"\n{plain}\n"),
        ("utf-8", f"{HEADER}\r4,Decode,200,0.75\r", f"{plain}\r"),
        ("utf-8", '"batchsize","mode","throughput","CPU-latency-ratio"\n4,"Decode",200,0.75\n', f"{plain}\n"),
        ("utf-8", f'{HEADER}\n4,Decode,200,"0,75"\n', f"{quoted}\n"),
        ("utf-8", f"{HEADER.upper()},my notes\n4,Decode,200,0.75,é\n", f"{plain}\n"),
        ("utf-8", "sep=;\r\n" + HEADER.replace(",", ";") + "\r\n4;Decode;200;0,75\r\n", f"{german}\r\n"),
        ("utf-8", HEADER.replace(",", ";") + "\n4;Decode;200;0.75\n", ";".join(row) + "\n"),
        ("utf-16", HEADER.replace(",", "\t") + "\r\n4\tDecode\t200\t0.75\r\n", "\t".join(row) + "\r\n"),
        ("utf-8-sig", "", f"{HEADER}\n{plain}\n"),
    ]:
        (lab.folder / "batch.csv").write_bytes(before.encode(encoding))
        export(lab, "batch-csv")
        assert (lab.folder / "batch.csv").read_bytes() == (before + added).encode(encoding)
    (lab.folder / "batch.csv").write_text(f"{HEADER}\n4,Decode,200,0.75\n,,,\n\n")
    export(lab, "batch-csv")
    assert (lab.folder / "batch.csv").read_text() == f"{HEADER}\n4,Decode,200,0.75\n{plain}\n"


def test_another_header_or_a_failed_write_is_an_error_and_loses_nothing(lab, model):
    older = "batchsize,throughput,CPU-latency-ratio\n4,200.0,0.75\n"
    (lab.folder / "batch.csv").write_text(older)
    assert f"does not start with the header '{HEADER}'" in export(lab, "batch-csv", status=1).stderr
    assert (lab.folder / "batch.csv").read_text() == older
    for name in "batch-csv", "token-csv":
        assert "No such file" in export(lab, name, "-o", "absent/out.csv", status=1).stderr
        assert "No space left" in export(lab, name, "-o", "/dev/full", status=1).stderr


def test_a_profile_without_steps_gets_a_message_and_no_file(lab):
    lab.record(lab.scenario, "everything")
    assert lab.report()["inference"] == []
    for name in "batch-csv", "token-csv":
        assert "record a llama.cpp program" in export(lab, name, status=1).stderr
    assert not list(lab.folder.glob("*.csv"))


def test_the_steps_are_in_a_timeline(lab, model):
    assert export(lab, "chrome", "-o", "-").stdout.count('"decode step"') >= 464
