import pickle

import numpy as np
import pytest

from wizard_agents import load
from wizard_agents.arena import match
from wizard_agents.beliefs import refining
from wizard_agents.beliefs.models import COUNTING, LEARNED
from wizard_agents.beliefs.worlds import draw_worlds
from wizard_agents.search.rollouts import Lookahead
from wizard_agents.seating import Seating
from wizard_agents.specs.loading import code_in
from wizard_env import Rules, Tables, WizardError, resample
from wizard_env.determinization import unknowns

CHAMPION = load("champion-v2")
MODEL = """
import numpy as np
from wizard_env import View

def model(view, fill=1.0):
    assert type(view) is View
    return np.full((len(view), view.rules.players, 54), fill)

def misshapen(view):
    return np.ones(3)
"""


def played(count, size, moves, rules=None, agent=CHAMPION):
    tables = Tables(count, rules, seed=3, hand_sizes=size)
    seating = Seating([agent], np.zeros((count, tables.rules.players), int))
    for _ in range(moves):
        seating.step(tables)
    return tables


def error(worlds, tables):
    """The squared error of the worlds' mean hands."""
    hands = tables.privileged().hands
    means = worlds.privileged().hands.reshape(len(tables), -1, *hands.shape[1:]).mean(1)
    return np.square((means - hands) * unknowns(tables.view()).allowed).sum()


@pytest.mark.parametrize(
    ("rules", "size", "moves"),
    [
        (Rules(), 15, 50),
        (Rules(players=6), 10, 30),
        (Rules(players=3, bids="delayed"), 5, 10),
        (Rules(clairvoyance=True), 1, 2),
    ],
)
def test_refined_worlds_fit_the_view_and_are_the_same_alone(rules, size, moves):
    tables = played(3, size, moves, rules)
    view, noise = tables.view(), tables.noise()
    worlds = refining.refined_worlds(view, LEARNED, CHAMPION, 8, 40, noise)
    assert (worlds.view().observations == view.observations.repeat(8, 0)).all()
    hands = worlds.privileged().hands
    assert (hands.sum(1) + worlds.view().played <= rules.deck).all()
    alone = refining.refined_worlds(view.select([1]), LEARNED, CHAMPION, 8, 40, noise[[1]])
    assert (alone.privileged().hands == hands[8:16]).all()


def test_the_moves_of_champions_locate_their_cards():
    tables = played(16, 14, 48)
    view, noise = tables.view(), tables.noise()
    refined = refining.refined_worlds(view, LEARNED, CHAMPION, 64, 64, noise)
    assert error(refined, tables) < 0.8 * error(draw_worlds(view, LEARNED, 64, noise), tables)


def test_the_moves_of_random_players_are_not_trusted():
    tables = played(8, 12, 40, agent=load("random"))
    view, noise = tables.view(), tables.noise()
    refined = refining.refined_worlds(view, COUNTING, CHAMPION, 32, 32, noise)
    drawn = draw_worlds(view, COUNTING, 32, noise)
    assert (refined.privileged().hands == drawn.privileged().hands).all()


def test_combinations_follow_the_product_of_the_weights_and_share_no_card():
    """Two seats each hold card 0, card 1 or one of two Wizards."""
    keys = np.array([[1, 0, 0], [2, 0, 0], [0, 1, 0]])[None, :, None].repeat(2, 2)
    weights = np.array([[[1.0, 3], [2, 1], [4, 2]]])
    draws = np.random.default_rng(0).random((1, 20_000, 2))
    sources, odds = np.zeros(draws.shape, int), np.ones(draws.shape[:2])
    refining._combine(keys, weights, np.array([[2, 0]]), draws, sources, odds)
    found = np.bincount(sources[0] @ [3, 1], odds[0], 9) / odds.sum()
    expected = (np.outer(*weights[0].T) * [[0, 1, 1], [1, 0, 1], [1, 1, 0.5]]).ravel()
    assert found == pytest.approx(expected / expected.sum(), abs=0.01)


def test_it_plays_the_same_whatever_the_hidden_cards_are():
    tables = played(1, 6, 13)
    worlds = resample(tables.view(), 3, 0.5)
    assert len(set(load("search(worlds=8)").act(worlds.view(), np.full(3, 0.25)))) == 1


def test_it_leaves_bids_and_early_tricks_to_its_policy(monkeypatch):
    monkeypatch.setattr(Lookahead, "rollouts", lambda *_: 1 / 0)
    search = load("search-v3")
    for tables in (played(40, 3, 1), played(40, 12, 8)):
        view, noise = tables.view(), tables.noise()
        assert (search.act(view, noise) == CHAMPION.act(view, noise)).all()
    with pytest.raises(ZeroDivisionError):
        search.act(played(40, 7, 8).view(), noise)


def test_it_improves_on_the_champion():
    tables = played(60, 14, 48)
    mine, margins = np.arange(4) == tables.seat[:, None], []
    for agent in (CHAMPION, load("search-v3(worlds=16)")):
        Seating([CHAMPION, agent], mine.astype(int)).play(copy := tables.select(range(60)))
        margins.append(4 * copy.scores[mine].sum() - copy.scores.sum())
    assert margins[1] > margins[0]


@pytest.fixture
def model_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.py").write_text(MODEL)
    return tmp_path / "my.py"


@pytest.mark.parametrize("refine", [True, False])
def test_a_users_model_is_named_hashed_and_plays_in_any_process(model_file, refine):
    spec = f"search(belief_model='my.py:model(fill=0.5)', refine={refine}, worlds=4)"
    agent, tables = load(spec), played(20, 4, 6)
    assert agent.name == spec.replace("search", "search-v3")
    view, noise = tables.view(), tables.noise()
    assert (pickle.loads(pickle.dumps(agent)).act(view, noise) == agent.act(view, noise)).all()
    assert [code.name.split()[0] for code in code_in(spec)] == ["my.py:model(fill=0.5)"]
    model_file.write_text(f"{MODEL}# edited")
    assert load(spec).hashes != agent.hashes


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("belief_model='my.py:misshapen'", "must return"),
        ("belief_model='my.py:missing'", "missing"),
        ("belief_model='countin'", "counting"),
        ("belief_model='my.py:model', beliefs=false", "would ignore"),
    ],
)
def test_a_faulty_model_is_refused(model_file, settings, cause):
    with pytest.raises(WizardError, match=cause):
        match(f"search({settings})", "rule", rules=Rules(schedule=(3,)), games=8)
