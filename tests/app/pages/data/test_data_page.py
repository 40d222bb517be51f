from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import ddasim
from support.data_driver import DataPageDriver
from support.factories import build_experiment, build_groups
from support.window_driver import select_option, type_text
from support.workbooks import write_xlsx

SAMPLES = Path(__file__).parents[3] / "engine" / "data" / "samples"
SETTINGS = {"format": 2, "model": "rescorla-wagner", "subjects": 2}
PHASES = [{"name": "Acquisition"}, {"name": "Extinction"}]


@pytest.fixture
def open_driver(qtbot, open_window):
    return lambda experiment: DataPageDriver(qtbot, open_window(experiment))


def get_observed(page):
    return {series.name: series.y.tolist() for series in page.plot.panels[0].series if series.is_observed}


def test_a_freezing_export_is_imported_by_clicking_and_equals_the_python_import(open_driver):
    experiment = ddasim.load(SAMPLES / "design.toml")
    driver = open_driver(experiment)
    driver.open_file(SAMPLES / "data-freezing-export.csv")
    assert '"Freeze Cnt"' in driver.form.question.text() and not driver.form.import_button.isEnabled()
    driver.choose_for_column("Pct Component Time Freezing", "Value")
    driver.choose_for_column("Component Name", "Trial number")
    assert driver.form.labels.topLevelItem(0).text(1) == "Choose the phase…"
    driver.map_label("All rows", "Phase", "Phase 1")
    assert list(get_observed(driver.page).values()) == [[0, 30, 51, 65.7]]
    assert not driver.window.document.experiment.data

    data_set = driver.import_draft()
    columns = {"value": "Pct*", "occurrence": "Component Name"}
    expected = ddasim.read_data(SAMPLES / "data-freezing-export.csv", experiment, columns=columns, labels={"*": 1})
    assert data_set.series == expected.series
    assert data_set.scale > 100  # the data are percentages
    driver.window.document.history.undo()
    assert not driver.window.document.experiment.data and driver.page.plot is None


def test_importing_a_draft_does_not_read_its_table_again(open_driver, monkeypatch):
    driver = open_driver(build_experiment("2A+", **SETTINGS))
    driver.paste_text("trial,value\n1,0.1\n2,0.4")
    calls = []
    monkeypatch.setattr("ddasim_app.pages.data.data_page.update_draft", lambda *arguments: calls.append(arguments))
    assert driver.import_draft().series[0].values == (0.1, 0.4)
    assert not calls


def test_labels_in_wide_headings_are_mapped_and_rows_are_filtered(open_driver):
    driver = open_driver(build_experiment("2A+/2B-", **SETTINGS))
    driver.paste_text(
        "id\tsite\tCSP1\tCSP2\tCSM1\tCSM2\n1\tX\t0.1\t0.3\t0\t0.1\n2\tX\t0.3\t0.5\t0\t0\n3\tY\t9\t9\t9\t9"
    )
    assert driver.page.plot is None
    driver.map_label("CSP1", "Trial type", "A+")
    driver.map_label("CSM1", "Trial type", "B-")
    driver.filter_rows("site", "X")
    assert get_observed(driver.page) == {"A+": pytest.approx([0.2, 0.4]), "B-": pytest.approx([0, 0.05])}
    driver.filter_rows("id", "2", title="Leave out rows where…")
    assert driver.import_draft().series[0].subjects == ("1",)


def test_a_longer_file_is_reloaded_with_one_click_after_saving_and_reopening(open_driver, tmp_path):
    path = tmp_path / "rats.csv"
    path.write_text("Rat,Treatment,Day 1,Day 2\nR1,ctl,0.1,0.2\n")
    driver = open_driver(build_groups(SETTINGS, Control=["3x(4A+)"], Other=["3x(4A+)"]))
    driver.open_file(path)
    driver.map_label("Group: ctl", "Control")
    driver.import_draft()

    driver = open_driver(ddasim.loads(ddasim.dumps(driver.window.document.experiment)))
    path.write_text("Rat,Treatment,Day 1,Day 2,Day 3\nR1,ctl,0.1,0.2,0.3\nR2,ctl,0.3,0.4,0.5\n")
    driver.click(driver.page.reload_button)
    assert driver.page.draft is None and len(driver.window.document.experiment.data) == 1
    assert list(get_observed(driver.page).values()) == [pytest.approx([0.2, 0.3, 0.4])]
    assert driver.page.plot.panels[0].x_label == "Session"

    path.write_text(path.read_text() + "R3,drug,0.1,0.1,0.1\n")
    driver.click(driver.page.reload_button)
    driver.map_label("Group: drug", "Other")
    assert [series.selection.group for series in driver.import_draft().series] == ["Control", "Other"]


def test_the_sheet_the_header_and_the_phase_starts_are_chosen(open_driver, tmp_path):
    rows = {(0, 0): ["Cohort", "B"], (2, 0): ["Rat", "Day 1", "Day 2", "Day 3"], (3, 0): ["R1", 0.1, 0.2, 0.15]}
    write_xlsx(tmp_path / "a.xlsx", Weights={(0, 0): ["rat", "grams"], (1, 0): [1, 300]}, Scores=rows)
    driver = open_driver(build_experiment("4A+", "4A-", phases=PHASES, **SETTINGS))
    driver.open_file(tmp_path / "a.xlsx")
    select_option(driver.form.sheets, "Sheet: Scores")
    driver.wait_until_idle()
    assert driver.form.header_row.value() == 3
    QTest.keyClick(driver.form.header_row, Qt.Key.Key_Up)
    driver.wait_until_idle()
    assert "no rows under line 4" in driver.form.question.text()
    QTest.keyClick(driver.form.header_row, Qt.Key.Key_Down)
    for box, start in zip(driver.form.starts.active, "13", strict=True):
        type_text(box, start)
        QTest.keyClick(box, Qt.Key.Key_Return)
        driver.wait_until_idle()
    series = driver.import_draft().series
    assert [(part.selection.phase, part.sessions) for part in series] == [(1, (1, 2)), (2, (1,))]


def test_a_saved_series_is_rematched_and_given_another_measure(open_driver):
    experiment = build_experiment("4A+/4B-", **SETTINGS)
    data_set = ddasim.parse_data("trial,A+,Z+\n1,0.4,0.3\n2,0.2,0.1", experiment, columns={"value": ["A+", "Z+"]})
    driver = open_driver(experiment.replace(data=[data_set]))
    form = driver.page.series_form
    driver.choose_match(form.list, "Z+", "Phase 1: B- (4 trials)")
    assert get_observed(driver.page) == {"A+": [0.4, 0.2], "B-": [0.3, 0.1]}
    select_option(form.measure, "Avoidance ratio")
    driver.wait_until_idle()
    assert [series.against for series in driver.page.data_set.series] == [(), ("A+",)]
    assert [panel.y_label for panel in driver.page.plot.panels] == ["Response", "Avoidance ratio"]
    driver.click(driver.page.remove_button)
    assert not driver.window.document.experiment.data


def test_an_unreadable_table_leaves_the_experiment_unchanged(open_driver):
    driver = open_driver(build_experiment("4A+", **SETTINGS))
    driver.paste_text("")
    assert driver.page.error_label.text() == "The clipboard: is empty."
    driver.paste_text("a,b\nc,d")
    assert driver.form.question.text().startswith("Pasted data: has no rows of numbers")
    driver.click(driver.form.cancel_button)
    assert driver.page.draft is None and not driver.window.document.is_modified
