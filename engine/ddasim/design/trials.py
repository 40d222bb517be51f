"""Trial types: what a cell's items present, and at which steps."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ddasim.design.design import Design, Intensity, Phase
from ddasim.design.notation import ALL_STIMULI, US, Item, parse_items
from ddasim.design.parameters import expand_by_stimulus
from ddasim.design.times import ResponseWindow, VariableTime, get_max_steps


class Presentation(NamedTuple):
    """A cue or a US slot as declared. An "auto" onset is the end of the previous stage."""

    name: str
    onset: int | Literal["auto"]
    duration: int | VariableTime
    stage: int


class TrialTiming(NamedTuple):
    """Each cue's and slot's (onset, duration), after any variable durations are drawn."""

    cues: dict[str, tuple[int, int]]
    slots: dict[str, tuple[int, int]]

    @property
    def length(self) -> int:
        return max(map(sum, [*self.cues.values(), *self.slots.values()]))

    def get_response_window(self, window: ResponseWindow) -> tuple[int, int]:
        """Return (start, end), where the response is measured in steps start + 1 to end."""
        if window.steps:
            return window.steps[0] - 1, window.steps[1]
        spans = [self.cues[window.cue]] if window.cue in self.cues else list(self.cues.values())
        return (min(spans)[0], max(map(sum, spans))) if spans else (0, self.length)


@dataclass(frozen=True)
class Trial:
    """A trial type. `slots`, `delivered` and `intensities` have an entry for each US of the network."""

    label: str
    cue_label: str
    cues: tuple[Presentation, ...]
    slots: tuple[Presentation, ...]
    delivered: tuple[bool, ...]
    intensities: tuple[float, ...]
    context: str
    iti: int | VariableTime
    probe: bool
    rate_factor: float
    values_key: str  # the item's own values for all models, serialized, so that labels do not depend on the model

    @property
    def times(self) -> tuple[int | VariableTime, ...]:
        """The durations in the order that `resolve_timing` requests them, and then the ITI."""
        return (*(presentation.duration for presentation in self.cues + self.slots), self.iti)

    @property
    def has_variable_times(self) -> bool:
        return any(isinstance(time, VariableTime) for time in self.times)

    @cached_property
    def max_length(self) -> int:
        return self.resolve_timing().length

    def resolve_timing(self, get_steps: Callable[[int | VariableTime], int] = get_max_steps) -> TrialTiming:
        cues = {}
        stage = stage_onset = last_end = 0
        for cue in self.cues:
            if cue.stage != stage:
                stage, stage_onset = cue.stage, last_end
            # A cue after > never begins before the previous stage has ended.
            onset = stage_onset if cue.onset == "auto" else max(stage_onset, cue.onset)
            cues[cue.name] = (onset, get_steps(cue.duration))
            last_end = max(last_end, sum(cues[cue.name]))
        slots = {us.name: (last_end if us.onset == "auto" else us.onset, get_steps(us.duration)) for us in self.slots}
        return TrialTiming(cues, slots)


def collect_us_names(items: Iterable[Item]) -> tuple[str, ...]:
    """Return the USs that `items` deliver, in order of appearance, or else the unnamed US."""
    return tuple(dict.fromkeys(us for item in items if item.count for us in item.us_names)) or (US,)


def resolve_intensities(us_names: Iterable[str], *levels: Intensity | None) -> tuple[float, ...]:
    """Return the intensity of each US, from the last of `levels` that sets it."""
    tables = [expand_by_stimulus(level) for level in reversed([1.0, *levels]) if level is not None]
    return tuple(next(table[key] for table in tables for key in (us, ALL_STIMULI) if key in table) for us in us_names)


def build_trials(design: Design, cell: Phase, us_names: Sequence[str] | None = None) -> list[tuple[Trial, int]]:
    """Return each item's trial type and count in one session, given the network's USs (by default, the cell's)."""
    items = parse_items(cell.trials)
    us_names = us_names or collect_us_names(items)
    return [(build_trial(design, cell, number, item, us_names), item.count) for number, item in enumerate(items, 1)]


def build_trial(design: Design, cell: Phase, number: int, item: Item, us_names: Sequence[str]) -> Trial:
    """Return the trial type of `item`, with the settings of item number `number` of `cell`."""
    item_timing = cell.item_timing.get(number, {})
    cues = tuple(
        Presentation(cue, *(item_timing.get(cue) or cell.timing.get(cue) or ("auto", design.cue_duration)), stage)
        for stage, stage_cues in enumerate(item.stages)
        for cue in stage_cues
    )
    default_slot = cell.timing.get(US) or ("auto", design.us_duration)
    slots = tuple(
        Presentation(
            us, *(item_timing.get(us) or item_timing.get(US) or cell.timing.get(us) or default_slot), len(item.stages)
        )
        for us in us_names
    )
    item_values = cell.item_values.get(number)
    return Trial(
        label=item.label,
        cue_label=item.cue_label,
        cues=cues,
        slots=slots,
        delivered=tuple(us in item.us_names for us in us_names),
        intensities=resolve_intensities(us_names, design.intensity, cell.intensity, cell.item_intensity.get(number)),
        context=cell.item_context.get(number, cell.context),
        iti=cell.item_iti.get(number, design.iti if cell.iti is None else cell.iti),
        probe=item.probe,
        rate_factor=cell.item_rate_factor.get(number, 1.0),
        values_key=json.dumps(item_values, sort_keys=True, default=str) if item_values else "",
    )
