"""Input fields. `set_value` shows a value without emitting; `edited(value)` reports a change made by the user.

A field that emits many values during one gesture (typing, dragging) also emits `gesture_edited(value, gesture)`.
Pass `gesture` to `Document.apply_edit` to merge them into one undo command. The wheel never changes a field.
"""

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPaintEvent, QPalette, QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QComboBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QSpinBox,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
)

from ddasim_app.widgets.buttons import PopupButton
from ddasim_app.widgets.dialogs import escape_mnemonics, format_tooltip

type Options = Sequence[tuple[Any, str]]  # (value, label) pairs

_MAX_POPUP_HEIGHT = 380
_MAX_INLINE_LABEL_LENGTH = 8


def build_name_options(names: Iterable[str]) -> Options:
    return [(name, name) for name in names]


def is_undo_or_redo(event: QEvent) -> bool:
    """Return whether `event` would let a text field take the undo or redo shortcut from the document."""
    if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
        return False
    shortcuts = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo, "Ctrl+Y", "Ctrl+Shift+Z"
    return any(QKeySequence(event.keyCombination()) == QKeySequence(shortcut) for shortcut in shortcuts)


def outline_check_boxes(view: QAbstractItemView) -> None:
    """Fusion outlines an item's check box in a shade of the window color, which is invisible in the dark theme."""
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.Window, QColor("#d0d0d0"))
    view.setPalette(palette)


class ComboBox(QComboBox):
    """A drop-down list. `letters` is its minimum width in characters; with `expands` it fills its row."""

    edited = Signal(object)

    def __init__(self, name: str, options: Options = (), letters: int = 9, *, expands: bool = False) -> None:
        super().__init__(minimumContentsLength=letters, maxVisibleItems=20)
        self.setAccessibleName(name)
        self.setToolTip(format_tooltip(name))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        if expands:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._options: list[tuple[Any, str]] = []
        self._listed_options: list[tuple[Any, str]] = []
        self.set_options(options)
        self.activated.connect(self._emit_edited)

    @property
    def value(self) -> Any:
        return self._listed_options[self.currentIndex()][0] if self.currentIndex() >= 0 else None

    def set_options(self, options: Options) -> None:
        self._options = list(options)
        self._list_options(self._options)

    def set_value(self, value: Any, options: Options | None = None) -> None:
        """Select `value`. If it is not among the options, it is listed as missing and never silently replaced."""
        self._options = self._options if options is None else list(options)
        is_missing = all(value != option for option, _ in self._options)
        self._list_options(self._options + [(value, f"{value} (missing)")] * is_missing)
        self.setCurrentIndex([option for option, _ in self._listed_options].index(value))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Elide a text that does not fit, which QComboBox would cut off."""
        painter, option = QStylePainter(self), QStyleOptionComboBox()
        self.initStyleOption(option)
        control, text_part = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        width = self.style().subControlRect(control, option, text_part, self).width() - 2
        option.currentText = self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideRight, width)
        painter.drawComplexControl(control, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, self.screen().availableSize().width()))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _list_options(self, options: list[tuple[Any, str]]) -> None:
        if options != self._listed_options:
            self._listed_options = options
            self.clear()
            self.addItems([label for _, label in options])

    def _emit_edited(self) -> None:
        self.edited.emit(self.value)


class CheckBox(QCheckBox):
    edited = Signal(object)

    def __init__(self, name: str = "", tooltip: str = "") -> None:
        super().__init__(name)
        self.setAccessibleName(name.replace("&", ""))
        self.setToolTip(format_tooltip(tooltip))
        self.clicked.connect(self._emit_edited)

    def set_value(self, value: bool) -> None:
        self.setChecked(value)

    def _emit_edited(self) -> None:
        self.edited.emit(self.isChecked())


class CheckList(QListWidget):
    """A list of check boxes. A click anywhere on a row emits `row_toggled`; the owner then calls `set_rows`."""

    row_toggled = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        outline_check_boxes(self)
        self._labels: list[str] = []
        self.itemClicked.connect(self._emit_row_toggled)

    def set_rows(self, labels: list[str], checked: Iterable[bool]) -> None:
        if labels != self._labels:
            self._labels = labels
            self.clear()
            for label in labels:
                QListWidgetItem(label, self).setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
        for row, is_checked in enumerate(checked):
            self.item(row).setCheckState(Qt.CheckState.Checked if is_checked else Qt.CheckState.Unchecked)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentItem():
            self._emit_row_toggled(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _emit_row_toggled(self, item: QListWidgetItem) -> None:
        self.row_toggled.emit(self.row(item))


class MultiSelect(PopupButton):
    """Selects a subset of the options, in their order. The first row, `default_label`, is the empty subset."""

    edited = Signal(object)

    def __init__(self, name: str, default_label: str = "All") -> None:
        self.list = CheckList(name)
        super().__init__(name, self.list)
        self.setAccessibleName(name)
        self._name, self._default_label = name, default_label
        self.value: tuple[Hashable, ...] = ()
        self._options: Options = ()
        self.list.row_toggled.connect(self._toggle_row)

    def set_value(self, value: Sequence[Hashable], options: Options | None = None) -> None:
        labels = dict(self._options if options is None else options)
        labels |= {option: f"{option} (missing)" for option in value if option not in labels}
        self.value, self._options = tuple(value), list(labels.items())
        self.list.set_rows([self._default_label, *labels.values()], [not value, *(key in value for key in labels)])
        self._resize_list()
        only_label = labels[value[0]] if len(value) == 1 else ""
        if 0 < len(only_label) <= _MAX_INLINE_LABEL_LENGTH:
            suffix = f": {only_label}"
        else:
            suffix = f" ({len(value)})" if value else ""
        self.setText(escape_mnemonics(self._name + suffix))

    def _resize_list(self) -> None:
        height = sum(map(self.list.sizeHintForRow, range(min(self.list.count(), 40)))) + 6
        size = max(150, self.list.sizeHintForColumn(0) + 30), min(_MAX_POPUP_HEIGHT, height)
        if size != self.list.size().toTuple():
            self.list.setFixedSize(*size)
            self.menu().actions()[0].setText(str(size))  # invalidates the menu's cached geometry

    def _toggle_row(self, row: int) -> None:
        selected = {*self.value} ^ {self._options[row - 1][0]} if row else set()
        self.set_value([option for option, _ in self._options if option in selected])
        self.edited.emit(self.value)


class IntegerSpinBox(QSpinBox):
    """Emits `edited` when a typed number is committed, and on each step."""

    edited = Signal(object)

    def __init__(self, name: str, low: int = 1, high: int = 1_000_000, prefix: str = "", suffix: str = "") -> None:
        super().__init__(minimum=low, maximum=high, prefix=prefix, suffix=suffix)
        self.setAccessibleName(name)
        self.setToolTip(format_tooltip(name))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setKeyboardTracking(False)
        self.valueChanged.connect(self._emit_edited)

    def set_value(self, value: int, maximum: int | None = None) -> None:
        with QSignalBlocker(self):
            if maximum is not None and maximum != self.maximum():
                self.setMaximum(maximum)
            if value != self.value():
                self.setValue(value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _emit_edited(self, value: int) -> None:
        self.edited.emit(value)


class OccurrenceSpinBox(IntegerSpinBox):
    """An index counted from 1, or from the end if negative. It shows -1 as "last" and -3 as "3 from end"."""

    def __init__(self, name: str) -> None:
        super().__init__(name, -1_000_000)
        self.setToolTip(format_tooltip(f'{name}: a number from 1, "last", or "3 from end" (which you can type as -3)'))

    def textFromValue(self, value: int) -> str:
        return "last" if value == -1 else f"{-value} from end" if value < 0 else str(value)

    def valueFromText(self, text: str) -> int:
        return self._parse_text(text) or self.value()

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        state = QValidator.State.Acceptable if self._parse_text(text) else QValidator.State.Intermediate
        return state, text, position

    def stepBy(self, steps: int) -> None:
        super().stepBy(steps + (steps > 0) - (steps < 0) if self.value() + steps == 0 else steps)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("10 from end") + 28, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _emit_edited(self, value: int) -> None:
        """The range includes 0, which is not an index."""
        self.set_value(value or 1)
        super()._emit_edited(value or 1)

    def _parse_text(self, text: str) -> int | None:
        text = text.strip().casefold()
        if text in ("first", "last"):
            return 1 if text == "first" else -1
        if match := re.fullmatch(r"([-−]?)([0-9]{1,6})( from end)?", text):
            return -int(match[2]) if match[1] or match[3] else int(match[2])
        return None


class TextField(QLineEdit):
    """Emits on each keystroke. A value that the owner sets in response is shown once the typing ends."""

    edited = Signal(object)
    gesture_edited = Signal(object, object)

    def __init__(self, name: str, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(name)
        self._gesture, self._is_emitting = object(), False
        self._pending_text: str | None = None
        self.textEdited.connect(self._emit_edited)
        self.editingFinished.connect(self._finish_gesture)

    def set_value(self, text: str) -> None:
        self._pending_text = text if self._is_emitting else None
        if not self._is_emitting and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def event(self, event: QEvent) -> bool:
        return False if is_undo_or_redo(event) else super().event(event)

    def _emit_edited(self, text: str) -> None:
        self._pending_text, self._is_emitting = None, True
        try:
            self.edited.emit(text)
            self.gesture_edited.emit(text, self._gesture)
        finally:
            self._is_emitting = False

    def _finish_gesture(self) -> None:
        self._gesture = object()
        if self._pending_text is not None:
            self.set_value(self._pending_text)


class OptionalNumberField(QLineEdit):
    """A finite number with a decimal point or comma, or None if empty. Emits when the typing ends."""

    edited = Signal(object)

    def __init__(self, name: str, placeholder: str = "automatic") -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(name)
        self.value: float | None = None
        self.editingFinished.connect(self._commit_text)

    def set_value(self, value: float | None) -> None:
        if value != self.value or not self.hasFocus():
            self.value = value
            self.setText(self._format_value())

    def _format_value(self) -> str:
        return "" if self.value is None else f"{self.value:.12g}"

    def _commit_text(self) -> None:
        text = self.text().strip().replace(",", ".").replace("−", "-")
        if text != self._format_value():
            try:
                number = float(text) if text else None
            except ValueError:
                number = math.nan
            if number != self.value and math.isfinite(number or 0):
                self.edited.emit(number)
        self.setText(self._format_value())
