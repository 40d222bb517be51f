"""Deduplication of subjects: those that have had the same trials so far share a history, which is simulated once."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ddasim.design.schedule import Int32Array, Schedule, Scheduler


class PhaseHistories(NamedTuple):
    """The distinct histories of some subjects at the end of one phase."""

    schedule: Schedule  # a run for each history
    parents: Int32Array  # [history]: the history of the previous phase that it continues
    by_subject: Int32Array  # [subject]: its history
    trial_indices: Int32Array  # [history, row]: the index in running order of each row of the results
    digest: bytes  # of `parents` and `schedule`


def iter_histories(schedulers: Sequence[Scheduler], subjects: range, *, are_distinct: bool) -> Iterator[PhaseHistories]:
    """Yield each phase's histories. With `are_distinct`, subjects differ in their parameters and share none."""
    identity = np.arange(len(subjects), dtype=np.int32)
    by_subject = identity if are_distinct else np.zeros_like(identity)
    for scheduler in schedulers:
        parents = by_subject
        if (parent_count := parents.max() + 1) == len(subjects) or scheduler.noisy:
            schedule, by_subject = scheduler.generate_schedule(subjects), identity
        elif scheduler.max_schedule_count == 1:
            parents = identity[:parent_count]
            schedule = scheduler.generate_schedule(range(len(parents)))
        else:
            schedule = scheduler.generate_schedule(subjects)
            keys = np.column_stack([parents, schedule.order])
            rows = keys.view(f"V{keys[0].nbytes}").ravel()
            _, representatives, inverse = np.unique(rows, return_index=True, return_inverse=True)
            schedule, parents = schedule.select_runs(representatives), parents[representatives]
            by_subject = inverse.astype(np.int32)
        layouts = schedule.layouts if scheduler.phase.has_variable_times else ()
        arrays: tuple[Any, ...] = (parents, schedule.order, *([schedule.noise] if scheduler.noisy else []), *layouts)
        digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()
        # numpy sorts 16-bit integers by radix, which is much faster.
        type_indices = schedule.layouts.kind.astype(np.int16).take(schedule.order)
        trial_indices = np.argsort(type_indices, axis=1, kind="stable").astype(np.int32)
        yield PhaseHistories(schedule, parents, by_subject, trial_indices, digest)
