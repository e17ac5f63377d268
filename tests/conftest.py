from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

# The same examples on every run, and no time limit for a busy machine to trip.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db"} & {
            *item.fixturenames
        }:
            item.add_marker(pytest.mark.database)


@pytest.fixture(scope="session")
def shared_dir():
    """Public traces, measurements and sample scenarios, which are kept outside the project."""
    if not SHARED.is_dir():
        pytest.skip("the folder of public data (../shared) is absent")
    return SHARED


@pytest.fixture
def run_queue(db):
    """Call it to execute every queued run, here and now. Until then runs stay queued."""
    from lab.runs.execution import execute
    from lab.runs.models import Run

    def run_all():
        while run := Run.objects.filter(status="queued").order_by("queued_at").first():
            execute(run.pk)

    return run_all


@pytest.fixture
def finished(db):
    """`finished(scenario, upload=None)` simulates and stores a result, which pages then find."""
    from lab.runs.simulations import compute

    return compute


@pytest.fixture(autouse=True)
def _fresh_caches():
    from django.core.cache import caches

    for cache in caches.all():
        cache.clear()


@pytest.fixture(autouse=True)
def _default_language():
    """A request leaves its language active on the thread."""
    from django.utils import translation

    yield
    translation.deactivate()


@pytest.fixture(autouse=True, scope="session")
def _validated_figures():
    from lab.workbench.results.charts import Chart
    from tests.figures import validate

    make = Chart.__init__

    def make_and_validate(chart, *fields, **named):
        make(chart, *fields, **named)
        if chart.figure:
            validate(chart.figure)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Chart, "__init__", make_and_validate)
        yield
