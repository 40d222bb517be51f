"""The outcome that a sweep or a sensitivity analysis records for each run."""

import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ddasim.analysis.claims import OUTCOMES, Outcome, judge_sets
from ddasim.analysis.descriptions import describe_quantity
from ddasim.analysis.quantities import estimate_quantity
from ddasim.errors import InputError, format_suggestion
from ddasim.experiment.experiment import Experiment
from ddasim.experiment.queries import Claim, Quantity, Selection
from ddasim.experiment.sweeps import Sweep
from ddasim.models.contract import Float64Array
from ddasim.results import Results
from ddasim.studies.chunks import BatchChunk

NO_OUTCOME = -1
_DIVISION_BY_ZERO = "a ratio divides by 0"
_SELECTION_FIELDS = ("pools", "suppression_maximum", "rating_maximum", "step_seconds")


class RunSummary(NamedTuple):
    """The outcome of one run. `margin` is the smallest difference between a claim's consecutive quantities."""

    means: tuple[float, ...] = ()
    sems: tuple[float, ...] = ()
    margin: float = math.nan
    margin_sem: float = math.nan
    verdict: Outcome | None = None
    error_message: str = ""
    payload: bytes = b""  # compressed output of the sweep's `collect`

    @property
    def collected(self) -> Any:
        """The data that the sweep's `collect` returned for this run."""
        return json.loads(zlib.decompress(self.payload)) if self.payload else None


class SummaryArrays(NamedTuple):
    """The fields of RunSummary for many runs, each with a leading run axis."""

    means: Float64Array
    sems: Float64Array
    margins: Float64Array
    margin_sems: Float64Array
    outcomes: NDArray[np.int8]  # indices into OUTCOMES, or NO_OUTCOME
    error_messages: NDArray[np.object_]
    payloads: NDArray[np.object_]

    @property
    def arrays(self) -> tuple[NDArray[Any], ...]:
        """The fields, with one declared type. The type that mypy infers for them depends on its hash seed."""
        return self

    @classmethod
    def create_empty(cls, run_count: int, quantity_count: int) -> Self:
        return cls(
            np.full((run_count, quantity_count), np.nan),
            np.full((run_count, quantity_count), np.nan),
            np.full(run_count, np.nan),
            np.full(run_count, np.nan),
            np.full(run_count, NO_OUTCOME, np.int8),
            np.full(run_count, "", np.object_),
            np.full(run_count, b"", np.object_),
        )

    @classmethod
    def from_chunk(cls, chunk: BatchChunk, quantity_count: int) -> Self:
        """Unpack a chunk of `Objective.summarize_sets`, merging in the errors of the sets that could not run."""
        summaries = cls.create_empty(len(chunk.sets), quantity_count)
        has_run = np.ones(len(chunk.sets), np.bool_)
        for set_index, message in chunk.errors.items():
            has_run[set_index - chunk.sets.start] = False
            summaries.error_messages[set_index - chunk.sets.start] = message
        for target, source in zip(summaries.arrays, chunk.arrays, strict=False):
            target[has_run] = source[has_run]
        return summaries

    def assign_runs(self, indices: Sequence[int] | NDArray[np.intp], source: SummaryArrays) -> None:
        for target_array, source_array in zip(self.arrays, source.arrays, strict=True):
            target_array[indices] = source_array

    def copy(self) -> SummaryArrays:
        return SummaryArrays._make(array.copy() for array in self.arrays)

    def get_summary(self, index: int) -> RunSummary:
        if message := self.error_messages[index]:
            return RunSummary(error_message=message, payload=self.payloads[index])
        outcome = self.outcomes[index]
        has_verdict = outcome != NO_OUTCOME
        return RunSummary(
            tuple(self.means[index].tolist()),
            tuple(self.sems[index].tolist()),
            float(self.margins[index]) if has_verdict else math.nan,
            float(self.margin_sems[index]) if has_verdict else math.nan,
            OUTCOMES[outcome] if has_verdict else None,
            payload=self.payloads[index],
        )


@dataclass(frozen=True)
class Objective:
    """A claim, or else `standalone_quantities`."""

    claim: Claim | None = None
    standalone_quantities: tuple[Quantity, ...] = ()

    @classmethod
    def from_sweep(cls, experiment: Experiment, sweep: Sweep) -> Objective:
        if sweep.claim is None:
            return cls(None, sweep.quantities)
        if (index := sweep.get_claim_index(experiment.claims)) is not None:
            return cls(experiment.claims[index])
        texts = [claim.says for claim in experiment.claims]
        if count := texts.count(sweep.claim):
            cause = f"is {sweep.claim_occurrence}, but the number of claims with that text is {count}"
            raise InputError(cause, key="claim_occurrence")
        raise InputError(f'there is no claim "{sweep.claim}"{format_suggestion(sweep.claim, texts)}')

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        return self.claim.ascending if self.claim else self.standalone_quantities

    @property
    def labels(self) -> list[str]:
        return [describe_quantity(quantity) for quantity in self.quantities]

    @property
    def selections(self) -> list[Selection]:
        return [selection for quantity in self.quantities for selection in quantity.iter_selections()]

    def summarize_sets(self, results: Results) -> SummaryArrays:
        """Evaluate the objective for every parameter set of `results`. Plain results count as one set."""
        summaries = SummaryArrays.create_empty(results.set_count or 1, len(self.quantities))
        try:
            if self.claim:
                verdicts = judge_sets(results, self.claim)
                if verdicts.error_message:
                    raise InputError(verdicts.error_message)
                summaries.means[:], summaries.sems[:] = verdicts.means, verdicts.sems
                summaries.margins[:], summaries.margin_sems[:] = verdicts.margin, verdicts.margin_sem
                summaries.outcomes[:] = verdicts.outcomes
            for index, quantity in enumerate(self.standalone_quantities):
                summaries.means[:, index], summaries.sems[:, index] = estimate_quantity(results, quantity)
        except InputError as error:
            message, is_invalid = str(error), np.ones(len(summaries.means), np.bool_)
        else:
            message, is_invalid = _DIVISION_BY_ZERO, ~np.isfinite(summaries.means).all(axis=1)
        for array in (summaries.means, summaries.sems, summaries.margins, summaries.margin_sems):
            array[is_invalid] = np.nan
        summaries.outcomes[is_invalid], summaries.error_messages[is_invalid] = NO_OUTCOME, message
        return summaries


def get_claim_name(claims: Sequence[Claim], index: int) -> str:
    """The name by which a figure's panel refers to a claim: its text, or its number if an earlier one has that text."""
    texts = [claim.says for claim in claims]
    return texts[index] if texts.index(texts[index]) == index else str(index + 1)


def strip_analysis_settings(experiment: Experiment) -> Experiment:
    """Return the design with only those document fields that determine the value of a selection."""
    fields = {name: getattr(experiment, name) for name in _SELECTION_FIELDS}
    return Experiment.model_construct(**dict(experiment.design), **fields)


def strip_to_claims(experiment: Experiment) -> Experiment:
    """Return only what determines the verdicts. Views and data could name further measures, which slow a run."""
    return strip_analysis_settings(experiment).model_copy(update={"claims": experiment.claims})


def has_same_analysis_settings(first: Experiment, second: Experiment) -> bool:
    """Whether a selection has the same meaning in both experiments, and a time the same unit."""
    return all(getattr(first, name) == getattr(second, name) for name in _SELECTION_FIELDS)
