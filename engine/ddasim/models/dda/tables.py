"""Building the arrays that the DDA kernel takes from a group's plan."""

import itertools
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ddasim.design.parameters import Values
from ddasim.design.plan import GroupPlan
from ddasim.models.contract import Float64Array
from ddasim.models.dda.declaration import compute_eligibility_exponent
from ddasim.models.dda.kernel import SLOT_DTYPE
from ddasim.models.dda.layout import (
    BLOCK_SIZE,
    CLUSTER_LAYOUT,
    CLUSTER_PARAMETER_FIELDS,
    RUN_LAYOUT,
    RUN_PARAMETER_FIELDS,
    STATE_FIELDS,
    Topology,
    Workspace,
)
from ddasim.models.dda.predictors import ROLE_COUNT
from ddasim.models.dda.structure import build_structure
from ddasim.models.kernels.records import Float32Array, allocate_aligned
from ddasim.models.kernels.vector import LANES

KIN_KAPPA = 0.01
_RANDOM_STREAM_SPACING = 0x9E3779B0  # about 2³² divided by the golden ratio, and a multiple of LANES


class TableBuilder:
    """Lays out one group's network.

    The clusters of stimuli that occur in probes alone come last. Their number then affects neither the order of any sum
    nor any random draw in the other trials.
    """

    def __init__(self, group: GroupPlan) -> None:
        self._group, self.structure = group, build_structure(group)
        stimuli, self._K = group.stimuli, np.array(self.structure.K)
        order = np.argsort(self.structure.is_probe_only, kind="stable")
        self.owner = np.repeat(order, self._K[order])
        self._end = np.empty_like(self._K)
        self._end[order] = np.cumsum(self._K[order])
        self.cluster_count = len(self.owner)
        self._is_us = self.owner < len(stimuli.uses)
        self._is_context = (self.owner >= len(stimuli.uses) + len(stimuli.cues)) & (self.owner < len(stimuli.names))
        # A sampled network has one set_size, which is the largest n.
        self.draw_count = int(np.max(group.values["set_size"])) if group.values["sampling"] == "sampled" else 0

    def build_initial_states(self) -> Float32Array:
        """Return [parameter set, state], in the format that slots.py describes."""
        stimuli, values, count = self._group.stimuli, self._group.values, self.cluster_count
        field_count = count_vectors(len(STATE_FIELDS) * count) * LANES
        size = field_count + count_vectors(count) * count * LANES + stimuli.lookback * len(stimuli.uses)
        states = np.zeros((self._group.set_count, size), np.float32)
        alpha_n = self._expand_to_clusters(values, "us_alpha_n", "alpha_n", "context_alpha_n")
        alpha_r = self._expand_to_clusters(values, None, "alpha_r", "context_alpha_r")
        for name, value in {"alpha_r": alpha_r, "alpha_n": alpha_n, "Mr": alpha_r, "Mn": alpha_n}.items():
            self.get_state_field(states, name)[:] = value
        return states

    def get_state_field(self, states: Float32Array, name: str) -> Float32Array:
        """Return a view of one field of `states`, by [run, cluster]."""
        start = STATE_FIELDS.index(name) * self.cluster_count
        return states[:, start : start + self.cluster_count]

    def build_topology(self, slot_count: int) -> Topology:
        """`slot_count` selects the layout: 1 for cluster lanes, or LANES for run lanes."""
        stimuli, pairs, stimulus_count = self._group.stimuli, self.structure.pairs, len(self._K)
        us_count, named_count, block_width = len(stimuli.uses), len(stimuli.names), LANES // slot_count
        block_count = count_vectors(self.cluster_count, block_width)
        kappa = np.ones((stimulus_count, stimulus_count), np.float32)
        np.fill_diagonal(kappa, np.where(np.arange(stimulus_count) < us_count, 0, KIN_KAPPA))
        shared_sets = np.arange(named_count, stimulus_count)[:, None]
        kappa[shared_sets, pairs] = kappa[pairs, shared_sets] = KIN_KAPPA
        predictors = np.arange(stimulus_count) if slot_count == 1 else self.owner
        kappa_by_block = kappa[predictors[:, None], np.resize(self.owner, (block_count, 1, block_width))]
        blocked_kappa = allocate_aligned(kappa_by_block.size)
        blocked_kappa[:] = kappa_by_block.ravel()
        # The random counter is the flat index [step, vector of clusters, element, lane]. Clusters that occur in probes
        # alone can lie past the end of that array, and wrap around into streams of their own.
        vector_count = count_vectors(int(self._K[~np.array(self.structure.is_probe_only)].sum())) or 1
        vector, lane = np.divmod(np.arange(block_count) * block_width, LANES)
        random_offset = (
            vector % vector_count * self.draw_count * LANES + vector // vector_count * _RANDOM_STREAM_SPACING
        )
        rows = np.arange(self.cluster_count, dtype=np.uint32)
        return Topology(
            us_count=us_count,
            cue_count=len(stimuli.cues),
            named_count=named_count,
            stimulus_count=stimulus_count,
            cluster_count=self.cluster_count,
            us_row_count=int(self._end[:us_count].max()),
            block_count=block_count,
            us_block_count=count_vectors(int(self._end[:us_count].max()), block_width),
            named_block_count=count_vectors(int(self._end[:named_count].max()), block_width),
            lookback=stimuli.lookback,
            list_capacity=self.cluster_count + LANES,
            kappa_stride=kappa_by_block[0].size,
            random_stride=vector_count * self.draw_count * LANES,
            random_offset=(random_offset + lane).astype(np.uint32),
            first=(self._end - self._K).astype(np.uint32),
            end=self._end.astype(np.uint32),
            offset=CLUSTER_LAYOUT.compute_offsets(self.cluster_count) if slot_count == 1 else rows * BLOCK_SIZE,
            owner=self.owner.astype(np.uint32),
            kappa_offset=self.owner.astype(np.uint32) * LANES,
            pairs=pairs.astype(np.uint32).ravel(),
            inverse_K=np.reciprocal(self._K.astype(np.float32)),
            kappa=blocked_kappa,
        )

    def build_parameter_values(self, variants: Sequence[Values]) -> tuple[Float32Array, Float32Array]:
        """Return the `cluster_values` and `run_values` of `ParameterTables`."""
        cluster_values = np.empty((len(variants), *self._group_cluster_values.shape), np.float32)
        cluster_values[:] = self._group_cluster_values
        run_values = np.empty((len(variants), self._group.set_count, len(RUN_PARAMETER_FIELDS)), np.float32)
        for index, values in enumerate(variants):
            salience = self._expand_to_clusters(values, "us_salience", "salience", "context_salience")
            context_alpha_r = self._group_cluster_values[:, CLUSTER_PARAMETER_FIELDS.index("nu")]
            cluster_fields = {
                "salience": np.where(self._is_context, 5 * salience / self._K[self.owner], salience),
                "nu": np.where(self._is_context, context_alpha_r, salience),
            }
            for name, value in cluster_fields.items():
                cluster_values[index, :, CLUSTER_PARAMETER_FIELDS.index(name)] = value
            run_fields = {key: values[key] for key in ("theta", "rho_r", "rho_n", "fade_n")} | {
                "b": values["backward_discount"],
                "z": compute_eligibility_exponent(values["eligibility_discount"]),
            }
            for field, name in enumerate(RUN_PARAMETER_FIELDS):
                run_values[index, :, field] = run_fields[name]
        return cluster_values.reshape(-1, *cluster_values.shape[2:]), run_values.reshape(-1, len(RUN_PARAMETER_FIELDS))

    @cached_property
    def _group_cluster_values(self) -> Float32Array:
        """[parameter set, field, cluster]. Each phase replaces the saliences, and ν except for a context's."""
        values, is_us, is_context = self._group.values, self._is_us, self._is_context

        def get_column(key: str) -> Float64Array:
            return values.get_by_set(key)[:, None]

        K, fraction = self._K[self.owner], self.structure.fraction[:, self.owner]
        k = np.arange(self.cluster_count) - self._end[self.owner] + K
        cue_width = (k + 1) * get_column("cv") * get_column("wave_constant") ** 2
        fields = {
            "k": k,
            "K": K,
            # The tolerance keeps 10·(1 − 2·0.4) at 2.
            "n": np.where(is_context, 1, np.maximum(1, np.floor(get_column("set_size") * fraction + 1e-9))),
            "is_context": is_context,
            "salience": 0,
            "rate": np.where(is_us, 0.1, fraction) / K,
            "width": 2 * np.where(is_us, (k + 9) * get_column("us_cv"), cue_width),
            "is_us": is_us,
            "nu": self._expand_to_clusters(values, None, None, "context_alpha_r"),
            "excluded_count": np.where(is_us, 0, np.where(is_context, 1, 1 + len(self.structure.pairs))),
            "fade_r": np.where(is_context, get_column("fade_context"), get_column("fade_r")),
            "excess_skew": np.where(is_us, 0, get_column("skew")) - 1,
        }
        table = np.empty((self._group.set_count, len(fields), self.cluster_count), np.float32)
        for index, name in enumerate(CLUSTER_PARAMETER_FIELDS):
            table[:, index] = fields[name]
        return table

    def _expand_to_clusters(
        self, values: Values, us_key: str | None, cue_key: str | None, context_key: str
    ) -> Float64Array:
        """Return [parameter set, cluster] from a key for each kind of stimulus. A shared set has its cues' mean."""
        stimuli = self._group.stimuli
        keys = [us_key] * len(stimuli.uses) + [cue_key] * len(stimuli.cues) + [context_key] * len(stimuli.contexts)
        table = np.zeros((len(self._K), self._group.set_count))
        for index, (key, name) in enumerate(zip(keys, stimuli.names, strict=True)):
            if key:
                table[index] = values.of(key, name)
        table[len(keys) :] = table[self.structure.pairs].sum(axis=1) / 2
        return table[self.owner].T


def allocate_workspace(topology: Topology, slot_count: int, max_step_count: int, column_count: int) -> Workspace:
    # The last pair of rows can extend one past the last cluster.
    sizes = {
        "clusters": (topology.block_count + 1) * BLOCK_SIZE,
        "sums": topology.block_count * LANES,
        "e": topology.named_count * slot_count,
        "kin_e": topology.stimulus_count * slot_count,
        "measures": column_count * slot_count,
        "predictions": max_step_count * topology.us_count * slot_count,
        "runs": RUN_LAYOUT.block_size,
        "W": (topology.block_count * topology.cluster_count + 1) * LANES,
    }
    starts = list(itertools.accumulate((count_vectors(size) * LANES for size in sizes.values()), initial=0))
    buffer, shape = allocate_aligned(starts.pop()), (-1,) if slot_count == 1 else (-1, LANES)
    return Workspace(
        **{name: buffer[start : start + sizes[name]].reshape(shape) for name, start in zip(sizes, starts, strict=True)},
        history=np.zeros((slot_count, (topology.lookback + max_step_count) * topology.us_count)),
        slots=np.full(slot_count, -1, SLOT_DTYPE),
        seeds=np.zeros(2 * LANES, np.uint32),
        rows=np.zeros(ROLE_COUNT * topology.list_capacity, np.uint32),
        row_counts=np.zeros(ROLE_COUNT, np.uint32),
        segment_starts=np.zeros(topology.list_capacity, np.uint32),
    )


def count_vectors(size: int, width: int = LANES) -> int:
    """Return the number of vectors of `width` lanes that hold `size` values."""
    return -(-size // width)
