"""Plans: each group's stimuli, trial types and parameter values, with every default and level resolved."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ddasim import limits
from ddasim.design.design import ITEM_FIELDS, Design, Group, Phase
from ddasim.design.notation import parse_items
from ddasim.design.parameters import AUTO, Adjustment, Parameter, ParameterTable, Values, validate_table
from ddasim.design.stimuli import Stimuli, collect_stimuli
from ddasim.design.times import ResponseWindow
from ddasim.design.trials import Trial, build_trial, collect_us_names
from ddasim.design.validation import iter_validation_errors
from ddasim.errors import InputError, add_error_context


@dataclass(frozen=True)
class PhasePlan:
    """One phase of one group. `items` describes one session; `counts` and `size` cover all sessions."""

    number: int
    labels: tuple[str, ...]
    types: tuple[Trial, ...]
    items: tuple[tuple[int, int], ...]  # each item's index in `types`, and its count
    partial_items: tuple[int, ...]  # the indices i for which items i and i + 1 are one partially reinforced item
    sessions: int
    random: bool
    blocks: int
    window: ResponseWindow
    is_rectified: bool
    values: Values
    type_values: tuple[Values, ...]  # by trial type; the object `values` unless its item has values of its own

    @cached_property
    def counts(self) -> tuple[int, ...]:
        """The number of trials of each type."""
        counts = [0] * len(self.types)
        for type_index, count in self.items:
            counts[type_index] += count * self.sessions
        return tuple(counts)

    @cached_property
    def size(self) -> int:
        return sum(self.counts)

    @property
    def session_size(self) -> int:
        return self.size // self.sessions

    @cached_property
    def has_variable_times(self) -> bool:
        return any(trial.has_variable_times for trial in self.types)

    @property
    def has_item_values(self) -> bool:
        return any(values is not self.values for values in self.type_values)

    @property
    def cue_labels(self) -> tuple[str, ...]:
        """The names such as "A" that select several of this phase's trial types, whatever their outcome."""
        counts = Counter(trial.cue_label for trial in self.types if trial.cue_label)
        return tuple(label for label, count in counts.items() if count > 1)


@dataclass(frozen=True)
class GroupPlan:
    """An enabled group that has trials. Phases in which it has none are omitted."""

    name: str
    stimuli: Stimuli
    phases: tuple[PhasePlan, ...]
    values: Values
    adjustments: tuple[Adjustment, ...] = ()  # what each "auto" resolved to

    @property
    def set_count(self) -> int:
        return self.values.set_count

    def iter_values(self) -> Iterator[Values]:
        """Yield the group's values, and those of each phase and of each item that has its own."""
        yield self.values
        for phase in self.phases:
            yield phase.values
            yield from (values for values in phase.type_values if values is not phase.values)

    def map_values(self, function: Callable[[Values, int | None], Values]) -> GroupPlan:
        """Return a copy with `function(values, phase_number)` applied at every level. The group's number is None."""
        phases = []
        for phase in self.phases:
            values = function(phase.values, phase.number)
            type_values = tuple(
                values if old is phase.values else function(old, phase.number) for old in phase.type_values
            )
            phases.append(replace(phase, values=values, type_values=type_values))
        return replace(self, phases=tuple(phases), values=function(self.values, None))


class _ItemPart(NamedTuple):
    """An item's trials in one session, or those of one outcome of a partially reinforced item."""

    number: int
    trial: Trial
    trial_count: int


def build_plans(design: Design, parameters: Sequence[Parameter]) -> tuple[GroupPlan, ...]:
    """Validate `design` for the model that declares `parameters`, and plan its groups. Raises the first InputError."""
    for error in iter_validation_errors(design, only_enabled=True):
        raise error
    for scope, values in design.iter_model_values():
        with add_error_context(group=scope.group, phase=scope.phase):
            validate_table(parameters, values.get(design.model, {}), in_phase=scope.phase is not None)
    cells = {group.name: dict(_iter_enabled_cells(design, group)) for group in design.groups if group.enabled}
    cells = {name: group_cells for name, group_cells in cells.items() if group_cells}
    if not cells:
        raise InputError("the design has no trials yet")
    # A group's own stimuli come first in its network, and the order of the groups has no effect.
    networks = {name: [name, *sorted(cells.keys() - {name})] if design.one_network else [name] for name in cells}
    us_items = {
        name: [item for cell in cells[name].values() for item in parse_items(cell.trials) if item.us_names]
        for name in cells
    }
    us_names = {name: collect_us_names(item for other in networks[name] for item in us_items[other]) for name in cells}
    parts, trial_types = {}, {}
    for name in cells:
        with add_error_context(group=name):
            _validate_size(list(cells[name].values()), us_names[name])
        parts[name] = {number: _build_parts(design, cell, us_names[name]) for number, cell in cells[name].items()}
        trial_types[name] = dict.fromkeys(part.trial for phase in parts[name].values() for part in phase)
    all_types = [trial for types in trial_types.values() for trial in types]
    automatic = {parameter.key: parameter.resolve_auto(all_types) for parameter in parameters if parameter.resolve_auto}
    plans = []
    for name in cells:
        with add_error_context(group=name):
            network_types: dict[Trial, None] = {}
            for other in networks[name]:
                network_types |= trial_types[other]
            stimuli = collect_stimuli(us_names[name], network_types, _compute_lookback(cells[name], parts[name]))
        levels = [design.values.get(design.model, {}), design.get_group(name).values.get(design.model, {})]
        requested = Values.combine_levels(parameters, *levels)
        adjustments = tuple(
            Adjustment(key, None, AUTO, *resolved) for key, resolved in automatic.items() if requested[key] == AUTO
        )
        levels.append({adjustment.key: adjustment.effective for adjustment in adjustments})
        resolver = _ValueResolver(design.model, parameters, levels, stimuli)
        phases = tuple(
            _build_phase_plan(design, number, cell, parts[name][number], resolver)
            for number, cell in cells[name].items()
        )
        plans.append(GroupPlan(name, stimuli, phases, resolver.group_values, adjustments))
    return tuple(plans)


class _ValueResolver:
    """Combines a group's levels with those of its phases and items."""

    def __init__(
        self, model: str, parameters: Sequence[Parameter], levels: Sequence[ParameterTable], stimuli: Stimuli
    ) -> None:
        self._model, self._parameters, self._levels, self._stimuli = model, parameters, levels, stimuli
        self.group_values = self._combine_levels()

    def resolve_phase_values(self, cell: Phase) -> Values:
        table = cell.values.get(self._model)
        return self._combine_levels(table) if table else self.group_values

    def resolve_item_values(self, cell: Phase, number: int) -> Values | None:
        table = cell.item_values.get(number, {}).get(self._model)
        return self._combine_levels(cell.values.get(self._model, {}), table) if table else None

    def _combine_levels(self, *levels: ParameterTable) -> Values:
        values = Values.combine_levels(self._parameters, *self._levels, *levels)
        return values.restrict_to_stimuli(self._stimuli.longest)


def _iter_enabled_cells(design: Design, group: Group) -> Iterator[tuple[int, Phase]]:
    for number, (cell, heading) in enumerate(zip(group.phases, design.phases, strict=True), 1):
        if heading.enabled and any(item.count for item in parse_items(cell.trials)):
            yield number, cell


def _validate_size(cells: Sequence[Phase], us_names: Sequence[str]) -> None:
    if len(us_names) > limits.MAX_US_COUNT:
        raise InputError(f"a network has at most {limits.MAX_US_COUNT} USs, not {len(us_names):,}; use fewer")
    trial_count = sum(item.count * cell.sessions for cell in cells for item in parse_items(cell.trials))
    if trial_count > limits.MAX_TRIALS_PER_GROUP:
        raise InputError(
            f"a group has at most {limits.MAX_TRIALS_PER_GROUP:,} trials, not {trial_count:,}; "
            "reduce the counts or the sessions"
        )


def _build_parts(design: Design, cell: Phase, us_names: Sequence[str]) -> list[_ItemPart]:
    # A cell that spells out its order repeats a few trial types many times.
    numbers_with_settings = {number for field in ITEM_FIELDS for number in getattr(cell, field)}
    trials: dict[tuple[str, int], Trial] = {}
    parts = []
    for number, item in enumerate(parse_items(cell.trials), 1):
        for part in item.split_by_outcome():
            if (key := (part.label, number if number in numbers_with_settings else 0)) not in trials:
                trials[key] = build_trial(design, cell, number, part, us_names)
            parts.append(_ItemPart(number, trials[key], part.count))
    return [part for part in parts if part.trial_count]


def _compute_lookback(cells: dict[int, Phase], parts: dict[int, list[_ItemPart]]) -> int:
    return max(
        (
            window.steps[1] if window.steps else part.trial.max_length
            for number, cell in cells.items()
            if (window := cell.response_window) and window.baseline
            for part in parts[number]
        ),
        default=0,
    )


def _build_phase_plan(
    design: Design, number: int, cell: Phase, parts: list[_ItemPart], resolver: _ValueResolver
) -> PhasePlan:
    values = resolver.resolve_phase_values(cell)
    type_indices: dict[Trial, int] = {}
    labels, type_values = [], []
    label_counts: Counter[str] = Counter()
    for item_number, trial, _ in parts:
        if trial not in type_indices:
            type_indices[trial] = len(type_indices)
            label_counts[trial.label] += 1
            labels.append(trial.label + (f" ({label_counts[trial.label]})" if label_counts[trial.label] > 1 else ""))
            type_values.append(resolver.resolve_item_values(cell, item_number) or values)
    return PhasePlan(
        number,
        tuple(labels),
        tuple(type_indices),
        items=tuple((type_indices[part.trial], part.trial_count) for part in parts),
        partial_items=tuple(index for index in range(len(parts) - 1) if parts[index].number == parts[index + 1].number),
        sessions=cell.sessions,
        random=cell.random,
        blocks=cell.blocks,
        window=cell.response_window or ResponseWindow(),
        is_rectified=design.response_rule == "rectified",
        values=values,
        type_values=tuple(type_values),
    )
