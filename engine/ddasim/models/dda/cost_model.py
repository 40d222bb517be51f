"""The choice of memory layout for each run, by estimated cost. It affects the speed and never a result."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddasim.design.plan import GroupPlan
from ddasim.design.schedule import Schedule
from ddasim.models.dda.tables import count_vectors
from ddasim.models.kernels.vector import LANES

# Above this size, the weights of 16 runs outgrow a typical L2 cache.
MAX_RUN_LANES_CLUSTERS = 72
# With run lanes a predictor is skipped only if it is inactive in all 16 runs, so a link costs more as the runs differ.
SAME_ORDER_LINK_NS, SHUFFLED_LINK_NS, VARIABLE_TIMING_LINK_NS = 4.0, 8.0, 21.0


class CostModel(NamedTuple):
    """Costs are nanoseconds for one step, fitted to networks of 6 to 174 clusters on a processor with AVX2."""

    cluster_count: int
    draw_count: int

    def estimate_run_cost(self) -> float:
        """Return the cost of one run with cluster lanes."""
        count = self.cluster_count
        return count_vectors(count) * (190 + 10 * self.draw_count + 5.6 * count) + 4 * count

    def estimate_vector_cost(self, link_cost: float) -> float:
        """Return the cost of up to 16 runs with run lanes."""
        count = self.cluster_count
        return (
            200 + count * (170 + 10 * self.draw_count + link_cost * count)
            if count <= MAX_RUN_LANES_CLUSTERS
            else np.inf
        )

    def estimate_best_layout(self, group: GroupPlan) -> tuple[float, int]:
        """Return the cost of one of many runs of `group`, and the preferred multiple of runs in a task."""
        link_cost = SHUFFLED_LINK_NS if any(phase.random for phase in group.phases) else SAME_ORDER_LINK_NS
        if any(phase.has_variable_times for phase in group.phases):
            link_cost = VARIABLE_TIMING_LINK_NS
        run_cost, lane_cost = self.estimate_run_cost(), self.estimate_vector_cost(link_cost) / LANES
        # Tasks of 16 runs divide less evenly among workers, which a small gain does not repay.
        return (lane_cost, LANES) if lane_cost < 0.8 * run_cost else (run_cost, 1)

    def partition_runs(self, schedule: Schedule, has_variable_times: bool) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the indices of the runs for run lanes, and of those for cluster lanes."""
        run_count, run_cost = len(schedule.order), self.estimate_run_cost()
        runs, link_cost = np.arange(run_count), VARIABLE_TIMING_LINK_NS if has_variable_times else SHUFFLED_LINK_NS
        if schedule.sets.any() and self.cluster_count <= MAX_RUN_LANES_CLUSTERS:
            # Parameter sets repeat each order of trials, so runs with the same order are put in the same vector.
            orders = np.ascontiguousarray(schedule.order).view(f"V{schedule.order[0].nbytes}").ravel()
            distinct_orders, order_indices = np.unique(orders, return_inverse=True)
            runs = np.argsort(order_indices, kind="stable")
            if len(distinct_orders) <= count_vectors(run_count):
                link_cost = SAME_ORDER_LINK_NS
        min_vector_runs, remainder = self.estimate_vector_cost(link_cost) / run_cost, run_count % LANES
        vector_runs = 0 if min_vector_runs >= LANES else run_count - (remainder if remainder <= min_vector_runs else 0)
        return runs[:vector_runs], runs[vector_runs:]
