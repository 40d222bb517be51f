"""Parse the value and SEM columns of a table, with one decimal mark and one scale for all their cells."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ddasim.data.cells import is_accounting_negative, is_missing, parse_number, split_sem
from ddasim.data.errors import MappingError
from ddasim.data.report import ImportReport
from ddasim.errors import InputError
from ddasim.models.contract import Float64Array
from ddasim.tables.text_table import BoolArray, IndexArray, TextColumn

# Most cells match this. They cannot have a thousands separator, so they need no further analysis.
_SIMPLE_NUMBER = re.compile(
    r"-?(?:[0-9]{1,11}(?:[.,](?:[0-9]{1,2}|[0-9]{4,20}))?|0[.,][0-9]{3}|[0-9]{4,11}[.,][0-9]{3})"
)
_AMBIGUOUS_NUMBER = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")


@dataclass
class ColumnValues:
    """By row, with NaN for no number."""

    values: Float64Array
    sems: Float64Array
    is_percent: BoolArray


class ValueParser:
    """Cells that have one reading decide the decimal mark of those that have two, such as 1,234."""

    def __init__(self, lines: IndexArray, separator: str, decimal: str | None, report: ImportReport) -> None:
        self._lines, self._separator, self._decimal, self._report = lines, separator, decimal, report
        self._observed_marks: set[str] = set()
        self._ambiguous_cells: list[tuple[Float64Array, int, str]] = []

    def parse_columns(self, pairs: Sequence[tuple[TextColumn, TextColumn | None]]) -> list[ColumnValues]:
        """Parse each value column together with its SEM column."""
        by_label = {id(column): self._parse_labels(column) for pair in pairs for column in pair if column}
        self._resolve_ambiguous_cells()
        results = []
        for value_column, sem_column in pairs:
            parsed, codes = by_label[id(value_column)], value_column.codes
            result = ColumnValues(parsed.values[codes], parsed.sems[codes], parsed.is_percent[codes])
            if sem_column:
                parsed = by_label[id(sem_column)]
                result.sems = np.where(np.isnan(result.sems), parsed.values[sem_column.codes], result.sems)
                result.is_percent |= parsed.is_percent[sem_column.codes]
            result.sems = np.abs(result.sems)
            self._report_missing_values(value_column, result.values)
            results.append(result)
        self._apply_percent_scale(results)
        return results

    def _parse_labels(self, column: TextColumn) -> ColumnValues:
        label_count = len(column.labels)
        parsed = ColumnValues(np.full(label_count, np.nan), np.full(label_count, np.nan), np.zeros(label_count, bool))
        # Unlike `map`, a comprehension lets other threads run, so a large table does not stall the window.
        is_simple = np.array([_SIMPLE_NUMBER.fullmatch(label) is not None for label in column.labels], bool)
        simple_text = " ".join(itertools.compress(column.labels, is_simple.tolist()))
        self._observed_marks.update(mark for mark in ".," if mark in simple_text)
        parsed.values[is_simple] = [float(text) for text in simple_text.replace(",", ".").split()]
        for index in np.flatnonzero(np.isnan(parsed.values)).tolist():
            cell = column.labels[index]
            parsed.is_percent[index] = "%" in cell or "％" in cell
            for target, text in zip((parsed.values, parsed.sems), split_sem(cell), strict=False):
                self._parse_part(target, index, text)
        return parsed

    def _parse_part(self, target: Float64Array, index: int, text: str) -> None:
        if _AMBIGUOUS_NUMBER.fullmatch(text):
            self._ambiguous_cells.append((target, index, text))
            return
        with_point, with_comma = parse_number(text, "."), parse_number(text, ",")
        if with_point is not None and with_comma is not None and with_point != with_comma:
            self._ambiguous_cells.append((target, index, text))
        elif (number := with_comma if with_point is None else with_point) is not None:
            target[index] = number
            if with_point != with_comma:
                self._observed_marks.add("," if with_point is None else ".")
        if is_accounting_negative(text):
            self._report.add_note("Numbers in brackets, or followed by a minus sign, were read as negative")

    def _resolve_ambiguous_cells(self) -> None:
        if not self._ambiguous_cells:
            return
        decimal = self._decimal or self._infer_decimal_mark([text for _, _, text in self._ambiguous_cells])
        for target, index, text in self._ambiguous_cells:
            target[index] = parse_number(text, decimal)

    def _infer_decimal_mark(self, ambiguous_texts: list[str]) -> str:
        if len(marks := set(self._observed_marks)) == 1:
            return marks.pop()
        has_comma = [text for text in ambiguous_texts if "," in text]
        if not marks and not has_comma and self._separator != ";":
            return "."
        if not marks and len(has_comma) == len(ambiguous_texts) and self._separator == ";":
            return ","
        example = (has_comma or ambiguous_texts)[0]
        raise MappingError(
            f'the mark in "{example}" could be a decimal mark or a thousands separator',
            "decimal",
        )

    def _report_missing_values(self, column: TextColumn, values: Float64Array) -> None:
        if len(rows := np.flatnonzero(np.isnan(values))):
            is_marker = column.select_rows(rows).compute_mask(is_missing)
            self._report.add_note("A value is missing", self._lines[rows[is_marker]])
            self._report.add_note("A value is not a number, so not used", self._lines[rows[~is_marker]])

    def _apply_percent_scale(self, results: list[ColumnValues]) -> None:
        """Convert percentages to proportions. A column with no percent sign and no value above 1 is left as it is."""
        if not any((result.is_percent & ~np.isnan(result.values)).any() for result in results):
            return
        self._report.add_note("Percentages were read as proportions: 45% is 0.45")
        for result in results:
            is_unmarked = ~result.is_percent & (np.abs(result.values) > 0)
            are_proportions = is_unmarked.any() and np.abs(result.values[is_unmarked]).max() <= 1
            if not result.is_percent.any() and (are_proportions or not is_unmarked.any()):
                continue
            if are_proportions:
                row = int(is_unmarked.argmax())
                raise InputError(
                    f"line {self._lines[row]} has {result.values[row]:g} in a column of percentages, which could be a "
                    "percentage or a proportion; give every cell of the column a percent sign, or none"
                )
            self._report.add_note("A value with no percent sign was read as a percentage too", self._lines[is_unmarked])
            result.values /= 100
            result.sems /= 100
