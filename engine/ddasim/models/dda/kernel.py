"""The DDA kernel, which takes runs through one phase.

Each slot of the workspace holds one run and has its own clock, so the slots can be in different steps of trials of
different lengths. All slots step together until one of them ends a trial. A slot that ends its run takes the next one.
"""

import numpy as np
from numpy.typing import NDArray

from ddasim.design.schedule import Layouts, Schedule
from ddasim.models.compiling import inlined, kernel
from ddasim.models.contract import Float64Array, StopFlag
from ddasim.models.dda import equations
from ddasim.models.dda.layout import (
    ExtraMeasures,
    Options,
    ParameterTables,
    Topology,
    Workspace,
    get_block,
    get_entry,
    get_run_block,
)
from ddasim.models.dda.links import learn_and_predict
from ddasim.models.dda.measures import compute_standard_measures, record_extra_measures
from ddasim.models.dda.slots import load_parameters, load_timing, reset_clock, transfer_state
from ddasim.models.dda.step import begin_step, clear_pending_learning, finish_step
from ddasim.models.kernels.pointers import convert_to_pointers
from ddasim.models.kernels.records import Float32Array, get_entry_width, get_zero_entry, load_scalar, store_entry
from ddasim.models.kernels.response_window import record_prediction, record_responses

# The progress of the run in a slot. All fields begin at -1, and `run` returns to -1 when the slot is idle.
SLOT_DTYPE = np.dtype(
    [(name, np.int64) for name in ("run", "trial", "layout_row", "parameter_row", "t", "step_count")], align=True
)
_NO_LIMIT = 2**62


@kernel
def run_phase(
    topology_arrays: Topology,
    options: Options,
    tables: ParameterTables,
    workspace_arrays: Workspace,
    extras: ExtraMeasures | None,
    schedule: Schedule,
    runs: NDArray[np.intp],
    states: Float32Array,
    out: Float64Array,
    stop: StopFlag,
) -> None:
    """Advance the states of `runs` through a schedule of at least one trial, and fill `out[run, trial]`.

    It is compiled separately for each layout, and for `extras` of None.
    """
    topology, workspace = convert_to_pointers(topology_arrays), convert_to_pointers(workspace_arrays)
    layouts, slots, us_count = schedule.layouts, workspace.slots, topology.us_count
    slot_count, next_run = get_entry_width(workspace.clusters), 0
    while True:
        step_count = _NO_LIMIT
        for index in range(slot_count):
            slot = slots[index]
            if slot.t == slot.step_count:
                next_run = _begin_next_trial(topology, tables, workspace, schedule, runs, states, index, next_run)
            if slot.run >= 0:
                step_count = min(step_count, slot.step_count - slot.t)
        if step_count == _NO_LIMIT:
            return
        for b in range(topology.block_count):
            equations.set_trial_constants(get_block(workspace.clusters, b), get_run_block(workspace.runs, 0))

        # The last iteration is a flush: it only applies the pending line 7.
        for step in range(step_count + 1):
            if stop[0]:
                return
            is_flush = step == step_count
            if not is_flush:
                begin_step(topology, options, workspace)
            learn_and_predict(topology, options, workspace, is_flush, step % 2 == 1)
            if is_flush:
                break
            finish_step(topology, options, workspace, extras is not None)
            _store_predictions(topology, workspace, step)
            if extras is not None:
                record_extra_measures(topology, options, workspace, extras, layouts, slots[0], step + 1, out, False)

        clear_pending_learning(topology, workspace)
        _advance_slots(topology, workspace, layouts, step_count)
        if extras is not None:
            record_extra_measures(topology, options, workspace, extras, layouts, slots[0], step_count, out, True)
        column_count = min(out.shape[2], len(workspace_arrays.measures))
        if column_count > us_count:
            compute_standard_measures(topology, workspace)
        for index in range(slot_count):
            slot = slots[index]
            if slot.run >= 0 and slot.t == slot.step_count:
                trial_out = out[slot.run, slot.trial]
                history = workspace.history[index]
                record_responses(history, topology.lookback, us_count, layouts, slot.layout_row, trial_out)
                for column in range(us_count, column_count):
                    trial_out[column] = load_scalar(workspace.measures, column * slot_count + index)


@inlined
def _begin_next_trial(
    topology: Topology,
    tables: ParameterTables,
    workspace: Workspace,
    schedule: Schedule,
    runs: NDArray[np.intp],
    states: Float32Array,
    index: int,
    next_run: int,
) -> int:
    """Move slot `index` to its run's next trial, or else to `runs[next_run]`. Return the new `next_run`."""
    slot, layouts = workspace.slots[index], schedule.layouts
    run, trial = slot.run, slot.trial + 1
    is_finished = run < 0 or trial == schedule.order.shape[1]
    # A probe is undone by loading the state that was saved before it.
    was_probe = run >= 0 and layouts.probe[slot.layout_row]
    if run >= 0 and not was_probe and (is_finished or layouts.probe[schedule.order[run, trial]]):
        transfer_state(topology, workspace, index, states[run], True)
    if is_finished:
        if next_run == len(runs):
            slot.run = -1
            return next_run
        run, trial = runs[next_run], 0
        next_run += 1
    if is_finished or was_probe:
        transfer_state(topology, workspace, index, states[run], False)
    layout_row = schedule.order[run, trial]
    parameter_row = tables.first_rows[layouts.kind[layout_row]] + schedule.sets[run]
    if parameter_row != slot.parameter_row:
        load_parameters(topology, workspace, index, tables, parameter_row)
    if layout_row != slot.layout_row:
        load_timing(topology, workspace, index, layouts, layout_row)
    reset_clock(workspace, index, layouts.steps[layout_row], np.int64(schedule.noise[run, trial]))
    slot.run, slot.trial, slot.layout_row, slot.parameter_row = run, trial, layout_row, parameter_row
    slot.t, slot.step_count = 0, layouts.steps[layout_row]
    return next_run


@inlined
def _store_predictions(topology: Topology, workspace: Workspace, step: int) -> None:
    for us in range(topology.us_count):
        total = get_zero_entry(workspace.clusters)
        for i in range(topology.first[us], topology.end[us]):
            total += get_entry(workspace.clusters, topology.offset[i]).P
        store_entry(workspace.predictions, step * topology.us_count + us, total * topology.inverse_K[us])


@inlined
def _advance_slots(topology: Topology, workspace: Workspace, layouts: Layouts, step_count: int) -> None:
    """Add `step_count` steps to each slot's clock, and to its history those predictions that a response can need."""
    slot_count, us_count = get_entry_width(workspace.clusters), topology.us_count
    for index in range(slot_count):
        slot, history = workspace.slots[index], workspace.history[index]
        if slot.run < 0:
            continue
        end = slot.step_count if topology.lookback else layouts.window_end[slot.layout_row]
        for step in range(min(step_count, end - slot.t)):
            for us in range(us_count):
                prediction = load_scalar(workspace.predictions, (step * us_count + us) * slot_count + index)
                record_prediction(history, topology.lookback, us_count, slot.t + step + 1, us, prediction)
        slot.t += step_count
