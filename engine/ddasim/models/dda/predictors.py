"""The lists of predictors that a pass over the links visits.

In each step of a run, a predictor has one role. A prediction is summed role by role, and within a role in the order of
the rows. That order depends on the run alone, so both layouts give the same bits, whatever the other lanes hold.
With run lanes a row is listed once for each role that it has in some lane, with factors of 0 in the other lanes.
"""

from ddasim.models.compiling import inlined
from ddasim.models.dda.layout import ROLE_STRIDE, Cluster, Topology, UInt32Array, Workspace, get_block, get_entry
from ddasim.models.kernels.pointers import advance_pointer
from ddasim.models.kernels.records import Float32Array, get_entry_width, get_zero_entry
from ddasim.models.kernels.vector import LANES, Vector, append_lane_indices, get_mask_bits, where

# The roles. A predictor that learns is direct if its d is over 0.1, and otherwise retrieved. An idle one only predicts.
ROLE_COUNT = 3
DIRECT, RETRIEVED, IDLE = range(ROLE_COUNT)
# A predictor does not learn in a step if its gain is at most this. For one whose d is 0, that is its gain times the
# largest h of its run.
MIN_LEARNING_RATE = 1e-10
# ε jumps where P is 0, so even a tiny weight matters if it is the only one into its outcome. Most of such a weight
# comes from the steps in which a cue or a US is present, so those steps have a lower threshold.
MIN_GAIN_WITH_STIMULI = 1e-20
_EVEN_LANES = 0x5555


@inlined
def get_rows(topology: Topology, workspace: Workspace, role: int) -> UInt32Array:
    rows: UInt32Array = advance_pointer(workspace.rows, role * topology.list_capacity)
    return rows


@inlined
def select_role(clusters: Float32Array, role: int) -> Float32Array:
    """Return the table of clusters, displaced so that the fields from `out` to `gain_r` are those of `role`."""
    table: Float32Array = advance_pointer(clusters, role * ROLE_STRIDE if _has_own_fields(clusters, role) else 0)
    return table


@inlined
def _has_own_fields(clusters: Float32Array, role: int) -> bool:
    """With cluster lanes a row has one role, so the two learning roles share the original fields, unmasked."""
    return bool(get_entry_width(clusters) > 1 or role == IDLE)


@inlined
def compute_stimulus_margin(c: Cluster) -> Vector:
    """Return a number that is positive for the present clusters of a cue or a US."""
    return c.d - c.presence_threshold - c.is_context


@inlined
def compute_min_gains(max_h: Vector, max_stimulus_margin: Vector) -> tuple[Vector, Vector]:
    """Return a run's thresholds of learning, for d > 0 and for d = 0."""
    has_stimulus = max_stimulus_margin > 0
    return (
        where(has_stimulus, MIN_GAIN_WITH_STIMULI, MIN_LEARNING_RATE),
        where(has_stimulus, MIN_GAIN_WITH_STIMULI, MIN_LEARNING_RATE / max_h),
    )


@inlined
def assign_roles(c: Cluster, gain: Vector, min_gains: tuple[Vector, Vector]) -> None:
    """`gain` is the larger of the gains toward a US and toward other outcomes."""
    is_learning = gain > where(c.d > 0, min_gains[0], min_gains[1])
    c.role = where(is_learning, where(c.d > 0.1, DIRECT, RETRIEVED), IDLE)


@inlined
def store_gains(clusters: Float32Array, b: int, gain_n: Vector, gain_r: Vector) -> None:
    roles = get_block(clusters, b).role
    for role in range(IDLE):
        c = get_block(select_role(clusters, role), b)
        c.gain_n, c.gain_r = _mask_lanes(clusters, roles, role, gain_n), _mask_lanes(clusters, roles, role, gain_r)


@inlined
def store_outputs(clusters: Float32Array, b: int, out: Vector, out_to_us: Vector) -> None:
    roles = get_block(clusters, b).role
    for role in range(ROLE_COUNT):
        c = get_block(select_role(clusters, role), b)
        c.out, c.out_to_us = _mask_lanes(clusters, roles, role, out), _mask_lanes(clusters, roles, role, out_to_us)


@inlined
def _mask_lanes(clusters: Float32Array, roles: Vector, role: int, value: Vector) -> Vector:
    return where(roles == role, value, 0.0) if _has_own_fields(clusters, role) else value


@inlined
def list_learning_rows(topology: Topology, workspace: Workspace) -> None:
    """List the direct and the retrieved rows, and divide the first into segments that share their outcome errors."""
    direct_rows, retrieved_rows = get_rows(topology, workspace, DIRECT), get_rows(topology, workspace, RETRIEVED)
    direct_count = retrieved_count = segment_count = 0
    for b in range(topology.block_count):
        roles = get_block(workspace.clusters, b).role
        is_direct, is_retrieved = get_mask_bits(roles == DIRECT), get_mask_bits(roles == RETRIEVED)
        direct_count = _append_rows(workspace.clusters, direct_rows, direct_count, b, is_direct)
        retrieved_count = _append_rows(workspace.clusters, retrieved_rows, retrieved_count, b, is_retrieved)
    previous_row, previous_start = 0, get_zero_entry(workspace.clusters)
    for index in range(direct_count):
        row = direct_rows[index]
        start = get_entry(workspace.clusters, topology.offset[row]).direct_start
        workspace.segment_starts[segment_count] = index
        segment_count += (previous_row < topology.us_row_count) | (get_mask_bits(start != previous_start) != 0)
        previous_row, previous_start = row, start
    workspace.segment_starts[segment_count] = direct_count
    workspace.row_counts[DIRECT], workspace.row_counts[RETRIEVED] = direct_count, retrieved_count


@inlined
def list_idle_rows(topology: Topology, workspace: Workspace) -> None:
    """List the first row of each pair of rows that has an idle predictor."""
    rows, count, table = get_rows(topology, workspace, IDLE), 0, select_role(workspace.clusters, IDLE)
    for b in range(0, topology.block_count, 1 if get_entry_width(table) == 1 else 2):
        c = get_block(table, b)
        if get_entry_width(table) == 1:
            bits = get_mask_bits(c.out + c.out_to_us > 0)
            count = _append_rows(table, rows, count, b, (bits | bits >> 1) & _EVEN_LANES)
        else:
            other = get_block(table, b + 1)
            bits = get_mask_bits(c.out + c.out_to_us + other.out + other.out_to_us > 0)
            count = _append_rows(table, rows, count, b, bits)
    workspace.row_counts[IDLE] = count


@inlined
def _append_rows(clusters: Float32Array, rows: UInt32Array, count: int, b: int, lane_bits: int) -> int:
    """Append the rows of block `b` that have a lane in `lane_bits`, and return the new count."""
    if get_entry_width(clusters) == 1:
        new_count: int = append_lane_indices(rows, count, lane_bits, b * LANES)
        return new_count
    rows[count] = b
    return count + bool(lane_bits)
