"""`simulate`: one run, divided into tasks among threads, whose outputs are accumulated in order."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ddasim import limits
from ddasim.design.plan import build_plans
from ddasim.execution.cancellation import Stop
from ddasim.execution.cores import get_core_count
from ddasim.execution.executor import TaskExecutor
from ddasim.experiment.experiment import Experiment
from ddasim.experiment.queries import Selection
from ddasim.models.registry import get_model
from ddasim.results import GroupResults, Results, collect_named_measures
from ddasim.simulation.checkpoints import Checkpoints
from ddasim.simulation.group_simulator import PhaseOutput
from ddasim.simulation.preparation import build_simulators
lazy from ddasim.simulation.statistics import RunningStatistics

_PROGRESS_INTERVAL_SECONDS = 0.03
_MIN_TASK_COST_NS, _MAX_TASK_COST_WITH_PROGRESS_NS, _MAX_THREADED_TASK_COST_NS = 4e6, 1e7, 4e7
# Below this cost, starting threads takes longer than it saves.
_MIN_THREADED_COST_NS = 8e6
# Below this cost, each group's first subject is reported before the other subjects begin.
_PREVIEW_COST_LIMIT_NS = 1e8

type _ProgressCallback = Callable[[Results], None]


@dataclass
class _Task:
    group_index: int
    subjects: range
    outputs: list[PhaseOutput] = field(default_factory=list)
    is_finished: bool = False


def simulate(
    experiment: Experiment,
    *,
    record: Literal["all", "named"] = "all",
    keep: Iterable[Selection] = (),
    workers: int | None = None,
    on_progress: _ProgressCallback | None = None,
    stop: Stop | None = None,
    checkpoints: Checkpoints | None = None,
) -> Results:
    """Run an experiment. The numbers depend only on its design.

    Parameters
    ----------
    experiment : Experiment
    record : {"all", "named"}
        With ``"named"``, measures other than the response are recorded only if a claim, a view, a data set or `keep`
        names one.
    keep : iterable of Selection
        Further measures for which each subject's values are kept. The responses, and the measures that the
        experiment names, always are.
    workers : int, optional
        The number of threads, by default one for each core.
    on_progress : callable, optional
        Receives the partial `Results` about 30 times a second, on the calling thread.
    stop : Stop, optional
        Cancels the run when it is set.
    checkpoints : Checkpoints, optional
        A cache that lets a later call skip the phases that an edit left unchanged.

    Returns
    -------
    Results

    Raises
    ------
    InputError
        If the experiment is invalid or too large, or its numbers grow without bound.
    Cancelled
        If `stop` is set.
    """
    run = _Run(experiment, record == "all", tuple(keep), stop or Stop(), checkpoints or Checkpoints())
    # With more threads than cores, no core idles while the last group's first subject finishes.
    preview_workers, workers = workers or 2 * get_core_count(), workers or get_core_count()
    tasks = run.build_tasks(workers, has_progress=on_progress is not None)
    first_tasks, other_tasks = tasks[: len(run.simulators)], tasks[len(run.simulators) :]
    if on_progress and other_tasks and run.estimate_cost(first_tasks) < _PREVIEW_COST_LIMIT_NS:
        run.execute_tasks(first_tasks, preview_workers, None)
        on_progress(run.build_partial_results([]))
        tasks = other_tasks
    run.execute_tasks(tasks, workers, on_progress)
    return run.build_results(run.statistics, 1.0)


class _Run:
    def __init__(
        self, experiment: Experiment, record_all: bool, keep: Sequence[Selection], stop: Stop, checkpoints: Checkpoints
    ) -> None:
        self._experiment, self._stop, self._checkpoints = experiment, stop, checkpoints
        plans = build_plans(experiment, get_model(experiment.model).parameters)
        patterns = collect_named_measures(experiment, [*experiment.iter_selections(), *keep])
        self.simulators = build_simulators(experiment, plans, patterns, record_all=record_all)
        self.statistics = [RunningStatistics(simulator, simulator.columns) for simulator in self.simulators]

    def build_tasks(self, workers: int, *, has_progress: bool) -> list[_Task]:
        """Each task has a fixed overhead, so they are as large as load balancing and progress reports allow."""
        total_cost = sum(sum(group.phase_costs) * group.distinct_subject_count for group in self.simulators)
        task_cost = total_cost if workers == 1 else min(total_cost / (2 * workers), _MAX_THREADED_TASK_COST_NS)
        if has_progress:
            task_cost = min(task_cost, _MAX_TASK_COST_WITH_PROGRESS_NS)
        tasks = [
            _Task(index, subjects)
            for index, simulator in enumerate(self.simulators)
            for subjects in simulator.split_subjects(max(_MIN_TASK_COST_NS, task_cost), with_preview=has_progress)
        ]
        # The groups advance together, so that all of them have curves early.
        return sorted(tasks, key=lambda task: task.subjects.start)

    def estimate_cost(self, tasks: list[_Task]) -> float:
        return sum(self.simulators[task.group_index].estimate_cost(len(task.subjects)) for task in tasks)

    def execute_tasks(self, tasks: list[_Task], workers: int, on_progress: _ProgressCallback | None) -> None:
        # The main thread runs no long kernel itself, so that it can respond to Ctrl+C.
        is_background = threading.current_thread() is not threading.main_thread()
        if (workers == 1 and on_progress is None and is_background) or self.estimate_cost(
            tasks
        ) < _MIN_THREADED_COST_NS:
            for task in tasks:
                self._simulate_task(task, self._stop)
                self._accumulate_task(task)
            return
        # A thread holds about four copies of a subject's state, which dominates the memory of a very large network.
        max_workers = limits.MAX_MEMORY_BYTES // (4 * max(group.naive_state.nbytes for group in self.simulators) or 1)
        self._execute_in_threads(tasks, max(1, min(workers, len(tasks), max_workers)), on_progress)

    def build_results(self, statistics: Iterable[RunningStatistics], progress: float) -> Results:
        for group_statistics in self.statistics:
            for error in group_statistics.find_errors().values():
                raise error
        groups: tuple[GroupResults, ...] = tuple(entry.build_results(self._experiment.subjects) for entry in statistics)
        return Results(self._experiment, groups, progress, set_count=1).select_set(0)

    def build_partial_results(self, running_tasks: list[_Task]) -> Results:
        visible_statistics, finished_cost, total_cost = [], 0.0, 0.0
        for index, (simulator, statistics) in enumerate(zip(self.simulators, self.statistics, strict=True)):
            running = [
                (task, list(task.outputs)) for task in running_tasks if task.group_index == index and task.outputs
            ]
            total_cost += sum(simulator.phase_costs) * simulator.distinct_subject_count
            finished_cost += sum(simulator.phase_costs) * statistics.count + sum(
                len(task.subjects) * cost * np.mean(~np.isnan(output.measures[..., 0]))
                for task, outputs in running
                for cost, output in zip(simulator.phase_costs, outputs, strict=False)
            )
            if statistics.count:
                visible_statistics.append(statistics)
            elif running:
                # No subject has finished, so the group shows the trials that its first subject has had.
                preview = RunningStatistics(simulator, simulator.columns)
                preview.add_subjects([o._replace(history_by_subject=o.history_by_subject[:1]) for o in running[0][1]])
                visible_statistics.append(preview)
        return self.build_results(visible_statistics, min(0.999, float(finished_cost / total_cost)))

    def _simulate_task(self, task: _Task, stop: Stop) -> None:
        simulator = self.simulators[task.group_index]
        histories = simulator.iter_histories(task.subjects)
        simulator.simulate(task.subjects, histories, task.outputs, self._checkpoints, stop)

    def _accumulate_task(self, task: _Task) -> None:
        self.statistics[task.group_index].add_subjects(task.outputs)
        task.outputs = []

    def _execute_in_threads(self, tasks: list[_Task], workers: int, on_progress: _ProgressCallback | None) -> None:
        queues: list[deque[_Task]] = [deque() for _ in self.simulators]
        for task in tasks:
            queues[task.group_index].append(task)
        next_report_time = time.monotonic() + _PROGRESS_INTERVAL_SECONDS

        def report_progress() -> None:
            nonlocal next_report_time
            if on_progress and (start_time := time.monotonic()) >= next_report_time:
                on_progress(self.build_partial_results([task for queue in queues for task in queue if task.outputs]))
                # Reporting takes at most a tenth of the time, however large the results are.
                interval = max(_PROGRESS_INTERVAL_SECONDS, 9 * (time.monotonic() - start_time))
                next_report_time = time.monotonic() + interval

        with TaskExecutor(workers, stop=self._stop) as executor:
            for index, _ in executor.map_unordered(self._simulate_task, tasks, on_progress and report_progress):
                tasks[index].is_finished = True
                queue = queues[tasks[index].group_index]
                while queue and queue[0].is_finished:
                    self._accumulate_task(queue.popleft())
