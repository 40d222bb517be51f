"""DDA's equations, each on one block of 16 lanes. Line numbers are those of "One step" in docs/model.md."""

import math
from typing import NamedTuple

import numpy as np

from ddasim.models.compiling import inlined
from ddasim.models.dda.layout import Cluster, Options, Run
from ddasim.models.kernels.records import Entry
from ddasim.models.kernels.vector import (
    Vector,
    broadcast,
    exp2,
    fma,
    get_mask_bits,
    log2_ratio,
    maximum,
    minimum,
    where,
)

LOG2_E = math.log2(math.e)
# Subnormal numbers are slow, so d is cut off at about 1e-12, and E has a floor. R is never rounded to 0: ε jumps there.
MIN_EXPONENT = -40.0
MIN_NORMAL_ACTIVATION = 1e-30
LOG2_MIN_EPSILON = math.log2(0.01)
MAX_WEIGHT = 2.0
NEVER = 1e30  # as a step
_PRESENT_V = float(1 / (np.float32(1) + np.float32(0.001)))


@inlined
def set_trial_constants(c: Cluster, run: Run) -> None:
    """Compute the terms that are constant in a trial. Lanes in the middle of a trial keep their values."""
    r = where(c.is_context > 0, run.step_count / c.K, 1.0)
    c.peak = fma(r, c.k, c.onset)
    c.sharpness = -LOG2_E / (c.width * r)
    c.wave_onset = where(c.k < c.duration, c.onset, NEVER)
    c.presence_threshold = 0.1 * c.intensity
    c.sigma = c.salience * c.intensity
    c.eta_sigma = c.rate * c.intensity * c.sigma
    c.retrieval_deadline = where(c.is_us > 0, c.onset + 1.0, 0.0)
    engagement_onset = where(c.previous_duration > 0, 0.0, where(c.duration > 0, c.onset, NEVER))
    c.engagement_onset = where(run.t > 0, c.engagement_onset, engagement_onset)
    c.previous_duration = c.duration
    c.direct_start = maximum(c.start, 0.0)


@inlined
def update_direct_activation(c: Cluster, run: Run) -> None:
    """Set d (Eq. 3). A US has a skew of 0, which gives the max(0, ·) of its wave."""
    u = run.t - c.peak
    leaned = fma(minimum(u, 0.0), c.excess_skew, u)
    exponent = leaned * leaned * c.sharpness
    is_active = minimum(run.t - c.wave_onset, exponent - MIN_EXPONENT) > 0
    c.d = where(is_active, exp2(exponent), 0.0) * c.intensity if get_mask_bits(is_active) else broadcast(0.0)


@inlined
def update_presence_threshold(c: Cluster, run: Run) -> None:
    """Set the threshold of y in a block with a US, which is present whatever its d if R > 0.9 before the deadline."""
    c.presence_threshold = where(minimum(c.R - 0.9, c.retrieval_deadline - run.t) > 0, -1.0, 0.1 * c.intensity)


@inlined
def compute_presence(c: Cluster) -> Vector:
    """Return y."""
    return where(c.d > c.presence_threshold, 1.0, 0.0)


@inlined
def update_running_errors(c: Cluster, er: Vector, en: Vector) -> None:
    """Apply line 2 (Eq. 12), while `c.A` is still the previous step's."""
    rate = c.A * c.nu * 0.1
    c.Mr = fma(rate, er - c.Mr, c.Mr)
    c.Mn = fma(rate, en - c.Mn, c.Mn)


@inlined
def compute_retrieved_activation(c: Cluster, run: Run) -> Vector:
    """Return the R of line 3 (Eq. 5)."""
    return minimum(maximum(run.theta * c.P, 0.0), 1.0)


@inlined
def compute_activation(c: Cluster) -> Vector:
    """Return the A of line 3."""
    return maximum(c.d, c.R)


@inlined
def compute_output(c: Cluster, theta: Vector, A: Vector) -> Vector:
    """Return the `out` of line 4. `theta` is 0 without chained retrieval."""
    return where(c.d > 0.1, 1.0, theta * A)


@inlined
def update_attention(c: Cluster, run: Run) -> None:
    """Apply line 5 (Eqs. 11 and 13)."""
    a, alpha_r, alpha_n = c.A * c.nu, c.alpha_r, c.alpha_n
    c.Sr = fma(0.0003, c.Mr - c.Sr, c.Sr)
    c.Sn = fma(0.00003, c.Mn - c.Sn, c.Sn)
    if get_mask_bits(maximum(c.Sr - c.fade_r, c.Sn - run.fade_n) > 0):
        alpha_r = fma(where(c.Sr > c.fade_r, a * c.Sr * -0.01, 0.0), alpha_r, alpha_r)
        alpha_n = fma(where(c.Sn > run.fade_n, c.Sn * -0.01, 0.0), alpha_n, alpha_n)
    g = maximum(c.A, where(run.t > c.engagement_onset, 1.0, 0.0))
    c.alpha_r, c.alpha_n = (
        _move_attention(alpha_r, run.rho_r * a, g, c.Mr),
        _move_attention(alpha_n, run.rho_n * a, g, c.Mn),
    )


@inlined
def _move_attention(alpha: Vector, rho_a: Vector, g: Vector, M: Vector) -> Vector:
    """Return α·(1 − ρa) + ρa·g·min(1, M), arranged so that a small ρa is not lost to rounding."""
    alpha = fma(rho_a, fma(g, minimum(M, 1.0), -alpha), alpha)
    return where(alpha > 0.001, alpha, 0.0)


@inlined
def update_eligibility(c: Cluster, run: Run, options: Options) -> Vector:
    """Apply line 6, and return log₂ ε."""
    floored_R = maximum(c.R, MIN_NORMAL_ACTIVATION)
    c.E = maximum(0.95 * c.E, floored_R)
    if not (options.eligibility and get_mask_bits(c.R > 0)):
        return broadcast(0.0)
    exponent = run.z * log2_ratio(floored_R, c.E + 0.001)
    return where(c.R > 0, maximum(exponent, LOG2_MIN_EPSILON), 0.0)


@inlined
def get_predictor_activation(c: Cluster, options: Options) -> Vector:
    """Return the A[i] of line 7."""
    return c.A if options.mediated_learning else c.d


@inlined
def set_outcome_factor(c: Cluster, epsilon: Vector) -> None:
    """Set h, the product of line 7's factors of an outcome."""
    c.h = c.sigma * c.A * epsilon


@inlined
def set_asymptote_terms(c: Cluster, y: Vector) -> None:
    """Set the x of line 7, and v."""
    c.x = maximum(y, 0.9 * c.R)
    c.v = 1.0 / (c.x + 0.001)


@inlined
def compute_gains(c: Cluster, options: Options, y: Vector, p: Vector) -> tuple[Vector, Vector]:
    """Return the product of line 7's factors of a predictor: toward neutral outcomes, and toward a US."""
    gain = c.eta_sigma * get_predictor_activation(c, options) * p
    if options.predictor_error:
        gain *= abs(y - c.P)
    return gain * c.alpha_n if options.neutral_learning else broadcast(0.0), gain * c.alpha_r


class OutcomeTerms(NamedTuple):
    """The coefficients of h·(λ − P[j]) that depend on the outcomes j alone (Eqs. 6 to 8).

    λ = (f·x[j] − |x[i] − x[j]|) / (max(x[i], x[j]) + 0.001). With f = 1 it rises with x[i] up to x[j] and then falls,
    so λ / v[j] is the smaller of x[i] and a line in v[i], where v = 1 / (x + 0.001).
    With f = b, discount·min(v[i], v[j]) is subtracted.
    """

    v_slope: Vector
    v_intercept: Vector
    scale: Vector
    intercept: Vector
    discount: Vector
    v: Vector
    start: Vector


@inlined
def compute_outcome_terms(j: Cluster, h: Vector, run: Run, options: Options) -> OutcomeTerms:
    v_intercept, intercept, h_discount = -0.001 - j.x, -h * j.P, h * (1.0 - run.b)
    v_slope = v_intercept * (v_intercept - j.x)
    if options.dynamic_asymptote:
        return OutcomeTerms(v_slope, v_intercept, h * j.v, intercept, h_discount * j.x, j.v, j.start)
    # λ = f·y[j], whatever the predictor's x. Every v[i] is above 0.5, so min(v[i], 0.5) is constant.
    y = where(j.x == 1, 1.0, 0.0)
    return OutcomeTerms(
        v_slope, v_intercept, broadcast(0.0), fma(h, y, intercept), 2.0 * h_discount * y, broadcast(0.5), j.start
    )


@inlined
def compute_undiscounted_error(x: Entry, v: Entry, j: OutcomeTerms) -> Vector:
    """Return h·(λ − P[j]) with f = 1, for a predictor's `x` and `v`."""
    return fma(minimum(x, fma(v, j.v_slope, j.v_intercept)), j.scale, j.intercept)


@inlined
def compute_direct_error(i: Cluster, may_be_us: bool, j: OutcomeTerms) -> Vector:
    """Return h·(λ − P[j]) for a predictor i whose d is over 0.1. Unless it is a US, that means that x = 1."""
    x, v = (broadcast(i.x), broadcast(i.v)) if may_be_us else (broadcast(1.0), broadcast(_PRESENT_V))
    discount = where(j.start < i.direct_start, j.discount, 0.0)
    return fma(-discount, minimum(j.v, v), compute_undiscounted_error(x, v, j))
