"""lapse beside other profilers. It writes its tables into the manual."""

import os
import subprocess
import sys

from harness import SOURCE
from peers import sandbox


def peers() -> None:
    command = [*sandbox.prefix(), sys.executable, "-B", "-m", "peers", f"{SOURCE}/docs/performance.md"]
    # The user's own settings would change what is measured.
    variables = {name: value for name, value in os.environ.items()
                 if not name.startswith(("LAPSE_", "TRACY_", "UFTRACE_", "LTTNG_"))}
    if status := subprocess.run(command, env={**variables, "PYTHONPATH": f"{SOURCE}/bench"}).returncode:
        sys.exit(status)


BENCHMARKS = (peers,)
