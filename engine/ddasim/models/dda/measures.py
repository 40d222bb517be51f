"""DDA's measures: their columns, and the kernel code that computes them in the same order."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ddasim.design.schedule import Layouts
from ddasim.design.stimuli import Stimuli
from ddasim.models.compiling import inlined
from ddasim.models.contract import Column, Float64Array, response_columns
from ddasim.models.dda import equations
from ddasim.models.dda.layout import ExtraMeasures, Options, Topology, Workspace, get_block, get_entry, get_run_block
from ddasim.models.dda.step import compute_stimulus_mean
from ddasim.models.kernels.records import (
    get_zero_entry,
    load_entry,
    load_scalar,
    load_vector,
    store_entry,
    store_vector,
)
from ddasim.models.kernels.vector import LANES, broadcast, fma

# A request names its measure by the index here.
EXTRA_MEASURES = ("weight", "response_part", "outcome_error", "predictor_error")
_WEIGHT, _RESPONSE_PART, _OUTCOME_ERROR, _PREDICTOR_ERROR = range(len(EXTRA_MEASURES))


def list_standard_columns(stimuli: Stimuli) -> tuple[Column, ...]:
    return (
        *response_columns(stimuli.uses),
        *(Column(measure, cue) for cue in stimuli.cues for measure in ("alpha_r", "alpha_n")),
        *(Column("strength", cue, us) for cue in stimuli.cues for us in stimuli.uses),
        *(Column("weight", source, target) for source in stimuli.names for target in stimuli.names),
    )


class OptionalColumns(Sequence[Column]):
    """The columns that are recorded on request. A large network has many, so they are listed on first use."""

    def __init__(self, stimuli: Stimuli, sources: tuple[str, ...]) -> None:
        self._stimuli, self._sources = stimuli, sources

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, index: Any) -> Any:
        return self._columns[index]

    def __iter__(self) -> Iterator[Column]:
        return iter(self._columns)

    @cached_property
    def _columns(self) -> tuple[Column, ...]:
        sources, targets = self._sources, self._stimuli.names
        return (
            *(Column("weight", source, target) for source in sources[len(targets) :] for target in targets),
            *(Column("response_part", source, us) for source in sources for us in self._stimuli.uses),
            *(Column("predictor_error", source) for source in sources),
            *(Column("outcome_error", source, target) for source in sources for target in targets),
        )


@inlined
def compute_standard_measures(topology: Topology, workspace: Workspace) -> None:
    """Fill `workspace.measures`, except for the responses, from the state at the end of a trial."""
    us_count, named_count, measures = topology.us_count, topology.named_count, workspace.measures
    first_strength = us_count + 2 * topology.cue_count
    first_weight = first_strength + topology.cue_count * us_count
    for s in range(topology.stimulus_count):
        target_count = named_count if s < named_count else us_count
        for b in range(topology.named_block_count if s < named_count else topology.us_block_count):
            total = broadcast(0.0)
            for i in range(topology.first[s], topology.end[s]):
                total += load_vector(workspace.W, b * topology.cluster_count + i)
            store_vector(workspace.sums, b, total)
        for target in range(target_count):
            weight = compute_stimulus_mean(topology, workspace.sums, target)
            if s >= named_count:
                for member in range(2):
                    cue = topology.pairs[2 * (s - named_count) + member] - us_count
                    column = first_strength + cue * us_count + target
                    store_entry(measures, column, load_entry(measures, column) + weight)
            else:
                store_entry(measures, first_weight + s * named_count + target, weight)
                if target < us_count <= s < us_count + topology.cue_count:
                    store_entry(measures, first_strength + (s - us_count) * us_count + target, weight)
    for cue in range(topology.cue_count):
        s = us_count + cue
        alpha_r = alpha_n = get_zero_entry(measures)
        for i in range(topology.first[s], topology.end[s]):
            c = get_entry(workspace.clusters, topology.offset[i])
            alpha_r += c.alpha_r
            alpha_n += c.alpha_n
        store_entry(measures, us_count + 2 * cue, alpha_r * topology.inverse_K[s])
        store_entry(measures, us_count + 2 * cue + 1, alpha_n * topology.inverse_K[s])


@inlined
def record_extra_measures(
    topology: Topology,
    options: Options,
    workspace: Workspace,
    extras: ExtraMeasures,
    layouts: Layouts,
    slot: Any,
    t: int,
    out: Float64Array,
    is_trial_end: bool,
) -> None:
    """Record the requested measures after a step, or at the end of the trial. They are the last columns of `out`.

    After a step its line 7 is still pending, so the weights are those that made its prediction.
    """
    start, end = layouts.window_start[slot.layout_row], layouts.window_end[slot.layout_row]
    is_tracing = len(extras.snapshots) > 0 and not is_trial_end
    if is_tracing:
        for index in range(extras.snapshots.shape[1]):
            extras.snapshots[t - 1, index] = load_scalar(workspace.clusters, index)
    for index in range(len(extras.requests)):
        measure, source, target = extras.requests[index, 0], extras.requests[index, 1], extras.requests[index, 2]
        is_recorded = is_trial_end if measure == _WEIGHT else (not is_trial_end and start < t <= end)
        if not (is_recorded or is_tracing):
            continue
        value = _compute_extra_measure(topology, options, workspace, measure, source, target)
        if is_tracing:
            extras.step_values[t - 1, index] = value
        if is_recorded:
            column = out.shape[2] - len(extras.requests) + index
            previous = 0.0 if is_trial_end or t == start + 1 else out[slot.run, slot.trial, column]
            out[slot.run, slot.trial, column] = previous + value / (1 if is_trial_end else end - start)


@inlined
def _compute_extra_measure(
    topology: Topology, options: Options, workspace: Workspace, measure: int, source: int, target: int
) -> float:
    """Return the mean over the target's clusters of a sum or a mean over the source's."""
    for b in range(topology.first[target] // LANES, (topology.end[target] + LANES - 1) // LANES):
        j = get_block(workspace.clusters, b)
        total = abs(j.y - j.P) if measure == _PREDICTOR_ERROR else broadcast(0.0)
        if measure != _PREDICTOR_ERROR:
            terms = equations.compute_outcome_terms(j, broadcast(1.0), get_run_block(workspace.runs, 0), options)
            for row in range(topology.first[source], topology.end[source]):
                i = get_entry(workspace.clusters, topology.offset[row])
                weight = load_vector(workspace.W, b * topology.cluster_count + row)
                if measure == _OUTCOME_ERROR:
                    if i.d > np.float32(0.1):
                        error = equations.compute_direct_error(i, True, terms)
                    else:
                        error = equations.compute_undiscounted_error(i.x, i.v, terms)
                    total = fma(error, topology.inverse_K[source], total)
                else:
                    total += weight * i.out_to_us if measure == _RESPONSE_PART else weight
        store_vector(workspace.sums, b, total)
    mean: float = compute_stimulus_mean(topology, workspace.sums, target)
    return mean
