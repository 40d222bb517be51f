"""The plots of the Trials, Test, Network and Compare views."""

import numpy as np
import pytest

import ddasim
from ddasim.experiment.edits.pools import rename_pool
from ddasim.experiment.edits.table import rename_groups
from ddasim.experiment.view_edits import create_claim_view
from ddasim.io.plot_sources import compute_view_plot
from ddasim.plots.ranges import compute_axis_ranges
from ddasim.plots.styles import get_legend_entries, get_series_style, get_visible_series
from ddasim.plots.table import tabulate_plot
from support.factories import build_experiment, build_groups
from support.plots import build_plot, get_curves

CELLS = [{"trials": "5A+/5B-", "random": True}, "AB-/2B-"]


def test_blocks_are_means_of_trials_with_the_spread_of_the_subjects_blocks():
    results, plot = build_plot(build_experiment(*CELLS), block=2, phases=[1], trials=["A+"])
    subjects = results.curve("G", 1, "A+").subjects
    blocks = np.column_stack([subjects[:, :2].mean(axis=1), subjects[:, 2:4].mean(axis=1), subjects[:, 4]])
    [series] = plot.panels[0].series
    assert series.y == pytest.approx(blocks.mean(axis=0))
    assert series.spread == pytest.approx(blocks.std(axis=0, ddof=1) / np.sqrt(30))
    assert "simulation noise (30 simulated subjects), not variation between animals" in plot.caption


def test_the_caption_names_the_parameters_that_vary_between_subjects():
    _, plot = build_plot(build_experiment("3A+", population={"salience": {"sd": 0.03}}))
    assert "30 simulated subjects that differ in salience (SD 0.03)" in plot.caption
    assert "not variation between animals" not in plot.caption


def test_the_axis_names_the_response_rule_and_any_baseline():
    experiment = build_experiment("2A+", {"trials": "A-", "response_window": {"baseline": True}}, format=2)

    def get_label(experiment, kind="trials", **settings):
        return build_plot(experiment, kind, **settings)[1].panels[0].y_label

    assert get_label(experiment) == "Response (rectified, minus pre-CS baseline in Phase 2)"
    assert get_label(experiment, "test", measure="cr") == "CR (rectified, minus pre-CS baseline)"
    assert get_label(experiment.replace(response_rule="signed"), phases=[1]) == "Response (signed)"
    assert get_label(experiment, measure="strength") == "Strength"


def test_running_order_follows_each_subjects_own_trials():
    experiment = build_experiment("A+/B-/2A+/B-")
    results, plot = build_plot(experiment, measure="weight", sources=["A"], targets=["B"], order="running")
    a, b = (results.curve("G", 1, label, "weight", "A", "B").mean for label in ("A+", "B-"))
    assert list(get_curves(plot)["A→B"]) == [a[0], b[0], a[1], a[2], b[1]]
    trial = plot.panels[0].series[0].click_target(4)
    assert (trial.trials, trial.first, trial.source, trial.target) == (("B-",), 2, "A", "B")


def test_partial_and_continuous_reinforcement_line_up_by_cue_and_by_session():
    experiment = build_groups({"subjects": 5}, Full=["3x(4A+)"], Partial=["3x(4A+(50%))"])
    results, by_trial = build_plot(experiment, order="by cue")
    assert {name: len(y) for name, y in get_curves(by_trial).items()} == {"Full: A": 12, "Partial: A": 12}
    _, by_session = build_plot(experiment, trials=["A"], by_session=True)
    assert by_session.panels[0].x_label == "Session"
    for name, values in get_curves(by_trial).items():
        assert get_curves(by_session)[name] == pytest.approx(values.reshape(3, 4).mean(axis=1))
    assert by_session.panels[0].series[0].click_target(2).first == 9
    _, bars = build_plot(experiment, "test", picks=[{"phase": 1, "trial_type": "A", "session": -1}])
    assert get_curves(bars)["Full"] == pytest.approx([results.curve("Full", 1, "A+").mean[8:].mean()])
    assert bars.panels[0].x_label == "A, last session"


def test_the_plot_says_whether_a_phases_trials_are_massed_or_intermixed():
    shuffled = {"trials": "3A+/3B-", "random": True}
    _, plot = build_plot(
        build_groups({"subjects": 2}, One=["3A+/3B-", shuffled, "A-"], Two=[shuffled, shuffled, "A-"]), panels="one"
    )
    assert [section.detail for section in plot.panels[0].sections] == ["massed or intermixed", "intermixed", ""]
    assert "Phase 1: trials are massed in One; intermixed in Two." in plot.caption


@pytest.mark.parametrize(
    ("settings", "expected_names"),
    [
        ({"measure": "response_part", "sources": ["A", "A&B"]}, ["A", "A&B"]),
        ({"measure": "predictor_error", "sources": ["B"]}, ["B"]),
        ({"measure": "outcome_error", "sources": ["A"], "targets": ["US", "B"]}, ["A", "A→B"]),
        ({"measure": "weight", "sources": ["A&B"]}, ["A&B→US"]),
    ],
)
def test_measures_that_are_recorded_on_request_can_be_plotted(settings, expected_names):
    _, plot = build_plot(build_experiment("3AB+"), order="running", **settings)
    assert list(get_curves(plot)) == expected_names
    assert all(len(values) == 3 and values.any() for values in get_curves(plot).values())


def test_a_ratio_of_two_curves_is_paired_by_subject_in_each_group():
    operands = [
        {"mean": {"phase": 1, "trials": [label], "first": 2, "measure": "weight", "source": label[0], "target": "US"}}
        for label in ("B-", "A+")
    ]
    derived = [{"operation": "ratio", "of": operands, "label": "B/A"}]
    results, plot = build_plot(build_groups(One=CELLS, Two=CELLS), derived=derived)
    b, a = (results.curve("Two", 1, label, "weight", label[0], "US").subjects[:, 1:] for label in ("B-", "A+"))
    assert get_curves(plot)["Two: B/A"] == pytest.approx((b / a).mean(axis=0))


def test_bars_may_come_from_different_phases():
    picks = [{"phase": 1, "trial_type": "A+"}, {"phase": 2, "trial_type": "B-"}]
    results, plot = build_plot(build_groups(One=CELLS, Two=["3A+", "B-"]), "test", picks=picks, measure="cr")
    assert [label for _, label in plot.panels[0].x_ticks] == ["A+, Phase 1", "B−, Phase 2"]
    for group in ("One", "Two"):
        expected = [100 * results.curve(group, *pick.values()).mean.mean() for pick in picks]
        assert get_curves(plot)[group] == pytest.approx(expected)


def test_a_bar_can_be_the_value_at_the_end_of_a_phase():
    results, plot = build_plot(build_experiment("3A+/2B-/A+"), "test", measure="alpha_r", phase_end=True)
    expected = [(cue, results.curve("G", 1, "A+", "alpha_r", cue).mean[-1]) for cue in "AB"]
    assert tabulate_plot(plot).rows == expected


@pytest.mark.parametrize("groups_along_axis", [False, True])
def test_bars_keep_the_designs_order_of_groups(groups_along_axis):
    experiment = build_groups(Z=["B-"], Y=["A-/B-"], X=["A-"])
    _, plot = build_plot(experiment, "test", groups_along_axis=groups_along_axis)
    names = [label for _, label in plot.panels[0].x_ticks] if groups_along_axis else list(get_legend_entries(plot))
    assert names == [*"ZYX"]


def test_a_claims_view_has_a_bar_for_each_of_its_quantities():
    means = [{"mean": {"group": group, "phase": 2, "trials": ["B-"]}} for group in ("Blocking", "Control")]
    claim = {"says": "B is blocked", "ascending": [{"constant": 0.1}, *means]}
    experiment = build_groups({"claims": [claim]}, Blocking=["5A+/5AB+", "B-"], Control=["5AB+", "B-"])
    results = ddasim.simulate(experiment)
    plot = compute_view_plot(results, create_claim_view(experiment, experiment.claims[0]))
    constant, *values = ddasim.verdicts(results)[0].values
    assert {name: y[0] for name, y in get_curves(plot).items()} == dict(
        zip(("Blocking", "Control"), values, strict=True)
    )
    assert [line.value for line in plot.panels[0].reference_lines] == [constant]


def test_hiding_a_series_or_a_group_changes_no_number():
    experiment = build_groups(Strong=["9A+"], Weak=[{"trials": "9A+", "intensity": 0.2}])
    _, every = build_plot(experiment, measure="suppression")
    _, hidden = build_plot(experiment, measure="suppression", hidden=["Strong: A+"])
    _, alone = build_plot(experiment, measure="suppression", groups=["Weak"])
    assert list(get_curves(every)["Weak: A+"]) == list(get_curves(hidden)["Weak: A+"]) == list(get_curves(alone)["A+"])
    assert every.caption == hidden.caption == alone.caption == "Suppression ratios use M = 75."
    assert tabulate_plot(hidden).header == ("Phase", "Trial", "Weak: A+")


def test_a_cue_has_one_style_in_every_view_and_no_group_has_its_color():
    experiment = build_groups({"subjects": 2}, One=["2A^10+/2A^2+", "A^10-/A^2-"], Two=["2A^2+", "A^2-"])

    def get_styles(*args, **settings):
        entries = get_legend_entries(build_plot(experiment, *args, **settings)[1])
        return {name: get_series_style(series) for name, series in entries.items()}

    weights = get_styles(measure="strength", order="running", panels="groups")
    assert list(weights) == ["A^2", "A^10"]
    expected = weights["A^10"]
    assert get_styles(panels="groups")["A^10+"].color == expected.color
    assert get_styles("test", groups_along_axis=True)["A^10-"].color == expected.color
    assert get_styles("within")["A^10"].color == expected.color
    overlaid = get_styles(panels="one")
    assert overlaid["One: A^10-"].marker is expected.marker
    assert get_styles("test")["Two"].color == overlaid["Two: A^2+"].color
    assert not {style.color for style in overlaid.values()} & {style.color for style in weights.values()}


def test_twelve_cues_in_four_groups_share_one_legend_of_twelve_colors():
    cells = ["/".join(f"2{cue}+" for cue in "ABCDEFGHIJKL")]
    experiment = build_groups({"cue_duration": 1, "iti": 3}, **dict.fromkeys("WXYZ", cells))
    _, plot = build_plot(experiment, measure="strength", order="running")
    assert [panel.title for panel in plot.panels] == [*"WXYZ"]
    entries = get_legend_entries(plot)
    assert len({get_series_style(series).color for series in entries.values()}) == len(entries) == 12


def test_a_pinned_run_is_behind_each_curve_and_in_front_of_each_bar():
    pinned = ddasim.simulate(build_experiment("4A+"))
    experiment = build_experiment("6A+", dda={"salience": 0.3})
    results, plot = build_plot(experiment, pinned=pinned)
    assert [(list(series.y), series.is_pinned) for series in get_visible_series(plot, plot.panels[0])] == [
        (list(pinned.curve("G", 1, "A+").mean), True),
        (list(results.curve("G", 1, "A+").mean), False),
    ]
    _, bars = build_plot(experiment, "test", pinned=pinned)
    assert [series.is_pinned for series in get_visible_series(bars, bars.panels[0])] == [False, True]


@pytest.mark.parametrize(
    ("limits", "expected_trials"),
    [
        ({"x_min": 3}, [(1, 3), (1, 4), (1, 5), (2, 1), (2, 2)]),
        ({"x_min": 2, "x_max": 4}, [(1, 2), (1, 3), (1, 4)]),
        ({"x_min": 5, "x_max": 6}, [(1, 5), (2, 1)]),
        ({"x_min": 7, "x_max": 20}, [(2, 2)]),
    ],
)
def test_x_limits_include_the_trials_that_they_name(limits, expected_trials):
    _, plot = build_plot(build_experiment("5A+", "2A-"), order="by cue", **limits)
    assert [row[:2] for row in tabulate_plot(plot).rows] == [(f"Phase {phase}", n) for phase, n in expected_trials]
    [((low, high), _)] = compute_axis_ranges(plot)
    x = plot.panels[0].series[0].x
    assert low < np.nanmin(x) <= np.nanmax(x) < high


def test_a_test_view_refuses_x_limits_and_a_format_1_file_drops_them():
    view = {"name": "Test", "kind": "test", "x_min": 3, "x_max": 8, "y_max": 2}
    [migrated] = build_experiment("A+", views=[view]).views
    assert (migrated.x_min, migrated.x_max, migrated.y_max) == (None, None, 2)
    with pytest.raises(ddasim.InputError, match="x axis is not numeric"):
        build_experiment("A+", views=[view], format=2)


def test_series_can_be_renamed_recolored_and_reordered():
    settings = {"series": [{"name": "Two", "label": "Drug", "color": "#123456"}], "series_order": ["Two"]}
    _, plot = build_plot(build_groups(One=["2A+"], Two=["3A+"]), "test", **settings)
    first, second = get_legend_entries(plot).values()
    assert (first.display_name, get_series_style(first).color, second.display_name) == ("Drug", "#123456", "One")
    assert [label for _, label in plot.panels[0].x_ticks] == ["Drug", "One"]
    assert first.x[0] < second.x[0]


def test_the_settings_of_a_series_follow_its_renamed_group():
    view = {"kind": "trials", "name": "V", "hidden": ["One: B-"], "series_order": ["One more: A+"]}
    view["series"] = [{"name": "One: A+", "color": "#123456"}]
    experiment = build_groups({"views": [view]}, **{"One": ["2A+/2B-"], "One more": ["3A+"]})
    renamed = rename_groups(experiment, {0: "Drug: 5 mg"})
    plot = compute_view_plot(ddasim.simulate(renamed), renamed.views[0])
    entries = get_legend_entries(plot)
    assert list(entries) == ["One more: A+", "Drug: 5 mg: A+", "Drug: 5 mg: B-"]
    assert get_series_style(entries["Drug: 5 mg: A+"]).color == "#123456"
    assert plot.hidden == {"Drug: 5 mg: B-"}
    assert rename_groups(renamed, {0: "One"}).views == experiment.views


def test_a_rename_leaves_the_series_of_a_cue_or_of_another_group_unchanged():
    views = [{"kind": "trials", "name": "V", "hidden": ["A", "Drug: high: A+"]}]
    pools = [{"name": "Drug", "members": [{"group": "Drug: high"}]}]
    experiment = build_groups({"views": views, "pools": pools}, **{"A": ["A+"], "Drug: high": ["A+"]})
    assert rename_groups(experiment, {0: "Sham"}).views == experiment.views
    assert rename_pool(experiment, 0, "All").views == experiment.views


def test_reference_lines_lie_at_their_trial_and_within_the_axes():
    lines = [{"axis": "x", "value": 7}, {"value": 5, "label": "Criterion"}]
    _, plot = build_plot(build_experiment("5A+", "2A-"), reference_lines=lines)
    assert plot.panels[0].reference_lines[0].value == plot.panels[0].series[1].x[1]
    assert compute_axis_ranges(plot)[0][1][1] > 5


@pytest.mark.parametrize("layout", ["arrows", "matrix"])
def test_the_network_has_the_weights_after_the_selected_trial(layout):
    results, plot = build_plot(build_experiment("3A+", "2AB-"), "network", trial=4, layout=layout)
    rows = [row for row in results.table() if (*row[1:4], row.measure) == (2, "AB-", 1, "weight")]
    weights = {(source, target): weight for source, target, weight in tabulate_plot(plot).rows}
    assert weights == {(row.source, row.target): row.mean for row in rows}


def test_compare_gives_each_model_a_panel_and_a_verdict():
    claim = {"says": "A is learned", "ascending": [{"constant": 0.05}, {"mean": {"trials": ["A+"]}}]}
    models = [{"model": "dda"}, {"model": "rescorla-wagner", "label": "Inert", "values": {"alpha": 0}}]
    _, plot = build_plot(build_experiment(*CELLS, claims=[claim]), "compare", models=models)
    assert [panel.title for panel in plot.panels] == ["DDA: holds", "Inert: fails"]


def test_a_labeled_quantity_of_one_group_has_that_groups_color():
    experiment = build_groups(One=["2A+"], Two=["2A+"])
    derived = [{"mean": {"group": group, "trials": ["A+"]}, "label": f"Mean of {group}"} for group in ("One", "Two")]
    colors = [
        [get_series_style(series).color for series in build_plot(experiment, kind, **settings)[1].panels[0].series]
        for kind, settings in (("trials", {}), ("trials", {"derived": derived}), ("test", {"derived": derived}))
    ]
    assert colors[0] == colors[1] == colors[2]
