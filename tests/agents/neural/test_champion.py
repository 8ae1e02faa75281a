"""What the model card promises of the shipped agent, at sizes that a test can afford."""

import numpy as np
import pytest

from helpers import moments
from wizard_agents import Agent, load
from wizard_agents.arena import match
from wizard_agents.seating import Seating
from wizard_env import Rules, Tables, View, WizardError
from wizard_env.engine.scoring import win_shares


@pytest.fixture(scope="module")
def champion():
    return load("champion-v2")


@pytest.mark.parametrize("edition", ["20", "25", "30", "extreme"])
def test_it_beats_the_heuristic_in_every_edition(champion, edition):
    """All rounds of a game are played side by side, which takes far fewer steps than in turn."""
    rules, games = Rules(edition=edition), 60
    numbers, rounds = np.indices((games, len(rules.hand_sizes))).reshape(2, -1)
    tables = Tables(len(numbers), rules, games=numbers, rounds=rounds + 1)
    seats = np.tile([0, 1, 1, 1], (len(tables), 1))
    Seating([champion, load("heuristic", rules)], seats).play(tables)
    totals = tables.scores.reshape(games, -1, rules.players).sum(1)
    assert win_shares(totals)[:, 0].mean() > 0.53  # Its 95% interval then lies above 0.4.


@pytest.mark.parametrize(
    "options",
    [
        {"edition": "30", "players": 6, "bids": "hidden"},
        {"edition": "20", "players": 3, "dealer_bid": "canadian"},
        {"specials": ("bomb", "witch")},
        {"edition": "extreme", "players": 3},
        {"edition": "extreme", "players": 5},
    ],
    ids=str,
)
def test_it_plays_the_editions_under_their_options(champion, options):
    rules = Rules(**options)
    champion.check(rules)
    tables = Tables(4, rules, hand_sizes=rules.hand_sizes[-1])
    Seating([champion], np.zeros((4, rules.players), int)).play(tables)
    assert tables.done.all()


@pytest.mark.parametrize("spec", ["champion-v2", "search-v2", "search-v3"])
@pytest.mark.parametrize("deck", [{"ranks": 7}, {"wizards": 2}], ids=str)
def test_another_deck_is_refused_before_a_game(spec, deck):
    both_decks = r"champion-v2 was trained for .* ranks=13, wizards=4, .* a deck of ranks="
    with pytest.raises(WizardError, match=both_decks):
        match(spec, "random", rules=Rules(**deck), games=4)


def without_sheet(view):
    return View.from_observations(view.observations, view.legal, view.rules, view.seat)


def test_it_plays_well_from_observations_alone(champion):
    class Forgetful(Agent):
        def act(self, view, noise):
            return champion.act(without_sheet(view), noise)

    assert (
        match(Forgetful(), "rule", games=200, in_process=True).summary()["win_share"]["mean"] > 0.85
    )


def test_it_reads_the_score_sheet(champion):
    """Its opponents here play at random, and the sheet shows it."""
    views = [tables.view() for tables in moments(Tables(8)) if tables.round[0] == 10]
    view = View.join(views)
    noise = np.zeros(len(view))
    assert (champion.act(view, noise) != champion.act(without_sheet(view), noise)).any()
