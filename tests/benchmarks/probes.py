"""Measurements that need their own process: python probes.py NAME [ARGUMENTS]"""

import itertools
import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

lazy from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
lazy from PySide6.QtTest import QTest
lazy from PySide6.QtWidgets import QApplication

from ddasim import library
from ddasim_app.window import launch
lazy import ddasim

OUTPUT_DIRECTORY = Path(tempfile.mkdtemp())
os.environ["DDASIM_HOME"] = str(OUTPUT_DIRECTORY)


def wait_until(condition):
    """Run the event loop until `condition()` is true. Return the longest gap between ticks of a 2 ms timer."""
    loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    tick_times = [time.perf_counter()]

    def record_tick():
        tick_times.append(time.perf_counter())
        if condition():
            loop.quit()

    timer.timeout.connect(record_tick)
    timer.start()
    loop.exec()
    timer.stop()
    return max(later - earlier for earlier, later in itertools.pairwise(tick_times))


def wait_until_current(window):
    return wait_until(lambda: window.area.page.is_current)


def open_window(experiment=None):
    launch.start_qt()
    window = launch.show_window()
    window.resize(1280, 720)
    window.workspace.set_default_widths(window.width())
    window.workspace.set_pane_folded("side", False)
    if experiment:
        window.document.load_experiment(experiment)
        window.area.show_page("trials")
        wait_until_current(window)
    return window


def get_resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def get_slider(window):
    window.side_panel.setCurrentWidget(window.parameters)
    wait_until(lambda: True)
    return window.parameters.get_control("backward_discount").slider


def time_slider_move(window, slider, value):
    """Return the seconds until the new curves are painted."""
    canvas, start_time = window.area.page.canvas, time.perf_counter()
    slider.setValue(value)
    assert canvas.is_dimmed
    wait_until(lambda: not canvas.is_dimmed)
    QApplication.processEvents()
    return time.perf_counter() - start_time


def time_slider_moves(window, count=10):
    """Return the median of `count` moves, each made 0.2 s after the previous run has finished."""
    slider, durations = get_slider(window), []
    for value in range(40, 40 + count):
        durations.append(time_slider_move(window, slider, value))
        wait_until_current(window)
        deadline = time.perf_counter() + 0.2
        wait_until(lambda deadline=deadline: time.perf_counter() > deadline)
    return statistics.median(durations)


def measure_launch():
    start_time = float(os.environ["BEGAN"])
    window = open_window()
    wait_until(lambda: True)
    window_seconds = time.time() - start_time
    longest_stall = wait_until_current(window)
    window.repaint()
    return window, window_seconds, time.time() - start_time, longest_stall


def measure_slider(example_name):
    window = open_window(library.example(example_name).load())
    return window, time_slider_moves(window)


def measure_laboratory_edit():
    """4 groups of 16 subjects, with 200 shuffled trials, 4 cues of 10 time steps and an ITI of 120."""
    cells = ("50A+/50B-/50C+/50D-", "50A+/50AB+/50C-/50D-", "50AB+/50CD-/50A-/50C+", "50A-/50B+/50CD+/50D-")
    groups = [{"name": f"G{index}", "phases": [{"trials": cell, "random": True}]} for index, cell in enumerate(cells)]
    window = open_window(
        ddasim.from_dict({"format": 2, "subjects": 16, "cue_duration": 10, "iti": 120, "groups": groups})
    )
    return window, time_slider_moves(window, 3)


def measure_edit(path):
    window = open_window(ddasim.load(path))
    first_seconds = time_slider_move(window, get_slider(window), 40)
    start_time = time.perf_counter()
    longest_stall = wait_until_current(window)
    return window, first_seconds, first_seconds + time.perf_counter() - start_time, longest_stall


def measure_import(design_path, data_path):
    window = open_window(ddasim.load(design_path))
    window.area.show_page("data")
    page, durations, stalls = window.area.page, [], []

    def edit_alpha():
        window.area.show_page("trials")
        window.document.apply_edit("α", lambda old: old.with_value("alpha", 0.3))

    for action in (lambda: page.open_data(Path(data_path)), page.import_form.import_button.click, edit_alpha):
        start_time = time.perf_counter()
        action()
        stalls += [time.perf_counter() - start_time, wait_until_current(window)]
        durations.append(time.perf_counter() - start_time)
    assert window.document.experiment.data
    return window, *durations, max(stalls)


def measure_sliding_memory():
    window = open_window(library.example("blocking").load())
    # The default cache of 100 MB would still be filling during the measured edits.
    window.runner.checkpoints = ddasim.Checkpoints(10_000_000)
    slider, sizes = get_slider(window), []
    for index in range(1000):
        time_slider_move(window, slider, index % slider.maximum())
        theta = 0.5 + index / 1e4
        window.document.apply_edit("ϑ", lambda old, theta=theta: old.with_value("theta", theta), gesture="theta")
        wait_until_current(window)
        sizes.append(get_resident_megabytes())
    return window, sizes[-1] - sizes[len(sizes) // 2]


def measure_stalls():
    window, stalls = open_window(library.example("blocking").load()), []
    for name in ("exp06-retrospective-revaluation", "exp08-negative-patterning", "ketamine2-mediated-extinction"):
        window.document.load_experiment(library.example(name).load())
        wait_until_current(window)
        window.document.apply_edit("Subjects", lambda old: old.replace(subjects=old.subjects * 4))
        stalls.append(wait_until_current(window))
    results, path = window.runner.results, OUTPUT_DIRECTORY / "out.xlsx"
    window.exports.start_export(path, lambda _: ddasim.write_workbook(results, path))
    return window, max(stalls), wait_until(lambda: not window.exports.is_busy)


def measure_scorecard():
    window = open_window(library.example("blocking").load())
    start_time = time.perf_counter()
    window.area.show_page("scorecard")
    longest_stall = wait_until_current(window)
    return window, time.perf_counter() - start_time, longest_stall


def measure_frame_rates():
    cell = {"trials": "/".join(f"2000{cue}+/2000{cue}-" for cue in "ABCDE"), "random": True}
    groups = [{"name": f"G{n}", "phases": [cell], "rescorla-wagner": {"alpha": 0.01 + n / 100}} for n in range(10)]
    views = [{"kind": "trials", "name": "All", "panels": "one"}]
    window = open_window(
        ddasim.from_dict({"model": "rescorla-wagner", "subjects": 4, "groups": groups, "views": views})
    )
    canvas = window.area.page.canvas
    assert [len(series.x) for series in canvas.plot.panels[0].series] == [2000] * 100
    viewport, rates = canvas.graphics.viewport(), []
    for is_dragging in (False, True):
        if is_dragging:
            QTest.mousePress(viewport, Qt.MouseButton.LeftButton, pos=QPoint(300, 120))
        start_time, frame_count, view_range = time.perf_counter(), 0, None
        for index in itertools.count():
            QTest.mouseMove(viewport, QPoint(300 + index % 30, 120 + index % 20))
            # pyqtgraph handles at most 100 moves a second, so a drag's frame counts only if the range has changed.
            previous_range, view_range = view_range, canvas.panels[0].view_box.viewRange()
            if not is_dragging or view_range != previous_range:
                frame_count += 1
                if is_dragging:
                    viewport.repaint()
            QApplication.processEvents()
            if (elapsed_seconds := time.perf_counter() - start_time) > 1:
                break
        rates.append(frame_count / elapsed_seconds)
    return window, *rates


def measure_peak_memory():
    ddasim.simulate(library.example("ketamine1-mediated-conditioning").load().replace(subjects=10_000))
    return None, get_peak_megabytes()


def measure_batch_memory():
    experiment = ddasim.Experiment(groups=[ddasim.Group(name="G", phases=[ddasim.Phase(trials="10A+")])], iti=10)
    thetas = [index / 1e5 for index in range(100_000)]
    ddasim.simulate_batch(experiment, {"theta": thetas}, curves=[ddasim.Selection()])
    return None, get_peak_megabytes()


def get_peak_megabytes():
    # getrusage would include the peak of the parent process.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


PROBES = {
    "start": measure_launch,
    "slider": measure_slider,
    "laboratory_edit": measure_laboratory_edit,
    "edit": measure_edit,
    "import": measure_import,
    "sliding_memory": measure_sliding_memory,
    "stalls": measure_stalls,
    "scorecard": measure_scorecard,
    "frames": measure_frame_rates,
    "peak_memory": measure_peak_memory,
    "batch_memory": measure_batch_memory,
}

if __name__ == "__main__":
    window, *numbers = PROBES[sys.argv[1]](*sys.argv[2:])
    print(*numbers, flush=True)
    if window:
        window.files.confirm_discard = lambda: True
        window.close()
        launch.destroy_window(window)
