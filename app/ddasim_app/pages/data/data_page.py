"""The page that imports observed data and shows it over the simulation."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QSplitter, QWidget

from ddasim.data import edits
from ddasim.data.importing import DataSource
from ddasim.data.reading import load_source, parse_source
from ddasim.errors import InputError, add_error_context
from ddasim.experiment.data_mapping import DataMapping
from ddasim.experiment.data_sets import DataSet
from ddasim.results import Results
from ddasim.tables.reading import TABLE_SUFFIXES
from ddasim.text import format_count, make_unique_name
from ddasim_app.canvas.canvas import Canvas
from ddasim_app.pages.data.draft import Draft, start_draft, update_draft
from ddasim_app.pages.data.import_form import ImportForm
from ddasim_app.pages.data.preview import Preview, compute_preview
from ddasim_app.pages.data.series_form import SeriesForm
from ddasim_app.pages.page import Page
from ddasim_app.runtime.worker import Worker
from ddasim_app.state.runner import Runner
from ddasim_app.widgets.buttons import create_button
from ddasim_app.widgets.dialogs import format_tooltip, prompt_open_path
from ddasim_app.widgets.fields import ComboBox, build_name_options
from ddasim_app.widgets.labels import ErrorLabel
from ddasim_app.widgets.layouts import build_column, build_row

_WELCOME = (
    "Open, paste or drop a table of your data to see it over the simulation.\n\n"
    "It may be long or wide; by trial, block or session; of single subjects or of means.\n"
    "You say what each column is, and the file is never changed."
)
_MAX_REPORTED_OMISSIONS = 20


class DataPage(Page):
    """Shows the controls of `draft` while an import is in progress, and else those of a saved data set."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.draft: Draft | None = None
        self._mapping = DataMapping()  # of the latest request, which `draft` may not have reached
        self._selected_name = ""
        self._is_reloading = False
        self._preview: Preview | None = None
        self._preview_request: tuple[Results, DataSet] | None = None
        self._importer, self._previewer = Worker(self), Worker(self)
        self.open_button, self.paste_button = QPushButton("Open…"), QPushButton("Paste")
        self.reload_button, self.edit_button = QPushButton("Reload"), QPushButton("Edit mapping…")
        self.data_sets = ComboBox("Data set", letters=18)
        self.remove_button = create_button("", "Remove this data set", self._remove_data_set, symbol="delete-outline")
        self.import_form, self.series_form = ImportForm(self), SeriesForm(runner)
        self.canvas, self.error_label = Canvas(), ErrorLabel()
        self.report = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.report.setAccessibleName("Report")
        self._lay_out()
        self._connect_signals()

    def _lay_out(self) -> None:
        self._bar, plot_pane = QWidget(), QWidget()
        self._saved_controls = (self.data_sets, self.reload_button, self.edit_button, self.remove_button)
        self._bar.setLayout(build_row(self.open_button, self.paste_button, *self._saved_controls, None))
        plot_pane.setLayout(plot_layout := build_column(self.canvas, self.report, spacing=2))
        plot_layout.setStretch(0, 1)
        plot_pane.setMinimumSize(200, 100)
        self._side_pane = QWidget()
        self._side_pane.setLayout(build_column(self.import_form.label_pane, self.series_form))
        lower, splitter = QSplitter(childrenCollapsible=False), QSplitter(Qt.Orientation.Vertical)
        for parent, first, second in (
            (lower, self._side_pane, plot_pane),
            (splitter, self.import_form.table_pane, lower),
        ):
            parent.addWidget(first)
            parent.addWidget(second)
        lower.setStretchFactor(1, 1)
        lower.setSizes([24 * self.fontMetrics().horizontalAdvance("00"), 1])
        splitter.setSizes([3_000, 5_500])
        self.setLayout(layout := build_column(self._bar, self.import_form.bar, self.error_label, splitter))
        layout.setStretch(3, 1)
        layout.setContentsMargins(6, 6, 6, 4)
        self.error_label.hide()
        self._show_mode()

    def _connect_signals(self) -> None:
        self.open_button.clicked.connect(self._prompt_for_file)
        self.paste_button.clicked.connect(self._paste_table)
        self.reload_button.clicked.connect(lambda: self._reopen_source(is_reloading=True))
        self.edit_button.clicked.connect(lambda: self._reopen_source(is_reloading=False))
        self.data_sets.edited.connect(self._select_data_set)
        self.import_form.mapping_edited.connect(self._update_draft)
        self.import_form.import_button.clicked.connect(self._commit_draft)
        self.import_form.cancel_button.clicked.connect(self._discard_draft)
        self._importer.finished.connect(self._handle_draft)
        self._previewer.finished.connect(self._handle_preview)
        for worker in (self._importer, self._previewer):
            worker.failed.connect(self._show_error)
            worker.busy_changed.connect(self._show_preview)
        self.canvas.hidden_changed.connect(self._hide_series)
        self.runner.changed.connect(self._show_preview)
        self.document.changed.connect(self._sync_with_document)
        self.document.loaded.connect(self._discard_draft)

    @property
    def data_set(self) -> DataSet | None:
        """The data set on show: the draft's, or else the selected one."""
        if self.draft:
            return self.draft.result.data_set
        experiment = self.document.experiment
        return edits.find_data_set(experiment, self._selected_name) or next(iter(experiment.data), None)

    @property
    def is_current(self) -> bool:
        return (
            self.runner.is_current and not self._importer.is_busy and (not self.data_set or self._has_current_preview)
        )

    @property
    def _has_current_preview(self) -> bool:
        preview, results = self._preview, self.runner.results
        return bool(
            preview and results and preview.data_set is self.data_set and preview.results.groups is results.groups
        )

    def open_data(self, path: Path) -> None:
        """Start to import a file."""
        self._start_draft(partial(_read_file, path))

    def open_dropped_file(self, path: Path) -> bool:
        if is_table := path.suffix.lower() in TABLE_SUFFIXES:
            self.open_data(path)
        return is_table

    def start_tasks(self) -> None:
        self._preview_request = None
        self._show_preview()

    def stop_tasks(self) -> None:
        self._previewer.cancel_task()
        if not self.draft:
            self._importer.cancel_task()

    def showEvent(self, event: QShowEvent) -> None:
        self._sync_with_document()

    def _prompt_for_path(self, title: str) -> Path | None:
        patterns = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
        return prompt_open_path(self, title, [f"Tables ({patterns})", "All files (*)"])

    def _prompt_for_file(self) -> None:
        if path := self._prompt_for_path("Open your data"):
            self.open_data(path)

    def _paste_table(self) -> None:
        self._start_draft(partial(_read_clipboard, QGuiApplication.clipboard().text()))

    def _reopen_source(self, *, is_reloading: bool) -> None:
        if data_set := self.data_set:
            has_file = data_set.source and Path(data_set.source).is_file()
            if (
                path := Path(data_set.source)
                if has_file
                else self._prompt_for_path(f"Find the file of {data_set.name}")
            ):
                self._start_draft(partial(_read_file, path), data_set, is_reloading=is_reloading)

    def _start_draft(
        self, read_source: Callable[[], DataSource], replaced: DataSet | None = None, *, is_reloading: bool = False
    ) -> None:
        experiment, self._is_reloading = self.document.experiment, is_reloading
        self.error_label.show_message("")
        self._importer.start_task(lambda *_: start_draft(read_source(), experiment, replaced))

    def _update_draft(self, mapping: DataMapping) -> None:
        if draft := self.draft:
            experiment, self._mapping = self.document.experiment, mapping
            self._importer.start_task(lambda *_: update_draft(draft, mapping, experiment))

    def _handle_draft(self, draft: Draft) -> None:
        is_reloading, self._is_reloading = self._is_reloading, False
        old, new = edits.find_data_set(self.document.experiment, draft.replaced_name), draft.result.data_set
        if is_reloading and old and new and draft.template_name:
            new = edits.carry_over_settings(old, new)
            if _list_unmatched_labels(new) <= _list_unmatched_labels(old):
                self._put_data_set("Reload the data", new)
                return
        self.draft, self._mapping = draft, draft.mapping
        self.import_form.set_import(draft.source, draft.mapping, draft.result, draft.index)
        self._sync_with_document()

    def _commit_draft(self) -> None:
        if not (self.draft and (data_set := self.data_set)):
            return
        experiment = self.document.experiment
        if old := edits.find_data_set(experiment, self.draft.replaced_name):
            data_set = data_set.replace(name=old.name, shown=old.shown)
        else:
            data_set = data_set.replace(name=make_unique_name(data_set.name, [other.name for other in experiment.data]))
        if self._preview and self._has_current_preview:
            data_set = data_set.replace(scale=self._preview.scale)
        self._put_data_set("Import data", data_set)

    def _put_data_set(self, label: str, data_set: DataSet) -> None:
        # While there is a draft, every edit reads its table again.
        previous = self.draft, self._selected_name
        self.draft, self._selected_name = None, data_set.name
        if self.document.apply_edit(label, lambda experiment: edits.put_data_set(experiment, data_set)):
            self._discard_draft()
        else:
            self.draft, self._selected_name = previous

    def _discard_draft(self) -> None:
        self.draft = None
        self._importer.cancel_task()
        self.import_form.table.set_import(None)
        self._sync_with_document()

    def _select_data_set(self, name: str) -> None:
        self._selected_name = name
        self._sync_with_document()

    def _remove_data_set(self) -> None:
        if data_set := self.data_set:
            self.document.apply_edit(
                "Remove the data", lambda experiment: edits.remove_data_set(experiment, data_set.name)
            )

    def _show_error(self, error: InputError) -> None:
        self.error_label.show_message(error.sentence)

    def _sync_with_document(self) -> None:
        if not self.isVisible():
            return
        experiment = self.document.experiment
        self.error_label.show_message("")
        if self.draft and self.draft.index.experiment is not experiment:
            self._update_draft(self._mapping)
        self._show_mode()
        if not self.draft:
            data_set = self.data_set
            self.data_sets.set_value(
                data_set and data_set.name, build_name_options(part.name for part in experiment.data)
            )
            source = data_set.source if data_set and data_set.source else "a file"
            self.reload_button.setToolTip(format_tooltip(f"Read {source} again, with the saved mapping"))
            self._show_series()
        self._show_preview()

    def _show_mode(self) -> None:
        is_importing, has_data = self.draft is not None, bool(self.document.experiment.data)
        for widget in (self.import_form.bar, self.import_form.table_pane, self.import_form.label_pane):
            widget.setVisible(is_importing)
        for widget in (*self._saved_controls, self.series_form):
            widget.setVisible(has_data and not is_importing)
        self._bar.setVisible(not is_importing)
        self._side_pane.setVisible(is_importing or has_data)

    def _show_series(self) -> None:
        preview = self._preview if self._has_current_preview else None
        self.series_form.set_data_set(self.data_set, preview.matching_scale if preview else None)

    def _handle_preview(self, preview: Preview) -> None:
        self._preview = preview
        if not self.draft:
            self._show_series()

    def _hide_series(self, hidden: frozenset[str]) -> None:
        if self._preview and self._preview.plot:
            self._preview = replace(self._preview, plot=replace(self._preview.plot, hidden=hidden))
            self._show_preview()

    def _request_preview(self, results: Results, data_set: DataSet) -> None:
        request = self._preview_request
        if not (request and request[0].groups is results.groups and request[1] is data_set):
            self._preview_request, auto_scale = (results, data_set), self.draft is not None
            self._previewer.start_task(
                lambda stop, _: compute_preview(results, data_set, auto_scale=auto_scale, stop=stop)
            )

    def _show_preview(self) -> None:
        if self.isVisible():
            data_set, results = self.data_set, self.runner.results
            if data_set and results and self.runner.is_current:
                self._request_preview(results, data_set)
            self._preview = preview = self._preview if data_set else None
            self._preview_request = self._preview_request if data_set else None
            self.plot = preview.plot if preview else None
            if self.plot is None:
                self.canvas.show_message(self._get_empty_message())
            elif self.plot is not self.canvas.plot:
                self.canvas.show_plot(self.plot)
            self.canvas.set_dimmed(self.plot is not None and not self.is_current)
            self._show_report(data_set, preview)
            can_import = data_set is not None and not self._importer.is_busy and not self._previewer.is_busy
            self.import_form.import_button.setEnabled(can_import)
        self.plot_changed.emit()

    def _get_empty_message(self) -> str:
        if self.data_set is None:
            if self._importer.is_busy and not self.draft:
                return "Reading…"
            return "The data appear here once the question above is settled." if self.draft else _WELCOME
        if self._has_current_preview:
            return "Nothing is matched to the design yet. Choose in the list on the left."
        return "" if self.is_busy or self.runner.is_running else "Run the experiment to see it beside the data."

    def _show_report(self, data_set: DataSet | None, preview: Preview | None) -> None:
        lines = []
        if data_set:
            omissions = preview.omissions if preview else []
            lines = [_summarize(data_set), *map(str, omissions[:_MAX_REPORTED_OMISSIONS]), *data_set.report]
        if self.draft and self.draft.template_name and lines:
            lines[0] += f' The mapping began as that of "{self.draft.template_name}".'
        if (text := "\n".join(lines)) != self.report.toPlainText():
            self.report.setPlainText(text)
        self.report.setVisible(bool(lines))
        self.report.setFixedHeight(
            min(len(lines), 2 if self.height() < 500 else 4) * self.fontMetrics().lineSpacing() + 12
        )


def _read_file(path: Path) -> DataSource:
    with add_error_context(file=path.name):
        return _require_rows(load_source(path))


def _read_clipboard(text: str) -> DataSource:
    with add_error_context(file="The clipboard"):
        return _require_rows(parse_source(text))


def _require_rows(source: DataSource) -> DataSource:
    if not source.sheets:
        raise InputError("is empty")
    return source


def _list_unmatched_labels(data_set: DataSet) -> set[str]:
    return {series.label for series in data_set.series if not series.is_matched}


def _summarize(data_set: DataSet) -> str:
    matched = [series for series in data_set.series if series.is_matched]
    subjects = {(series.selection.group, name) for series in matched for name in series.subjects}
    values = format_count(sum(len(series.values) for series in matched), "value")
    of_subjects = f" of {format_count(len(subjects), 'subject')}" if subjects else ""
    return f"{len(matched):,} of {len(data_set.series):,} series matched: {values}{of_subjects}."
