"""The settings of the views, which are saved with the experiment.

An empty list of groups, phases, trials or stimuli means all of them.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from ddasim.design.notation import US
from ddasim.design.schema import FrozenModel, Integer, Name, Number
from ddasim.experiment.queries import PhaseNumber, Quantity, Selection
from ddasim.text import make_unique_name


def _validate_color(color: str) -> str:
    if not re.fullmatch(r"#[0-9A-Fa-f]{6}", color):
        raise ValueError(f'should be a color such as "#0072B2", not "{color[:40]}"')
    return color


def _validate_signed_index(index: int) -> int:
    if index == 0:
        raise ValueError("counts from 1, or from -1 at the end, so it cannot be 0")
    return index


PositiveInteger = Annotated[Integer, Field(ge=1)]
SignedIndex = Annotated[Integer, AfterValidator(_validate_signed_index)]
Coordinate = Annotated[Number, Field(ge=-1e12, le=1e12)]


class SeriesSettings(FrozenModel):
    """The user's label and color for the series called `name`."""

    name: str
    label: str = ""
    color: Annotated[str, AfterValidator(_validate_color)] | None = None


class ReferenceLine(FrozenModel):
    """A line across the plot, at `value` on `axis`."""

    axis: Literal["x", "y"] = "y"
    value: Coordinate
    label: str = ""


class PlotSettings(FrozenModel):
    """The appearance of any plot. A title, label or limit that is left out is automatic."""

    has_numeric_x: ClassVar[bool] = True
    has_numeric_y: ClassVar[bool] = True

    title: str = ""
    x_label: str = ""
    y_label: str = ""
    x_min: Coordinate | None = None
    x_max: Coordinate | None = None
    y_min: Coordinate | None = None
    y_max: Coordinate | None = None
    hidden: tuple[str, ...] = ()  # names of series that are not drawn
    series: tuple[SeriesSettings, ...] = ()
    series_order: tuple[str, ...] = ()  # names of the series that come first
    reference_lines: tuple[ReferenceLine, ...] = ()

    @model_validator(mode="after")
    def _validate_axes(self) -> Self:
        for axis, low, high, is_numeric in (
            ("x", self.x_min, self.x_max, self.has_numeric_x),
            ("y", self.y_min, self.y_max, self.has_numeric_y),
        ):
            has_lines = any(line.axis == axis for line in self.reference_lines)
            if not is_numeric and (low is not None or high is not None or has_lines):
                raise ValueError(f"this view's {axis} axis is not numeric, so it takes no limits or reference lines")
            # A reversed y axis is usual for suppression ratios.
            if low is not None and high is not None and (low == high or (axis == "x" and low > high)):
                relation = "be below" if axis == "x" else "differ from"
                raise ValueError(f"{axis}_min ({low:g}) must {relation} {axis}_max ({high:g})")
        return self

    def with_series(self, name: str, /, **changes: Any) -> Self:
        """Change the `label` or `color` of the series called `name`."""
        by_name = {settings.name: settings for settings in self.series}
        by_name[name] = by_name.get(name, SeriesSettings(name=name)).replace(**changes)
        return self.replace(series=[settings for settings in by_name.values() if settings.label or settings.color])

    def reset_appearance(self) -> Self:
        return self.replace(**dict(PlotSettings()))


class BaseView(PlotSettings):
    name: Name

    def iter_selections(self) -> Iterator[Selection]:
        yield from ()


class MeasureView(BaseView):
    """A weight goes to the US unless there are `targets`.

    A quantity of `derived` whose selections name no group is evaluated for each group in `groups`.
    """

    measure: Name = "response"
    groups: tuple[Name, ...] = ()
    sources: tuple[Name, ...] = ()
    targets: tuple[Name, ...] = ()
    first: SignedIndex = 1
    last: SignedIndex = -1
    derived: tuple[Quantity, ...] = ()  # shown in place of the plain series
    spread: bool = True
    subjects: bool = False
    data: Literal["overlaid", "beside", "hidden"] = "overlaid"

    def iter_selections(self) -> Iterator[Selection]:
        for quantity in self.derived:
            yield from quantity.iter_selections()
        for source in () if self.derived else self.sources or (None,):
            for target in self.targets or (US if self.measure == "weight" else None,):
                yield Selection(measure=self.measure, source=source, target=target, first=self.first, last=self.last)


class TrialsView(MeasureView):
    """Curves over trials, blocks or sessions.

    `order` gives a curve for each trial type, for each set of cues whatever the outcome, for the selected types
    averaged, or for all selected trials in running order.
    """

    kind: Literal["trials"]
    phases: tuple[PhaseNumber, ...] = ()
    trials: tuple[Name, ...] = ()
    order: Literal["by type", "by cue", "averaged", "running"] = "by type"
    block: PositiveInteger = 1  # trials, or sessions if `by_session`
    by_session: bool = False
    panels: Literal["auto", "one", "groups", "series"] = "auto"


class Pick(FrozenModel):
    """One trial type of a phase, or all of its trials; in one session, or in all."""

    phase: PhaseNumber
    trial_type: Name | None = None
    session: SignedIndex | None = None


class TestView(MeasureView):
    """Bars or points. With no `picks`, it shows the last phase."""

    __test__ = False  # not a pytest class
    has_numeric_x: ClassVar[bool] = False

    kind: Literal["test"]
    picks: tuple[Pick, ...] = ()
    phase_end: bool = False  # the value after each subject's last trial, in place of the mean over trials
    groups_along_axis: bool = False
    points: bool = False
    pool_groups: bool = False  # a derived quantity that names no group covers all groups, as in a claim


class OneTrialView(BaseView):
    """One trial of one subject. A field that is None, or is no longer in the design, is resolved automatically."""

    group: Name | None = None
    phase: PhaseNumber | None = None
    trial_type: Name | None = None
    occurrence: PositiveInteger = 1
    subject: PositiveInteger = 1


class WithinView(OneTrialView):
    kind: Literal["within"]
    traces: tuple[Name, ...] = ()  # keys of the model's traces; by default its first three
    stimuli: tuple[Name, ...] = ()  # by default, all but the shared sets
    clusters: bool = False


class WhyView(OneTrialView):
    kind: Literal["why"]
    source: Name | None = None
    target: Name | None = None
    second_group: Name | None = None
    show_iti: bool = False


class NetworkView(BaseView):
    has_numeric_x: ClassVar[bool] = False
    has_numeric_y: ClassVar[bool] = False

    kind: Literal["network"]
    groups: tuple[Name, ...] = ()
    trial: PositiveInteger | None = None  # counted through all phases; by default the last
    layout: Literal["auto", "arrows", "matrix"] = "auto"


class ModelConfig(FrozenModel):
    """A model to compare. `values` replace the experiment's own; `without` names mechanisms to switch off."""

    model: Name
    label: str = ""
    values: dict[str, Any] = Field(default={})
    without: tuple[Name, ...] = ()


class CompareView(BaseView):
    """The Trials or Test view called `view` under each model, by default the first view under all models."""

    kind: Literal["compare"]
    models: tuple[ModelConfig, ...] = ()
    view: Name | None = None


def _get_kind_tag(view: Any) -> str:
    return f"<{view.get('kind') if isinstance(view, dict) else getattr(view, 'kind', None)}>"


View = Annotated[
    Annotated[TrialsView, Tag("<trials>")]
    | Annotated[TestView, Tag("<test>")]
    | Annotated[WithinView, Tag("<within>")]
    | Annotated[NetworkView, Tag("<network>")]
    | Annotated[WhyView, Tag("<why>")]
    | Annotated[CompareView, Tag("<compare>")],
    Discriminator(
        _get_kind_tag,
        custom_error_type="view_kind",
        custom_error_message="needs a kind: trials, test, within, network, why or compare",
    ),
]

# Each kind's class and default name.
VIEW_KINDS: dict[str, tuple[type[BaseView], str]] = {
    "trials": (TrialsView, "Trials"),
    "test": (TestView, "Test"),
    "within": (WithinView, "Within trial"),
    "network": (NetworkView, "Network"),
    "why": (WhyView, "Why"),
    "compare": (CompareView, "Compare"),
}


def create_view(kind: str, existing: Sequence[View] = ()) -> Any:
    """A default view of `kind`, with a name that no view in `existing` has."""
    view_class, name = VIEW_KINDS[kind]
    fields: dict[str, Any] = {"kind": kind, "name": make_unique_name(name, [view.name for view in existing])}
    # The navigator creates one of each kind at launch, when building their validators would take longer than a run.
    return view_class.model_construct(**fields)


def add_default_views(views: Sequence[View]) -> list[View]:
    """The saved views sorted by kind, with a default view of each kind that has none."""
    return [view for kind in VIEW_KINDS for view in [v for v in views if v.kind == kind] or [create_view(kind, views)]]
