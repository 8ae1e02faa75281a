import numpy as np
import pytest

from helpers import SHORT, every_option, finish, moments, position
from wizard_agents import advice
from wizard_agents.beliefs.models import LEARNED
from wizard_agents.beliefs.worlds import draw_worlds
from wizard_agents.specs.beliefs import load_belief_model
from wizard_env import Tables, View, resample
from wizard_env.cards import CARDS, WIZARD


def lopsided(view):
    """Seat 0 holds the Wizards, and seat 1 the cards with high numbers."""
    copies = advice.beliefs(view, "counting")
    copies[:, 0, WIZARD] *= 6
    copies[:, 1] *= np.linspace(0.1, 3, CARDS)
    return copies


@every_option
def test_every_world_gives_the_same_view_back(rules):
    sizes = [min(rules.hand_sizes), sorted(rules.hand_sizes)[len(rules.hand_sizes) // 2]]
    view = View.join(
        [
            tables.view(~tables.done, seat=step % rules.players)
            for step, tables in enumerate(moments(Tables(2, rules, hand_sizes=sizes)))
            if step <= rules.players + 1 or step % 5 == 0
        ]
    )
    for model in (LEARNED, load_belief_model(lopsided)):
        worlds = draw_worlds(view, model, 3, np.linspace(0, 0.9, len(view)))
        again = worlds.view(seat=view.seat.repeat(3))
        assert (again.observations == view.observations.repeat(3, 0)).all()
        assert (again.legal == view.legal.repeat(3, 0)).all()
        assert (worlds.privileged().hands.sum(1) + again.played <= rules.deck).all()
    assert finish(worlds).done.all()


@pytest.mark.parametrize("spec", ["learned", lopsided])
def test_worlds_hold_each_card_as_often_as_the_model_expects(spec):
    hands = ["W W R13 R1", "Y2 Y3 G4 G5", "R2 G3 B4 B5", "B2 B3 Y4 J"]
    view = position(hands, "R5", "bid 4, bid 0, bid 1, bid 0, R1, Y2").view()
    expected = advice.beliefs(view, spec)[0]
    worlds = draw_worlds(view, load_belief_model(spec), 2048, np.array([0.5]))
    drawn, counted = worlds.privileged().hands.mean(0), advice.beliefs(view, "counting")[0]
    assert np.square(drawn - expected).sum() < 0.15 * np.square(counted - expected).sum()


def test_worlds_depend_only_on_the_view_and_the_noise():
    view = View.join([tables.view(~tables.done) for tables in moments(Tables(2, SHORT))])
    noise = np.linspace(0, 0.9, len(view))

    def hands(view, noise):
        return draw_worlds(view, LEARNED, 4, noise).privileged().hands.reshape(len(view), -1)

    together = hands(view, noise)
    for row in range(0, len(view), 11):
        assert (hands(view.select([row]), noise[[row]]) == together[row]).all()
    assert (hands(resample(view, 1, 0.2).view(), noise) == together).all()
    assert (hands(view, noise + 0.01) != together).any()
