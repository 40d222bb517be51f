import itertools
import math
import random

import pytest
from matplotlib.ticker import MaxNLocator

from ddasim.plots.phase_axis import PhaseAxis
from ddasim.plots.ticks import compute_numeric_ticks, fit_section_ticks
from support.factories import build_experiment


def test_numeric_ticks_are_round_and_have_equal_decimals():
    assert [label for _, label in compute_numeric_ticks((-0.52, 1.1), 4)] == ["−0.5", "0.0", "0.5", "1.0"]
    assert [label for _, label in compute_numeric_ticks((0.5, 3.5), 10, integer=True)] == ["1", "2", "3"]


def test_numeric_ticks_equal_those_of_matplotlibs_locator():
    generator = random.Random(0)
    for _ in range(500):
        width, count = 10 ** generator.uniform(-4, 6), generator.randint(1, 10)
        low = generator.uniform(-3, 3) * width
        is_integer = width > 3 and generator.random() < 0.3
        expected = MaxNLocator(count, steps=[1, 2, 5, 10], integer=is_integer).tick_values(low, low + width)
        values = [value for value, _ in compute_numeric_ticks((low, low + width), count, integer=is_integer)]
        assert values == pytest.approx([value for value in expected if low <= value <= low + width], abs=1e-9 * width)


@pytest.mark.parametrize(("bounds", "labels"), [((2, 2), ["2"]), ((0, 0), ["0"]), ((math.nan, math.nan), [])])
def test_a_range_without_width_has_at_most_one_tick(bounds, labels):
    assert [label for _, label in compute_numeric_ticks(bounds, 5)] == labels


def test_ticks_of_a_phase_axis_never_touch_and_name_their_trials():
    generator, experiment = random.Random(0), build_experiment(*["A+"] * 5)
    for _ in range(100):
        ranges = {phase: (1, generator.choice([1, 2, 30, 128, 5000])) for phase in range(1, generator.randint(2, 6))}
        axis, width = PhaseAxis(experiment, ranges), generator.uniform(150, 900)
        panel = axis.build_panel()
        low, high = panel.x_limits
        ticks = fit_section_ticks(panel.sections, (low, high), width, lambda label: 5 * len(label))
        for (left_x, left_label), (right_x, right_label) in itertools.pairwise(ticks):
            assert (right_x - left_x) / (high - low) * width > 5 * (len(left_label) + len(right_label)) / 2 + 5
        for phase, section in zip(ranges, panel.sections, strict=True):
            phase_ticks = [(x, label) for x, label in ticks if section.start < x < section.end]
            assert phase_ticks
            assert all(x == axis.to_x(phase, float(label)) for x, label in phase_ticks)
