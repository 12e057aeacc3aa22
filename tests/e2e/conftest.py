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
