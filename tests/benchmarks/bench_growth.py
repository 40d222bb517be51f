"""How time and memory grow, and each feature on a small input and on one ten times larger."""

import tempfile
from functools import partial
from pathlib import Path

from measuring import measure_median, measure_ratio, print_heading, print_row, print_times, run_probe

import ddasim
from ddasim.experiment.views import VIEW_KINDS, create_view
from ddasim.io.plot_sources import compute_view_plot
from ddasim.models.registry import get_all_models


def build_experiment(trials=10, subjects=20, groups=2, sessions=1, **settings):
    cell = {"trials": f"{trials}A+/{trials}AB-", "random": True, "sessions": sessions}
    table = [{"name": f"G{index}", "phases": [cell | {"intensity": 1 - index / 100}]} for index in range(groups)]
    return ddasim.from_dict({"format": 2, "subjects": subjects, "groups": table, **settings})


def print_sizes(label, function, inputs):
    print_times(label, *(measure_median(partial(function, value), 3) for value in inputs))


def main():
    print_heading("Growth")
    small = build_experiment()
    for key, size in (("trials", 100), ("sessions", 10), ("subjects", 200), ("groups", 20)):
        ratio = measure_ratio(
            partial(ddasim.simulate, build_experiment(**{key: size})), partial(ddasim.simulate, small)
        )
        print_row(f"ten times the {key}", ratio, "×", most=11)
    print_row("10,000 subjects of ketamine set 1", *run_probe("peak_memory"), "MB", most=500)
    print_row("a batch of 100,000 sets of `10A+`, DDA", *run_probe("batch_memory"), "MB", most=500)
    [growth] = run_probe("sliding_memory")
    print_row("memory gained in the second 1,000 of 2,000 edits, with a full cache", max(growth, 0.01), "MB", most=10)

    print_heading("Features", "8 sessions", "80 sessions")
    experiments = [build_experiment(sessions=count) for count in (8, 80)]
    for name, model in get_all_models().items():
        print_sizes(f"simulating with {model.title}", ddasim.simulate, [e.replace(model=name) for e in experiments])
    populations = [experiment.replace(population={"salience": {"sd": 0.02}}) for experiment in experiments]
    print_sizes("simulating a population with DDA", ddasim.simulate, populations)
    runs = list(map(ddasim.simulate, experiments))
    for kind, (_, name) in VIEW_KINDS.items():
        print_sizes(f"computing the {name} view", partial(compute_view_plot, view=create_view(kind)), runs)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for write, suffix in ((ddasim.write_csv, "csv"), (ddasim.write_workbook, "xlsx"), (ddasim.write_figure, "png")):
            print_sizes(f"exporting as {suffix}", partial(write, path=directory / f"out.{suffix}"), runs)
