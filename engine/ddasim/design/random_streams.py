"""Counter-based random numbers. Each is a hash of its identifiers, so it depends on no other draw or generator."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

type UInt64Array = NDArray[np.uint64]


def draw_bits(seed: int, stream: tuple[int, int], subjects: range, counters: UInt64Array) -> UInt64Array:
    """Return 64 random bits for each [subject, counter] of the stream that the two integers of `stream` identify."""
    by_subject = _mix_bits(_hash_stream(seed, stream) + np.arange(subjects.start, subjects.stop, dtype=np.uint64))
    return _mix_bits(np.add(by_subject[:, None], counters))


def convert_to_uniform(bits: UInt64Array) -> NDArray[np.float64]:
    """Map random bits to numbers in [0, 1)."""
    return (bits >> np.uint64(11)) / 2.0**53


@lru_cache(maxsize=1024)
def _hash_stream(seed: int, stream: tuple[int, int]) -> np.uint64:
    root = _mix_bits(np.array([seed], np.uint64))
    for identifier in stream:
        root = _mix_bits(root + np.uint64(identifier))
    return np.uint64(root[0])


def _mix_bits(bits: UInt64Array) -> UInt64Array:
    """Apply the SplitMix64 hash in place."""
    bits += 1
    for factor, shift in ((0x9E3779B97F4A7C15, 30), (0xBF58476D1CE4E5B9, 27), (0x94D049BB133111EB, 31)):
        bits *= factor
        bits ^= bits >> shift
    return bits
