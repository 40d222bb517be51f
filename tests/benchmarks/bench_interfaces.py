"""Sessions and data import at two sizes, through Python, the command line and the window."""

import tempfile
from functools import partial
from pathlib import Path

import bench_data
from bench_growth import build_experiment
from measuring import measure_once, print_heading, print_times, run_command, run_probe

import ddasim


def print_probe_rows(labels, name, argument_lists):
    columns = [run_probe(name, *arguments) for arguments in argument_lists]
    for label, seconds in zip(labels, zip(*columns, strict=True), strict=True):
        print_times(f"the window: {label}", *seconds)


def print_session_rows(directory):
    print_heading("Sessions of 20 shuffled trials, 2 groups of 20 subjects, DDA", "8 sessions", "80 sessions")
    experiments = [build_experiment(sessions=count) for count in (8, 80)]
    paths = [directory / "small.toml", directory / "large.toml"]
    for experiment, path in zip(experiments, paths, strict=True):
        ddasim.save(experiment, path)
    ddasim.simulate(experiments[0])
    print_times("Python: `simulate`", *(measure_once(partial(ddasim.simulate, entry)) for entry in experiments))
    commands = [partial(run_command, "run", path, "--csv", directory / "out.csv") for path in paths]
    print_times("`ddasim run --csv`", *map(measure_once, commands))
    labels = ("an edit's first curves", "its complete curves", "the longest stall")
    print_probe_rows(labels, "edit", [[path] for path in paths])


def print_import_rows(directory):
    print_heading("Importing a CSV table with a row for each trial", "10,000 rows", "500,000 rows")
    ddasim.save(bench_data.EXPERIMENT, design_path := directory / "design.toml")
    paths = [bench_data.write_csv(directory / f"{count}.csv", count) for count in (10_000, 500_000)]
    ddasim.read_data(paths[0], bench_data.EXPERIMENT)
    readers = [partial(ddasim.read_data, path, bench_data.EXPERIMENT) for path in paths]
    print_times("Python: `read_data`", *map(measure_once, readers))
    commands = [partial(run_command, "fit", design_path, path, "--free", "alpha", "--scale") for path in paths]
    print_times("`ddasim fit` of one parameter", *map(measure_once, commands))
    labels = ("Open, to the preview", "Import", "an edit's curves beside the data", "the longest stall")
    print_probe_rows(labels, "import", [[design_path, path] for path in paths])


def main():
    with tempfile.TemporaryDirectory() as name:
        print_session_rows(Path(name))
        print_import_rows(Path(name))
