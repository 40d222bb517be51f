import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QFocusEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from ddasim.design.parameters import Values
from ddasim.models.built_in import BUILT_IN_MODELS
from ddasim_app.panels.parameters.blocks import StimulusBlock
from ddasim_app.panels.value_labels import format_value
from support.editor_driver import EditorDriver, build_experiment, build_groups
from support.window_driver import LEFT_BUTTON, select_option


def test_a_drag_is_one_undo_command_and_a_reset_removes_the_value(qtbot):
    driver = EditorDriver(qtbot, build_experiment("AB+"))
    control = driver.parameters.get_control("salience", "A")
    slider = control.slider
    driver.drag(slider, slider.rect().center(), QPoint(slider.width(), slider.height() // 2))
    assert driver.experiment.values == {"dda": {"salience": {"A": 1.0}}}
    assert driver.document.history.count() == 1
    assert control.field.text() == "1" and control.field.font().bold()
    driver.click(control.reset)
    assert driver.experiment.values == {} and not control.reset.isEnabled()


def test_groups_and_phases_get_their_own_values(qtbot):
    driver = EditorDriver(qtbot, build_groups(G=["A+", "A-"], H=["A+", "A-"]))
    panel = driver.parameters
    driver.select_cells((1, 1))
    driver.click(panel.level_buttons["group"])
    driver.enter_value(panel.get_control("theta").field, "1,05")
    driver.click(panel.level_buttons["phase"])
    assert panel.get_control("theta").field.value() == 1.05 and not panel.get_control("theta").reset.isEnabled()
    assert not panel.get_control("alpha_r", "A").field.isEnabled()
    driver.select_cells((0, 1), (1, 1))
    driver.enter_value(panel.get_control("salience", "A").field, 0.4)
    drugged = {"trials": "A-", "dda": {"salience": {"A": 0.4}}}
    assert driver.experiment == build_groups(G=["A+", drugged], H=["A+", drugged]).with_value("theta", 1.05, group="H")
    driver.click(panel.reset_all)
    driver.click(panel.level_buttons["experiment"])
    assert panel.scope_label.text().endswith("Overridden in H (ϑ = 1.05).")


def test_a_cue_that_comes_back_has_its_values(qtbot):
    driver = EditorDriver(qtbot, build_experiment("AB+"))
    driver.enter_value(driver.parameters.get_control("salience", "B").field, 0.3)
    driver.click(driver.builder.cues.get_chip("B"))
    assert all(control.stimulus != "B" for control in driver.parameters.sheet.list_controls())
    driver.click(driver.builder.cues.get_chip("B"))
    assert driver.parameters.get_control("salience", "B").field.value() == 0.3


def test_a_configural_cue_shows_its_members_product_until_it_is_set(qtbot):
    driver = EditorDriver(qtbot, build_experiment("BA+/A-").replace(model="rescorla-wagner"))
    panel = driver.parameters
    assert all(control.stimulus != "A&B" for control in panel.sheet.list_controls())
    driver.click(panel.get_control("configural").field)
    driver.enter_value(panel.get_control("alpha", "B").field, 0.5)
    assert panel.get_control("alpha", "A&B").field.value() == pytest.approx(0.2 * 0.5)
    driver.enter_value(panel.get_control("alpha", "A&B").field, 0.3)
    assert "the product of its members' values" in panel.help.toPlainText()
    assert driver.experiment.values == {"rescorla-wagner": {"configural": True, "alpha": {"B": 0.5, "A&B": 0.3}}}


def test_sharing_is_set_for_one_pair(qtbot):
    driver = EditorDriver(qtbot, build_experiment("AB+/CD-"))
    driver.select_option(
        next(
            block.stimulus_chooser
            for block in driver.parameters.findChildren(StimulusBlock)
            if block.stimulus_chooser.isVisible()
        ),
        "B&D",
    )
    driver.enter_value(driver.parameters.get_control("shared", "B&D").field, 0.3)
    assert driver.experiment.values == {"dda": {"shared": {"B&D": 0.3}}}


def test_help_has_the_meaning_the_symbol_and_the_equation(qtbot):
    driver = EditorDriver(qtbot, build_experiment("A+"))
    theta = driver.parameters.get_control("theta")
    theta.field.setFocus()
    parameter = theta.parameter
    assert all(part in driver.parameters.help.toPlainText() for part in (parameter.help, "ϑ", "R = clip(ϑ·P, 0, 1)"))


def test_passing_through_a_field_does_not_round_it(qtbot):
    driver = EditorDriver(qtbot, build_experiment("A+", dda={"theta": 0.9123456789012}))
    driver.parameters.get_control("theta").field.setFocus()
    driver.press_keys("Return", "Tab")
    assert driver.document.history.count() == 0


def test_a_number_out_of_range_becomes_the_nearest_allowed(qtbot):
    driver = EditorDriver(qtbot, build_experiment("A+"))
    field = driver.parameters.get_control("theta").field
    driver.enter_value(field, 15)
    assert (field.text(), driver.experiment.values) == ("2", {"dda": {"theta": 2}})


def test_a_half_typed_number_does_not_reach_another_model(qtbot):
    driver = EditorDriver(qtbot, build_experiment("A+"))
    field = driver.parameters.get_control("theta").field
    field.setFocus()
    field.selectAll()
    driver.type_text("7")
    driver.document.apply_edit("Model", lambda old: old.replace(model="td"))
    assert "td" not in driver.experiment.values


@pytest.mark.parametrize("model", BUILT_IN_MODELS.values(), ids=BUILT_IN_MODELS)
def test_every_parameter_of_every_model_can_be_set(qtbot, model):
    driver = EditorDriver(qtbot, build_experiment("AB+/+", model=model.name))
    panel = driver.parameters
    for section in (panel.sheet.mechanisms, panel.sheet.advanced):
        if section.isVisible():
            driver.click(section.button)
    for parameter in model.parameters:
        # One value at a time, since a value can make another parameter inactive.
        driver.document.history.setIndex(0)
        field = panel.get_control(parameter.key).field
        if not field.isEnabled():
            assert field.toolTip().count("No effect") == 1
            continue
        if parameter.choices:
            expected = next(choice for choice in parameter.choices if choice != parameter.default)
            driver.select_option(field, format_value(expected))
        elif parameter.is_numeric:
            driver.enter_value(
                field, expected := next(end for end in parameter.slider_range if end != parameter.default)
            )
        else:
            driver.click(field)
            expected = not parameter.default
        values = Values.combine_levels(model.parameters, driver.experiment.values[model.name])
        assert (values.of(parameter.key, "A") if parameter.per else values[parameter.key]) == expected
    assert panel.minimumSizeHint().width() <= 340


def list_visible_texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def wait_for_label(driver, text):
    driver.qtbot.waitUntil(lambda: any(text in label for label in list_visible_texts(driver.parameters)))


def test_capped_sharing_is_stated(qtbot):
    driver = EditorDriver(qtbot, build_experiment("/".join(f"{cue}+" for cue in "ABCDEFGHIJKLMN")))
    wait_for_label(driver, "In force: 0.0692")


def test_auto_states_what_it_resolves_to_and_an_unused_context_value_is_disabled(qtbot):
    driver = EditorDriver(qtbot, build_experiment("A+", "A-", model="rescorla-wagner"))
    wait_for_label(driver, "In force: off")
    field = driver.parameters.get_control("context_alpha").field
    assert not field.isEnabled() and "No effect" in field.toolTip()
    driver.select_option(driver.phase.conditions.context, "Psi")
    wait_for_label(driver, "In force: on")
    assert field.isEnabled()


def test_an_item_gets_its_own_value(qtbot):
    driver = EditorDriver(qtbot, build_experiment("4Y-/4B+"))
    panel = driver.parameters
    driver.click(panel.level_buttons["item"])
    driver.select_option(panel.item, "4B+")
    driver.enter_value(panel.get_control("theta").field, 1.05)
    assert driver.cell.item_values == {2: {"dda": {"theta": 1.05}}}
    assert "ϑ = 1.05 on B+" in driver.editor.summary.text()
    assert not panel.get_control("alpha_r").field.isEnabled()
    driver.click(driver.builder.later)
    assert driver.cell.item_values == {1: {"dda": {"theta": 1.05}}}
    driver.select_option(panel.item, "4B+")
    driver.click(panel.reset_all)
    assert driver.experiment == build_experiment("4B+/4Y-")


def test_the_item_level_of_an_empty_cell_edits_nothing(qtbot):
    driver = EditorDriver(qtbot, build_experiment("", "A+", dda={"theta": 0.5}))
    driver.click(driver.parameters.level_buttons["item"])
    control = driver.parameters.get_control("theta")
    assert not any(widget.isEnabled() for widget in (*control.widgets, driver.parameters.reset_all))


def test_a_mechanism_that_is_off_has_its_term_struck_out(qtbot):
    driver = EditorDriver(qtbot, build_experiment("A+"))
    sheet = driver.parameters.sheet
    driver.click(sheet.mechanisms.button)
    equation = sheet.mechanism_block.equations["predictor_error"]
    assert "'>|yᵢ − Pᵢ|</b>" in equation.text() and "line-through" not in equation.text()
    driver.click(driver.parameters.get_control("predictor_error").field)
    assert driver.experiment.values == {"dda": {"predictor_error": False}}
    assert "line-through'>|yᵢ − Pᵢ|</b>" in equation.text()
    assert sheet.mechanisms.button.text() == "Mechanisms (1 off)"


def test_a_parameter_is_varied_between_subjects(qtbot):
    driver = EditorDriver(qtbot, build_experiment("A+"))
    sheet = driver.parameters.sheet
    driver.click(sheet.population.button)
    driver.select_option(sheet.population_block.parameter_chooser, "Salience")
    assert driver.experiment.population["salience"].sd == 0.01
    [row] = sheet.population_block.rows.active
    driver.enter_value(row.sd, 0.03)
    assert driver.experiment == build_experiment("A+", population={"salience": {"sd": 0.03}})
    driver.click(row.remove)
    assert not driver.experiment.population


def test_focus_that_returns_to_a_control_of_the_previous_model_is_harmless(qtbot, open_window):
    window = open_window()
    tabs = window.side_panel

    def click_tab(panel):
        QTest.mouseClick(tabs.tabBar(), LEFT_BUTTON, pos=tabs.tabBar().tabRect(tabs.indexOf(panel)).center())

    click_tab(window.parameters)
    stale_field = window.parameters.get_control("salience", "A").field
    stale_field.setFocus()
    click_tab(window.phase)
    window.toolbar.model_chooser.setFocus()
    select_option(window.toolbar.model_chooser, "Rescorla–Wagner")
    window.phase.builder.count.setFocus()
    click_tab(window.parameters)
    QApplication.sendEvent(stale_field, QFocusEvent(QEvent.Type.FocusIn))
    assert "Salience" not in window.parameters.help.toPlainText()
    assert window.parameters.get_control("alpha", "A").field.isVisible()
