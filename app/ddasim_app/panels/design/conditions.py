"""The context, ITI, intensity and rate factor of a phase or of one item."""

from collections.abc import Hashable
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from ddasim import limits
from ddasim.design.design import Intensity, Phase
from ddasim.design.notation import ALL_STIMULI, US
from ddasim.design.trials import resolve_intensities
from ddasim.experiment.edits import items as edits
from ddasim.experiment.edits.introspection import collect_stimuli
from ddasim_app.panels.design.section import CellSelection, Section, add_form_row, create_form_grid
from ddasim_app.panels.design.time_field import TimeField
from ddasim_app.widgets.buttons import ResetButton
from ddasim_app.widgets.dialogs import format_tooltip, prompt_for_name
from ddasim_app.widgets.fields import ComboBox
from ddasim_app.widgets.labels import Label, set_bold
from ddasim_app.widgets.layouts import WidgetPool, build_column, build_row, forward_focus
from ddasim_app.widgets.number_box import NumberBox

DEFAULT_CONTEXTS = ("Phi", "Psi", "Omega", "Xi")


class IntensityField(QWidget):
    """A number, or one for each US when there are several. Emits `edited(us, value, gesture)`."""

    edited = Signal(object, object, object)

    def __init__(self) -> None:
        super().__init__()
        self._us_names: list[str] = []
        self._layout = build_column(spacing=2)
        self.setLayout(self._layout)
        self.rows = WidgetPool(self._create_row, lambda row: row)
        forward_focus(self, self.rows.set_count(1)[0][0])

    def set_value(self, us_names: list[str], *levels: Intensity | None) -> None:
        """Show the intensity of each US, from the last of `levels` that sets it."""
        self._us_names = us_names if len(us_names) > 1 else [ALL_STIMULI]
        for (box, label), us in zip(self.rows.set_count(len(self._us_names)), us_names or [US], strict=True):
            box.set_value(*resolve_intensities([us], *levels))
            box.setAccessibleName(f"Intensity of {us}")
            label.setText(us if len(us_names) > 1 else "")

    def _create_row(self, index: int) -> tuple[NumberBox, Label]:
        box, label = NumberBox("", 0, limits.MAX_INTENSITY, digits=7), Label(wrap=False)
        box.setSingleStep(0.1)
        box.gesture_edited.connect(self._emit_edited)
        self._layout.addLayout(build_row(box, label))
        return box, label

    def _emit_edited(self, value: float, gesture: Hashable) -> None:
        for us, (box, _) in zip(self._us_names, self.rows.active, strict=False):
            if box is self.sender():
                self.edited.emit(us, value, gesture)


class _OverrideRow(QObject):
    """A form row that is bold, and can be reset, when the phase or the item overrides its value."""

    def __init__(self, section: ConditionsSection, field: str, text: str, editor: QWidget, tooltip: str) -> None:
        super().__init__(section)
        self._selection, self.field, self._editor, self._tooltip = section.selection, field, editor, tooltip
        self.reset = ResetButton()
        self._label = add_form_row(section.grid, text, editor, *([] if isinstance(editor, ComboBox) else [None]))
        section.grid.addWidget(self.reset, section.grid.rowCount() - 1, 2)
        self.reset.clicked.connect(self._clear_override)

    @property
    def override(self) -> Any:
        return edits.get_override(self._selection.cell, self._selection.scoped_item, self.field)

    def refresh(self, *, is_ignored: bool, is_visible: bool) -> None:
        item_number = self._selection.scoped_item
        has_override = self.override is not None and (
            item_number is not None or self.override != Phase.model_fields[self.field].default
        )
        set_bold(self._label, has_override)
        self.reset.set_state(has_override, f"Use the {"experiment's" if item_number is None else "phase's"} value")
        for widget in (self._label, self._editor):
            widget.setEnabled(not is_ignored)
            widget.setToolTip(format_tooltip(self._tooltip + "\nThis model ignores it." * is_ignored))
        for widget in (self._label, self._editor, self.reset):
            widget.setVisible(is_visible)

    def set_override(self, value: Any, gesture: Hashable = None) -> None:
        item_number, label = self._selection.scoped_item, self._label.text().replace("&", "")
        self._selection.edit_cells(
            label, lambda cell: edits.set_override(cell, item_number, self.field, value), gesture
        )

    def _clear_override(self) -> None:
        self.set_override(None)


class ConditionsSection(Section):
    def __init__(self, selection: CellSelection) -> None:
        super().__init__(selection)
        self.grid = create_form_grid()
        self.setLayout(self.grid)
        self.context, self.iti, self.intensity = (
            ComboBox("Context", letters=4, expands=True),
            TimeField("ITI", digits=7),
            IntensityField(),
        )
        self.rate_factor = NumberBox("Rate factor", 0, 100, digits=7)
        self.rate_factor.setSingleStep(0.5)
        self.settings = {
            field: _OverrideRow(self, field, text, editor, tooltip)
            for field, text, editor, tooltip in (
                ("context", "Conte&xt", self.context, "The context in which the trials are given."),
                ("iti", "&ITI", self.iti, "The interval between the end of one trial and the start of the next."),
                (
                    "intensity",
                    "US in&tensity",
                    self.intensity,
                    "The magnitude of the US. It also applies when the US is only retrieved.",
                ),
                ("rate_factor", "Rate factor", self.rate_factor, "Multiplies the rate of learning on these trials."),
            )
        }
        self.context.edited.connect(self._set_context)
        self.iti.gesture_edited.connect(self.settings["iti"].set_override)
        self.intensity.edited.connect(self._set_intensity)
        self.rate_factor.gesture_edited.connect(self.settings["rate_factor"].set_override)

    def refresh(self) -> None:
        experiment, cell, item_number = self.selection.experiment, self.selection.cell, self.selection.scoped_item
        ignored = self.selection.ignored_features
        overrides = {field: row.override for field, row in self.settings.items()}
        contexts = dict.fromkeys([*DEFAULT_CONTEXTS, *collect_stimuli(experiment.groups)["context"], cell.context])
        self.context.set_options([*((name, name) for name in contexts), (None, "New context…")])
        self.context.set_value(overrides["context"] or cell.context)
        iti = next(time for time in (overrides["iti"], cell.iti, experiment.iti) if time is not None)
        self.iti.set_value(iti, experiment.step_seconds)
        us_names = collect_stimuli(experiment.groups if experiment.one_network else [self.selection.group])["us"]
        self.intensity.set_value(us_names, experiment.intensity, cell.intensity, overrides["intensity"])
        self.rate_factor.set_value(1 if overrides["rate_factor"] is None else overrides["rate_factor"])
        for field, setting in self.settings.items():
            setting.refresh(is_ignored=field in ignored, is_visible=item_number is not None or field != "rate_factor")

    def _set_context(self, name: str | None) -> None:
        if name is None:
            self.refresh()
            prompt_for_name(self, "New Context", "Name, such as Home cage:", self.settings["context"].set_override)
        else:
            self.settings["context"].set_override(name)

    def _set_intensity(self, us: str, value: float, gesture: Hashable) -> None:
        item_number = self.selection.scoped_item

        def change(cell: Phase) -> Phase:
            new = edits.set_us_intensity(edits.get_override(cell, item_number, "intensity"), us, value)
            return edits.set_override(cell, item_number, "intensity", new)

        self.selection.edit_cells("US intensity", change, gesture)
