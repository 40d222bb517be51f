"""The DDA kernel on one core, in CPU time, side by side with the reference commit."""

import importlib.util
import json
import os
import random
import statistics
import string
import subprocess
import sys
import tempfile
import tomllib
from functools import partial

import numba
from measuring import (
    BENCHMARK_DIRECTORY,
    REFERENCE_COMMIT,
    measure_median,
    measure_once,
    measure_ratio,
    print_heading,
    print_row,
    run_in_reference_checkout,
)

import ddasim
from ddasim.design.plan import build_plans
from ddasim.models.dda.declaration import DDA
from ddasim.models.dda.structure import build_structure

DESIGNS = {
    path.stem: tomllib.loads(path.read_text()) for path in sorted((BENCHMARK_DIRECTORY / "designs").glob("*.toml"))
}
GENERATED_DESIGN_COUNT = 8
ROUND_COUNT = 4

# It runs unchanged in both checkouts, and prints each design's least CPU time in as many runs as fit in 0.2 s.
TIMING_PROGRAM = """
import json, time, ddasim

def measure_cpu_time(experiment):
    start_time = time.process_time()
    ddasim.simulate(experiment, record="named", workers=1)
    return time.process_time() - start_time

for subjects in (1, 16):  # loads the kernel for each layout
    phase = dict(trials="9A+/9B-", random=True)
    measure_cpu_time(ddasim.from_dict(dict(subjects=subjects, cue_duration=1, groups=[dict(name="G", phases=[phase])])))
least_times = dict()
for name, design in {designs!r}.items():
    experiment, times = ddasim.from_dict(design), []
    while sum(times) < 0.2:
        times.append(measure_cpu_time(experiment))
    least_times[name] = min(times)
print(json.dumps(least_times))
"""


def build_design(items, **settings):
    return {"groups": [{"name": "G", "phases": [{"trials": "/".join(items), "random": True}]}], **settings}


def count_clusters(design):
    return sum(build_structure(build_plans(ddasim.from_dict(design), DDA.parameters)[0]).K)


def generate_design(seed):
    """Return a label and one shuffled phase, with about 1e9 link updates or else two trials."""
    generator = random.Random(seed)
    cues = string.ascii_uppercase[: generator.randint(2, 20)]
    duration, iti = generator.randint(1, 30), generator.randint(5, 500)
    settings = {"seed": seed, "cue_duration": duration, "iti": iti}
    cluster_count = count_clusters(build_design(cues, **settings))
    trial_count = max(2, int(1e9 / ((cluster_count**2 + 1500) * (duration + iti))))
    # Every cue occurs in some trial, so a design with few trials has large compounds.
    type_count = min(trial_count, len(cues))
    repeats = min(10, trial_count // type_count)
    items = [f"{repeats}{cues[index::type_count]}{generator.choice('+-')}" for index in range(type_count)]
    label = f"generated: {len(cues)} cues of {duration} steps, ITI {iti}, {cluster_count:,} clusters"
    return label, build_design(items, subjects=trial_count // type_count // repeats, **settings)


def build_small_designs():
    variable_iti = {"distribution": "exponential", "min": 20, "mean": 60, "max": 200}
    designs = [
        ("", build_design(["20A+", "20B-"], cue_duration=1, iti=50, subjects=128)),
        ("", build_design(["20A+", "20B-"], cue_duration=5, iti=50, subjects=128)),
        (", variable ITI", build_design(["20A+", "20AB-"], cue_duration=5, iti=variable_iti, subjects=128)),
        ("", build_design(["20A+", "20AB-"], cue_duration=6, iti=50, subjects=128)),
    ]
    return {f"{count_clusters(design)} clusters, 128 subjects{note}": design for note, design in designs}


def measure_speedups(designs):
    """Return each design's ratio of least times, over rounds that alternate between the two checkouts."""
    program, reference_rounds, rounds = TIMING_PROGRAM.format(designs=designs), [], []
    for _ in range(ROUND_COUNT):
        reference_rounds.append(json.loads(run_in_reference_checkout(program)))
        rounds.append(json.loads(subprocess.check_output([sys.executable, "-c", program])))
    return {
        name: min(times[name] for times in reference_rounds) / min(times[name] for times in rounds) for name in designs
    }


def build_simulation(design, record="named", workers=1, **values):
    experiment = ddasim.from_dict(design | {"dda": design.get("dda", {}) | values})
    return partial(ddasim.simulate, experiment, record=record, workers=workers)


def print_baseline_rows(path):
    """Compare with a plain float64 numba program of the same equations, which takes several minutes."""
    with tempfile.TemporaryDirectory() as cache_directory:
        numba.config.CACHE_DIR, sys.dont_write_bytecode = cache_directory, True
        spec = importlib.util.spec_from_file_location("baseline", path)
        baseline = sys.modules["baseline"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(baseline)
        baseline.simulate({"groups": [{"name": "", "phases": [{"trials": "A+"}]}]})
        speedups = [
            measure_once(partial(baseline.simulate, design, links=False)) / measure_median(build_simulation(design), 3)
            for design in DESIGNS.values()
        ]
    print_row("the five designs against the plain program", statistics.geometric_mean(speedups), "×", least=60)


def main():
    print_heading(f"Kernel, times faster than {REFERENCE_COMMIT}")
    generated_designs, small_designs = dict(map(generate_design, range(GENERATED_DESIGN_COUNT))), build_small_designs()
    speedups = measure_speedups(DESIGNS | generated_designs | small_designs)
    print_row("the five designs, geometric mean", statistics.geometric_mean(map(speedups.get, DESIGNS)), "×", least=2)
    for name, speedup in speedups.items():
        print_row(name, speedup, "×", least=2 if name in small_designs else 1.3)
    if baseline_path := os.environ.get("DDASIM_BASELINE"):
        print_baseline_rows(baseline_path)

    print_heading("Kernel options")
    for name in ("exp06", "exp08", "ketamine1"):
        design, plain = DESIGNS[name], build_simulation(DESIGNS[name])
        ratio = measure_ratio(build_simulation(design, "all"), plain, 3)
        print_row(f"{name}, all measures against the response", ratio, "×", most=1.5)
        ratio = measure_ratio(build_simulation(design, sampling="sampled"), plain, 3)
        print_row(f"{name}, sampled against expected", ratio, "×", most=3)
    for name, subjects in (("exp06", 16), ("exp07a", 4), ("exp08", 128), ("ketamine1", 120)):
        design = DESIGNS[name] | {"subjects": subjects}
        ratio = measure_ratio(build_simulation(design), build_simulation(design, workers=2), 3)
        print_row(f"{name} with {subjects} subjects, two cores against one", ratio, "×", least=1.8)
