import pickle
import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import ddasim
from ddasim import Claim, Quantity, Selection
from ddasim.models.built_in import BUILT_IN_MODELS
from ddasim.simulation.batch import BatchSimulator
from ddasim.studies.chunks import iter_chunk_tasks
from support.factories import build_experiment, build_groups

CURVES = [Selection(group=group, phase=2, trials=["A"]) for group in ("One", "Two")]
CLAIM = Claim(says="", ascending=[Quantity(mean=selection) for selection in CURVES])


def generate_experiment(generator, model):
    """Return a design with a random subset of the extensions, and the keys that can be varied in it."""
    parameters = [parameter for parameter in BUILT_IN_MODELS[model].parameters if parameter.is_numeric]
    by_phase = next((parameter for parameter in parameters if parameter.by_phase), None)

    def generate_cell(trials):
        options = {"random": True, "sessions": 2, "context": "Psi", "iti": {"distribution": "uniform", "max": 5}}
        if by_phase:
            table = {model: {by_phase.key: by_phase.slider_range[1] / 2}}
            options |= table | {"item_values": {"1": {model: {by_phase.key: by_phase.slider_range[1] / 3}}}}
        return {"trials": trials} | {key: value for key, value in options.items() if generator.random() < 0.3}

    settings = {"format": 2, "model": model, "subjects": 3, "iti": 4, "cue_duration": 2, "claims": [CLAIM]}
    if generator.random() < 0.4:
        settings["population"] = {generator.choice(parameters).key: {"sd": 0.05}}
    cells = {
        "One": [generate_cell("3AB+/B?/2C-"), generate_cell("2A-")],
        "Two": [generate_cell("2A>B+"), generate_cell(generator.choice(["4A+(50%)", "2A-"]))],
    }
    suffixes = {
        parameter.key: ["", "@One", *["#2", "@Two#1"] * parameter.by_phase, *[".A"] * (parameter.per == "cue")]
        for parameter in generator.sample(parameters, 2)
    }
    keys = [key + generator.choice(choices) for key, choices in suffixes.items()]
    return build_groups(settings, **cells), keys + ["sessions#1"] * (generator.random() < 0.3)


def shift_values(binding, in_force, numbers):
    return numbers + (in_force - binding.value)


def reduce_to_curves(results):
    return [results.curve("One", 2, "A-").subjects, results.curve("Two", 2, "A-").sem]


@pytest.mark.parametrize("model", BUILT_IN_MODELS)
def test_each_set_equals_a_single_run(model):
    generator = random.Random(model)
    for case in range(8 if model == "dda" else 2):
        experiment, keys = generate_experiment(generator, model)
        simulator = BatchSimulator(experiment, keys, transform=shift_values if case % 2 else None)
        ranges = [(1, 2) if binding.is_design_key else binding.parameter.slider_range for binding in simulator.bindings]
        values = [[generator.choice([low, generator.uniform(low, high)]) for low, high in ranges] for _ in range(18)]
        arrays, errors = pickle.loads(pickle.dumps(simulator)).evaluate(values, reduce_to_curves)
        assert not errors
        for index in (0, 7, 17):
            expected = reduce_to_curves(ddasim.simulate(simulator.get_experiment(values[index])))
            assert all(np.array_equal(array[index], curve) for array, curve in zip(arrays, expected, strict=True)), keys


@pytest.mark.parametrize("measure", ["response", "suppression", "rating"])
def test_verdicts_and_quantities_equal_those_of_single_runs(measure):
    a, b = (Quantity(mean=Selection(phase=2, trials=[f"{cue}-"], measure=measure, source=cue)) for cue in "AB")
    claim = Claim(says="", ascending=(b, Quantity(operation="maximum", of=(a, b))))
    experiment = build_experiment({"trials": "4A+/4B+/4C+", "random": True}, "A-/B-", subjects=9, claims=[claim], iti=9)
    saliences = [0.02, 0.1, 0.4]
    batch = ddasim.simulate_batch(experiment, {"salience.A": saliences}, quantities=[a], curves=[a.mean])
    assert len(set(batch.verdicts[:, 0])) > 1
    for index, salience in enumerate(saliences):
        results = ddasim.simulate(experiment.with_value("salience", salience, stimulus="A"))
        [verdict], subjects = ddasim.verdicts(results), ddasim.evaluate(results, a)
        assert (batch.verdicts[index, 0], batch.margins[index, 0]) == (
            verdict.outcome,
            verdict.comparisons[0].difference,
        )
        assert [batch.means[index, 0], batch.curves[0][index, 0]] == pytest.approx([subjects.mean()] * 2, abs=1e-12)
        assert batch.sems[index, 0] == pytest.approx(subjects.std(ddof=1) / 3, abs=1e-12)


def test_a_subject_can_have_its_own_parameter_set():
    experiment, alphas = build_experiment("2A+", model="rescorla-wagner", subjects=3), [[0.2, 0.4, 0.9], [0.1, 0, 0.2]]
    last = Quantity(mean=Selection(first=-1))
    batch = ddasim.simulate_batch(experiment, {"alpha": alphas, "beta_plus": [0.5, 1]}, quantities=[last])
    assert batch.means[:, 0] == pytest.approx([0.25, 0.1])
    assert batch.sems[1, 0] == pytest.approx(0.1 / np.sqrt(3))


def test_the_workers_and_the_chunks_change_no_number(monkeypatch):
    experiment = build_experiment({"trials": "3A+/3B-", "random": True}, subjects=5, iti=5)
    arguments = {"parameter_sets": {"theta": np.linspace(0, 1, 40)}, "curves": [Selection(trials=["B-"])]}
    expected = ddasim.simulate_batch(experiment, **arguments, workers=1).curves[0]
    monkeypatch.setattr(BatchSimulator, "get_chunk_size", lambda _: 7)
    assert np.array_equal(ddasim.simulate_batch(experiment, **arguments, workers=3).curves[0], expected)


def test_the_tasks_of_a_batch_cover_each_set_once_and_begin_short():
    generator = random.Random(0)
    for _ in range(200):
        size, factor, worker_count = (generator.randint(1, 20) for _ in range(3))
        simulator = SimpleNamespace(get_chunk_size=lambda size=size: size, get_max_chunk_factor=lambda n=factor: n)
        values = np.arange(generator.randint(1, 2000))[:, None]
        tasks = list(iter_chunk_tasks(simulator, values, None, worker_count))
        assert [index for task in tasks for index in task.sets] == values[:, 0].tolist()
        assert all(task.values[:, 0].tolist() == list(task.sets) for task in tasks)
        assert all(0 < len(task.sets) <= size * factor for task in tasks)
        assert all(len(task.sets) <= size for task in tasks[:worker_count])


def test_a_model_that_is_not_batched_gives_the_same_numbers(monkeypatch):
    cell = {"trials": "3x(3A+/2AB-)", "random": True, "item_values": {"2": {"rescorla-wagner": {"beta_minus": 0.9}}}}
    experiment = build_experiment(cell, model="rescorla-wagner", subjects=4, population={"alpha": {"sd": 0.05}})
    arguments = {"parameter_sets": {"alpha": [0.1, 0.5]}, "curves": [Selection(trials=["AB-"])]}
    expected = ddasim.simulate_batch(experiment, **arguments).curves[0]
    model = BUILT_IN_MODELS["rescorla-wagner"]

    def build_phase_only_network(plan):
        assert plan.set_count == 1
        network = model.build(plan)

        def run(phase, *arguments):
            phase = replace(phase, type_values=(phase.values,) * len(phase.types))
            model.build(replace(plan, phases=(phase,))).run(phase, *arguments)

        network.run = run
        return network

    monkeypatch.setitem(BUILT_IN_MODELS, model.name, replace(model, batched=False, build=build_phase_only_network))
    assert np.array_equal(ddasim.simulate_batch(experiment, **arguments).curves[0], expected)


def test_a_set_that_diverges_is_reported_and_leaves_the_others_intact():
    claim = Claim(says="", ascending=(Quantity(constant=0), Quantity(mean=Selection())))
    experiment = build_experiment("900ABCDE+", model="rescorla-wagner", claims=[claim])
    batch = ddasim.simulate_batch(experiment, {"alpha": [0.1, 1, 0.2], "beta_plus": [0.5, 2, 0.5]})
    assert list(batch.verdicts[:, 0]) == ["holds", "cannot be checked", "holds"]
    assert list(batch.errors) == [1]
    assert "without bound" in batch.errors[1]


@pytest.mark.parametrize(
    ("parameter_sets", "message"),
    [
        ({"thetta": [1]}, 'did you mean "theta"'),
        ({"theta": [1, 9]}, "from 0 to 2, not 9.0"),
        ({"theta": [1, np.nan]}, "not nan"),
        ({"theta": [1, 1], "salience": [0.1]}, "columns of one length"),
        ({"theta": []}, "from 1 to 10,000,000 sets"),
        ({}, "no column"),
        ({"theta": [[1, 1]]}, "should be (sets, 1) or (sets, 30, 1)"),
        ({"iti": [[5] * 30]}, "cannot differ between subjects"),
        ({"trials": [0]}, "no trials"),
    ],
)
def test_an_invalid_table_is_refused(parameter_sets, message):
    with pytest.raises(ddasim.InputError) as error_info:
        ddasim.simulate_batch(build_experiment("2A+"), parameter_sets)
    assert message in str(error_info.value)
