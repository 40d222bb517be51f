"""DDA against a plain float64 program of its equations, and against runs of the original simulator."""

import csv
from pathlib import Path

import pytest

import ddasim
from ddasim.models.dda.declaration import MECHANISMS
from support.factories import simulate_means

CASES = sorted((Path(__file__).parent / "cases").glob("*.toml"))
CASES_WITH_ORIGINAL_RUNS = [case for case in CASES if case.with_suffix(".original.csv").exists()]


def read_reference_rows(path):
    """Return the rows by the keys of `simulate_means`."""
    with path.open(encoding="utf-8", newline="") as file:
        return {
            (group, int(phase), trial_type, int(occurrence), *column): row
            for row in csv.DictReader(file)
            for group, phase, trial_type, occurrence, *column in [list(row.values())[:7]]
        }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_every_value_equals_the_float64_reference(case):
    expected = {key: float(row["mean"]) for key, row in read_reference_rows(case.with_suffix(".expected.csv")).items()}
    actual = simulate_means(ddasim.load(case))
    assert {key: actual[key] for key in expected} == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("case", CASES_WITH_ORIGINAL_RUNS, ids=lambda case: case.stem)
def test_values_are_near_the_range_of_the_original_simulator(case):
    actual = simulate_means(ddasim.load(case))
    for key, row in read_reference_rows(case.with_suffix(".original.csv")).items():
        assert float(row["low"]) - 0.07 <= actual[key] <= float(row["high"]) + 0.07, key


def test_no_case_is_missing():
    assert (len(CASES), len(CASES_WITH_ORIGINAL_RUNS)) == (30, 15)
    assert {f"no-{key.replace('_', '-')}" for key in MECHANISMS} <= {case.stem for case in CASES}
