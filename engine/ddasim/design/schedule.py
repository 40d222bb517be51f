"""Schedules: the order and timing of each subject's trials, as arrays.

Every draw is a hash of the seed, the subject, the phase and the trial. It therefore does not depend on the group or on
which other subjects are simulated, and a probe changes no other trial's draws.
"""

import itertools
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddasim.design.plan import PhasePlan
from ddasim.design.random_streams import UInt64Array, convert_to_uniform, draw_bits
from ddasim.design.stimuli import Stimuli
from ddasim.design.times import VariableTime, get_max_steps

type Int32Array = NDArray[np.int32]

# The random streams of a phase. Times use one stream for each duration, from _TIME_STREAM upward.
_ORDER_STREAM, _NOISE_STREAM, _TIME_STREAM, _OUTCOME_STREAM = 0, 1, 2, 2**32
# Holds the index of any trial of a session, given the limit on trials.
_INDEX_MASK = np.uint64(2**20 - 1)


class Layouts(NamedTuple):
    """Trials with resolved timing, one in each row. `onset` and `duration` have the USs, then the cues."""

    kind: Int32Array  # the index of the trial type
    onset: Int32Array
    duration: Int32Array  # 0 for an absent cue; a US has its slot's, delivered or not
    delivered: NDArray[np.bool_]  # by US
    intensity: NDArray[np.float64]  # by US
    context: Int32Array
    steps: Int32Array  # the trial's length plus its ITI
    window_start: Int32Array  # the response is measured in steps window_start + 1 to window_end
    window_end: Int32Array
    baseline: NDArray[np.bool_]
    rectified: NDArray[np.bool_]  # whether the response in a step is max(0, prediction)
    probe: NDArray[np.bool_]
    rate_factor: NDArray[np.float64]


class Schedule(NamedTuple):
    """The trials of some runs, where a run is one subject under one parameter set."""

    layouts: Layouts
    order: Int32Array  # [run, trial]: rows of `layouts`
    noise: UInt64Array  # [run, trial]: a seed for a model that samples; otherwise 0
    sets: Int32Array  # [run]: the index of the parameter set

    def select_runs(self, runs: NDArray[np.integer] | slice, trials: slice = slice(None)) -> Schedule:
        order, noise = self.order[runs, trials].copy(), self.noise[runs, trials].copy()
        return Schedule(self.layouts, order, noise, self.sets[runs].copy())


class Scheduler:
    """Generates the schedules of one phase of one group."""

    def __init__(self, stimuli: Stimuli, phase: PhasePlan, seed: int, *, noisy: bool = False) -> None:
        self.stimuli, self.phase, self.seed, self.noisy = stimuli, phase, seed, noisy
        type_indices, counts = zip(*phase.items, strict=True)
        self._type_indices = np.array(type_indices * phase.sessions, np.int32).repeat(counts * phase.sessions)
        self._item_starts = [0, *itertools.accumulate(counts)]

    @cached_property
    def _blocks(self) -> Int32Array:
        """The block of each trial of a session, in written order."""
        phase = self.phase
        # The two outcomes of a partially reinforced item are divided among the blocks as one item.
        bounds = np.delete(self._item_starts, [index + 1 for index in phase.partial_items])
        counts = np.diff(bounds)
        index_in_item = np.arange(phase.session_size) - bounds[:-1].repeat(counts)
        blocks: Int32Array = ((2 * index_in_item + 1) * phase.blocks // (2 * counts.repeat(counts))).astype(np.int32)
        return blocks

    @cached_property
    def _counters(self) -> UInt64Array:
        """Probes have odd counters and other trials even ones, so that adding a probe changes no other draw."""
        is_probe = np.array([trial.probe for trial in self.phase.types])[self._type_indices]
        return np.asarray(np.where(is_probe, 2 * is_probe.cumsum() + 1, 2 * (~is_probe).cumsum()), np.uint64)

    @cached_property
    def max_schedule_count(self) -> float:
        """An upper bound on the number of different schedules."""
        phase = self.phase
        if self.noisy or phase.has_variable_times:
            return math.inf
        if phase.random:
            shuffled_counts = [[count // phase.sessions for count in phase.counts]]
        else:
            shuffled_counts = [[phase.items[index][1], phase.items[index + 1][1]] for index in phase.partial_items]
        log_count = phase.sessions * sum(
            math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts) for counts in shuffled_counts
        )
        return round(math.exp(log_count)) if log_count < 30 else math.inf

    def generate_schedule(self, subjects: range) -> Schedule:
        """Return the trials of all sessions for `subjects`, under parameter set 0."""
        phase, rows = self.phase, self._draw_type_indices(subjects)
        noise = self._draw_bits(subjects, _NOISE_STREAM) if self.noisy else np.zeros(rows.shape, np.uint64)
        layouts, rows = self._draw_layouts(subjects, rows) if phase.has_variable_times else (self._fixed_layouts, rows)
        if phase.random or phase.blocks > 1:
            permutation = self._draw_permutation(subjects)
            rows, noise = rows.take(permutation), noise.take(permutation) if self.noisy else noise
        return Schedule(layouts, rows, noise, np.zeros(len(subjects), np.int32))

    def _draw_permutation(self, subjects: range) -> NDArray[np.intp]:
        """Return [subject, trial] in running order: flat indices into a [subject, trial] array in written order."""
        phase = self.phase
        indices = np.arange(phase.session_size)[None]
        if phase.random:
            # With its index in the low bits every key is unique, so numpy's fast unstable sort is deterministic.
            sort_keys = self._draw_bits(subjects, _ORDER_STREAM).reshape(-1, phase.session_size)
            sort_keys &= ~_INDEX_MASK
            sort_keys |= indices.view(np.uint64)
            sort_keys.sort()
            indices = (sort_keys & _INDEX_MASK).view(np.int64)
        if phase.blocks > 1:
            indices = np.take_along_axis(indices, self._blocks[indices].argsort(kind="stable"), axis=1)
        session_starts = np.arange(0, len(subjects) * phase.size, phase.session_size)[:, None]
        return (indices + session_starts).reshape(len(subjects), -1)

    def _draw_bits(self, subjects: range, stream: int) -> UInt64Array:
        """Return random bits for each subject and each trial in written order."""
        return draw_bits(self.seed, (self.phase.number, stream), subjects, self._counters)

    def _draw_type_indices(self, subjects: range) -> Int32Array:
        """Return [subject, trial] in written order, with the outcomes of partially reinforced items shuffled."""
        type_indices = self._type_indices[None].repeat(len(subjects), axis=0)
        if self.phase.partial_items:
            by_session = type_indices.reshape(len(subjects), self.phase.sessions, -1)
            sort_keys = self._draw_bits(subjects, _OUTCOME_STREAM).reshape(by_session.shape)
            for index in self.phase.partial_items:
                trials = slice(self._item_starts[index], self._item_starts[index + 2])
                by_session[..., trials] = self._type_indices[trials][np.argsort(sort_keys[..., trials], axis=2)]
        return type_indices

    @cached_property
    def _fixed_layouts(self) -> Layouts:
        return self._build_layouts(
            [(index, [*map(get_max_steps, trial.times)]) for index, trial in enumerate(self.phase.types)]
        )

    def _draw_layouts(self, subjects: range, type_indices: Int32Array) -> tuple[Layouts, Int32Array]:
        """Return a layout for each distinct draw of times, and the row of each trial of `type_indices`."""
        rows = np.empty_like(type_indices)
        distinct_trials: list[tuple[int, list[int]]] = []
        uniforms: dict[int, NDArray[np.float64]] = {}
        for type_index, trial in enumerate(self.phase.types):
            mask = type_indices == type_index
            steps = np.empty((mask.sum(), len(trial.times)), np.int32)
            # Streams count from the end, so that the ITI has the same draws in trials with any number of cues.
            for offset, time in enumerate(reversed(trial.times)):
                if isinstance(time, VariableTime) and offset not in uniforms:
                    uniforms[offset] = convert_to_uniform(self._draw_bits(subjects, _TIME_STREAM + offset))
                steps[:, -1 - offset] = time if isinstance(time, int) else _sample_steps(time, uniforms[offset][mask])
            # np.unique compares whole rows as bytes several times faster than it does with an axis.
            keys, inverse = np.unique(steps.view(f"V{steps[0].nbytes}").ravel(), return_inverse=True)
            distinct_steps = keys.view(np.int32).reshape(len(keys), -1)
            rows[mask] = len(distinct_trials) + inverse
            distinct_trials += [(type_index, times) for times in distinct_steps.tolist()]
        return self._build_layouts(distinct_trials), rows

    def _build_layouts(self, trials: list[tuple[int, list[int]]]) -> Layouts:
        columns = {name: index for index, name in enumerate(self.stimuli.uses + self.stimuli.cues)}
        onset, duration = np.zeros((2, len(trials), len(columns)), np.int32)
        steps, window_start, window_end = np.zeros((3, len(trials)), np.int32)
        types = [self.phase.types[type_index] for type_index, _ in trials]
        for row, (trial, (_, times)) in enumerate(zip(types, trials, strict=True)):
            remaining_times = iter(times)
            timing = trial.resolve_timing(lambda _: next(remaining_times))  # noqa: B023
            for name, span in (timing.cues | timing.slots).items():
                onset[row, columns[name]], duration[row, columns[name]] = span
            steps[row] = timing.length + times[-1]
            window_start[row], window_end[row] = timing.get_response_window(self.phase.window)
        return Layouts(
            kind=np.array([type_index for type_index, _ in trials], np.int32),
            onset=onset,
            duration=duration,
            delivered=np.array([trial.delivered for trial in types]),
            intensity=np.array([trial.intensities for trial in types], np.float64),
            context=np.array([self.stimuli.contexts.index(trial.context) for trial in types], np.int32),
            steps=steps,
            window_start=window_start,
            window_end=window_end,
            baseline=np.full(len(trials), self.phase.window.baseline),
            rectified=np.full(len(trials), self.phase.is_rectified),
            probe=np.array([trial.probe for trial in types]),
            rate_factor=np.array([trial.rate_factor for trial in types], np.float64),
        )


def _sample_steps(time: VariableTime, uniforms: NDArray[np.float64]) -> NDArray[np.float64]:
    if time.mean is None:
        return time.min + np.floor(uniforms * (time.max - time.min + 1))
    if time.mean == time.min:
        return np.full_like(uniforms, time.min)
    # The geometric distribution is the discrete exponential, and has exactly the declared mean.
    extra_steps = np.floor(np.log1p(-uniforms) / -math.log1p(1 / (time.mean - time.min)))
    steps: NDArray[np.float64] = np.minimum(time.min + extra_steps, time.max)
    return steps
