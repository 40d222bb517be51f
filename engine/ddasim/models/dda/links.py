"""The pass over all links, where a run spends most of its time: line 7's weight change, then line 4's prediction.

A row or block is skipped only if it would add exactly 0 in every lane.
"""

from typing import NamedTuple

from ddasim.models.compiling import inlined
from ddasim.models.dda import equations
from ddasim.models.dda.equations import MAX_WEIGHT, OutcomeTerms
from ddasim.models.dda.layout import (
    BLOCK_SIZE,
    Cluster,
    Options,
    Topology,
    UInt32Array,
    Workspace,
    get_block,
    get_entry,
    get_run_block,
)
from ddasim.models.dda.predictors import DIRECT, IDLE, RETRIEVED, get_rows, select_role
from ddasim.models.kernels.pointers import advance_pointer, prefetch
from ddasim.models.kernels.records import Float32Array, get_entry_width, load_vector, store_vector
from ddasim.models.kernels.vector import LANES, Mask, Vector, broadcast, fma, get_mask_bits, maximum, minimum, where

# Prefetching gains once the weights outgrow a typical L3 cache, and loses before that.
_MIN_PREFETCHED_CLUSTERS = 1200


class _Links(NamedTuple):
    """The links into one block."""

    W: Float32Array
    kappa: Float32Array
    kappa_offset: UInt32Array
    offset: UInt32Array
    clusters: Float32Array
    factors: Float32Array  # `clusters`, displaced so that `out` and `gain_n` are those toward this block
    is_us: Mask
    prefetch_distance: int  # to the weights of the block that is visited next


@inlined
def learn_and_predict(
    topology: Topology, options: Options, workspace: Workspace, is_flush: bool, reverse: bool
) -> None:
    """Apply the pending line 7 to every link, and sum line 4's prediction from the new weights.

    With `is_flush`, only the runs that have ended their trial learn, and nothing is predicted.
    `reverse` visits the blocks from the last. Alternating it begins each pass with weights that are still in the cache.
    """
    run, has_run_lanes = get_run_block(workspace.runs, 0), get_entry_width(workspace.clusters) > 1
    has_learning_rows = workspace.row_counts[DIRECT] + workspace.row_counts[RETRIEVED] > 0
    block_weight_count, is_large = topology.cluster_count * LANES, topology.cluster_count >= _MIN_PREFETCHED_CLUSTERS
    for index in range(topology.block_count):
        b = topology.block_count - 1 - index if reverse else index
        j, has_us = get_block(workspace.clusters, b), b < topology.us_block_count
        links = _Links(
            advance_pointer(workspace.W, b * block_weight_count),
            advance_pointer(topology.kappa, b * topology.kappa_stride),
            topology.kappa_offset,
            topology.offset,
            workspace.clusters,
            advance_pointer(workspace.clusters, LANES * (has_us and has_run_lanes)),
            j.is_us > 0,
            (-block_weight_count if reverse else block_weight_count) * is_large,
        )
        # A constant flag gives the many ordinary blocks loops of their own, which have fewer instructions.
        is_general = not has_run_lanes and (has_us or is_large)
        P, h = broadcast(0.0), where(run.t < run.step_count, 0.0, j.h) if is_flush else j.h
        is_updated = has_learning_rows and get_mask_bits(h > 0) != 0
        if is_updated:
            terms = equations.compute_outcome_terms(j, h, run, options)
            # |λ| ≤ 1 bounds the change. The margins cover rounding, so the clip is applied whenever it can bind.
            j.weight_bound = fma(run.max_gain, fma(1.01, h, abs(terms.intercept)), j.weight_bound + 1e-6)
            if is_general:
                P = _update_block(topology, workspace, links, terms, True)
            else:
                P = _update_block(topology, workspace, links, terms, False)
        elif not get_mask_bits(j.weight_bound + abs(j.P) > 0):
            continue  # every weight is 0, so P stays 0
        if get_mask_bits(j.weight_bound > MAX_WEIGHT):
            j.weight_bound, is_updated = _clip_weights(links.W, topology.cluster_count), False
        if is_flush:
            continue
        if is_general:
            j.P = _complete_prediction(topology, workspace, links, P, is_updated, True)
        else:
            j.P = _complete_prediction(topology, workspace, links, P, is_updated, False)


@inlined
def _update_block(
    topology: Topology, workspace: Workspace, links: _Links, terms: OutcomeTerms, is_general: bool
) -> Vector:
    """Apply line 7 to `links`, and return the prediction of the predictors that learn.

    With `is_general`, some lanes may hold a US, and weights are prefetched.
    """
    P, rows, segment, start = broadcast(0.0), get_rows(topology, workspace, DIRECT), 1, 0
    while start < workspace.row_counts[DIRECT]:
        end = workspace.segment_starts[segment]
        first = _get_predictor(links, links.clusters, rows[start])
        error = equations.compute_direct_error(first, rows[start] < topology.us_row_count, terms)
        for index in range(start, end):
            P = _update_row(P, links, rows[index], DIRECT, error, is_general)
        segment, start = segment + 1, end
    rows = get_rows(topology, workspace, RETRIEVED)
    for index in range(workspace.row_counts[RETRIEVED]):
        i = _get_predictor(links, links.clusters, rows[index])
        error = equations.compute_undiscounted_error(i.x, i.v, terms)
        P = _update_row(P, links, rows[index], RETRIEVED, error, is_general)
    return P


@inlined
def _update_row(P: Vector, links: _Links, row: int, role: int, error: Vector, is_general: bool) -> Vector:
    """Apply Eq. 10 to the links from one predictor, where `error` is h·(λ − P[j]), and add its prediction to `P`."""
    i = _get_factors(links, row, role)
    gain = where(links.is_us, i.gain_r, i.gain_n) if is_general else broadcast(i.gain_n)
    if get_entry_width(links.clusters) == 1:
        kappa = load_vector(advance_pointer(links.kappa, links.kappa_offset[row]), 0)
    else:
        kappa = broadcast(links.kappa[row])
    weight = fma(gain * kappa, error, load_vector(links.W, row))
    P = _add_prediction(P, links, row, i, weight, is_general)
    store_vector(links.W, row, weight)
    return P


@inlined
def _complete_prediction(
    topology: Topology, workspace: Workspace, links: _Links, P: Vector, is_partial_sum: bool, is_general: bool
) -> Vector:
    """Return line 4's sum. `P` is that over the predictors that learn if `is_partial_sum`, and is otherwise ignored."""
    if not is_partial_sum:
        P = broadcast(0.0)
        for role in range(IDLE):
            rows = get_rows(topology, workspace, role)
            for index in range(workspace.row_counts[role]):
                row, i = rows[index], _get_factors(links, rows[index], role)
                P = _add_prediction(P, links, row, i, load_vector(links.W, row), is_general)
    # Even and odd rows have separate sums, so that their additions can overlap.
    rows, table, odd_P = get_rows(topology, workspace, IDLE), select_role(links.factors, IDLE), broadcast(0.0)
    row_stride = 1 if get_entry_width(table) == 1 else BLOCK_SIZE
    for index in range(workspace.row_counts[IDLE]):
        row = rows[index]
        even, odd = _get_predictor(links, table, row), _get_predictor(links, advance_pointer(table, row_stride), row)
        P = _add_prediction(P, links, row, even, load_vector(links.W, row), is_general)
        odd_P = _add_prediction(odd_P, links, row + 1, odd, load_vector(links.W, row + 1), is_general)
    return P + odd_P


@inlined
def _add_prediction(P: Vector, links: _Links, row: int, i: Cluster, weight: Vector, is_general: bool) -> Vector:
    """Add one predictor's term of Eq. 4 to `P`."""
    if is_general:
        prefetch(advance_pointer(links.W, row * LANES + links.prefetch_distance))
    return fma(weight, where(links.is_us, i.out_to_us, i.out) if is_general else broadcast(i.out), P)


@inlined
def _get_predictor(links: _Links, table: Float32Array, row: int) -> Cluster:
    predictor: Cluster = get_entry(table, links.offset[row] if get_entry_width(table) == 1 else row * BLOCK_SIZE)
    return predictor


@inlined
def _get_factors(links: _Links, row: int, role: int) -> Cluster:
    """Return a record whose `out` and gains are those of `row` in `role`."""
    return _get_predictor(links, select_role(links.factors, role), row)


@inlined
def _clip_weights(W: Float32Array, count: int) -> Vector:
    """Clip `count` vectors of weights to ±MAX_WEIGHT, and return each lane's largest magnitude."""
    largest = broadcast(0.0)
    for index in range(count):
        weight = minimum(maximum(load_vector(W, index), -MAX_WEIGHT), MAX_WEIGHT)
        store_vector(W, index, weight)
        largest = maximum(largest, abs(weight))
    return largest
