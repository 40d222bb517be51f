"""Sessions, partial reinforcement, item values, populations and the defaults of format 2, under every model."""

import numpy as np
import pytest

import ddasim
from ddasim.design.population import draw_deviates
from ddasim.models.built_in import BUILT_IN_MODELS
from support.factories import build_experiment, build_groups, simulate_means, simulate_response

ALL_MODELS = pytest.mark.parametrize("model", BUILT_IN_MODELS)


@ALL_MODELS
def test_sessions_equal_consecutive_phases(model):
    sessions = ddasim.simulate(build_experiment("3x(2A+/2AB-)", model=model, iti=3))
    phases = ddasim.simulate(build_experiment(*["2A+/2AB-"] * 3, model=model, iti=3))
    for label in ("A+", "AB-"):
        expected = np.concatenate([phases.curve("G", phase, label).mean for phase in (1, 2, 3)])
        assert list(sessions.curve("G", 1, label).mean) == list(expected)


def test_each_session_is_shuffled_independently():
    experiment = build_experiment({"trials": "4x(4A+/4B-)", "random": True}, model="rescorla-wagner")
    positions = ddasim.simulate(experiment).groups[0].positions[:, :16].reshape(30, 4, 4) - 1
    assert (positions // 8 == np.arange(4)[:, None]).all()
    assert len(np.unique((positions % 8).reshape(-1, 4), axis=0)) > 45


def test_a_trace_in_a_later_session_is_that_of_the_equal_phase():
    for occurrence, phase, occurrence_in_phase in ((3, 2, 1), (6, 3, 2)):
        actual = ddasim.look_inside(build_experiment("3x(2A+)", iti=2), "G", 1, "A+", occurrence)
        expected = ddasim.look_inside(
            build_experiment("2A+", "2A+", "2A+", iti=2), "G", phase, "A+", occurrence_in_phase
        )
        assert np.array_equal(actual.trace.activity["prediction"], expected.trace.activity["prediction"])


def test_partial_reinforcement_shuffles_only_its_own_outcomes():
    experiment = build_experiment("2B-/10A+(30%)/2C+", model="rescorla-wagner", subjects=2000)
    [group] = ddasim.simulate(experiment).groups
    assert [(entry.trial_type, entry.rows.stop - entry.rows.start) for entry in group.trial_types] == [
        ("B-", 2), ("A+", 3), ("A-", 7), ("C+", 2),
    ]  # fmt: skip
    assert (group.positions[:, [0, 1, 12, 13]] == [1, 2, 13, 14]).all()
    assert np.bincount(group.positions[:, 2:5].ravel())[3:] / 2000 == pytest.approx([0.3] * 10, abs=0.04)


def test_complete_partial_reinforcement_is_the_plain_item():
    assert simulate_means(build_experiment("4A+(100%)/3B+(0%)")) == simulate_means(build_experiment("4A+/3B-"))


def test_an_items_values_act_on_its_trials_alone():
    cell = {"trials": "3A+/3A+", "item_values": {"2": {"rescorla-wagner": {"alpha": 0.8}}}}
    experiment = build_experiment(cell, model="rescorla-wagner")
    assert simulate_response(experiment, 1, "A+") == pytest.approx([0, 0.1, 0.19])
    assert simulate_response(experiment, 1, "A+ (2)") == pytest.approx(1 - 0.729 * 0.6 ** np.arange(3))


@ALL_MODELS
def test_the_default_response_is_never_negative(model):
    settings = {"format": 2, "model": model, "iti": 10}
    means = simulate_means(build_experiment({"trials": "30A+/30AB-", "blocks": 30}, "B-", **settings))
    assert min(value for key, value in means.items() if key[4] == "response") >= 0


def test_rectification_changes_the_response_and_not_the_strength():
    signed = build_experiment({"trials": "30A+/30AB-", "blocks": 30}, "B-", model="rescorla-wagner")
    before, after = simulate_means(signed), simulate_means(signed.replace(response_rule="rectified"))
    assert before["G", 2, "B-", 1, "response", "", ""] < -0.3
    assert after == {key: max(value, 0) if key[4] == "response" else value for key, value in before.items()}


@pytest.mark.parametrize("baseline", [False, True])
def test_extinction_after_long_training_ends_near_zero(baseline):
    cells = [{"trials": trials, "response_window": {"baseline": baseline}} for trials in ("128A+", "48A-")]
    curve = simulate_response(build_experiment(*cells, format=2, cue_duration=10, iti=120), 2, "A-")
    assert curve[0] > 0.2
    assert curve[-1] == pytest.approx(0, abs=0.05)


def test_constructors_and_format_2_give_equal_training_equal_results():
    cells = {"One": ["4A+", "A-"], "Two": ["4A+", {"trials": "AB-", "timing": {"A": [0, 12]}}]}
    experiment = build_groups({"format": 2}, **cells)
    assert experiment == ddasim.Experiment(groups=experiment.groups)
    assert simulate_response(experiment, 1, "A+", "One") == pytest.approx(
        simulate_response(experiment, 1, "A+", "Two"), abs=1e-6
    )


@ALL_MODELS
@pytest.mark.parametrize("trials", ["A?", "Z?"])
def test_the_duration_of_a_probe_changes_no_other_trial(model, trials):
    def simulate_training(duration):
        probe = {"trials": trials, "timing": {trials[0]: [0, duration]}}
        return simulate_response(build_experiment("5A+", probe, model=model), 1, "A+")

    assert simulate_training(30) == pytest.approx(simulate_training(5), abs=1e-6)


def test_each_subject_of_a_population_equals_a_run_with_its_values():
    cells = {"One": ["4AB+", {"trials": "2A+", "dda": {"salience": {"A": 0.02}}}], "Two": ["4B+", "B-"]}
    settings = {"format": 2, "subjects": 20, "seed": 3, "iti": 5, "dda": {"salience": {"B": 0.3}}}
    population = {"salience": {"sd": 0.05}, "shared": {"sd": 0.1}}
    base = build_groups(settings, **cells)
    experiment = base.replace(population=population)
    results = ddasim.simulate(experiment)
    deviates = {key: draw_deviates(3, key, range(20)) * spread["sd"] for key, spread in population.items()}
    # These include a subject whose values are clipped to 0, which removes its shared set.
    for subject in (0, deviates["salience"].argmin(), deviates["shared"].argmin()):
        offset = float(deviates["salience"][subject])
        single = base.with_value("shared", max(0, 0.1 + float(deviates["shared"][subject])))
        single = single.with_value("salience", max(0, 0.1 + offset)).with_value("salience", 0.3 + offset, stimulus="B")
        single = single.with_value("salience", max(0, 0.02 + offset), stimulus="A", group="One", phase=2)
        expected = ddasim.simulate(single)
        for arguments in (("One", 2, "A+"), ("Two", 2, "B-")):
            assert list(results.curve(*arguments).subjects[subject]) == list(expected.curve(*arguments).mean)
        traces = [ddasim.look_inside(e, "One", 2, "A+", subject=subject + 1).trace for e in (experiment, single)]
        assert np.array_equal(traces[0].change, traces[1].change)


def test_deviates_are_standard_normal_and_independent_between_keys():
    first, second = (draw_deviates(0, key, range(20_000)) for key in ("salience", "theta"))
    assert np.quantile(first, [0.025, 0.5, 0.975]) == pytest.approx([-1.96, 0, 1.96], abs=0.06)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.03
    assert list(draw_deviates(0, "salience", range(5, 9))) == list(first[5:9])


def test_a_population_with_no_spread_is_the_plain_model():
    plain = build_experiment("4A+")
    assert simulate_means(plain.replace(population={"theta": {"sd": 0}})) == simulate_means(plain)
