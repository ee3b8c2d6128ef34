import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_iris


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


@pytest.fixture(scope="session")
def iris():
    """A pandas frame of four features, and the species' names."""
    data = load_iris(as_frame=True)
    return data.data, data.target_names[data.target]


@pytest.fixture(scope="session")
def two_irises(iris):
    return iris[0].to_numpy()[:100, [0, 2]], iris[1][:100]
