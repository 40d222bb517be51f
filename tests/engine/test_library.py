"""The examples, with each claim held to its recorded verdict."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import ddasim
from ddasim import library
from ddasim.io.plot_sources import compute_view_plot
from ddasim.models.built_in import BUILT_IN_MODELS
from ddasim_app.cli.main import main
from support.factories import REFERENCE_DIRECTORY, requires_reference_files

EXPECTED_OUTCOMES = tomllib.loads(Path(__file__).with_name("verdicts.toml").read_text(encoding="utf-8"))
EXAMPLE_NAMES = {example.name for example in library.list_examples()}
REDUCED_SUBJECT_COUNTS = {"ketamine2-mediated-extinction": 60, "exp06-retrospective-revaluation": 8}
# Phenomena that separate the models, with a model that meets the first claim and one that does not.
SEPARATED_MODELS = {
    "biconditional": ("replaced-elements", "rescorla-wagner"),
    "common-cue": ("pearce-configural", "rescorla-wagner"),
    "generalization-decrement": ("replaced-elements", "kalman"),
    "inhibitor-extinction": ("pearce-configural", "rescorla-wagner"),
    "latent-inhibition-context": ("latent-cause", "pearce-kaye-hall"),
    "learned-predictiveness": ("mackintosh", "replaced-elements"),
    "negative-transfer": ("pearce-kaye-hall", "mackintosh"),
    "renewal-aab": ("latent-cause", "rescorla-wagner"),
    "renewal-abc": ("pearce-configural", "td"),
}


def get_outcomes(results):
    return {verdict.claim.says: verdict.outcome for verdict in ddasim.verdicts(results)}


def simulate_outcomes(name, **changes):
    return list(get_outcomes(ddasim.simulate(library.example(name).load().replace(**changes))).values())


@pytest.mark.parametrize("example", library.list_examples(), ids=lambda example: example.name)
def test_each_claim_has_its_recorded_verdict_and_each_view_has_series(example):
    experiment = example.load()
    subject_count = REDUCED_SUBJECT_COUNTS.get(example.name, experiment.subjects)
    results = ddasim.simulate(experiment.replace(subjects=subject_count))
    assert get_outcomes(results) == EXPECTED_OUTCOMES[example.name]
    assert experiment.sweeps or experiment.views[0].kind in ("trials", "test")
    for view in (view for view in experiment.views if view.kind != "compare"):
        panels = compute_view_plot(results, view).panels
        assert panels, view.name
        assert all(panel.series for panel in panels), view.name
    assert {panel.name for panel in experiment.figure.views} <= {
        source.name for source in (*experiment.views, *experiment.sweeps)
    }
    assert all(part.label or part.constant is not None for claim in experiment.claims for part in claim.ascending)


def test_verdicts_are_recorded_for_exactly_the_examples():
    assert EXPECTED_OUTCOMES.keys() == EXAMPLE_NAMES


def test_the_papers_come_first_and_mark_the_claims_that_do_not_hold():
    papers = library.list_paper_examples()
    assert library.list_examples()[:14] == papers
    claims = [(claim, EXPECTED_OUTCOMES[paper.name][claim.says]) for paper in papers for claim in paper.load().claims]
    assert (len(claims), sum(outcome == "holds" for _, outcome in claims)) == (39, 33)
    assert all(claim.note.startswith("Not reproduced") == (outcome != "holds") for claim, outcome in claims)


@requires_reference_files
@pytest.mark.parametrize("example", library.list_paper_examples(), ids=lambda example: example.name)
def test_the_papers_simulations_are_the_reference_ones(example):
    design, reference = example.load().design, ddasim.load(REFERENCE_DIRECTORY / "papers" / example.path.name)
    # Phase names aside, they differ only in that format 1 turns off the other models' context cue.
    assert example.load().has_same_design(reference.replace(values={"dda": reference.values["dda"]}))
    assert (design.one_network, design.response_rule) == (False, "signed")


@pytest.mark.parametrize("example", library.list_textbook_examples(), ids=lambda example: example.name)
def test_a_textbook_example_has_the_defaults_and_can_be_judged_under_every_model(example):
    experiment = example.load()
    assert not any(values for _, values in experiment.iter_model_values())
    assert (experiment.one_network, experiment.response_rule) == (True, "rectified")
    for model in BUILT_IN_MODELS:
        results = ddasim.simulate(experiment.replace(model=model, subjects=2), record="named", workers=1)
        assert "cannot be checked" not in get_outcomes(results).values(), model


@pytest.mark.parametrize("name", SEPARATED_MODELS)
def test_a_phenomenon_separates_the_models(name):
    successful, unsuccessful = (simulate_outcomes(name, model=model)[0] for model in SEPARATED_MODELS[name])
    assert successful == "holds"
    assert unsuccessful in ("fails", "no effect")


@pytest.mark.parametrize("name", ["contingency", "renewal"])
def test_rescorla_wagner_gets_the_context_that_it_needs(name):
    assert set(simulate_outcomes(name, model="rescorla-wagner")) == {"holds"}


def test_the_contrast_between_holland_dickinson_and_burke_and_dda():
    experiment = library.example("mediated-conditioning-and-backward-blocking").load()
    (view,) = (view for view in experiment.views if view.kind == "compare")
    assert {run.label: list(get_outcomes(run.results).values()) for run in ddasim.compare(experiment, view.models)} == {
        "Holland": ["holds", "fails"],
        "Dickinson and Burke": ["fails", "holds"],
        "DDA": ["holds", "holds"],
    }


def test_search_needs_every_word_and_ignores_case_and_accents():
    assert [example.name for example in library.list_examples("HALL-pearce kokkola")] == ["exp03-hall-pearce"]
    assert [example.name[:9] for example in library.list_examples("mondragon 2024 set 3: latent")] == ["ketamine3"]
    assert library.list_examples("blocking zebra") == []


def test_listing_imports_nothing_slow():
    code = "import sys; from ddasim_app.cli.main import main; main(['examples']); print(*sys.modules)"
    *listing, modules = subprocess.check_output([sys.executable, "-X", "utf8", "-c", code]).decode().splitlines()
    assert {line.split()[0] for line in listing} >= EXAMPLE_NAMES
    assert not {"numpy", "pydantic", "numba"} & set(modules.split())


def test_writing_the_examples_keeps_a_modified_file(tmp_path, capsys):
    output_directory = tmp_path / "new" / "directory"
    assert main(["examples", str(output_directory)]) == 0
    assert {path.stem for path in output_directory.iterdir()} == EXAMPLE_NAMES
    (output_directory / "blocking.toml").write_text("modified")

    assert main(["examples", str(output_directory)]) == 0
    assert (output_directory / "blocking.toml").read_text() == "modified"
    assert "blocking.toml: differs" in capsys.readouterr().err

    assert main(["examples", str(output_directory), "--overwrite"]) == 0
    assert ddasim.load(output_directory / "blocking.toml").title == "Blocking"
    assert main(["examples", str(output_directory / "blocking.toml")]) == 2
