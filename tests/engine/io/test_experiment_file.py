import tomllib

import pytest
from hypothesis import given

import ddasim
from ddasim.design.plan import build_plans
from ddasim.models.built_in import BUILT_IN_MODELS
from ddasim.models.registry import get_model
from support import strategies
from support.factories import build_experiment

GROUP = '\n[[groups]]\nname = "Ket"\n[[groups.phases]]\ntrials = "A+"\n[[groups.phases]]\n'


@given(strategies.experiments)
def test_files_round_trip(data):
    experiment = ddasim.from_dict(data)
    assert ddasim.loads(ddasim.dumps(experiment)) == experiment


def test_a_saved_file_spells_out_every_parameter():
    saved = tomllib.loads(ddasim.dumps(build_experiment("A+", dda={"salience": {"A": 0.3}})))
    assert saved["dda"].keys() == {parameter.key for parameter in get_model("dda").parameters}
    assert saved["dda"]["salience"] == {"default": 0.1, "A": 0.3}
    assert (saved["format"], saved["subjects"], saved["seed"], saved["iti"]) == (2, 30, 0, 50)


def test_a_saved_file_has_tables_only_for_the_models_that_it_uses():
    experiment = build_experiment("A+", format=2, model="td", fit={"compare": ["kalman"]})
    saved = tomllib.loads(ddasim.dumps(experiment.with_value("alpha", 0.3, model="mlab", group="G")))
    assert saved.keys() & BUILT_IN_MODELS.keys() == {"td", "kalman", "mlab"}
    assert (saved["td"]["context_cue"], saved["one_network"], saved["response_rule"]) == ("auto", True, "rectified")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda experiment: experiment.with_value("theta", 9), "theta: should be a number from 0 to 2, not 9"),
        (lambda experiment: experiment.with_value("thetta", 1), 'did you mean "theta"'),
        (lambda experiment: experiment.with_value("shared", 0.2, phase=1), "cannot change between phases"),
        (lambda experiment: experiment.with_value("alfa", 1, phase=1, item=1, model="mlab"), 'did you mean "alpha"'),
        (lambda experiment: experiment.replace(model="ddda"), 'did you mean "dda"'),
    ],
)
def test_save_refuses_what_load_would_refuse(change, message, tmp_path):
    with pytest.raises(ddasim.InputError, match=message):
        ddasim.save(change(build_experiment("A+")), tmp_path / "out.toml")
    assert not list(tmp_path.iterdir())


def test_the_nearest_level_wins_by_name_or_for_all():
    text = """
        dda = { salience = { default = 0.2, A = 0.3, B = 0.4 } }
        [[groups]]
        name = "G"
        dda = { salience = { B = 0.5 } }
        phases = [{ trials = "ABC+" }, { trials = "ABC+", dda = { salience = 0.6 } }]
    """
    [group] = build_plans(ddasim.loads(text), get_model("dda").parameters)
    assert [[phase.values.of("salience", cue) for cue in "ABC"] for phase in group.phases] == [
        [0.3, 0.5, 0.2],
        [0.6] * 3,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("title = ", "not valid TOML"),
        ("format = 3" + GROUP, "install a newer ddasim"),
        ("subjets = 3" + GROUP, 'did you mean "subjects"'),
        ("subjects = -3" + GROUP, "subjects: should be greater than or equal to 1, not -3"),
        ("subjects = 1000000" + GROUP, "subjects: should be less than or equal to 100000"),
        ("model = 'ddda'" + GROUP, 'did you mean "dda"'),
        ("theta = 1" + GROUP, "goes in a model's table"),
        ("dda = { thetta = 1 }" + GROUP, 'did you mean "theta"'),
        ("dda = { theta = nan }" + GROUP, "theta: should be a number from 0 to 2, not nan"),
        ("dda = { salience = { A = -1 } }" + GROUP, "salience.A: should be a number from 0 to 2"),
        ("dda = { theta = { A = 1 } }" + GROUP, "takes one value"),
        ("dda = { sampling = 'sample' }" + GROUP, 'did you mean "sampled"'),
        ("title = 'No groups'", "groups: is missing"),
        (GROUP + GROUP, 'two groups or pools are named "Ket"'),
        (GROUP + "randon = true", 'group "Ket", phase 2: unknown key "randon"; did you mean "random"'),
        (GROUP + "iti = 2.5", 'group "Ket", phase 2, iti: should be a whole number'),
        (GROUP + "iti = true", 'group "Ket", phase 2, iti: should be a number, not true or false'),
        (GROUP + "intensity = nan", 'group "Ket", phase 2, intensity: should be'),
        (GROUP + "timing = { A = [0, 0] }", "a duration is at least 1 step"),
        (GROUP + "timing = { A = 5 }", "timing.A: should be [onset, duration]"),
        (GROUP + "dda = { shared = 0.2 }", 'group "Ket", phase 2, shared: cannot change between phases'),
        (GROUP + "trials = 'B++'", 'group "Ket", phase 2, trials: in "B++"'),
        (GROUP + "trials = 'B+'\nitem_timing = { 2 = {} }", "there is no item 2"),
        (GROUP + "trials = 'B+'\ncontext = 'A'", '"A" names both a cue and a context'),
        (GROUP + "trials = 'B+'\nresponse_window = { steps = [1, 99] }", "has only 56"),
        (GROUP + "trials = 'B+'\nresponse_window = { cue = 'A' }", "no trial of this phase has the cue A"),
        (GROUP + "trials = '1000000A+'", "at most 1,000,000 trials"),
        (GROUP + "trials = 'B+'\ntiming = { B = [0, 5000] }", "clusters, and the limit is 8,000"),
        ("subjects = 100000" + GROUP + "trials = '9000A+/9000B-'\nrandom = true", "reduce the subjects"),
        ("response_rule = 'clipped'" + GROUP, "response_rule: should be 'rectified' or 'signed'"),
        ("population = { thetta = { sd = 1 } }" + GROUP, 'population: unknown numeric parameter "thetta"'),
        ("population = { theta = { sd = -1 } }" + GROUP, "population.theta.sd: should be greater"),
        ("td = { context_cue = 'true' }" + GROUP, "write true without quotes"),
        ("td = { context_cue = 1 }" + GROUP, "context_cue: cannot be 1"),
        (GROUP + "sessions = 10001", "phase 2, sessions: should be less than or equal to 10000"),
        (GROUP + "trials = '10000x(200A+)'", "not 2,000,001; reduce the counts or the sessions"),
        (GROUP + "trials = 'B+'\nitem_values = { 2 = { dda = { theta = 1 } } }", "there is no item 2"),
        (GROUP + "trials = 'B+'\nitem_values = { 1 = { theta = 1 } }", "item_values.1.theta: should be a table"),
        (GROUP + "trials = 'B+'\nitem_values = { 1 = { dda = { cv = 1 } } }", "cannot change between phases"),
        (
            "us_duration = 20\niti = 2" + GROUP.replace("A+", "A+(Food)") + "trials = 'A?'\n"
            "timing = { Food = ['auto', 1] }\nresponse_window = { steps = [1, 25] }",
            "it ends at step 25, but A? has only 8",
        ),
        ("[[groups]]\nname = 'Empty'", "no trials yet"),
    ],
)
def test_bad_input_gets_one_message_with_its_location(text, message):
    with pytest.raises(ddasim.InputError) as error_info:
        ddasim.simulate(ddasim.loads(text))
    assert message in str(error_info.value)
