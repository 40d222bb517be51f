"""The data structures of the DDA kernel.

The kernel has two memory layouts, which give the same bits:

- **Cluster lanes** simulate one run at a time. A block is 16 clusters, and an entry is a scalar.
- **Run lanes** simulate 16 runs at a time. A block is one cluster of all those runs, and an entry is a vector.

In both, a block is the unit of the per-cluster equations and of the outcomes in the pass over the links, and an entry
holds one cluster's or one stimulus's value. The `ndim` of the workspace's entry arrays selects the layout.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddasim.design.schedule import Int32Array
from ddasim.models.contract import Float64Array
from ddasim.models.kernels.records import Float32Array, RecordLayout
from ddasim.models.kernels.vector import LANES, Vector

type UInt32Array = NDArray[np.uint32]


class Cluster:
    """The fields of a cluster, named by the symbols in docs/model.md."""

    # Set from a run's parameters.
    k: Vector
    K: Vector
    n: Vector
    is_context: Vector
    salience: Vector  # σ, before a US's intensity
    rate: Vector  # η, before a US's intensity
    width: Vector  # the denominator of the wave's exponent, before a context's r
    is_us: Vector
    nu: Vector
    excluded_count: Vector  # the x of line 1
    fade_r: Vector
    excess_skew: Vector  # skew − 1

    # Set for each trial.
    onset: Vector
    duration: Vector  # 0 if the stimulus is not presented
    start: Vector
    intensity: Vector  # 1 for all but a US
    wave_onset: Vector  # the step after which d can be above 0
    peak: Vector
    sharpness: Vector
    presence_threshold: Vector
    retrieval_deadline: Vector  # the step before which retrieval alone can make a US present
    engagement_onset: Vector  # the step after which g is at least 1
    sigma: Vector
    eta_sigma: Vector
    direct_start: Vector  # the start in the runs that present the stimulus, and 0 in the others

    # The state that carries over trials and phases.
    P: Vector
    R: Vector
    A: Vector
    E: Vector
    alpha_r: Vector
    alpha_n: Vector
    Mr: Vector
    Mn: Vector
    Sr: Vector
    Sn: Vector
    previous_duration: Vector

    d: Vector
    weight_bound: Vector  # an upper bound on |W| over the links into this cluster

    # Stored only if extra measures are recorded.
    y: Vector
    epsilon: Vector
    p: Vector

    # The factors of line 7, pending until the next pass over the links, and those of line 4.
    role: Vector  # see predictors.py
    h: Vector  # as an outcome: σ·A·ε
    x: Vector
    v: Vector  # 1 / (x + 0.001)
    # In each of these two pairs, the field toward a US directly follows the one toward other outcomes.
    out: Vector
    out_to_us: Vector
    gain_n: Vector  # as a predictor of a neutral outcome: η·σ·A·p·|y − P|·αn
    gain_r: Vector  # as a predictor of a US, with αr

    # The copies of those four that `predictors.select_role` selects. Each is 0 in the lanes that have another role.
    retrieved_out: Vector
    retrieved_out_to_us: Vector
    retrieved_gain_n: Vector
    retrieved_gain_r: Vector
    idle_out: Vector
    idle_out_to_us: Vector


class Run:
    """The fields that all clusters of a run share. There is one block of them."""

    # Set from the run's parameters.
    theta: Vector
    b: Vector
    z: Vector
    rho_r: Vector
    rho_n: Vector
    fade_n: Vector

    t: Vector  # the current step of the trial, from 1; 0 before the first
    step_count: Vector  # L + ITI
    max_gain: Vector  # over the run's clusters, in the pending line 7


CLUSTER_LAYOUT, RUN_LAYOUT = RecordLayout(Cluster), RecordLayout(Run)
get_block, get_entry, get_scalar = CLUSTER_LAYOUT.get_block, CLUSTER_LAYOUT.get_entry, CLUSTER_LAYOUT.get_scalar
get_run_block, get_run_scalar = RUN_LAYOUT.get_block, RUN_LAYOUT.get_scalar

BLOCK_SIZE = CLUSTER_LAYOUT.block_size
ROLE_STRIDE = (CLUSTER_LAYOUT.fields.index("retrieved_out") - CLUSTER_LAYOUT.fields.index("out")) * LANES
CLUSTER_PARAMETER_FIELDS = CLUSTER_LAYOUT.fields[: CLUSTER_LAYOUT.fields.index("onset")]
RUN_PARAMETER_FIELDS = RUN_LAYOUT.fields[: RUN_LAYOUT.fields.index("t")]
FIRST_STATE_FIELD = CLUSTER_LAYOUT.fields.index("P")
STATE_FIELDS = CLUSTER_LAYOUT.fields[FIRST_STATE_FIELD : CLUSTER_LAYOUT.fields.index("d")]
STATE_FIELD_COUNT = len(STATE_FIELDS)


class Topology(NamedTuple):
    """A network's structure in one layout. Stimuli are in the order: USs, cues, contexts, shared sets."""

    us_count: int
    cue_count: int
    named_count: int  # the stimuli before the shared sets
    stimulus_count: int
    cluster_count: int
    us_row_count: int  # the clusters up to the last of a US
    block_count: int
    us_block_count: int  # the blocks that hold a US's cluster
    named_block_count: int  # the blocks up to the last that holds a named stimulus's cluster
    lookback: int
    list_capacity: int  # of each role's list in `Workspace.rows`
    kappa_stride: int  # from one block of outcomes to the next
    random_stride: int  # the increase of the random counter in each step
    random_offset: UInt32Array  # by block: the random counter of its first element
    first: UInt32Array  # by stimulus: its first cluster
    end: UInt32Array  # by stimulus: one past its last cluster
    offset: UInt32Array  # each row's offset in the table of clusters
    owner: UInt32Array  # each cluster's stimulus
    kappa_offset: UInt32Array  # owner · LANES
    pairs: UInt32Array  # flat [shared set, 2]: its cues
    inverse_K: Float32Array  # by stimulus
    kappa: Float32Array  # flat [block of outcomes, predictor's stimulus, lane]; with run lanes, [outcome, predictor]


class Options(NamedTuple):
    """The mechanism switches, and the sampling of elements."""

    predictor_error: bool
    dynamic_asymptote: bool
    variable_attention: bool
    mediated_learning: bool
    chained_retrieval: bool
    neutral_learning: bool
    eligibility: bool
    draw_count: int  # the largest n if elements are sampled, else 0


class ParameterTables(NamedTuple):
    """A phase's parameters, with a row for each parameter set of each distinct `Values` among its trial types."""

    first_rows: Int32Array  # by trial type: the row of parameter set 0
    cluster_values: Float32Array  # [row, CLUSTER_PARAMETER_FIELDS, cluster]
    run_values: Float32Array  # [row, RUN_PARAMETER_FIELDS]


class Workspace(NamedTuple):
    """The working memory of one call of the kernel. `clusters` and the next four hold entries."""

    clusters: Float32Array
    sums: Float32Array  # scratch, by cluster
    e: Float32Array  # scratch, by stimulus
    kin_e: Float32Array  # by stimulus: the sum of e over its kin
    measures: Float32Array  # by column
    runs: Float32Array
    W: Float32Array  # flat [block of outcomes, row of the predictor, lane]
    history: Float64Array  # [slot, step · US]; a slot holds one run
    seeds: UInt32Array  # flat [low or high word, lane]
    slots: NDArray[np.void]  # of kernel.SLOT_DTYPE

    predictions: Float32Array  # entries, [step · US]: the mean P in the steps since any slot began a trial
    rows: UInt32Array  # flat [role, index]: the predictors that a pass over the links visits
    row_counts: UInt32Array  # by role
    segment_starts: UInt32Array  # indices into the list of direct rows


class ExtraMeasures(NamedTuple):
    """The measures that are recorded on request, which only cluster lanes support."""

    requests: Int32Array  # [request, (index into EXTRA_MEASURES, source stimulus, target stimulus)]
    step_values: Float64Array  # [step, request] to trace a trial; otherwise it has no rows
    snapshots: Float32Array  # [step, the table of clusters], likewise
