"""No test runs the benchmarks, so this keeps them from breaking unseen at their imports."""

import os
import pkgutil
import subprocess
import sys

import pytest

from tests import benchmarks
from tests.processes import PATIENCE_S, ROOT

MODULES = [
    f"{module.name}.__main__" if module.ispkg else module.name
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if not module.name.startswith("test_")
]


@pytest.mark.parametrize("name", MODULES)
def test_a_benchmark_loads_without_the_settings_that_pytest_gives(name):
    done = subprocess.run(
        [sys.executable, "-c", f"import tests.benchmarks.{name}"],
        cwd=ROOT,
        env={key: value for key, value in os.environ.items() if key != "DJANGO_SETTINGS_MODULE"},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0, done.stderr
