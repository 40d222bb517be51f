"""Copying one run's state, parameters and trial into and out of its slot in the workspace.

Run lanes have 16 slots, one for each lane. Cluster lanes have one slot. A saved state is the same for both:
[STATE_FIELDS, cluster], then W as cluster lanes store it, then the predictions that a baseline may need.
"""

import numpy as np

from ddasim.design.schedule import Layouts
from ddasim.models.compiling import inlined
from ddasim.models.dda.layout import (
    FIRST_STATE_FIELD,
    STATE_FIELD_COUNT,
    ParameterTables,
    Topology,
    Workspace,
    get_run_scalar,
    get_scalar,
)
from ddasim.models.dda.predictors import IDLE
from ddasim.models.kernels.records import (
    Float32Array,
    get_entry_width,
    load_scalar,
    load_vector,
    store_scalar,
    store_vector,
)
from ddasim.models.kernels.vector import LANES


@inlined
def transfer_state(topology: Topology, workspace: Workspace, slot: int, state: Float32Array, save: bool) -> None:
    """Copy the slot's state to `state` if `save`, and otherwise from it."""
    cluster_count = topology.cluster_count
    for i in range(cluster_count):
        offset = topology.offset[i] + slot
        for field in range(STATE_FIELD_COUNT):
            index = offset + (FIRST_STATE_FIELD + field) * LANES
            _transfer_scalar(workspace.clusters, index, state, field * cluster_count + i, save)
        c = get_scalar(workspace.clusters, offset)
        c.weight_bound, c.role = np.inf, IDLE
    first_weight = (STATE_FIELD_COUNT * cluster_count + LANES - 1) // LANES  # in vectors
    weight_count = (cluster_count + LANES - 1) // LANES * cluster_count
    if get_entry_width(workspace.clusters) == 1:
        for index in range(weight_count):
            if save:
                store_vector(state, first_weight + index, load_vector(workspace.W, index))
            else:
                store_vector(workspace.W, index, load_vector(state, first_weight + index))
    else:
        for j in range(cluster_count):
            for i in range(cluster_count):
                index = (first_weight + j // LANES * cluster_count + i) * LANES + j % LANES
                _transfer_scalar(workspace.W, (j * cluster_count + i) * LANES + slot, state, index, save)
    first_history = (first_weight + weight_count) * LANES
    for index in range(topology.lookback * topology.us_count):
        if save:
            store_scalar(state, first_history + index, workspace.history[slot, index])
        else:
            workspace.history[slot, index] = load_scalar(state, first_history + index)


@inlined
def _transfer_scalar(working: Float32Array, index: int, state: Float32Array, state_index: int, save: bool) -> None:
    if save:
        store_scalar(state, state_index, load_scalar(working, index))
    else:
        store_scalar(working, index, load_scalar(state, state_index))


@inlined
def load_parameters(topology: Topology, workspace: Workspace, slot: int, tables: ParameterTables, row: int) -> None:
    """Give the slot the parameters in `row` of the tables."""
    for field in range(tables.cluster_values.shape[1]):
        for i in range(topology.cluster_count):
            value = tables.cluster_values[row, field, i]
            store_scalar(workspace.clusters, topology.offset[i] + slot + field * LANES, value)
    for field in range(tables.run_values.shape[1]):
        for lane in range(LANES // get_entry_width(workspace.clusters)):
            store_scalar(workspace.runs, field * LANES + slot + lane, tables.run_values[row, field])


@inlined
def reset_clock(workspace: Workspace, slot: int, step_count: int, seed: np.int64) -> None:
    for lane in range(LANES // get_entry_width(workspace.clusters)):
        run = get_run_scalar(workspace.runs, slot + lane)
        run.t, run.step_count = 0, step_count
        workspace.seeds[slot + lane] = seed + lane
        workspace.seeds[LANES + slot + lane] = seed >> 32


@inlined
def load_timing(topology: Topology, workspace: Workspace, slot: int, layouts: Layouts, row: int) -> None:
    """Give each of the slot's clusters its stimulus's onset, duration, start and intensity in a trial."""
    first_context = topology.us_count + topology.cue_count
    for s in range(topology.stimulus_count):
        onset, duration, start, intensity = 0, 0, 0, 1.0
        if s < topology.us_count:
            onset = start = layouts.onset[row, s]
            duration, intensity = layouts.duration[row, s] * layouts.delivered[row, s], layouts.intensity[row, s]
        elif s < first_context:
            onset, duration = layouts.onset[row, s], layouts.duration[row, s]
            start = onset if duration else -1
        elif s < topology.named_count:
            duration = topology.cluster_count * (s - first_context == layouts.context[row])
        else:
            start, end = -1, 0
            for member in range(2):
                cue = topology.pairs[2 * (s - topology.named_count) + member]
                cue_onset, cue_duration = layouts.onset[row, cue], layouts.duration[row, cue]
                if cue_duration:
                    start = cue_onset if start < 0 else min(start, cue_onset)
                    end = max(end, cue_onset + cue_duration)
            onset = max(start, 0)
            duration = end - onset
        for i in range(topology.first[s], topology.end[s]):
            c = get_scalar(workspace.clusters, topology.offset[i] + slot)
            c.onset, c.duration, c.start, c.intensity = onset, duration, start, intensity
