"""The widgets for one value: a slider with a number, a check box or a drop-down list, and a reset button."""

import math
from collections.abc import Hashable

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyle, QWidget

from ddasim.design.parameters import Parameter, Scalar
from ddasim.plots.ticks import iter_round_steps
from ddasim_app.panels.parameters.view_model import ParameterViewModel, ValueState
from ddasim_app.panels.value_labels import format_value
from ddasim_app.widgets.buttons import ResetButton
from ddasim_app.widgets.dialogs import format_tooltip
from ddasim_app.widgets.fields import CheckBox, ComboBox
from ddasim_app.widgets.labels import set_bold
from ddasim_app.widgets.number_box import NumberBox


def compute_slider_step(parameter: Parameter) -> float:
    """Return a round step that divides the slider's range into 100 to 250 parts."""
    low, high = parameter.slider_range
    step = next(iter_round_steps((high - low) / 99.9))
    return max(1, round(step)) if isinstance(parameter.default, int) else step


class ParameterSlider(QSlider):
    """Moves in round steps. A click on the groove moves the handle there, and can continue as a drag."""

    gesture_edited = Signal(object, object)

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._step, self._is_integer = compute_slider_step(parameter), isinstance(parameter.default, int)
        self._gesture = object()
        low, high = parameter.slider_range
        self.setRange(math.ceil(low / self._step - 1e-9), math.floor(high / self._step + 1e-9))
        # The number box beside it takes the arrow keys, so each value has one tab stop.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumWidth(40)
        self.valueChanged.connect(self._emit_edited)

    def set_value(self, value: float) -> None:
        with QSignalBlocker(self):
            self.setValue(round(min(self.maximum(), max(self.minimum(), value / self._step))))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        if event.button() == Qt.MouseButton.LeftButton:
            handle_width = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)
            x, span = round(event.position().x() - handle_width / 2), self.width() - handle_width
            handle_x = QStyle.sliderPositionFromValue(self.minimum(), self.maximum(), self.value(), span)
            if abs(x - handle_x) > handle_width / 2:
                self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), x, span))
        super().mousePressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._gesture = object()
        super().focusOutEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _emit_edited(self, position: int) -> None:
        value = position * self._step
        self.gesture_edited.emit(round(value) if self._is_integer else round(value, 12), self._gesture)


class ParameterControl(QObject):
    """One parameter, for one stimulus or for all. Its owner lays out `field`, `slider` and `reset`."""

    highlighted = Signal(object)  # this control, when it gains the pointer or the focus

    def __init__(self, parameter: Parameter, parent: QObject) -> None:
        super().__init__(parent)
        self.parameter = parameter
        self.stimulus: str | None = None
        self._view_model: ParameterViewModel | None = None
        self._displayed_state: tuple[ValueState, str | None] | None = None
        self.field = _create_field(parameter)
        self.slider = ParameterSlider(parameter) if parameter.is_numeric else None
        self.reset = ResetButton()
        self.widgets: list[QWidget] = list(filter(None, (self.field, self.slider, self.reset)))
        for editor in filter(None, (self.field, self.slider)):
            signal = editor.edited if isinstance(editor, ComboBox | CheckBox) else editor.gesture_edited
            signal.connect(self._set_value)
        for widget in self.widgets:
            widget.installEventFilter(self)
        self.reset.clicked.connect(self._clear_value)

    def refresh(self, view_model: ParameterViewModel, stimulus: str | None = None) -> ValueState:
        self._view_model, self.stimulus = view_model, stimulus
        state = view_model.get_state(self.parameter, stimulus)
        if (state, stimulus) != self._displayed_state:
            self._displayed_state = state, stimulus
            self._show_state(state)
        return state

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.FocusIn):
            self.highlighted.emit(self)
        return False

    def _show_state(self, state: ValueState) -> None:
        for editor in filter(None, (self.field, self.slider)):
            editor.set_value(state.value)  # type: ignore[arg-type]
            editor.setEnabled(not state.disabled_reason)
            editor.setToolTip(format_tooltip(state.disabled_reason))
            editor.setAccessibleName(self.parameter.label + (f" of {self.stimulus}" if self.stimulus else ""))
        set_bold(self.field, state.is_set_here)
        if state.is_set_here:
            self.reset.set_state(True, "Set here. Click to reset it.")
        elif state.is_overridden:
            self.reset.set_state(False, "A group, phase or item overrides it.", "layers-outline")
        elif state.value != self.parameter.default:
            self.reset.set_state(False, "Inherited, and not the default.", "circle-medium")
        else:
            self.reset.set_state(False)

    def _set_value(self, value: Scalar | None, gesture: Hashable = None) -> None:
        if self._view_model:
            self._displayed_state = None
            self._view_model.set_value(self.parameter, self.stimulus, value, gesture)

    def _clear_value(self) -> None:
        self._set_value(None)


def _create_field(parameter: Parameter) -> NumberBox | ComboBox | CheckBox:
    if parameter.choices:
        return ComboBox(parameter.label, [(choice, format_value(choice)) for choice in parameter.choices], 6)
    if not parameter.is_numeric:
        return CheckBox()
    box = NumberBox(parameter.label, *parameter.bounds, is_integer=isinstance(parameter.default, int), digits=6)
    box.setButtonSymbols(NumberBox.ButtonSymbols.NoButtons)
    box.setSingleStep(compute_slider_step(parameter))
    return box
