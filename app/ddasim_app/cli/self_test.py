"""check that this installation works"""

import argparse
import os
import sys
import time
from pathlib import Path
lazy import tempfile

lazy import ddasim
lazy from ddasim import library
lazy from ddasim.models.built_in import BUILT_IN_MODELS
lazy from ddasim_app.help.manual import get_manual_directory, read_table_of_contents
lazy from ddasim_app.pages.registry import PAGE_SPECS
lazy from ddasim_app.window.launch import destroy_window, start_qt
lazy from ddasim_app.window.main_window import MainWindow

_WINDOW_TIMEOUT_SECONDS = 120
_TRIAL_LEVEL_MODEL = "rescorla-wagner"


class _CheckFailed(Exception):
    pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def main(options: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory() as directory:
        # The user's settings and recovery files are neither read nor changed.
        os.environ["DDASIM_HOME"] = directory
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        blocking = library.example("blocking").load()
        try:
            _check_models()
            _check_studies(blocking)
            _check_fitting(blocking.replace(model=_TRIAL_LEVEL_MODEL))
            _check_exports(ddasim.simulate(blocking), Path(directory))
            _check_window(blocking)
        except _CheckFailed as failure:
            print(f"FAILED: {failure}")
            return 1
    print(f"ddasim {ddasim.__version__} works")
    return 0


def _assert_check(has_passed: object, description: str) -> None:
    if not has_passed:
        raise _CheckFailed(description)
    print(f"ok: {description}", flush=True)


def _check_models() -> None:
    experiment = ddasim.Experiment(groups=(ddasim.Group(name="G", phases=(ddasim.Phase(trials="5A+"),)),))
    for name, model in BUILT_IN_MODELS.items():
        curve = ddasim.simulate(experiment.replace(model=name)).curve("G", 1, "A+").mean
        _assert_check(curve[-1] > curve[0], f"{model.title} learns")
    # The manual's page on the model gives this value.
    second_response = ddasim.simulate(experiment).curve("G", 1, "A+").mean[1]
    _assert_check(abs(second_response - 0.38) < 0.01, "DDA gives the known response after one trial")
    batch = ddasim.simulate_batch(experiment, {"salience": [0.1] * 32}, curves=[ddasim.Selection()])
    _assert_check((batch.curves[0][:, 1] == second_response).all(), "a batch equals a single run")


def _check_studies(blocking: ddasim.Experiment) -> None:
    claim, trial_level = blocking.claims[0], blocking.replace(model=_TRIAL_LEVEL_MODEL)
    _assert_check(all(run.results for run in ddasim.compare(blocking)), "every model runs in a comparison")
    sweep = ddasim.Sweep(vary=(ddasim.Axis(key="theta", start=0.9, end=1, points=3),), claim=claim.says)
    _assert_check(ddasim.sweep(blocking, sweep).holds.all(), "blocking holds throughout a sweep")
    effects = ddasim.sensitivity(trial_level, claim).effects
    _assert_check(any(effect.up.change for effect in effects), "sensitivity finds a parameter that matters")
    _assert_check(ddasim.ablate(blocking).verdicts["none"][0].outcome == "holds", "ablation judges the full model")
    _assert_check((ddasim.robustness(trial_level, samples=16).margins > 0).any(), "robustness samples the parameters")
    scorecard = ddasim.scorecard([blocking], [ddasim.ModelConfig(model=_TRIAL_LEVEL_MODEL)])
    _assert_check(scorecard.cells[0, 0].outcome == "holds", "the Scorecard finds blocking under Rescorla–Wagner")
    power = ddasim.power(trial_level, noise_sd=0.2, sizes=[3, 30]).power
    _assert_check(power[0] < power[1], "power rises with the number of subjects")
    discrimination = ddasim.discriminate(blocking, [_TRIAL_LEVEL_MODEL, "pearce-kaye-hall"], samples=16)
    _assert_check(discrimination.contrasts, "two models are discriminated")


def _check_fitting(experiment: ddasim.Experiment) -> None:
    rows = (row for row in ddasim.simulate(experiment.with_value("alpha", 0.6)).table() if row.measure == "response")
    lines = [f"{row.group},{row.phase},{row.trial_type},{row.occurrence},{row.mean}" for row in rows]
    data = ddasim.parse_data("\n".join(["group,phase,trial_type,occurrence,value", *lines]), experiment)
    settings = ddasim.FitSettings(free=(ddasim.Free(key="alpha"),))
    fitted = ddasim.fit(experiment, data, settings).models[0]
    _assert_check(abs(fitted.values["alpha"] - 0.6) < 0.001, "a fit finds the value that generated its data")
    recovery = ddasim.recover(experiment, settings, ddasim.RecoverySettings(samples=8))
    _assert_check(recovery.correlations[experiment.model]["alpha"] > 0.5, "a parameter is recovered from noisy data")


def _check_exports(results: ddasim.Results, directory: Path) -> None:
    ddasim.write_csv(results, directory / "out.csv")
    lines = (directory / "out.csv").read_text(encoding="utf-8").splitlines()
    _assert_check(len(lines) > sum(1 for _ in results.table()), "the CSV is written")
    for suffix in ("xlsx", "pdf", "svg", "eps", "png", "tiff"):
        path = directory / f"out.{suffix}"
        (ddasim.write_workbook if suffix == "xlsx" else ddasim.write_figure)(results, path)
        actual = ddasim.simulate(ddasim.load(path)).groups[0].mean[:, 0]
        _assert_check((actual == results.groups[0].mean[:, 0]).all(), f"the {suffix} is written, and opens again")


def _check_window(experiment: ddasim.Experiment) -> None:
    application = start_qt()
    window = MainWindow(experiment)
    window.show()
    deadline = time.monotonic() + _WINDOW_TIMEOUT_SECONDS
    while not (window.area.page.is_current and window.area.page.plot) and time.monotonic() < deadline:
        application.processEvents()
        time.sleep(0.01)
    has_plot = window.area.page.plot is not None and not window.grab().isNull()
    for key in PAGE_SPECS:
        window.area.show_page(key)
    _assert_check(window.close() and has_plot, "the window opens, plots and closes")
    destroy_window(window)
    has_pages = all((get_manual_directory() / page).is_file() for page in read_table_of_contents())
    _assert_check(has_pages, "the manual is installed")
