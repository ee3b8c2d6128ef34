import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt.plot.geometry import UNIT_SQUARE, Box, linear_regions, traced_regions

BOX = Box(np.array([-1.0, -1.0]), np.array([1.0, 1.0]))


def area(path):
    x, y = path.vertices.T
    return abs(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2


@given(st.integers(0, 10**6), st.integers(2, 30), st.booleans())
def test_linear_regions_tile_the_box_and_hold_the_winning_points(seed, n_classes, whole):
    random = np.random.default_rng(seed)
    planes = random.normal(size=(3, n_classes))
    planes = planes.round() if whole else planes  # Whole numbers make twins and ties at corners.
    planes[0, 0] += 10 * (planes == planes[:, :1]).all()

    def scores(points):
        return points @ planes[:2] + planes[2]

    regions = linear_regions(BOX, scores(BOX.at(UNIT_SQUARE)))
    assert np.isclose(sum(map(area, regions.areas.values())), 4)
    for point in random.uniform(-1, 1, (50, 2)):
        assert regions.areas[scores(point).argmax()].contains_point(point)
    for border in regions.borders:
        best_two = np.sort(scores(border), axis=1)[:, -2:]
        assert np.allclose(*best_two.T)


def test_zero_weights_have_no_regions():
    regions = linear_regions(BOX, np.zeros(4))
    assert not regions.areas and not regions.borders


def test_tracing_follows_a_circle_and_asks_about_few_points():
    asked = []

    def classify(points):
        asked.append(len(points))
        return (np.hypot(*points.T) < 0.5).astype(int)

    regions = traced_regions(BOX, classify, np.zeros((1, 2)))
    assert abs(np.hypot(*np.concatenate(regions.borders).T) - 0.5).max() < 2 / 512
    assert sum(asked) < 513**2 / 10


def test_tracing_finds_a_small_island_round_a_row():
    centre = np.array([[0.0078, 0.0078]])  # The middle of a coarse cell.
    regions = traced_regions(BOX, lambda at: (abs(at - centre).max(axis=1) < 0.007) * 1, centre)
    assert regions.areas[1].contains_point(centre[0])
