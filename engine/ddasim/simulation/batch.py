"""`BatchSimulator`: one experiment under many parameter sets, validated, planned and scheduled once."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ddasim.design.parameter_sets import assign_parameter_sets
from ddasim.design.plan import GroupPlan, build_plans
from ddasim.errors import InputError
from ddasim.execution.cancellation import Stop
from ddasim.experiment.experiment import Experiment
from ddasim.experiment.parameter_reference import ParameterReference
from ddasim.experiment.queries import Selection
from ddasim.models.contract import Float64Array
from ddasim.models.registry import get_model
from ddasim.results import GroupResults, MeasurePattern, Results, collect_named_measures
from ddasim.simulation.checkpoints import Checkpoints
from ddasim.simulation.group_simulator import MAX_TASK_BYTES, GroupSimulator, PhaseOutput
from ddasim.simulation.parameter_binding import (
    ParameterBinding,
    ParameterResolver,
    Transform,
    apply_values,
    parse_reference,
)
from ddasim.simulation.preparation import build_simulators, estimate_kept_bytes
lazy from ddasim.simulation.statistics import RunningStatistics

type Reducer = Callable[[Results], Sequence[ArrayLike]]

_CHUNK_COST_NS = 3e7
_MAX_CHUNK_FACTOR = 4
# A chunk of about this size stays in the processor's cache.
_CHUNK_BYTES = 8e6
_CHECKPOINT_BYTES = 30_000_000
_MAX_CACHED_DESIGNS = 32
# The schedules of a design are cached if they have fewer trials than this in all.
_MAX_CACHED_TRIALS = 200_000


class BatchSimulator:
    """Simulates parameter sets that give a number to each of `references`. It is thread-safe and picklable.

    Results hold the responses and the measures that `keep` names. Without a `transform`, each number replaces the
    parameter's value at every level of its scope.
    """

    def __init__(
        self,
        experiment: Experiment,
        references: Sequence[ParameterReference | str],
        keep: Iterable[Selection] = (),
        *,
        transform: Transform | None = None,
    ) -> None:
        self.experiment, self._keep, self._transform = experiment, tuple(keep), transform
        resolver = ParameterResolver(experiment)
        self._plans = resolver.plans
        self.bindings = resolver.resolve_references(
            [parse_reference(entry, experiment) if isinstance(entry, str) else entry for entry in references]
        )
        order = sorted(range(len(self.bindings)), key=lambda index: self.bindings[index].specificity)
        self._design_indices = [index for index in order if self.bindings[index].is_design_key]
        self._parameter_indices = [index for index in order if not self.bindings[index].is_design_key]
        # Ratings are scaled by the highest mean of any cue.
        scale_selections = [Selection(measure="rating") for entry in self._keep if entry.measure == "rating"]
        self._patterns = collect_named_measures(experiment, [*self._keep, *scale_selections])
        self._checkpoints = Checkpoints(_CHECKPOINT_BYTES)
        self._get_design = lru_cache(_MAX_CACHED_DESIGNS)(self._prepare_design)

    def __reduce__(self) -> tuple[Any, ...]:
        references = [binding.reference for binding in self.bindings]
        return partial(BatchSimulator, transform=self._transform), (self.experiment, references, self._keep)

    def get_chunk_size(self) -> int:
        """Return how many sets make a task of about 30 ms, within the memory of a task."""
        design = self._get_design((), False)
        if self._design_indices and not self._parameter_indices:
            # Every set is planned separately, which takes about a millisecond.
            return min(design.chunk_size, 16)
        return design.chunk_size

    def get_max_chunk_factor(self) -> int:
        """Return the multiple of `get_chunk_size` at which a task has the least cost for each set."""
        design = self._get_design((), False)
        return design.max_chunk_size // design.chunk_size

    def get_experiment(self, values: Sequence[float] | Float64Array) -> Experiment:
        """Return the experiment whose single run equals the parameter set `values`."""
        return apply_values(self.experiment, self.bindings, values, self._transform)

    def evaluate(
        self, values: ArrayLike, reduce: Reducer, stop: Stop | None = None
    ) -> tuple[tuple[NDArray[Any], ...], dict[int, str]]:
        """Simulate `values`, which is [set, reference] or [set, subject, reference], on the calling thread.

        `reduce` maps the results of some sets to arrays whose first axis is the set. Returns those arrays for all
        sets, and an error message by index for each set that failed. A failed set has NaN, 0 or None in the arrays,
        which are empty if `reduce` never returned.
        """
        table, stop = self.validate_table(values), stop or Stop()
        arrays: tuple[NDArray[Any], ...] = ()
        errors: dict[int, str] = {}
        for design_values, design_sets in self._iter_designs(table):
            try:
                design = self._get_design(design_values, table.ndim == 3)
            except InputError as error:
                errors |= dict.fromkeys(design_sets.tolist(), str(error))
                continue
            for start in range(0, len(design_sets), design.max_chunk_size):
                sets = design_sets[start : start + design.max_chunk_size]
                try:
                    results, set_errors = self._simulate_chunk(design, table[sets], stop)
                    with np.errstate(all="ignore"):
                        parts = [np.asarray(part) for part in reduce(results)]
                except InputError as error:
                    errors |= dict.fromkeys(sets.tolist(), str(error))
                    continue
                errors |= {int(sets[index]): str(error) for index, error in set_errors.items()}
                arrays = arrays or tuple(np.empty((len(table), *part.shape[1:]), part.dtype) for part in parts)
                for array, part in zip(arrays, parts, strict=True):
                    if part.shape[1:] != array.shape[1:]:
                        raise InputError("the parameter sets differ in their number of trials, so curves do not align")
                    array[sets] = part
        for array in arrays if errors else ():
            array[list(errors)] = {"f": np.nan, "O": None}.get(array.dtype.kind, 0)
        return arrays, errors

    def validate_table(self, values: ArrayLike) -> Float64Array:
        """Return `values` as an array. Raises InputError for a wrong shape, or a value that is out of bounds."""
        table = np.asarray(values, np.float64)
        if table.shape[1:] not in ((len(self.bindings),), (self.experiment.subjects, len(self.bindings))):
            raise InputError(
                f"values has the shape {table.shape}, but should be (sets, {len(self.bindings)}) "
                f"or (sets, {self.experiment.subjects}, {len(self.bindings)})"
            )
        if table.ndim == 3 and self._design_indices:
            reference = self.bindings[self._design_indices[0]].reference
            raise InputError("is a part of the design, so it cannot differ between subjects", key=str(reference))
        for index, binding in enumerate(self.bindings if self._transform is None and len(table) else ()):
            for extreme in (float(table[..., index].min()), float(table[..., index].max())):
                binding.validate_value(round(extreme) if binding.is_integer and math.isfinite(extreme) else extreme)
        return table

    def _iter_designs(self, table: Float64Array) -> Iterator[tuple[tuple[float, ...], NDArray[np.intp]]]:
        """Yield each distinct combination of the design keys' values, with the indices of the sets that have it."""
        if not self._design_indices:
            yield (), np.arange(len(table))
            return
        sets_by_design: dict[tuple[float, ...], list[int]] = {}
        for index, row in enumerate(table[:, self._design_indices].tolist()):
            sets_by_design.setdefault(tuple(row), []).append(index)
        yield from ((design_values, np.array(sets)) for design_values, sets in sets_by_design.items())

    def _prepare_design(self, design_values: tuple[float, ...], by_subject: bool) -> _PreparedDesign:
        experiment, plans = self.experiment, self._plans
        if design_values:
            bindings = [self.bindings[index] for index in self._design_indices]
            experiment = apply_values(experiment, bindings, design_values, self._transform)
            plans = build_plans(experiment, get_model(experiment.model).parameters)
        return _PreparedDesign(experiment, plans, self._patterns, by_subject)

    def _simulate_chunk(
        self, design: _PreparedDesign, table: Float64Array, stop: Stop
    ) -> tuple[Results, dict[int, InputError]]:
        # Groups with equal values share phases within a chunk; a group that no binding affects is simulated once.
        chunk_checkpoints = Checkpoints(_CHECKPOINT_BYTES)
        groups: list[GroupResults] = []
        errors: dict[int, InputError] = {}
        for simulator, subject_ranges in zip(design.simulators, design.subject_ranges, strict=True):
            indices = [
                index for index in self._parameter_indices if _affects_group(self.bindings[index], simulator.plan)
            ]
            statistics = RunningStatistics(simulator, simulator.kept_columns, len(table) if indices else 1)
            checkpoints = chunk_checkpoints if indices else self._checkpoints
            for subjects in subject_ranges:
                plan = self._assign_sets(simulator, subjects, indices, table) if indices else None
                outputs: list[PhaseOutput] = []
                simulator.simulate(
                    subjects, design.get_histories(simulator, subjects), outputs, checkpoints, stop, plan
                )
                statistics.add_subjects(outputs)
            for index, error in statistics.find_errors().items():
                errors = dict.fromkeys([index] if indices else range(len(table)), error) | errors
            groups.append(statistics.build_results(design.experiment.subjects, len(table)))
        return Results(design.experiment, tuple(groups), set_count=len(table)), errors

    def _assign_sets(
        self, simulator: GroupSimulator, subjects: range, indices: list[int], table: Float64Array
    ) -> GroupPlan:
        if table.ndim == 3:
            table = table[:, subjects.start : subjects.stop].reshape(-1, table.shape[2])
        elif simulator.by_subject:
            table = np.repeat(table, len(subjects), axis=0)
        assignments = [self.bindings[index].build_assignment(table[:, index], self._transform) for index in indices]
        return assign_parameter_sets(simulator.plan, assignments, len(table))


class _PreparedDesign:
    """The simulators and schedules of an experiment, after any design keys have been applied."""

    def __init__(
        self, experiment: Experiment, plans: Sequence[GroupPlan], patterns: set[MeasurePattern], by_subject: bool
    ) -> None:
        self.experiment = experiment
        self.simulators = build_simulators(experiment, plans, patterns, by_subject=by_subject)
        self.subject_ranges = [simulator.split_subjects(math.inf) for simulator in self.simulators]
        self.chunk_size, self.max_chunk_size = self._compute_chunk_sizes()
        trial_count = sum(simulator.row_count * simulator.distinct_subject_count for simulator in self.simulators)
        self.get_histories = lru_cache(None if trial_count < _MAX_CACHED_TRIALS else 0)(
            lambda simulator, subjects: list(simulator.iter_histories(subjects))
        )

    def _compute_chunk_sizes(self) -> tuple[int, int]:
        """Return the smallest efficient number of sets in a task, and the multiple of it past which nothing gains."""
        cost = sum(simulator.estimate_cost(simulator.distinct_subject_count) for simulator in self.simulators)
        # Groups are simulated one after another.
        byte_count = sum(map(estimate_kept_bytes, self.simulators)) + max(
            max(map(len, ranges)) * simulator.bytes_per_run
            for simulator, ranges in zip(self.simulators, self.subject_ranges, strict=True)
        )
        lane_count = max(simulator.network.preferred_run_count for simulator in self.simulators)
        width = max(math.ceil(s.network.preferred_run_count / s.distinct_subject_count) for s in self.simulators)
        memory_limit = max(1, int(MAX_TASK_BYTES // byte_count))
        size = math.ceil(min(_CHUNK_COST_NS / max(cost, 1), _CHUNK_BYTES / byte_count) / width) * width
        size = min(size, memory_limit // width * width or memory_limit)
        # A vector is fastest when it holds one subject under many sets, so that its lanes have the same trials.
        max_size = max(min(_MAX_CHUNK_FACTOR * size, int(_CHUNK_BYTES // byte_count)), min(lane_count, memory_limit))
        return size, max(1, max_size // size) * size


def _affects_group(binding: ParameterBinding, plan: GroupPlan) -> bool:
    return any(scope.group in (None, plan.name) for scope in binding.scopes)
