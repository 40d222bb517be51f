"""The parts of a time step before and after the pass over the links. Line numbers are those of docs/model.md.

Line 7 only computes its factors. They are applied to each link when the next step's line 4 reads it, or else at the
end of the trial. That takes one pass over the weights in each step instead of two.
Each loop over the blocks is short, so that its values stay in registers and its iterations overlap.
"""

import numpy as np

from ddasim.models.compiling import inlined
from ddasim.models.dda import equations, predictors
from ddasim.models.dda.layout import Cluster, Options, Run, Topology, UInt32Array, Workspace, get_block, get_run_block
from ddasim.models.dda.predictors import IDLE
from ddasim.models.kernels.records import (
    Entry,
    Float32Array,
    get_entry_width,
    get_zero_entry,
    load_entry,
    load_vector,
    store_entry,
    store_vector,
)
from ddasim.models.kernels.vector import (
    LANES,
    Vector,
    broadcast,
    exp2,
    generate_uniform,
    maximum,
    minimum,
    reduce_maximum,
    where,
)

MIN_STIMULUS_ERROR = np.float32(0.05)


@inlined
def begin_step(topology: Topology, options: Options, workspace: Workspace) -> None:
    """Compute what line 4 needs, and each cluster's |y − P| for line 1."""
    run, clusters = get_run_block(workspace.runs, 0), workspace.clusters
    run.t = run.t + 1.0
    for b in range(topology.block_count):
        equations.update_direct_activation(get_block(clusters, b), run)
    for b in range(topology.us_block_count):
        equations.update_presence_threshold(get_block(clusters, b), run)
    theta = run.theta if options.chained_retrieval else broadcast(0.0)
    for b in range(topology.block_count):
        c = get_block(clusters, b)
        error = abs(equations.compute_presence(c) - c.P)  # line 1
        c.R = equations.compute_retrieved_activation(c, run)  # line 3
        out = equations.compute_output(c, theta, equations.compute_activation(c))  # line 4
        predictors.store_outputs(clusters, b, out, equations.compute_output(c, theta, c.A))
        store_vector(workspace.sums, b, error)
    predictors.list_idle_rows(topology, workspace)


@inlined
def finish_step(topology: Topology, options: Options, workspace: Workspace, stores_factors: bool) -> None:
    """Apply the lines that the prediction did not need. `stores_factors` keeps y, ε and p for the extra measures."""
    run, clusters = get_run_block(workspace.runs, 0), workspace.clusters
    er, total_e, q = _compute_stimulus_errors(topology, workspace)  # line 1
    for b in range(topology.block_count):
        c = get_block(clusters, b)
        if get_entry_width(clusters) == 1:
            kin_e = load_vector(workspace.sums, b)
        else:
            kin_e = load_vector(workspace.kin_e, topology.owner[b])
        equations.update_running_errors(c, er, (total_e - kin_e) / maximum(q - c.excluded_count, 1.0))  # line 2
        c.A = equations.compute_activation(c)  # line 3
    for b in range(topology.block_count if options.variable_attention else 0):
        equations.update_attention(get_block(clusters, b), run)  # line 5
    min_gains = _set_outcome_factors(topology, options, workspace, stores_factors)
    _set_predictor_factors(topology, options, workspace, min_gains, stores_factors)
    predictors.list_learning_rows(topology, workspace)


@inlined
def _set_outcome_factors(
    topology: Topology, options: Options, workspace: Workspace, stores_factors: bool
) -> tuple[Vector, Vector]:
    """Apply line 6, set each h, and return each run's thresholds of learning."""
    run, clusters = get_run_block(workspace.runs, 0), workspace.clusters
    max_h = max_margin = broadcast(0.0)
    for b in range(topology.block_count):
        store_vector(workspace.sums, b, equations.update_eligibility(get_block(clusters, b), run, options))
    for b in range(topology.block_count):
        c, epsilon = get_block(clusters, b), exp2(load_vector(workspace.sums, b))
        equations.set_outcome_factor(c, epsilon)
        max_h, max_margin = maximum(c.h, max_h), maximum(predictors.compute_stimulus_margin(c), max_margin)
        if stores_factors:
            c.epsilon = epsilon
    return predictors.compute_min_gains(_reduce_to_runs(clusters, max_h), _reduce_to_runs(clusters, max_margin))


@inlined
def _set_predictor_factors(
    topology: Topology, options: Options, workspace: Workspace, min_gains: tuple[Vector, Vector], stores_factors: bool
) -> None:
    run, clusters, max_gain = get_run_block(workspace.runs, 0), workspace.clusters, broadcast(0.0)
    for b in range(topology.us_block_count):
        equations.update_presence_threshold(get_block(clusters, b), run)
    for b in range(topology.block_count):
        c = get_block(clusters, b)
        p = minimum(equations.get_predictor_activation(c, options), 1.0)
        if options.draw_count:
            offset = topology.random_offset[b]
            p = _sample_elements(c, run, p, options.draw_count, workspace.seeds, topology.random_stride, offset)
        y = equations.compute_presence(c)
        equations.set_asymptote_terms(c, y)
        gain_n, gain_r = equations.compute_gains(c, options, y, p)
        predictors.assign_roles(c, maximum(gain_n, gain_r), min_gains)
        predictors.store_gains(clusters, b, gain_n, gain_r)
        max_gain = maximum(maximum(gain_n, gain_r), max_gain)
        if stores_factors:
            c.y, c.p = y, p
    run.max_gain = _reduce_to_runs(clusters, max_gain)


@inlined
def _reduce_to_runs(clusters: Float32Array, maxima: Vector) -> Vector:
    """Return in each lane the largest of the `maxima` that belong to its run."""
    return broadcast(reduce_maximum(maxima)) if get_entry_width(clusters) == 1 else maxima


@inlined
def clear_pending_learning(topology: Topology, workspace: Workspace) -> None:
    """Mark line 7 as applied in the runs that have ended their trial."""
    run = get_run_block(workspace.runs, 0)
    for b in range(topology.block_count):
        c = get_block(workspace.clusters, b)
        c.h, c.role = where(run.t < run.step_count, c.h, 0.0), where(run.t < run.step_count, c.role, IDLE)
    predictors.list_learning_rows(topology, workspace)


@inlined
def compute_stimulus_mean(topology: Topology, values: Float32Array, s: int) -> Entry:
    """Return the mean of the entries of `values` over the clusters of stimulus `s`."""
    total = get_zero_entry(values)
    for i in range(topology.first[s], topology.end[s]):
        total += load_entry(values, i)
    return total * topology.inverse_K[s]


@inlined
def _compute_stimulus_errors(topology: Topology, workspace: Workspace) -> tuple[Vector, Vector, Vector]:
    """From each cluster's |y − P| in `workspace.sums`, sum e over each stimulus's kin other than a US.

    The sums are in `workspace.kin_e` and, with cluster lanes, by cluster in `workspace.sums`.
    Return er, and the sum and count (q) of the nonzero e of the stimuli other than a US.
    """
    sums, kin_e = workspace.sums, workspace.kin_e
    us_total = us_count = total = q = get_zero_entry(sums)
    for s in range(topology.stimulus_count):
        mean = compute_stimulus_mean(topology, sums, s)
        e, count = where(mean > MIN_STIMULUS_ERROR, mean, 0.0), where(mean > MIN_STIMULUS_ERROR, 1.0, 0.0)
        if s < topology.us_count:
            us_total += e
            us_count += count
            store_entry(kin_e, s, 0.0)
            continue
        total += e
        q += count
        if s < topology.named_count:
            store_entry(workspace.e, s, e)
            store_entry(kin_e, s, e)
        else:
            pair = 2 * (s - topology.named_count)
            cue_a, cue_b = topology.pairs[pair], topology.pairs[pair + 1]
            store_entry(kin_e, s, e + load_entry(workspace.e, cue_a) + load_entry(workspace.e, cue_b))
            store_entry(kin_e, cue_a, load_entry(kin_e, cue_a) + e)
            store_entry(kin_e, cue_b, load_entry(kin_e, cue_b) + e)
    for i in range(topology.cluster_count if get_entry_width(sums) == 1 else 0):
        store_entry(sums, i, load_entry(kin_e, topology.owner[i]))
    return broadcast(us_total / maximum(us_count, 1.0)), broadcast(total), broadcast(q)


@inlined
def _sample_elements(
    c: Cluster, run: Run, p: Vector, draw_count: int, seeds: UInt32Array, stride: int, offset: int
) -> Vector:
    """Return Binomial(n, p) / n."""
    active = broadcast(0.0)
    for element in range(draw_count):
        is_drawn = generate_uniform(seeds, run.t, stride, offset + element * LANES) < p
        active = where(is_drawn & (c.n > element), active + 1.0, active)
    return active / c.n
