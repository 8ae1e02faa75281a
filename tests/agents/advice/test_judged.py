import shutil

import numpy as np
import pytest

from helpers import ACTIONS, SAMPLES, SHORT, each, finish, moments, position
from wizard_agents import advice, load
from wizard_agents.advice.judged import NoChoiceError, described, judge_games, judge_of
from wizard_env import Rules, Tables, View, WizardError, record, resample

SAMPLE, ITS_RULES = SAMPLES / "judge-v1", Rules(schedule=(1, 3))


def views_of(rules, games=3):
    return View.join([tables.view() for tables in moments(Tables(games, rules, 1))])


@each(
    [
        {"schedule": (1, 4), "players": 3, "clairvoyance": True},
        {"schedule": (3,), "players": 6, "bids": "hidden"},
        {"schedule": (3,), "edition": "extreme"},
    ]
)
def test_the_champions_choice_is_worth_0_and_an_illegal_one_minus_infinity(rules):
    view = views_of(rules)
    view = view.select(view.legal.any(1))
    values, own = advice.values(view), load("champion").act(view, np.zeros(len(view)))
    assert (values[np.arange(len(view)), own] == 0).all()
    assert np.isneginf(values[~view.legal]).all()
    assert np.isfinite(values[view.legal]).all()
    assert values[view.legal].mean() < 0


def test_a_seat_that_is_not_to_act_has_no_values():
    for view in (Tables(2, SHORT).view(), finish(Tables(2, SHORT)).view()):
        assert advice.values(view.select(np.arange(0))).shape == (0, len(ACTIONS))
    assert np.isneginf(advice.values(view)).all()
    assert np.isneginf(advice.values(position(["R1", "R2", "R3"]).view(seat=1))).all()


def test_values_are_the_same_alone_and_in_any_batch(monkeypatch):
    view = views_of(SHORT, 1)
    together = advice.values(view)
    alone = [advice.values(view.select([row]))[0] for row in range(len(view))]
    np.testing.assert_allclose(alone, together, atol=1e-3)
    monkeypatch.setattr("wizard_agents.advice.judged._TABLES_AT_ONCE", 7)
    np.testing.assert_allclose(advice.values(view), together, atol=1e-3)


def test_values_do_not_depend_on_the_hidden_cards():
    view = views_of(SHORT, 1)
    assert (advice.values(resample(view, 1, 0.3).view()) == advice.values(view)).all()


def test_a_plainly_bad_move_is_costly():
    others = ["Y2 Y3 G4", "G2 G3 B4", "B2 B3 Y4"]
    sure = advice.values(position(["W W W", *others], "R5").view())[0]
    assert sure[ACTIONS.index("bid 3")] == 0
    assert sure[ACTIONS.index("bid 0")] < -40  # It loses 80 points.
    moves = "bid 1, bid 0, bid 0, bid 0, R9, R3, R4"
    last = position(["R9 G5", "R3 Y3", "R4 Y4", "R13 R2"], "B5", moves)
    values = advice.values(last.view())[0]
    assert values[ACTIONS.index("R13")] < values[ACTIONS.index("R2")] - 15


def test_a_games_judgement_has_the_values_of_its_positions():
    (game,) = record(finish(Tables(1, SHORT, 2)))
    moves, view = judge_games(judge_of("champion", SHORT), [game], np.eye(4, dtype=bool)[[2]])
    rows = described(moves, view)
    assert set(rows["seat"]) == {2}
    for move, row in zip(moves.itertuples(), rows.itertuples(), strict=True):
        values = advice.values(game.replay(move.move).view())[0]
        assert (row.action, row.best) == (game.moves[move.move].action, ACTIONS[values.argmax()])
        assert row.regret == pytest.approx(values.max() - values[move.action], abs=1e-3)
    with pytest.raises(NoChoiceError):
        judge_games(judge_of("champion", SHORT), record(Tables(1, SHORT)), np.ones((1, 4), bool))


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("champion", {"scoring": "oh_hell"}, "wizard judge champion --scoring oh_hell --out "),
        ("champion", {"ranks": 3}, "wizard train quick --out .* --rules.ranks 3\n  wizard judge"),
        ("champion(temperature=1)", {}, "only a trained agent that takes its best action"),
        ("heuristic", {}, "only a trained agent"),
        ("heuristic+champion", {}, "only a trained agent"),
        (SAMPLES / "run-v1", {"players": 5}, "run-v1 --players 5 --schedule standard$"),
        (SAMPLE, {"schedule": (4,)}, "judge-v1 --schedule 4 --out "),  # It saw no such hands.
        (SAMPLE, {"schedule": (1, 3), "players": 3}, "judge-v1 --players 3 --out "),
    ],
)
def test_rules_without_a_judge_are_refused_with_what_to_do(agent, options, message):
    with pytest.raises(WizardError, match=message):
        advice.values(Tables(1, Rules(**options)).view(), agent)


def test_only_a_view_has_values():
    with pytest.raises(WizardError, match="not Tables"):
        advice.values(Tables(1))


def test_a_modified_agent_loses_its_judge():
    agent = load(SAMPLE)
    assert judge_of(agent, ITS_RULES)
    agent.network.value.bias.data += 1
    assert judge_of(agent, ITS_RULES) is None


def test_the_sample_judge_keeps_its_values():
    table = position(["W W R13", "Y2 Y3 G4", "G2 G3 B4", "B2 B3 Y4"], "R5", schedule=(3,))
    values = advice.values(table.view(), SAMPLE)[table.mask()]
    assert values == pytest.approx([0.0, 25.02, 46.94, 70.09], abs=0.01)


def test_a_stale_or_damaged_judge_is_named(tmp_path):
    folder, view = shutil.copytree(SAMPLE, tmp_path / "run"), Tables(1, ITS_RULES).view()
    shutil.copy(SAMPLES / "sweep-v1/1-ppo.clip-0.1/seed-0/weights.safetensors", folder)
    assert judge_of(folder, ITS_RULES) is None
    with pytest.raises(WizardError, match=r"judge\.safetensors was trained for other weights"):
        advice.values(view, folder)
    file = folder / "weights.judge.safetensors"
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(WizardError, match=r"judge\.safetensors: cut off.*delete it"):
        advice.values(view, folder)
    load(folder, ITS_RULES)
