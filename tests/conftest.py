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
