"""A sweep: the experiment at every combination of the values of one or two keys."""

import base64
import json
import operator
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ddasim import limits
from ddasim.analysis.claims import OUTCOMES
from ddasim.atomic import AnyPath
from ddasim.errors import Cancelled, InputError
from ddasim.execution.cancellation import Stop
from ddasim.execution.executor import TaskExecutor
from ddasim.execution.fingerprint import fingerprint_callable
from ddasim.execution.journal import Journal
from ddasim.execution.progress import ProgressThrottle
from ddasim.experiment.experiment import Experiment
from ddasim.experiment.sweeps import Sweep
from ddasim.models.contract import Float64Array
from ddasim.results import Results
from ddasim.simulation.batch import BatchSimulator
from ddasim.studies.chunks import BatchChunk, ExperimentTask, iter_chunk_tasks
from ddasim.studies.objective import Objective, RunSummary, SummaryArrays, strip_analysis_settings
from ddasim.studies.sweep_plan import AxisValues, GridIndex, SweepPlan, build_sweep_plans, get_saved_sweep


@dataclass(frozen=True)
class BatchCollector:
    """A `collect` function that takes the results of many points at once, and returns plain data for each."""

    collect_sets: Callable[[Results], Iterable[Any]]


type Collector = Callable[[Results], Any] | BatchCollector


@dataclass(frozen=True)
class SweepResult:
    """A sweep under one model. Arrays are indexed by each axis, and are NaN at a point with no outcome."""

    plan: SweepPlan
    summaries: SummaryArrays  # by flat point index
    is_finished: NDArray[np.bool_]
    resumed_count: int = 0  # points read from the journal
    compared: tuple[SweepResult, ...] = ()  # the same sweep under each model of `Sweep.compare`

    @property
    def axes(self) -> tuple[AxisValues, ...]:
        return self.plan.axes

    @property
    def by_model(self) -> dict[str, SweepResult]:
        """This result and the compared ones, by the model's name."""
        return {result.plan.experiment.model: result for result in (self, *self.compared)}

    @property
    def finished_count(self) -> int:
        """Of all models together, as are `point_count`, `progress` and `is_complete`."""
        return sum(int(result.is_finished.sum()) for result in (self, *self.compared))

    @property
    def failed_count(self) -> int:
        """The number of this model's points that gave neither an outcome nor collected data."""
        return int(np.sum((self.summaries.error_messages != "") & (self.summaries.payloads == b"")))

    @property
    def point_count(self) -> int:
        return self.plan.size * (1 + len(self.compared))

    @property
    def progress(self) -> float:
        return self.finished_count / self.point_count

    @property
    def is_complete(self) -> bool:
        return self.progress == 1

    @property
    def means(self) -> Float64Array:
        """Indexed by each axis and then by quantity."""
        return self._reshape_to_grid(self.summaries.means)

    @property
    def sems(self) -> Float64Array:
        return self._reshape_to_grid(self.summaries.sems)

    @property
    def margin(self) -> Float64Array:
        return self._reshape_to_grid(self.summaries.margins)

    @property
    def margin_sem(self) -> Float64Array:
        return self._reshape_to_grid(self.summaries.margin_sems)

    @property
    def outcomes(self) -> NDArray[np.int8]:
        """Indices into OUTCOMES, or NO_OUTCOME."""
        return self._reshape_to_grid(self.summaries.outcomes)

    @property
    def holds(self) -> NDArray[np.bool_]:
        return np.equal(self.outcomes, OUTCOMES.index("holds"))

    @cached_property
    def points(self) -> dict[GridIndex, RunSummary]:
        """The finished points, by their index on each axis."""
        grid_indices = map(tuple, np.argwhere(self.is_finished).tolist())
        flat_indices = np.flatnonzero(self.is_finished).tolist()
        return dict(zip(grid_indices, map(self.summaries.get_summary, flat_indices), strict=True))

    def group_errors(self) -> dict[str, list[int]]:
        """The flat indices of the points that have no outcome, by error message."""
        errors: dict[str, list[int]] = {}
        for index in np.flatnonzero(self.summaries.error_messages != "").tolist():
            errors.setdefault(self.summaries.error_messages[index], []).append(index)
        return errors

    def _reshape_to_grid[T: np.generic](self, array: NDArray[T]) -> NDArray[T]:
        return array.reshape(self.plan.shape + array.shape[1:])


def sweep(
    experiment: Experiment,
    which: Sweep | str,
    *,
    collect: Collector | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    journal: AnyPath | None = None,
    on_progress: Callable[[SweepResult], None] | None = None,
    stop: Stop | None = None,
) -> SweepResult:
    """Simulate the experiment over a grid of one or two keys' values.

    Parameters
    ----------
    experiment : Experiment
        The design. Every point has its seed.
    which : Sweep or str
        A sweep, or the name of one that is saved in the experiment.
    collect : callable, optional
        Maps one point's Results to data that JSON can hold, which is kept as `points[index].collected`.
        Each point is then simulated on its own, which is slower.
    workers : int, optional
        The number of threads. The default is one for each core.
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    journal : path, optional
        A file to which finished points are appended. Points found there are not simulated again, provided that the
        design, the outcome, and the code and captured values of `collect` are the same.
    on_progress : callable, optional
        Called with a partial result as points finish.
    stop : Stop, optional
        When it is set, the points finished so far are returned.

    Returns
    -------
    SweepResult
        `axes` has each key's values. `margin`, `holds`, `means` and `sems` are indexed by each axis, and `by_model`
        has a result for each compared model.

    Raises
    ------
    InputError
        If a key or a range is invalid, the sweep has no outcome, or no point can be simulated.
    """
    plans = build_sweep_plans(experiment, get_saved_sweep(experiment, which) if isinstance(which, str) else which)
    if not (collect or plans[0].objective.quantities):
        raise InputError("the sweep has no outcome; give it a claim or a quantity")
    runs = [_SweepRun(plan, collect, journal) for plan in plans]

    def build_snapshot() -> SweepResult:
        primary, *compared = (run.build_result() for run in runs)
        return replace(primary, compared=tuple(compared), resumed_count=sum(run.resumed_count for run in runs))

    throttle = ProgressThrottle(on_progress)
    with TaskExecutor(workers, scheduler, stop) as executor, suppress(Cancelled):
        for run in runs:
            for _, chunk in executor.map_unordered(operator.call, run.iter_tasks(executor.worker_count)):
                run.add_chunk(chunk)
                throttle.report(build_snapshot)
    result = build_snapshot()
    if sum(item.failed_count for item in result.by_model.values()) == result.point_count:
        raise InputError(result.summaries.error_messages[0])
    return result


class _SweepRun:
    """The pending and the finished points of one SweepPlan."""

    def __init__(self, plan: SweepPlan, collect: Collector | None, journal_path: AnyPath | None) -> None:
        self._plan, self._collect = plan, collect
        self._quantity_count = len(plan.objective.quantities)
        self._summaries = SummaryArrays.create_empty(plan.size, self._quantity_count)
        self._is_finished = np.zeros(plan.size, np.bool_)
        self._journal = None
        if journal_path:
            self._journal = Journal(journal_path, plan.fingerprint + fingerprint_callable(collect))
            self._read_journal(self._journal)
        self.resumed_count = int(self._is_finished.sum())
        order = plan.order_coarse_to_fine()
        self._pending_points = order[~self._is_finished[order]]

    def iter_tasks(self, worker_count: int) -> Iterator[Callable[[Stop], BatchChunk]]:
        plan = replace(self._plan, experiment=strip_analysis_settings(self._plan.experiment))
        keep, reduce = plan.objective.selections, partial(_summarize_points, plan.objective, self._collect)
        if callable(self._collect):
            # A user's function expects the Results of one run, which carry that point's own experiment.
            for position, point in enumerate(self._pending_points):
                index = tuple(map(int, np.unravel_index(point, plan.shape)))
                yield ExperimentTask(partial(plan.experiment_at, index), keep, reduce, position)
        else:
            references = [binding.reference for binding in plan.active_bindings]
            values = self._plan.point_values[np.ix_(self._pending_points, np.array(plan.active_axes, np.intp))]
            simulator = BatchSimulator(plan.experiment, references, keep=keep)
            yield from iter_chunk_tasks(simulator, values, reduce, worker_count)

    def add_chunk(self, chunk: BatchChunk) -> None:
        points = self._pending_points[chunk.sets.start : chunk.sets.stop]
        summaries = SummaryArrays.from_chunk(chunk, self._quantity_count)
        if self._collect and len(summaries.payloads[0]) * self._plan.size > limits.MAX_MEMORY_BYTES:
            raise InputError(f"the results would need over {limits.MAX_MEMORY_BYTES / 1e9:g} GB; use fewer points")
        self._summaries.assign_runs(points, summaries)
        self._is_finished[points] = True
        if self._journal:
            payloads = [base64.b64encode(payload).decode() for payload in summaries.payloads]
            columns = [array.tolist() for array in (self._plan.point_values[points], *summaries.arrays[:-1])]
            self._journal.append_record([*columns, payloads])

    def build_result(self) -> SweepResult:
        is_finished = self._is_finished.reshape(self._plan.shape).copy()
        return SweepResult(self._plan, self._summaries.copy(), is_finished, self.resumed_count)

    def _read_journal(self, journal: Journal) -> None:
        """Points are matched by value, so a sweep with another range reuses those that it shares."""
        if not (records := list(journal.read_records())):
            return
        points_by_values = {tuple(values): point for point, values in enumerate(self._plan.point_values.tolist())}
        for record in records:
            for values, *fields, payload in zip(*record, strict=True):
                if (point := points_by_values.get(tuple(values))) is not None:
                    for array, value in zip(self._summaries.arrays, [*fields, base64.b64decode(payload)], strict=True):
                        array[point] = value
                    self._is_finished[point] = True


def _summarize_points(objective: Objective, collect: Collector | None, results: Results) -> SummaryArrays:
    summaries = objective.summarize_sets(results)
    if collect:
        collected = collect.collect_sets(results) if isinstance(collect, BatchCollector) else [collect(results)]
        for index, data in enumerate(collected):
            summaries.payloads[index] = zlib.compress(json.dumps(data).encode(), 1)
    return summaries
