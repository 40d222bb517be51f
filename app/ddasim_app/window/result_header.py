"""The experiment's explanation and verdicts, above the plot of a result."""

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPalette
from PySide6.QtWidgets import QHBoxLayout, QLabel, QToolButton, QVBoxLayout, QWidget

from ddasim.analysis.claims import Verdict
from ddasim.experiment.queries import Claim
from ddasim.text import format_count
from ddasim_app.canvas.elided_label import ElidedLabel
from ddasim_app.state.document import Document
from ddasim_app.widgets.labels import set_bold
from ddasim_app.widgets.verdicts import format_verdict_values, get_verdict_color, get_verdict_mark

_MAX_VERDICT_ROWS = 3
_MAX_SUMMARY_LINES = 3
# Stale verdicts are dimmed after this delay, so that a quick rerun does not make them flicker.
_DIM_DELAY_MS = 80


class _VerdictRow(QWidget):
    clicked = Signal(object)  # the Claim

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.outcome_label, self.text_label = QLabel(), ElidedLabel()
        self._claim: Claim | None = None
        set_bold(self.outcome_label, True)
        self.outcome_label.setToolTip("Click to plot the values that this claim compares")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.outcome_label, 0, Qt.AlignmentFlag.AlignTop)
        layout.addWidget(self.text_label, 1, Qt.AlignmentFlag.AlignTop)

    def set_verdict(self, claim: Claim, verdict: Verdict | None, values: str) -> None:
        self._claim = claim
        outcome = verdict.outcome if verdict else None
        self.outcome_label.setText(f"{get_verdict_mark(outcome)} {outcome.capitalize()}" if outcome else "Not run")
        palette = QPalette()
        for group in (QPalette.ColorGroup.Active, QPalette.ColorGroup.Inactive) if outcome else ():
            palette.setColor(group, self.outcome_label.foregroundRole(), get_verdict_color(outcome, self.palette()))
        self.outcome_label.setPalette(palette)
        self.text_label.set_text_with_suffix(claim.says, f": {values}" if values else "")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self._claim)


class ResultHeader(QWidget):
    claim_activated = Signal(object)  # a Claim
    details_requested = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(autoFillBackground=True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self._document = document
        self._verdicts: list[Verdict] = []
        self._is_active, self._is_compact = True, False
        self.summary_label = ElidedLabel(_MAX_SUMMARY_LINES)
        self.rows = [_VerdictRow() for _ in range(_MAX_VERDICT_ROWS)]
        self.more_button = QToolButton(autoRaise=True)
        self.more_button.setFixedHeight(self.fontMetrics().height() + 2)
        self.more_button.setToolTip("Show every claim in the side panel")
        self.more_button.clicked.connect(self.details_requested)
        self._dim_timer = QTimer(self, singleShot=True, interval=_DIM_DELAY_MS)
        self._dim_timer.timeout.connect(self._dim_rows)
        verdict_layout, lower_layout, layout = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        for row in self.rows:
            row.clicked.connect(self.claim_activated)
            verdict_layout.addWidget(row)
        lower_layout.addLayout(verdict_layout, 1)
        lower_layout.addWidget(self.more_button, 0, Qt.AlignmentFlag.AlignBottom)
        layout.setContentsMargins(10, 6, 6, 4)
        layout.setSpacing(3)
        layout.addWidget(self.summary_label)
        layout.addLayout(lower_layout)
        self._shown_experiment = document.experiment
        document.changed.connect(self._sync_with_document)
        self._update_labels()

    def set_active(self, is_active: bool) -> None:
        """The header is hidden while inactive."""
        self._is_active = is_active
        self._update_labels()

    def set_compact(self, is_compact: bool) -> None:
        """A compact header has one line of explanation and one verdict."""
        if is_compact != self._is_compact:
            self._is_compact = is_compact
            self._update_labels()

    def set_verdicts(self, state: tuple[list[Verdict | None], bool]) -> None:
        verdicts, is_current = state
        if (judged_verdicts := list(filter(None, verdicts))) != self._verdicts:
            self._verdicts = judged_verdicts
            self._update_labels()
        if is_current:
            self._dim_timer.stop()
            for row in self.rows:
                row.setEnabled(True)
        elif not self._dim_timer.isActive():
            self._dim_timer.start()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            QTimer.singleShot(0, self, self._update_labels)

    def _sync_with_document(self) -> None:
        shown, experiment = self._shown_experiment, self._document.experiment
        if (shown.about, shown.claims) != (experiment.about, experiment.claims):
            self._update_labels()

    def _dim_rows(self) -> None:
        for row in self.rows:
            row.setEnabled(False)

    def _update_labels(self) -> None:
        experiment = self._shown_experiment = self._document.experiment
        summary, claims = experiment.about.summary, experiment.claims[: 1 if self._is_compact else _MAX_VERDICT_ROWS]
        self.setHidden(not (self._is_active and (summary or claims)))
        self.summary_label.set_max_lines(1 if self._is_compact else _MAX_SUMMARY_LINES)
        self.summary_label.setText(summary)
        self.summary_label.setVisible(bool(summary))
        for index, row in enumerate(self.rows):
            row.setVisible(index < len(claims))
        for row, claim in zip(self.rows, claims, strict=False):
            verdict = next((verdict for verdict in self._verdicts if verdict.claim == claim), None)
            row.text_label.set_max_lines(1 if self._is_compact or len(claims) > 2 else 2)
            row.set_verdict(claim, verdict, format_verdict_values(verdict) if verdict else "")
        hidden_count = len(experiment.claims) - len(claims)
        self.more_button.setText(f"+ {format_count(hidden_count, 'claim')}")
        self.more_button.setVisible(hidden_count > 0)
