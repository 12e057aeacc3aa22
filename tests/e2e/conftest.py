import pathlib
import tempfile

import pytest

pytest.register_assert_rewrite("harness")

from harness import Lab  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build", required=True, help="the build folder to test")
    parser.addoption("--sanitizer", default="", help="what it was built with")


@pytest.fixture
def lab(request, tmp_path):
    with tempfile.TemporaryDirectory(prefix="lapse-test-", dir="/dev/shm") as shared:
        build = pathlib.Path(request.config.getoption("--build")).resolve()
        made = Lab(build, request.config.getoption("--sanitizer"), tmp_path, pathlib.Path(shared))
        yield made
        made.end_processes()


@pytest.fixture(scope="session")
def compiled_programs():
    return {}


@pytest.fixture
def compile_once(lab, compiled_programs, tmp_path_factory):
    """Gives the file that a compiler's command makes. All tests with that command and name share it."""
    def compiled(*command, name="program"):
        if (command, name) not in compiled_programs:
            program = tmp_path_factory.mktemp("compiled") / name
            lab.run(*command, "-o", program)
            compiled_programs[command, name] = program
        return compiled_programs[command, name]

    return compiled
