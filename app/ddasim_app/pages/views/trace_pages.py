"""The pages that show one trial, time step by time step: Within trial and Why."""

from typing import Any

from PySide6.QtWidgets import QLabel

from ddasim.models.registry import get_model
from ddasim.plots.trace import get_selected_traces, resolve_view
from ddasim.results import Results
from ddasim.text import get_natural_sort_key
from ddasim_app.pages.views.view_page import ViewPage
from ddasim_app.state.runner import Runner
from ddasim_app.widgets.buttons import PopupButton
from ddasim_app.widgets.fields import CheckBox, ComboBox, IntegerSpinBox, MultiSelect, Options, build_name_options
from ddasim_app.widgets.layouts import build_form
from ddasim_app.widgets.options import OptionProvider

_TRIAL_FIELDS = ("group", "phase", "trial_type", "occurrence")


class _OneTrialPage(ViewPage):
    simulates = True

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.bind_control("group", ComboBox("Group", letters=7))
        self.bind_control("phase", ComboBox("Phase", letters=9))
        self.bind_control("trial_type", ComboBox("Trial type", letters=4))
        self.bind_control("occurrence", IntegerSpinBox("Which trial of this type", prefix="trial "))

    def finish_bar(self, **extra_controls: CheckBox) -> None:
        """Add the More button, which opens the subject's number and `extra_controls`, keyed by field."""
        rows = [("Subject", self.bind_control("subject", IntegerSpinBox("Subject"), in_bar=False))]
        checks = [("", self.bind_control(field, box, in_bar=False)) for field, box in extra_controls.items()]
        self.more = PopupButton("More", build_form(*rows, *checks))
        self.bar.addStretch(1)
        self.bar.addWidget(self.more)

    def get_field_changes(self, field: str, value: Any) -> dict[str, Any]:
        """The automatic choices that are on show are saved too, so that editing one control changes no other."""
        if self.runner.results is None or field not in (*_TRIAL_FIELDS, "source", "target"):
            return {field: value}
        view = resolve_view(self.runner.results, self.view)
        fields = [name for name in (*_TRIAL_FIELDS, "source", "target") if name in self.controls]
        return {name: getattr(view, name) for name in fields} | {field: value}

    def sync_trial_controls(self, results: Results, view: Any, **options: Any) -> None:
        provider = OptionProvider(results)
        rows_by_type = {
            entry.trial_type: entry.rows
            for entry in results.get_group(view.group).trial_types
            if entry.phase == view.phase
        }
        rows = rows_by_type[view.trial_type]
        self.set_control_values(
            view,
            group=provider.list_groups(pools=False),
            phase=provider.list_phases(view.group),
            trial_type=build_name_options(sorted(rows_by_type, key=get_natural_sort_key)),
            occurrence=rows.stop - rows.start,
            subject=results.experiment.subjects,
            **options,
        )


class WithinPage(_OneTrialPage):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.bind_control("traces", MultiSelect("Show", "The main ones"))
        self.bind_control("stimuli", MultiSelect("Stimuli"))
        self.finish_bar(clusters=CheckBox("A curve for each cluster"))

    def sync_controls(self, results: Results, view: Any) -> None:
        view, model_name = resolve_view(results, view), results.experiment.model
        traces = [(trace.key, trace.label) for trace in get_model(model_name).traces]
        view = view.replace(traces=get_selected_traces(model_name, view))
        self.sync_trial_controls(results, view, traces=traces, stimuli=_list_stimuli(results, view.group))


class WhyPage(_OneTrialPage):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.bar.addWidget(QLabel(" Link"))
        self.bind_control("source", ComboBox("Link from", letters=3))
        self.bar.addWidget(QLabel("→"))
        self.bind_control("target", ComboBox("Link to", letters=3))
        self.bind_control("second_group", ComboBox("Second group", letters=10))
        self.finish_bar(show_iti=CheckBox("Show the whole ITI"))

    def sync_controls(self, results: Results, view: Any) -> None:
        view = resolve_view(results, view)
        stimuli = _list_stimuli(results, view.group)
        other_groups = [group.name for group in results.groups if group.name != view.group]
        second_groups = [(None, "One group"), *((name, f"Beside {name}") for name in other_groups)]
        view = view.replace(second_group=view.second_group if view.second_group in other_groups else None)
        self.sync_trial_controls(results, view, source=stimuli, target=stimuli, second_group=second_groups)
        self.controls["second_group"].setVisible(bool(other_groups))


def _list_stimuli(results: Results, group_name: str) -> Options:
    return build_name_options(sorted(results.get_group(group_name).plan.stimuli.names, key=get_natural_sort_key))
