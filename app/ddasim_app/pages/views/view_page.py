"""The base class of the pages that show a view: a row of controls above a canvas."""

from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from ddasim.errors import InputError
from ddasim.execution.cancellation import Stop
from ddasim.experiment.view_edits import update_view
from ddasim.experiment.views import View
from ddasim.plots.spec import Plot, Series, Table
from ddasim.results import Results
from ddasim.simulation.checkpoints import Checkpoints
from ddasim_app.canvas.canvas import Canvas
from ddasim_app.pages.page import Page
from ddasim_app.runtime.worker import ProgressCallback, Worker
from ddasim_app.state.runner import Runner
from ddasim_app.widgets.fields import ComboBox, IntegerSpinBox, TextField
from ddasim_app.widgets.layouts import HorizontalScrollArea
lazy from ddasim.io.plot_sources import compute_view_plot

_MIN_COMBO_BOX_WIDTH = 84
_FIRST_RUN_MESSAGE = "Running… The very first run takes some seconds more."
_EMPTY_DESIGN_MESSAGE = (
    "Type trials into a cell of the design table.\n\n"
    "10A+ is ten trials of cue A followed by the US, and 10A- is ten trials of A alone."
)
_STOPPED_MESSAGE = "Stopped. Press Run to start again."


class _PlotInputs(NamedTuple):
    results: Results
    pinned: Results | None
    view: View


type _PlotOutput = tuple[_PlotInputs, Plot | InputError]


class ViewPage(Page):
    """One instance shows every view of its kind. Subclasses bind controls, and implement `sync_controls`."""

    trial_clicked = Signal(object)  # a Selection of one trial

    simulates = False  # whether computing the plot runs a simulation, which a newer request cancels

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.canvas, self.controls = Canvas(), dict[str, Any]()
        self._unsaved_view: View | None = None  # used while the document has no view of that name
        self._requested_inputs: _PlotInputs | None = None
        self._displayed_inputs: _PlotInputs | None = None
        self._is_plot_complete = False
        self._worker = Worker(self, heavy=self.simulates)
        self._worker.progressed.connect(self._handle_partial_output)
        self._worker.finished.connect(self._handle_output)
        self._worker.busy_changed.connect(self.plot_changed)
        self._control_bar = QWidget()
        self.bar = QHBoxLayout(self._control_bar)
        self.bar.setContentsMargins(4, 4, 4, 4)
        self.bar.setSpacing(4)
        self.rows = QVBoxLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setSpacing(0)
        self.rows.addWidget(HorizontalScrollArea(self._control_bar))
        self.rows.addWidget(self.canvas, 1)
        self.canvas.editor.settings_edited.connect(self._apply_plot_settings)
        self.canvas.point_clicked.connect(self._handle_point_click)
        runner.changed.connect(self.refresh)

    @property
    def view(self) -> Any:
        if (unsaved := self._unsaved_view) is None:
            return None
        views = self.document.experiment.views
        return next((view for view in views if (view.kind, view.name) == (unsaved.kind, unsaved.name)), unsaved)

    @property
    def is_current(self) -> bool:
        return self.runner.is_current and self._is_plot_complete and self._is_latest(self._displayed_inputs)

    @property
    def is_busy(self) -> bool:
        return self._worker.is_busy

    def get_tables(self) -> list[Table]:
        return list(self.plot.tables) if self.plot else []

    def start_tasks(self) -> None:
        if not self.is_current and not self.is_busy:
            self._requested_inputs = None

    def stop_tasks(self) -> None:
        if self.simulates and self._worker.is_busy:
            self._worker.cancel_task()
            if self.plot is None:
                self.canvas.show_message(_STOPPED_MESSAGE)
            self._update_dimming()

    def show_view(self, view: View) -> None:
        is_other_view = self._unsaved_view is None or view.name != self._unsaved_view.name
        self._unsaved_view = view
        if is_other_view:
            self._clear_plot("")
        self.refresh()

    def bind_control[C: QWidget](self, field: str, control: C, *, in_bar: bool = True) -> C:
        """Make `control` edit `field` of the view. `sync_controls` sets its value."""
        self.controls[field] = control
        gesture = (id(self), field) if isinstance(control, IntegerSpinBox | TextField) else None
        self.controls[field].edited.connect(
            lambda value: self.edit_view(gesture, **self.get_field_changes(field, value))
        )
        if in_bar:
            # Lists shrink before the bar scrolls.
            if isinstance(control, ComboBox):
                control.setMinimumWidth(min(control.sizeHint().width(), _MIN_COMBO_BOX_WIDTH))
            self.bar.addWidget(control)
        return control

    def get_field_changes(self, field: str, value: Any) -> dict[str, Any]:
        """Return every field that changes when the user sets `field` to `value`."""
        return {field: value}

    def edit_view(self, gesture: object = None, /, **changes: Any) -> None:
        self.document.apply_edit(
            "Change the view", lambda experiment: update_view(experiment, self.view, **changes), gesture=gesture
        )

    def sync_controls(self, results: Results, view: Any) -> None:
        raise NotImplementedError

    def set_control_values(self, view: View, /, **options: Any) -> None:
        """`options` has, by field, the second argument of that control's `set_value`."""
        for field, control in self.controls.items():
            control.set_value(getattr(view, field), *([options[field]] if field in options else []))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        runner, results, view = self.runner, self.runner.results, self.view
        if not self.isVisible() or view is None:
            return
        self._control_bar.setEnabled(results is not None)
        self.canvas.editor.settings = view
        if results is None:
            running_message = _FIRST_RUN_MESSAGE if runner.is_running else ""
            self._clear_plot(running_message if self.document.has_trials else _EMPTY_DESIGN_MESSAGE)
            return
        if not self._is_latest(self._requested_inputs):
            if results.is_complete or self._requested_inputs is None or self._requested_inputs.view != view:
                self.sync_controls(results, view)
            if results.has_all_named_columns and (results.is_complete or not self.simulates):
                self._requested_inputs = _PlotInputs(results, runner.pinned, view)
                task = partial(_compute_plot, self._requested_inputs, runner.checkpoints)
                (self._worker.start_task if self.simulates else self._worker.enqueue_task)(task)
                if self.simulates and self._displayed_inputs is None:
                    self.canvas.show_message(_FIRST_RUN_MESSAGE)
        self._update_dimming()

    def _is_latest(self, inputs: _PlotInputs | None) -> bool:
        return (
            inputs is not None
            and inputs.results is self.runner.results
            and inputs.pinned is self.runner.pinned
            and inputs.view == self.view
        )

    def _handle_partial_output(self, output: _PlotOutput) -> None:
        """A complete plot is not replaced by a partial one with fewer panels, which would make the layout jump."""
        plot = output[1]
        is_smaller = isinstance(plot, Plot) and self.plot is not None and len(plot.panels) < len(self.plot.panels)
        if not (self._is_plot_complete and is_smaller):
            self._handle_output(output, is_complete=False)

    def _handle_output(self, output: _PlotOutput, is_complete: bool = True) -> None:
        inputs, plot = output
        if isinstance(plot, Plot):
            self.canvas.show_plot(plot)
        else:
            self.canvas.show_message(plot.sentence if inputs.results.is_complete else "")
        self._displayed_inputs, self._is_plot_complete, self.plot = inputs, is_complete, self.canvas.plot
        self._update_dimming()
        self.plot_changed.emit()

    def _update_dimming(self) -> None:
        """Dim a plot of an earlier design, or one of earlier settings that is no longer being replaced."""
        inputs = self._displayed_inputs
        is_outdated = inputs is not None and (
            not inputs.results.experiment.has_same_design(self.document.experiment)
            or (inputs.view != self.view and not self.is_busy)
        )
        self.canvas.set_dimmed(is_outdated)

    def _clear_plot(self, message: str) -> None:
        self._worker.cancel_task()
        self._requested_inputs = self._displayed_inputs = self.plot = None
        self.canvas.show_message(message)
        self.plot_changed.emit()

    def _apply_plot_settings(self, changes: dict[str, Any]) -> None:
        self.edit_view(**changes)

    def _handle_point_click(self, series: Series, point: int) -> None:
        if callable(series.click_target) and not series.is_pinned and (trial := series.click_target(point)):
            self.trial_clicked.emit(trial)


def _compute_plot(
    inputs: _PlotInputs, checkpoints: Checkpoints, stop: Stop, report_progress: ProgressCallback
) -> _PlotOutput:
    try:
        return inputs, compute_view_plot(
            inputs.results,
            inputs.view,
            pinned=inputs.pinned,
            stop=stop,
            checkpoints=checkpoints,
            on_progress=lambda plot: report_progress((inputs, plot)),
        )
    except InputError as error:
        return inputs, error
