"""The man page and the completions are made from the help, and the help names what the command takes."""

import os
import re
import shutil
import sys

import pytest

from harness import SOURCE

GENERATED = SOURCE / "packaging/generated"


@pytest.fixture(autouse=True)
def plain_build(lab):
    lab.skip_if_sanitized("the help is the same in every build")


@pytest.fixture
def page():
    return (GENERATED / "lapse.1").read_text().replace("\\-", "-")


def section(page, title):
    return re.search(rf'^\.S[HS] "?{title}"?$(.*?)^\.S[HS] ', page, re.M | re.S)[1]


def test_what_is_committed_is_what_the_help_gives_now(lab):
    lab.run(sys.executable, "-B", SOURCE / "packaging/manual.py", lab.lapse, "--into", ".")
    for name in os.listdir(SOURCE / "packaging/templates"):
        assert (lab.folder / name).read_text() == (GENERATED / name).read_text(), "run scripts/refresh"


def test_each_subcommand_has_just_the_options_of_its_table(lab, page):
    for command in re.findall(r"^  ([a-z]+)  ", lab.run(lab.lapse, "--help").stdout, re.M):
        own_program = SOURCE / f"cmd/{command}/main.c"
        code = (own_program if own_program.exists() else SOURCE / f"cmd/{command}.c").read_text()
        table = re.findall(r"""\{"([\w-]+)", (?:'(\w)', )?\.(?:flag|value) =""", code)
        taken = {f"--{name}" for name, _ in table} | {f"-{letter}" for _, letter in table if letter}
        taken |= {f"--{name}" for name in re.findall(r'\.option = "([\w-]+)"', code)}
        terms = re.findall(r"^\.TP\n(.*)", section(page, f"lapse {command}"), re.M)
        assert set(re.findall(r"\\fB(-[\w-]+)", " ".join(terms))) == taken, command


def test_the_page_has_every_variable_and_every_exit_status(page):
    variables = set(re.findall(r'"(LAPSE_\w+)"', (SOURCE / "lib/runtime/variables.h").read_text()))
    assert set(re.findall(r"LAPSE_[A-Z_]+", section(page, "ENVIRONMENT"))) == variables
    code = "".join(file.read_text() for file in (SOURCE / "cmd").glob("**/*.[ch]"))
    statuses = {"0", *re.findall(r"\bSTATUS_\w+ = (\d+)", code)}
    assert set(re.findall(r"^\.B (\d+)$", section(page, "EXIT STATUS"), re.M)) == statuses


def test_the_page_is_sound(lab):
    if not shutil.which("mandoc"):
        pytest.skip("needs mandoc")
    assert lab.run("mandoc", "-Tlint", "-Wwarning", GENERATED / "lapse.1").stdout == ""
