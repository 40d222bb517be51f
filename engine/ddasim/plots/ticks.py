"""Tick positions and labels, shared by the canvas and the exported figure."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

from ddasim.plots.spec import Cell, Interval, Panel, Ticks

MINUS = "\N{MINUS SIGN}"

_TOLERANCE = 1e-9
_MAX_GRID_TICKS = 8
_MAX_TRIAL_TICKS = 18


def format_number(value: float, spec: str = ".4g") -> str:
    """Format with a typographic minus sign, and never as negative zero."""
    return format(value + 0.0, spec).replace("-", MINUS)


def iter_round_steps(upper_bound: float) -> Iterator[float]:
    """Yield 5, 2 and 1 times each power of ten, without end, from the largest that is at most `upper_bound`."""
    exponents = itertools.count(math.floor(math.log10(upper_bound)) + 1, -1)
    steps = (float(f"{digit}e{exponent}") for exponent in exponents for digit in (5, 2, 1))
    return (step for step in steps if step <= upper_bound * (1 + _TOLERANCE))


def compute_numeric_ticks(bounds: tuple[float, float], max_count: float, *, integer: bool = False) -> Ticks:
    """Multiples of 1, 2 or 5 times a power of ten within `bounds`: at least two, and about `max_count` at most."""
    low, high = sorted(bounds)
    if not _TOLERANCE * max(abs(low), abs(high), 1e-200) < high - low < math.inf:
        return ((low, format_number(low)),) if math.isfinite(low) else ()
    # matplotlib's MaxNLocator has the same rule, but importing it would add a tenth to the window's launch time.
    min_step, tolerance = (high - low) / max(1, min(10, int(max_count))), _TOLERANCE * (high - low)
    for step, smaller_step in itertools.pairwise(iter_round_steps(10 * max(min_step, integer))):
        multiples = range(math.ceil((low - tolerance) / step), math.floor((high + tolerance) / step) + 1)
        if (smaller_step < min_step * (1 - _TOLERANCE) and len(multiples) > 1) or (integer and step == 1):
            break
    values, decimals = [multiple * step for multiple in multiples], max(0, -math.floor(math.log10(step) + _TOLERANCE))
    if decimals > 5 or max(abs(low), abs(high)) >= 1e7:
        return tuple((value, format_number(round(value, decimals), ".10g")) for value in values)
    return tuple((value, format_number(round(value, decimals), f".{decimals}f")) for value in values)


def fit_section_ticks(
    sections: Sequence[Interval], x_range: Sequence[float], width: float, measure_text: Callable[[str], float]
) -> Ticks:
    """Trial numbers for a phase axis that is `width` long, in the units of `measure_text`. No two labels touch."""
    low, high = x_range
    unit, gap = width / (high - low), measure_text("00") * 0.6
    label_width = measure_text(f"{max((s.scale.last for s in sections if s.scale), default=0):.0f}")
    candidates: list[tuple[int, float, str]] = []  # priority, x and label
    for scale in (section.scale for section in sections if section.scale):
        first = math.ceil(max(scale.first, scale.to_number(low)) - 1e-9)
        last = math.floor(min(scale.last, scale.to_number(high)) + 1e-9)
        if first > last:
            continue
        # Phases with the same spacing get the same step: that of ten ticks at the closest legible distance.
        min_step = max(label_width + 1.5 * gap, width / _MAX_TRIAL_TICKS) / (scale.spacing * unit)
        step = max(1, compute_numeric_ticks((0, 10 * min_step), 10)[1][0])
        numbers = [step * n for n in range(math.ceil(first / step), math.floor(last / step) + 1)] or [last]
        numbers = [first] * (numbers[0] - first > step / 2 or numbers == [last]) + numbers
        # Each phase gets its first tick before any gets a second.
        ranked = [(0, numbers[0]), *((1, number) for number in numbers[1:])]
        candidates += [(priority, scale.to_x(float(number)), f"{number:.0f}") for priority, number in ranked]
    ticks: list[tuple[float, str]] = []
    for _, x, label in sorted(candidates, key=lambda candidate: candidate[0]):
        if all(
            abs(x - other_x) * unit >= (measure_text(label) + measure_text(other_label)) / 2 + gap
            for other_x, other_label in ticks
        ):
            ticks.append((x, label))
    return tuple(sorted(ticks))


def _compute_grid_ticks(labels: Sequence[Cell]) -> Ticks:
    """All names, or evenly spaced numbers."""
    has_names = any(isinstance(label, str) for label in labels)
    stride = 1 if has_names else max(1, math.ceil(len(labels) / _MAX_GRID_TICKS))
    return tuple(
        (index, label if isinstance(label, str) else format_number(label))
        for index, label in enumerate(labels)
        if index % stride == 0
    )


def get_axis_ticks(panel: Panel) -> tuple[Ticks | None, Ticks | None]:
    """The x and y ticks, or None for an axis with numeric ticks."""
    if panel.grid:
        return _compute_grid_ticks(panel.grid.columns), _compute_grid_ticks(panel.grid.rows)
    if panel.timeline:
        return panel.x_ticks, tuple((row, bar.label) for row, bar in enumerate(reversed(panel.timeline)))
    return panel.x_ticks, panel.y_ticks
