"""The behaviour that every built-in model must have."""

import csv
import threading

import numpy as np
import pytest

import ddasim
from ddasim.design.plan import build_plans
from ddasim.design.schedule import Scheduler
from ddasim.models.built_in import BUILT_IN_MODELS
from ddasim.simulation.batch import BatchSimulator
from support.factories import build_experiment, build_groups, simulate_means, simulate_response

pytestmark = pytest.mark.parametrize("name", BUILT_IN_MODELS)

MIXED_PHASE = {"trials": "6A+/6AB-/4B>C+/3+", "random": True}
# For each feature of a design that a model may ignore, a change to the second phase.
FEATURE_CHANGES = {
    "timing": {"timing": {"US": [9, 2]}},
    "iti": {"iti": 3},
    "context": {"context": "Psi"},
    "intensity": {"intensity": 0.5},
    "rate_factor": {"item_rate_factor": {1: 2.0}},
}
# Every numeric parameter has an effect in this design, under the values of `get_sensitive_values`.
SENSITIVE_PHASES = ("4A+/3AB-/2AC+", "4AB+/3AC-/3B-/2AB+")


def build_mixed_experiment(name, **settings):
    settings = {"format": 2, "model": name, "subjects": 12, "iti": 10} | settings
    return build_groups(settings, G=[MIXED_PHASE, "2A-/AB-"], H=["4C+", MIXED_PHASE])


def get_sensitive_values(name):
    values = {"sop": {"rule": "holland"}, "dda": {}, "latent-cause": {"context_cue": True, "stickiness": 1.0}}
    return values.get(name, {"context_cue": True})


def build_sensitive_experiment(name, *phases):
    return build_experiment(*phases or SENSITIVE_PHASES, model=name, iti=10, **{name: get_sensitive_values(name)})


def list_phase_values(name):
    """Return a changed value for each parameter that a phase or an item may set."""
    parameters = [parameter for parameter in BUILT_IN_MODELS[name].parameters if parameter.by_phase]
    return {parameter.key: (parameter.default or 1) * 0.8 for parameter in parameters if parameter.is_numeric}


def simulate_array(experiment):
    return ddasim.simulate(experiment).groups[0].mean


def test_the_declaration_is_complete(name):
    model = BUILT_IN_MODELS[name]
    assert model.family != "Other"
    assert 0 < len(model.help) <= 90
    for parameter in (parameter for parameter in model.parameters if parameter.is_numeric):
        low, high = parameter.slider_range
        assert parameter.bounds[0] <= low <= parameter.default <= high <= parameter.bounds[1], parameter.key


def test_results_depend_on_the_seed_and_on_nothing_else(name):
    expected = simulate_means(build_mixed_experiment(name), workers=1)
    assert simulate_means(build_mixed_experiment(name), workers=3) == expected
    assert simulate_means(build_mixed_experiment(name), record="named").items() <= expected.items()
    assert simulate_means(ddasim.loads(ddasim.dumps(build_mixed_experiment(name)))) == expected
    assert simulate_means(build_mixed_experiment(name, seed=1)) != expected


def test_trial_orders_are_those_of_every_other_model(name):
    actual, expected = (ddasim.simulate(build_mixed_experiment(model)).groups[0] for model in (name, "rescorla-wagner"))
    assert (actual.positions == expected.positions).all()


def test_a_probe_is_measured_as_a_plain_trial_and_changes_no_state(name):
    window = {"response_window": {"baseline": True}}
    probed = build_experiment("5A+/2AB-", window | {"trials": "3AB?/4A+"}, model=name)
    plain = build_experiment("5A+/2AB-", window | {"trials": "4A+"}, model=name)
    assert simulate_means(plain).items() <= simulate_means(probed).items()
    (expected,) = simulate_response(build_experiment("5A+/2AB-", window | {"trials": "AB-"}, model=name), 2, "AB-")
    assert simulate_response(probed, 2, "AB?").tolist() == [expected] * 3
    assert expected != 0


def test_a_long_probe_changes_no_other_trial(name):
    probed = build_experiment("5A+/2AB+", {"trials": "AB?", "timing": {"A": [0, 40]}}, "3B+", model=name)
    plain = build_experiment("5A+/2AB+", "", "3B+", model=name)
    assert simulate_means(plain).items() <= simulate_means(probed).items()
    assert np.isfinite(simulate_response(probed, 2, "AB?")).all()


def test_each_us_has_its_own_response(name):
    experiment = build_experiment({"trials": "10A+(Food)/10B+(Shock)", "blocks": 10}, "A?/B?", model=name)
    for cue, paired_us, other_us in (("A?", "Food", "Shock"), ("B?", "Shock", "Food")):
        paired, other = (simulate_response(experiment, 2, cue, target=us) for us in (paired_us, other_us))
        assert paired > abs(other)


@pytest.mark.parametrize("feature", FEATURE_CHANGES)
def test_it_ignores_exactly_the_features_that_it_declares(name, feature):
    plain = build_experiment("5A+", "5A+", model=name)
    changed = plain.with_cell("G", 2, **FEATURE_CHANGES[feature])
    model = BUILT_IN_MODELS[name]
    ignored = model.ignores(build_plans(plain, model.parameters)[0].values)
    is_equal = simulate_response(plain, 2, "A+").tolist() == simulate_response(changed, 2, "A+").tolist()
    assert is_equal == (feature in ignored)


def test_the_response_rule_rectifies_the_response_and_changes_no_learning(name):
    signed = build_experiment({"trials": "20A+/20AB-", "blocks": 20}, "3B-", model=name)
    signed_means, rectified_means = map(simulate_array, (signed, signed.replace(response_rule="rectified")))
    assert (rectified_means[:, 0] >= np.maximum(signed_means[:, 0], 0) - 1e-7).all()
    assert (rectified_means[:, 1:] == signed_means[:, 1:]).all()
    assert (rectified_means[:, 0] == signed_means[:, 0]).all() == (name == "latent-cause")


def test_the_context_is_a_cue_when_the_design_needs_it(name):
    if "context_cue" not in {parameter.key for parameter in BUILT_IN_MODELS[name].parameters}:
        pytest.skip("the context is always a stimulus")
    for last_phase, expected in (("2A-", False), ("2-", True), ({"trials": "2A-", "context": "Psi"}, True)):
        automatic = build_experiment("5A+", last_phase, model=name, format=2)
        means = {flag: simulate_means(automatic.with_value("context_cue", flag)) for flag in (True, False)}
        assert simulate_means(automatic) == means[expected] != means[not expected]


def test_a_parameter_that_is_reported_as_inactive_has_no_effect(name):
    experiment, model = build_experiment(*SENSITIVE_PHASES, model=name, iti=10), BUILT_IN_MODELS[name]
    expected = simulate_means(experiment)
    for key in model.list_inactive(build_plans(experiment, model.parameters)[0]):
        assert simulate_means(experiment.with_value(key, model.get_parameter(key).slider_range[1])) == expected, key


def test_a_phase_value_applies_from_that_phase_on(name):
    experiment = build_sensitive_experiment(name)
    before = simulate_means(experiment)
    for key, value in list_phase_values(name).items():
        after = simulate_means(experiment.with_value(key, value, phase=2))
        assert {row[1] for row in before if before[row] != after[row]} == {2}, key


def test_an_item_value_equals_a_phase_of_its_own(name):
    values = {name: list_phase_values(name)}
    by_item = build_sensitive_experiment(name, {"trials": "4A+/3AB-/3AC+", "item_values": {2: values}})
    by_phase = build_sensitive_experiment(name, "4A+", {"trials": "3AB-"} | values, "3AC+")
    # DDA resets its predictions between phases, which an ITI has all but done.
    assert simulate_array(by_item) == pytest.approx(simulate_array(by_phase), abs=0.01 if name == "dda" else 0)
    assert (simulate_array(by_item) != simulate_array(build_sensitive_experiment(name, "4A+/3AB-/3AC+"))).any()


def test_sessions_equal_consecutive_phases(name):
    sessions = build_sensitive_experiment(name, {"trials": "3A+/2AB-", "sessions": 2})
    phases = build_sensitive_experiment(name, "3A+/2AB-", "3A+/2AB-")
    for label in ("A+", "AB-"):
        expected = [*simulate_response(phases, 1, label), *simulate_response(phases, 2, label)]
        assert simulate_response(sessions, 1, label).tolist() == expected


def test_a_batch_of_parameter_sets_equals_single_runs(name):
    item_values = {1: {name: dict([next(iter(list_phase_values(name).items()))])}}
    experiment = build_sensitive_experiment(name, "4A+/3AB-", MIXED_PHASE | {"item_values": item_values})
    parameters = [parameter for parameter in BUILT_IN_MODELS[name].parameters if parameter.is_numeric]
    defaults, limits = np.array([(parameter.default, parameter.slider_range[1]) for parameter in parameters]).T
    table = defaults + (limits - defaults) * np.random.default_rng(0).uniform(0, 0.3, (4, len(parameters)))
    simulator = BatchSimulator(experiment.replace(subjects=3), [parameter.key for parameter in parameters])

    (responses,), errors = simulator.evaluate(table, lambda results: (results.groups[0].mean[..., 0],))

    assert not errors
    for row, actual in zip(table, responses, strict=True):
        assert actual.tolist() == simulate_array(simulator.get_experiment(row))[:, 0].tolist()
    assert len({tuple(actual) for actual in responses}) == len(table)


def test_a_stopped_kernel_writes_nothing(name):
    model = BUILT_IN_MODELS[name]
    (group,) = build_plans(build_experiment("100A+", model=name), model.parameters)
    network, stop = model.build(group), ddasim.Stop()
    schedule = Scheduler(group.stimuli, group.phases[0], 0).generate_schedule(range(1))
    out = np.full((1, 100, len(network.columns)), np.nan)
    stop.set()
    network.run(group.phases[0], schedule, network.naive_state().reshape(1, -1).copy(), out, stop.flag)
    assert np.isnan(out).all()


def test_a_run_can_be_cancelled(name):
    experiment = build_experiment({"trials": "500A+/500AB-", "random": True}, model=name, subjects=20_000)
    stop, thread_count = ddasim.Stop(), threading.active_count()
    with pytest.raises(ddasim.Cancelled):
        ddasim.simulate(experiment, stop=stop, on_progress=lambda _: stop.set())
    assert threading.active_count() <= thread_count


def test_exports_hold_the_results_and_the_design(name, tmp_path):
    experiment = build_experiment("3A+/2AB-", model=name, format=2)
    results = ddasim.simulate(experiment)
    ddasim.write_csv(results, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["mean"]) for row in rows] == pytest.approx([row.mean for row in results.table()], rel=1e-6)
    measures = BUILT_IN_MODELS[name].measures
    assert {row["measure"] for row in rows} == {measure.key for measure in measures if not measure.on_request}
    ddasim.write_workbook(results, tmp_path / "out.xlsx")
    assert ddasim.load(tmp_path / "out.xlsx").has_same_design(experiment)


def test_a_long_random_run_stays_finite(name):
    items = ("A+", "B+", "AB-", "ABCD+", "CD-", "C>D+", "+", "-", "ABCDE-", "E+")
    phase = {"trials": "/".join(f"200{item}" for item in items), "random": True}
    assert np.isfinite(simulate_array(build_experiment(phase, model=name, subjects=3))).all()


def test_a_trace_sums_to_the_measures_of_its_trial(name):
    experiment = build_experiment("4AB+", model=name)
    if not BUILT_IN_MODELS[name].traces:
        with pytest.raises(ddasim.InputError, match="inside a trial"):
            ddasim.look_inside(experiment, "G", 1, "AB+")
        return
    trace = ddasim.look_inside(experiment, "G", 1, "AB+", 4, source="B", target="US").trace
    assert trace.activity.keys() == {measure.key for measure in BUILT_IN_MODELS[name].traces}
    assert {activity.shape for activity in trace.activity.values()} == {(56, len(trace.owners))}
    assert sum(trace.parts.values())[:5].mean() == pytest.approx(simulate_response(experiment, 1, "AB+")[3], abs=1e-5)
    measure = "strength" if name == "td" else "weight"
    link = simulate_response(experiment, 1, "AB+", measure=measure, source="B", target="US")
    assert trace.change.sum() == pytest.approx(link[3] - link[2], abs=1e-5)


def test_a_design_with_no_cues_runs(name):
    assert np.isfinite(simulate_response(build_experiment("3+/3-", model=name), 1, "+")).all()
