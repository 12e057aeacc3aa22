"""The runner that scripts/gpu-check falls back on where pytest is not installed."""

import sys

from harness import SOURCE

SAMPLE = """
import pytest

@pytest.fixture(params=[1, 2])
def number(lab, request):
    yield request.param
    print("cleaned up")

@pytest.mark.parametrize("factor, rel", [(1.01, 0.02), (1.03, 0.02)])
def test_close(lab, number, factor, rel):
    assert lab.lapse.exists() and number * factor == pytest.approx(number, rel=rel)

def test_absent():
    pytest.skip("no GPU")
"""


def test_the_plain_runner_passes_fails_and_skips_as_pytest_does(lab):
    (lab.folder / "test_sample.py").write_text(SAMPLE)
    path = {"PYTHONPATH": f"{SOURCE}/tests/gpu/no_pytest:{SOURCE}/tests/e2e"}
    command = [sys.executable, "-B", "-m", "pytest", f"--build={lab.build}"]
    output = lab.run(*command, "test_sample.py", env=path, status=1).stdout
    assert output.endswith("2 failed, 2 passed, 1 skipped\n") and output.count("cleaned up") == 4
    assert "test_absent skipped: no GPU" in output and "factor = 1.03" in output
    assert lab.run(*command, env=path, status=1).stdout == "no tests were found\n"
