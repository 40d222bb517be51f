"""Splits a table of parameter sets into tasks for a TaskExecutor."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddasim.errors import InputError
from ddasim.execution.cancellation import Stop
from ddasim.execution.executor import TaskExecutor
from ddasim.experiment.experiment import Experiment
from ddasim.experiment.queries import Selection
from ddasim.models.contract import Float64Array
from ddasim.simulation.batch import BatchSimulator, Reducer
from ddasim.simulation.run import simulate


class BatchChunk(NamedTuple):
    """The reduced results of consecutive parameter sets. `arrays` is empty if every set failed."""

    sets: range
    arrays: tuple[NDArray[Any], ...]
    errors: dict[int, str]  # by index into the whole table


@dataclass(frozen=True)
class ChunkTask:
    simulator: BatchSimulator
    reduce: Reducer
    sets: range
    values: Float64Array

    def __call__(self, stop: Stop) -> BatchChunk:
        arrays, errors = self.simulator.evaluate(self.values, self.reduce, stop)
        return BatchChunk(self.sets, arrays, {self.sets[index]: message for index, message in errors.items()})


@dataclass(frozen=True)
class ExperimentTask:
    """One run whose experiment no table of values can express. Its chunk has the single set `index`."""

    build_experiment: Callable[[], Experiment]
    keep: Sequence[Selection]
    reduce: Reducer
    index: int

    def __call__(self, stop: Stop) -> BatchChunk:
        sets = range(self.index, self.index + 1)
        try:
            results = simulate(self.build_experiment(), record="named", keep=self.keep, workers=1, stop=stop)
        except InputError as error:
            return BatchChunk(sets, (), {self.index: str(error)})
        return BatchChunk(sets, tuple(map(np.asarray, self.reduce(results))), {})


def iter_chunk_tasks(
    simulator: BatchSimulator, values: Float64Array, reduce: Reducer, worker_count: int
) -> Iterator[ChunkTask]:
    """Yield a short task for each worker, so that results appear at once, and then equal tasks for the other sets."""
    unit = max(1, min(simulator.get_chunk_size(), math.ceil(len(values) / worker_count)))
    unit_count = math.ceil(len(values) / unit)
    short_count = min(worker_count, unit_count)
    remaining_count = unit_count - short_count
    round_count = math.ceil(remaining_count / (worker_count * simulator.get_max_chunk_factor()))
    task_count = min(remaining_count, round_count * worker_count)
    # The larger tasks come first, so that the workers finish together.
    long_sizes = (math.ceil((remaining_count - index) / task_count) for index in range(task_count))
    for start, end in itertools.pairwise(itertools.accumulate([*[1] * short_count, *long_sizes], initial=0)):
        sets = range(start * unit, min(end * unit, len(values)))
        yield ChunkTask(simulator, reduce, sets, values[sets.start : sets.stop])


def iter_batch_chunks(
    executor: TaskExecutor, simulator: BatchSimulator, values: Float64Array, reduce: Reducer
) -> Iterator[BatchChunk]:
    """Evaluate every row of `values` on `executor`, and yield the chunks in order of completion."""
    tasks = iter_chunk_tasks(simulator, values, reduce, executor.worker_count)
    for _, chunk in executor.map_unordered(operator.call, tasks):
        yield chunk
