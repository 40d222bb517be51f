"""DDA's `Network`, which chooses a memory layout for each set of runs and calls the kernel."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ddasim import limits
from ddasim.design.plan import GroupPlan, PhasePlan
from ddasim.design.schedule import Schedule
from ddasim.errors import InputError
from ddasim.models.contract import Column, Float64Array, Network, StopFlag, Trace
from ddasim.models.dda.cost_model import CostModel
from ddasim.models.dda.declaration import MECHANISMS
from ddasim.models.dda.kernel import run_phase
from ddasim.models.dda.layout import BLOCK_SIZE, ExtraMeasures, Options, ParameterTables, Topology
from ddasim.models.dda.measures import EXTRA_MEASURES, OptionalColumns, list_standard_columns
from ddasim.models.dda.tables import TableBuilder, allocate_workspace, count_vectors
from ddasim.models.dda.tracing import build_trace, list_trace_columns
from ddasim.models.kernels.records import Float32Array
from ddasim.models.kernels.vector import LANES


class DdaNetwork(Network):
    applies_response_rule = True

    def __init__(self, group: GroupPlan) -> None:
        self._group, self._builder = group, TableBuilder(group)
        switches = {key: bool(group.values[key]) for key in MECHANISMS}
        self._options = Options(**switches, draw_count=self._builder.draw_count)
        self._topologies: dict[int, Topology] = {}
        self._parameter_values: dict[tuple[bytes, ...], tuple[Float32Array, Float32Array]] = {}
        self._standard_column_count = len(columns := list_standard_columns(group.stimuli))
        self.columns = columns
        self.optional_columns = OptionalColumns(group.stimuli, self._builder.structure.names)
        self.noisy = self._options.draw_count > 0
        self.cost_model = CostModel(self._builder.cluster_count, self._options.draw_count)
        self.step_cost, self.preferred_run_count = self.cost_model.estimate_best_layout(group)

    def add_columns(self, columns: Sequence[Column]) -> None:
        super().add_columns(columns)
        if columns:
            self.step_cost, self.preferred_run_count = self.cost_model.estimate_run_cost(), 1

    def naive_state(self) -> Float32Array:
        states = self._builder.build_initial_states()
        return states[0] if len(states) == 1 else states

    def run(
        self, phase: PhasePlan, schedule: Schedule, states: Float32Array, out: Float64Array, stop: StopFlag
    ) -> None:
        self._builder.get_state_field(states, "P")[:] = 0
        if not schedule.order.size:
            return
        extra_columns = self.columns[self._standard_column_count : out.shape[2]]
        if extra_columns:
            vector_runs, single_runs = np.arange(0), np.arange(len(states))
        else:
            vector_runs, single_runs = self.cost_model.partition_runs(schedule, phase.has_variable_times)
        if len(vector_runs):
            self._call_kernel(LANES, phase, None, schedule, vector_runs, states, out, stop)
        if len(single_runs):
            extras = self._build_extras(extra_columns, 0) if extra_columns else None
            self._call_kernel(1, phase, extras, schedule, single_runs, states, out, stop)

    def trace(
        self, phase: PhasePlan, trial: Schedule, state: Float32Array, source: str | None, target: str | None
    ) -> Trace:
        names, us_names = self._builder.structure.names, self._group.stimuli.uses
        columns = list_trace_columns(names, us_names, source or names[len(us_names)], target or us_names[0])
        extras = self._build_extras(columns, int(trial.layouts.steps[trial.order[0, 0]]))
        out = np.empty((1, 1, self._standard_column_count + len(columns)))
        self._call_kernel(1, phase, extras, trial, np.arange(1), state[None].copy(), out, np.zeros(1, np.uint8))
        owners = tuple(names[owner] for owner in self._builder.owner)
        return build_trace(owners, us_names, self._options, columns, extras, out[0, 0, -len(columns) :])

    def _build_extras(self, columns: Sequence[Column], traced_step_count: int) -> ExtraMeasures:
        table_size = count_vectors(self._builder.cluster_count) * BLOCK_SIZE
        if 8 * traced_step_count * table_size > limits.MAX_MEMORY_BYTES:
            raise InputError("this trial has too many steps and clusters to look inside; shorten its ITI")
        indices = {name: index for index, name in enumerate(self._builder.structure.names)}
        requests = [
            (EXTRA_MEASURES.index(measure), indices[source], indices[target or source])
            for measure, source, target in columns
        ]
        return ExtraMeasures(
            requests=np.array(requests, np.int32).reshape(-1, 3),
            step_values=np.empty((traced_step_count, len(columns))),
            snapshots=np.empty((traced_step_count, table_size), np.float32),
        )

    def _call_kernel(
        self,
        slot_count: int,
        phase: PhasePlan,
        extras: ExtraMeasures | None,
        schedule: Schedule,
        runs: NDArray[np.intp],
        states: Float32Array,
        out: Float64Array,
        stop: StopFlag,
    ) -> None:
        # Threads that race to fill these two caches build equal values.
        if slot_count not in self._topologies:
            self._topologies[slot_count] = self._builder.build_topology(slot_count)
        variants = {values.fingerprint: values for values in phase.type_values}
        if (key := tuple(variants)) not in self._parameter_values:
            self._parameter_values[key] = self._builder.build_parameter_values(list(variants.values()))
        first_rows = [key.index(values.fingerprint) * self._group.set_count for values in phase.type_values]
        tables = ParameterTables(np.array(first_rows, np.int32), *self._parameter_values[key])
        topology = self._topologies[slot_count]
        workspace = allocate_workspace(
            topology, slot_count, int(schedule.layouts.steps.max()), self._standard_column_count
        )
        run_phase(topology, self._options, tables, workspace, extras, schedule, runs, states, out, stop)
