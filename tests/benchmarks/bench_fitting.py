"""Fits against commit 6c981ef, the waits for the bootstrap and for power, and the coverage of the intervals."""

import contextlib
import io
import sys

import numpy as np
from measuring import (
    BENCHMARK_DIRECTORY,
    measure_median,
    measure_once,
    print_heading,
    print_row,
    run_in_reference_checkout,
)

import ddasim
from ddasim import library

sys.path.append(str(BENCHMARK_DIRECTORY.parent))
from support.fitting_data import PKH, RW, add_data, format_rats

COVERAGE_DATA_SETS = 200
# It uses only the documented interface, so it runs unchanged in both checkouts. It prints the median CPU seconds.
FIT_PROGRAM = """
import statistics, time, numpy, ddasim
from ddasim import library
experiment = truth = library.example({example!r}).load().replace(model={model!r}, subjects={subjects})
for key, value in {truth!r}.items():
    truth = truth.with_value(key, value)
noise = numpy.random.default_rng(0)
text = "group,phase,trial_type,occurrence,value\\n" + "".join(
    f"{{row.group}},{{row.phase}},{{row.trial_type}},{{row.occurrence}},{{row.mean + noise.normal(0, 0.02)}}\\n"
    for row in ddasim.simulate(truth).table() if row.measure == "response"
)
data = ddasim.parse_data(text, experiment)
settings = ddasim.FitSettings(free=[ddasim.Free(key=key) for key in {truth!r}])
ddasim.simulate(experiment)
times = []
for _ in range({repeats}):
    start_time = time.process_time()
    ddasim.fit(experiment, data, settings, workers=1)
    times.append(time.process_time() - start_time)
print(statistics.median(times))
"""


def measure_speedup(**fields):
    program = FIT_PROGRAM.format(**fields)
    reference_seconds = float(run_in_reference_checkout(program))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(program, {})
    return reference_seconds / float(output.getvalue())


def measure_bootstrap(experiment, keys, resamples):
    """Return the seconds for a fit of two parameters and a scale to 12 rats a group, with its intervals."""
    truth = experiment.replace(population={keys[0]: {"sd": 0.03}})
    text = format_rats(truth, rats=12, noise_sd=0.1, transform=lambda value: 100 * value)
    ddasim.fit(add_data(experiment, text, *keys, scale=True, starts=1, bootstrap=20))
    return measure_once(
        lambda: ddasim.fit(add_data(experiment, text, *keys, scale=True, bootstrap=resamples), workers=2)
    )


def measure_coverage(experiment, truth, rats):
    """Return the percentage of seeded data sets in which each parameter's 95% interval covers its true value.

    Each rat has its own offset as well as independent noise, so the points of a curve are correlated.
    """
    generating = experiment
    for key, value in truth.items():
        generating = generating.with_value(key, value)
    covered = []
    for seed in range(COVERAGE_DATA_SETS):
        text = format_rats(generating, rats=rats, noise_sd=0.08, offset_sd=0.04, seed=seed)
        intervals = ddasim.fit(add_data(experiment, text, *truth, bootstrap=400, starts=1)).models[0].intervals
        covered.append([intervals[key][0] <= value <= intervals[key][1] for key, value in truth.items()])
    return dict(zip(truth, 100 * np.mean(covered, axis=0), strict=True))


def main():
    print_heading("Fits of two parameters against 6c981ef, on one core")
    ketamine = {"example": "ketamine1-mediated-conditioning", "model": "dda", "subjects": 30, "repeats": 1}
    print_row(
        "ketamine set 1, DDA",
        measure_speedup(**ketamine, truth={"rho_r": 0.2, "us_salience": 0.7}),
        "×",
        least=2,
    )
    speedup = measure_speedup(
        example="blocking", model=RW, subjects=30, truth={"alpha": 0.35, "lambda": 0.8}, repeats=5
    )
    print_row("`blocking`, Rescorla–Wagner", speedup, "×", least=10)

    print_heading("Fitting and planning on `blocking`, on two cores")
    blocking = library.example("blocking").load()
    for label, experiment in (
        ("", blocking),
        (", with a population", blocking.replace(population={"salience": {"sd": 0.03}})),
    ):
        seconds = measure_median(lambda experiment=experiment: ddasim.power(experiment, workers=2), 3)
        print_row(f"power curve, DDA{label}", seconds, "s", most=2)
    seconds = measure_bootstrap(blocking.replace(model=RW), ("alpha", "beta_plus"), 1_000)
    print_row("1,000 bootstrap fits, Rescorla–Wagner", seconds, "s", most=5)
    seconds = measure_bootstrap(blocking.replace(model=PKH), ("salience", "gamma"), 1_000)
    print_row("1,000 bootstrap fits, Pearce–Kaye–Hall", seconds, "s", most=5)
    print_row("200 bootstrap fits, DDA", measure_bootstrap(blocking, ("salience", "theta"), 200), "s", most=60)

    print_heading(f"Coverage of 95% intervals over {COVERAGE_DATA_SETS} data sets", "measured", "target")
    for key, percent in measure_coverage(blocking.replace(model=RW), {"alpha": 0.35, "lambda": 0.8}, 8).items():
        status = "" if 90 <= percent <= 99 else " **missed**"
        print(f"| `{key}` of Rescorla–Wagner on `blocking`, 8 rats a group | {percent:g}% | 90 to 99%{status} |")
