"""Colors, markers and line patterns. A series' style depends on its label and the design, never on the view.

The marker stands for the cue and the line pattern for the outcome. The color stands for the group if the label names
one, and otherwise for the cue. Groups and cues take different colors.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ddasim.design.notation import US
from ddasim.design.plan import GroupPlan
from ddasim.design.trials import Trial
from ddasim.experiment.experiment import Experiment
from ddasim.models.contract import Float64Array
from ddasim.models.registry import get_all_models
from ddasim.plots.spec import Graph, Grid, Panel, Plot, Series
from ddasim.plots.ticks import MINUS
from ddasim.results import Results
from ddasim.text import get_natural_sort_key

# Okabe and Ito's colors, which suit color blindness and both themes, then six more that are distinct from them.
COLORS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
    "#6F4FC8", "#999933", "#AA4499", "#44AA99", "#A6761D", "#C2185B",
)  # fmt: skip
POSITIVE_COLOR, NEGATIVE_COLOR = COLORS[:2]
NEUTRAL_COLOR = "#808080"
DASHES: tuple[tuple[float, ...], ...] = ((), (4, 2), (1, 1.5), (5, 1.5, 1, 1.5), (8, 2), (5, 1.5, 1, 1.5, 1, 1.5))
HATCH_COUNT = 6

_DASHED, _DOTTED = 1, 2
_CUELESS_LABELS = {"+": "US alone", "-": "Context alone", "?": "Context probe"}
_VERDICT_STYLES = {"holds": (POSITIVE_COLOR, 0), "fails": (NEGATIVE_COLOR, 6), "too close": (COLORS[4], 3)}


def _build_polygon(corner_count: int, rotation: float = 0, radius: float = 1, notch: float = 1) -> Float64Array:
    """Vertices clockwise from the top. `rotation` is in corners; every second radius is multiplied by `notch`."""
    angles = 2 * np.pi * (np.arange(corner_count) + rotation) / corner_count
    radii = radius * np.where(np.arange(corner_count) % 2, notch, 1)
    return np.column_stack([radii * np.sin(angles), radii * np.cos(angles)])


# Outlines, with y upward. Their number has no common factor with the number of colors.
MARKERS = (
    _build_polygon(24),
    _build_polygon(4, 0.5, 1.25),
    _build_polygon(3, 0, 1.3),
    _build_polygon(4, 0, 1.25),
    _build_polygon(3, 0.5, 1.3),
    _build_polygon(10, 0, 1.45, 0.45),
    _build_polygon(8, 1, 1.45, 0.35),
    _build_polygon(3, 0.75, 1.3),
    _build_polygon(3, 0.25, 1.3),
    _build_polygon(8, 0, 1.45, 0.35),
    _build_polygon(5, 0, 1.15),
)


class SeriesStyle(NamedTuple):
    color: str
    marker: Float64Array
    dashes: tuple[float, ...]
    hatch: int


def get_marker_index(series: Series) -> int:
    return (series.style if series.marker is None else series.marker) % len(MARKERS)


def get_series_style(series: Series) -> SeriesStyle:
    return SeriesStyle(
        series.color or COLORS[series.style % len(COLORS)],
        MARKERS[get_marker_index(series)],
        DASHES[series.dash % len(DASHES)],
        series.hatch % HATCH_COUNT,
    )


def get_model_style(model_name: str) -> dict[str, Any]:
    """Keywords for a Series that stands for a model."""
    index = [*get_all_models(), model_name].index(model_name)
    return {"style": index, "marker": index}


def get_verdict_style(outcome: str) -> dict[str, Any]:
    """Keywords for a Series that stands for a verdict."""
    color, marker = _VERDICT_STYLES.get(outcome, (NEUTRAL_COLOR, 1))
    return {"color": color, "style": marker, "marker": marker}


def format_trial_type(trial_type: str) -> str:
    """Write the sign of a nonreinforced trial as a minus sign, and name the trials that have no cue."""
    if trial_type in _CUELESS_LABELS:
        return _CUELESS_LABELS[trial_type]
    return f"{trial_type[:-1]}{MINUS}" if trial_type.endswith("-") else trial_type


class SeriesLabel(NamedTuple):
    """What a series shows. A part that the plot names elsewhere, as in a panel's title, is empty."""

    group: str = ""
    stimulus: str = ""  # a cue, or a link such as "A→B"
    trial_type: str = ""
    qualifier: str = ""  # a phase's name, or a derived quantity's label

    @property
    def name(self) -> str:
        subject = ", ".join(filter(None, [" on ".join(filter(None, [self.stimulus, self.trial_type])), self.qualifier]))
        return ": ".join(filter(None, [self.group, subject]))

    @property
    def display_name(self) -> str:
        return self._replace(trial_type=format_trial_type(self.trial_type)).name

    @property
    def heading(self) -> str:
        """For a title or an axis, where a bare trial type such as "A" could be taken for a panel's letter."""
        is_trial_type = self.name == self.trial_type and self.trial_type not in ("", *_CUELESS_LABELS)
        return self.display_name + " trials" * is_trial_type


class StyleMap:
    """The style of every label in one experiment."""

    def __init__(self, experiment: Experiment, plans: Sequence[GroupPlan]) -> None:
        groups = [group.name for group in experiment.groups if group.enabled]
        groups += [pool.name for pool in experiment.pools if any(member.group in groups for member in pool.members)]
        self._group_indices = {name: index for index, name in enumerate(groups)}
        self._cue_color_offset = len(groups) if len(groups) > 1 else 0
        # A trial type has the style of its cues, unless one cell has those cues with several outcomes.
        self._keys: dict[str, str] = {}
        for phase in (phase for plan in plans for phase in plan.phases):
            used_keys = set()
            for label, trial in sorted(zip(phase.labels, phase.types, strict=True), key=lambda pair: pair[0]):
                key = self._keys.get(label) or _get_cue_key(trial)
                self._keys[label] = key = label if key in used_keys else key
                used_keys.add(key)
        cues = {cue for plan in plans for cue in plan.stimuli.cues}
        others = {name for plan in plans for name in plan.stimuli.names}
        self._cue_indices: dict[str, int] = {}
        for keys in (cues, self._keys.values(), others):
            for key in sorted(keys, key=get_natural_sort_key):
                self._get_cue_index(key)

    @classmethod
    def from_results(cls, results: Results) -> Self:
        return cls(results.experiment, [group.plan for group in results.groups])

    def _get_cue_index(self, key: str) -> int:
        return self._cue_indices.setdefault(key, len(self._cue_indices))

    def get_style(self, label: SeriesLabel, cue_label: SeriesLabel | None = None) -> dict[str, Any]:
        """Keywords for a Series. `cue_label` gives the cue, outcome and group where `label` does not."""
        cue_label = cue_label or label
        group = label.group or cue_label.group
        source, _, target = cue_label.stimulus.partition("→")
        key = source or self._keys.get(cue_label.trial_type, cue_label.trial_type)
        cue_index = self._get_cue_index(key) if key else 0
        if target not in ("", US):
            dash = _DOTTED + self._get_cue_index(target) % (len(DASHES) - _DOTTED)
        else:
            dash = {"-": _DASHED, "?": _DOTTED}.get(cue_label.trial_type[-1:], 0)
        has_group_color = bool(group) or not key
        return {
            "style": self._group_indices.get(group, 0) if has_group_color else self._cue_color_offset + cue_index,
            "marker": cue_index,
            "dash": dash,
            "group_label": label.group,
            "cue_label": label._replace(group="").display_name if group == label.group else "",
        }


def _get_cue_key(trial: Trial) -> str:
    return trial.cues[0].name if len(trial.cues) == 1 else trial.cue_label or "+"


def get_legend_entries(plot: Plot, panels: Iterable[Panel] | None = None) -> dict[str, Series]:
    """The first series of each name in `panels`, by default all. A pinned series has no entry of its own."""
    entries: dict[str, Series] = {}
    for panel in plot.panels if panels is None else panels:
        for series in panel.series:
            if series.name and not series.is_pinned:
                entries.setdefault(series.name, series)
    return {name: entries[name] for name in plot.legend_order if name in entries} | entries


def separate_identical_styles(panels: Sequence[Panel]) -> tuple[Panel, ...]:
    """Change the pattern, then the marker, of any legend entry that would look like an earlier one."""
    changes: dict[str, dict[str, Any]] = {}
    used_styles: set[tuple[object, ...]] = set()
    for name, series in get_legend_entries(Plot(tuple(panels))).items():
        color, marker = get_series_style(series).color, get_marker_index(series)
        options: list[dict[str, Any]]
        if series.kind == "bars":
            options = [{"hatch": hatch} for hatch in range(HATCH_COUNT)]
        else:
            markers = [marker] if series.kind == "trace" else [*range(marker, len(MARKERS)), *range(marker)]
            dashes = [series.dash] if series.kind == "points" else [series.dash, *range(len(DASHES))]
            options = [{"marker": marker, "dash": dash} for marker in markers for dash in dashes]
        for option in options:
            visible = {"points": ("marker",), "trace": ("dash",)}.get(series.kind, tuple(option))
            if (style := (series.kind, series.is_observed, color, *map(option.get, visible))) not in used_styles:
                used_styles.add(style)
                if option is not options[0] and not series.is_observed:
                    changes[name] = option
                break
    return tuple(
        replace(panel, series=tuple(replace(s, **changes[s.name]) if s.name in changes else s for s in panel.series))
        for panel in panels
    )


def get_visible_series(plot: Plot, panel: Panel) -> list[Series]:
    """In drawing order: pinned curves behind, pinned bars in front, so that no bar hides them.

    Where a later curve covers one throughout a phase, that part becomes a series with larger markers, which show from
    beneath.
    """
    visible = [series for series in panel.series if series.name not in plot.hidden]
    visible.sort(key=lambda series: series.is_pinned * (1 if series.kind == "bars" else -1))
    cover_counts: Counter[bytes] = Counter()
    for index, series in reversed(list(enumerate(visible))):
        if series.kind == "line" and not series.is_pinned:
            scales = np.ones(len(series.x))
            for start, end in _find_segments(series):
                points = series.x[start:end].tobytes() + series.y[start:end].round(9).tobytes()
                scales[start:end] += 0.5 * min(2, cover_counts[points])
                cover_counts[points] += 1
            if (scales > 1).any():
                visible[index : index + 1] = [
                    replace(series, y=np.where(scales == scale, series.y, np.nan), marker_scale=scale)
                    for scale in np.unique(scales[np.isfinite(series.y)]).tolist()
                ]
    return visible


def find_true_runs(mask: NDArray[np.bool_]) -> list[list[int]]:
    """The start and end index of each run of true elements."""
    padded = np.zeros(len(mask) + 2, np.bool_)
    padded[1:-1] = mask
    runs: list[list[int]] = (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).tolist()
    return runs


def _find_segments(series: Series) -> list[list[int]]:
    return find_true_runs(np.isfinite(series.x) & np.isfinite(series.y))


def has_neutral_error_bars(series: Series) -> bool:
    """A bar would hide error bars of its own color: its own, and those of the data over it."""
    return series.kind == "bars" or (series.kind == "points" and series.is_observed)


def find_isolated_points(series: Series) -> NDArray[np.bool_]:
    """Points with no finite neighbor, which no line or band can show."""
    is_finite = np.concatenate([[False], np.isfinite(series.y), [False]])
    is_isolated: NDArray[np.bool_] = is_finite[1:-1] & ~is_finite[:-2] & ~is_finite[2:]
    return is_isolated


def select_spaced_points(series: Series, min_spacing: float) -> NDArray[np.bool_]:
    """Every nth point of each line segment, so that markers are at least `min_spacing` apart in x."""
    is_marked = np.isfinite(series.x) & np.isfinite(series.y) & (series.kind == "points")
    for start, end in _find_segments(series):
        spacing = abs(series.x[end - 1] - series.x[start]) / max(1, end - start - 1)
        is_marked[start : end : math.ceil(min_spacing / spacing) if spacing else 1] = True
    return is_marked


def compute_grid_range(grid: Grid) -> tuple[float, float]:
    """The values at the two ends of a heat map's color scale."""
    finite = grid.values[np.isfinite(grid.values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if grid.is_diverging:
        limit = grid.limit or max(-low, high) or 1.0
        return -limit, limit
    return (low, high) if high > low else (low - 0.5, high + 0.5)


def get_grid_colors(grid: Grid) -> tuple[str, ...]:
    """Evenly spaced stops: vermilion to blue through near white, or five of viridis."""
    if grid.is_diverging:
        return (NEGATIVE_COLOR, "#F4F4F4", POSITIVE_COLOR)
    return ("#440154", "#3B528B", "#21918C", "#5EC962", "#FDE725")


def compute_outline_segments(grid: Grid) -> Float64Array:
    """[segment, end, xy]: the cell edges between the outlined region and the rest."""
    inside = np.pad(np.zeros_like(grid.values, bool) if grid.outline is None else grid.outline, 1)
    vertical = [((x - 0.5, y - 1.5), (x - 0.5, y - 0.5)) for y, x in np.argwhere(inside[:, 1:] != inside[:, :-1])]
    horizontal = [((x - 1.5, y - 0.5), (x - 0.5, y - 0.5)) for y, x in np.argwhere(inside[1:] != inside[:-1])]
    return np.array(vertical + horizontal, float).reshape(-1, 2, 2)


def get_outlined_cells(grid: Grid) -> Float64Array:
    """[cell, xy]. Each gets a dot, since a ragged outline does not show which side is the inside."""
    return np.empty((0, 2)) if grid.outline is None else np.argwhere(grid.outline)[:, ::-1].astype(float)


def compute_node_positions(graph: Graph) -> Float64Array:
    """On the unit circle, clockwise from the top."""
    return _build_polygon(len(graph.nodes))


def list_arrows(graph: Graph) -> list[tuple[int, int, float]]:
    """Source, target and weight / limit, weakest first, without self-links and links under 1% of the limit."""
    fractions = np.clip(np.nan_to_num(graph.weights) / graph.limit, -1, 1)
    arrows = [(int(i), int(j), float(fractions[i, j])) for i, j in np.argwhere(abs(fractions) >= 0.01) if i != j]
    return sorted(arrows, key=lambda arrow: abs(arrow[2]))
