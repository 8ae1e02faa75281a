"""Cloning a player from records."""

import json
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from helpers import SAMPLES, finish
from train.tiny_runs import stop_at, tiny
from wizard_agents import load, load_weights
from wizard_agents.arena import match
from wizard_agents.features.inputs import Inputs
from wizard_env import Rules, Tables, WizardError, load_records, record, save_records, to_arrays
from wizard_train import Network, Run, clone, resume, train
from wizard_train.cloning.dataset import Dataset
from wizard_train.runs.curves import draw_curves

RULES = Rules(schedule=(2, 4))
SMALL = {"network": {"width": 16, "head": 8}, "evaluation": {"opponents": []}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    match("zero", "random", rules=RULES, games=160, chunk=80, records=True, out=out)
    return out


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def random_games(path, count=4, rules=RULES):
    save_records(games := record(finish(Tables(count, rules))), path)
    return games


def dataset_of(*paths, teacher=None, held_out=0, trust_code=False):
    return closing(Dataset(list(map(Path, paths)), teacher, held_out, trust_code))


def examples_of(dataset, games):
    return dataset.examples(games, Inputs(), torch.device("cpu"))


@pytest.mark.usefixtures("curves")
def test_the_command_learns_from_one_player_and_leaves_a_run_with_plots(
    wizard, results, quick_reports
):
    out = wizard(f"clone {results} --of zero --epochs 2 --network.width 16 --out twin")
    assert "Next: wizard match ./twin heuristic" in out
    view = Tables(50, RULES, seed=1, hand_sizes=4).view()
    bidding = view.select(view.legal[:, RULES.action_names.index("bid 0")])
    assert set(load("twin").act(bidding, np.zeros(50))) == {RULES.action_names.index("bid 0")}
    agreement = Run("twin").metrics()["held_out_agreement"]
    assert agreement.iloc[-1] > 0.7
    assert list(draw_curves([Run("twin")]).axes[3].lines[0].get_ydata()) == list(agreement)
    report = Path(wizard("report twin").strip()).read_text()
    assert [it in report for it in ("Imitation", "[clone]", "[opponents]")] == [True, True, False]
    assert "wizard train --resume twin" in wizard(f"clone {results} --out twin", 1)


def test_examples_are_the_teachers_choices_with_returns_in_the_units_of_ppo(results):
    games = load_records(results)
    data = to_arrays(games)
    kept = (data.agents == "zero-v1") & (data.masks.sum(1) > 1)
    with dataset_of(results, teacher="zero") as dataset:
        examples = examples_of(dataset, dataset.training)
    assert sorted(examples.actions.tolist()) == sorted(data.actions[kept])
    # The first example is from the first game that the teacher opens.
    game = next(it for it in games if it.names[it.moves[0].seat] == "zero-v1")
    points = game.replay().sheet().points[0, 0].tolist()
    margin = points.pop(game.moves[0].seat) - np.mean(points)
    assert examples.returns[0] * RULES.reward_scale == pytest.approx(margin)


def test_a_teacher_is_found_behind_its_label_and_a_single_deal_is_pointed_out(caplog):
    for out, specs in {"a": ("Ann=zero", "fair"), "b": ("Bo=zero", "Ann=rule")}.items():
        match(*specs, rules=RULES, games=4, records=True, out=out)
    seats = {}
    for teacher in ("zero", "Ann", "Bo=zero"):
        with dataset_of("a", "b", teacher=teacher, held_out=0.1) as dataset:
            seats[teacher] = round(dataset.taught * len(dataset.training) / 32)  # 8 moves, 4 games
    assert seats == {"zero": 2, "Ann": 4, "Bo=zero": 1}
    assert "none is held out" in caplog.text


def test_whole_deals_are_held_out_and_repeats_are_dropped(results):
    deals = np.arange(160) // 4
    with dataset_of(results, results / "records", held_out=0.25) as dataset:
        training, held_out = deals[dataset.training - 1], deals[dataset.held_out - 1]
    assert (len(training), len(held_out)) == (120, 40)
    assert not set(training) & set(held_out)


def test_tables_of_any_size_and_unfinished_games_are_learnt_together():
    random_games("three.jsonl", rules=Rules(players=3, schedule=(3,)))
    tables = Tables(2, RULES)
    tables.step(tables.mask().argmax(1))
    save_records(record(tables), "begun.jsonl")
    with dataset_of("three.jsonl", "begun.jsonl") as dataset:
        assert examples_of(dataset, dataset.training).returns.isnan().sum() == 2
    run = clone(["three.jsonl", "begun.jsonl"], "twin", epochs=1, **SMALL)
    assert run.config().rules.players == 3


def test_a_contest_without_records_is_played_again_with_consent(results, monkeypatch):
    match("zero", "random", rules=RULES, games=160, chunk=80, out="rows")
    with dataset_of("rows") as again, dataset_of(results) as kept:
        assert again.digest == kept.digest
    manifest = json.loads(Path("rows/results.json").read_text())
    manifest["entrants"][0] = "theirs.py:bot"
    Path("rows/results.json").write_text(json.dumps(manifest))
    Path("theirs.py").write_text("open('ran', 'w')")
    with pytest.raises(WizardError, match=r"trust.code"):
        clone("rows", "twin")
    assert not Path("ran").exists()


def test_a_clone_resumes_exactly_and_only_on_its_own_games(wizard):
    games, options = random_games("games.jsonl", 12), {"epochs": 3, **SMALL}
    whole = clone("games.jsonl", "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        clone("games.jsonl", "stopped", progress=stop_at(1), **options)
    save_records(games[1:], "games.jsonl")
    assert "games.jsonl have changed" in wizard("clone --resume stopped", 1)
    save_records(games, "games.jsonl")
    assert resume("stopped").weights.read_bytes() == whole.weights.read_bytes()


def test_any_network_and_encoder_are_cloned_and_a_clone_is_a_start():
    random_games("games.jsonl")

    def encoder(view):
        return {"table": np.ones((len(view), 214))}

    parts = {"network": lambda: Network(8, 1, 4), "encoder": encoder}
    run = clone("games.jsonl", "own", epochs=1, **SMALL | parts)
    assert np.ptp(load_weights(run.weights, None, encoder).values(Tables(3).view())) == 0
    clone("games.jsonl", "twin", epochs=1, encoder="canonical-v2", **SMALL)
    config = tiny(start="twin", updates=1, network={})
    assert train(config, "tuned").config().encoder == "canonical-v2"


def test_the_stored_sample_goes_on():
    shutil.copytree(SAMPLES / "clone-v1", "clone-v1")
    shutil.copy(SAMPLES / "record-v1.jsonl", ".")
    assert list(resume("clone-v1").metrics()["update"]) == [1, 2]


@pytest.mark.parametrize(
    ("other", "options", "cause"),
    [
        (Rules(edition="30", schedule=(1,)), {}, "one game with one deck"),
        (Rules(ranks=5, schedule=(1,)), {}, "one game with one deck.*ranks=5"),
        (RULES, {"of": "Anne"}, "unknown player in the records 'Anne'; choose from Ann, Bo"),
        (RULES, {"held_out": 1.0}, "held_out"),
        (RULES, {"epochs": 0}, "epochs"),
        (RULES, {"opponents": {"rule": 1}}, "unknown setting of a clone"),
        (RULES, {"network": {"width": -1}}, "width"),
        (RULES, {"encoder": "gone.py:encode"}, "no such file"),
    ],
)
def test_bad_input_is_refused_before_any_game_is_replayed(monkeypatch, other, options, cause):
    games = random_games("a.jsonl")
    save_records([replace(it, names=("Ann", "Bo", "Cy", "Di")) for it in games], "a.jsonl")
    random_games("b.jsonl", rules=other)
    monkeypatch.delattr("wizard_train.cloning.dataset.games_in")
    with pytest.raises(WizardError, match=cause):
        clone(["a.jsonl", "b.jsonl"], "twin", **options)
    assert not Path("twin").exists()
