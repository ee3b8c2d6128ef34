import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


# Compiling takes most of a first run, so tests that share loops share a process.
SHARING_LOOPS = {
    "models": (
        *("classifier/", "cli/", "features/", "server/", "io/test_m"),
        *("plot/test_classifier", "plot/test_ranks", "rules/test_engine"),
    ),
    "rules": ("rules/", "filters/", "plot/", "test_separability"),
}


def pytest_itemcollected(item):
    if {"client", "data_folder"} & {*item.fixturenames}:
        item.add_marker("slow")
    file = item.path.relative_to(Path(__file__).parent).as_posix()
    group = next((name for name, own in SHARING_LOOPS.items() if file.startswith(own)), file)
    item.add_marker(pytest.mark.xdist_group(file if item.get_closest_marker("slow") else group))


@pytest.fixture(scope="session")
def data_folder():
    """The folder of public data sets that ROSENBLATT_DATA names."""
    if not os.environ.get("ROSENBLATT_DATA"):
        pytest.skip("ROSENBLATT_DATA is not set")
    return Path(os.environ["ROSENBLATT_DATA"])


@pytest.fixture(scope="module")
def client():
    """Of a real scheduler with two worker processes, all on the loopback address."""
    pytest.importorskip("distributed")
    from rosenblatt.distributed.connection import local_cluster

    with local_cluster(2) as client:
        yield client


@pytest.fixture
def coarse_pictures(monkeypatch):
    """A page's pictures keep their layout, with fewer dots to draw."""
    monkeypatch.setattr("rosenblatt.report.page.DOTS_AN_INCH", 50)
