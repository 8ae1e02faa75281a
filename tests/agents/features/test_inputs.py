import numpy as np
import pytest

from helpers import ACTIONS, SHORT, every_game, moments, position
from wizard_agents.features import inputs
from wizard_agents.features.inputs import Inputs, history, sheet
from wizard_env import Tables


def told(tables):
    return [(seat, ACTIONS[move]) for seat, move in history(tables.view())[0] if seat >= 0]


def test_the_history_has_who_bid_and_played_what_with_forced_moves():
    tables = position(["R1 R2", "R5 G9", "Y2 Y3"], moves="bid 0, bid 2, bid 1, R1, R5")
    assert told(tables) == [(1, "bid 0"), (2, "bid 2"), (0, "bid 1"), (1, "R1"), (2, "R5")]


def test_the_history_leaves_hidden_bids_out():
    assert told(position(["R1", "R5", "Y2"], moves="bid 0, bid 1", bids="hidden")) == []


@every_game
def test_the_history_has_one_shape_and_every_card_played(rules):
    shapes = set()
    for step, tables in enumerate(moments(Tables(1, rules, hand_sizes=[max(rules.hand_sizes)]))):
        if step % 3 == 0:
            moves = history(view := tables.view())[0, :, 1]
            cards = moves[(moves >= 0) & (moves < len(rules.deck))]
            assert cards.tolist() == [card for card in view.history[0] if card >= 0]
            assert moves.max() < len(rules.action_names)
            shapes.add(moves.shape)
    assert len(shapes) == 1


def test_the_sheet_has_the_finished_rounds_from_the_seats_own_place():
    tables = next(t for t in moments(Tables(1, SHORT)) if t.rounds_played[0] == 2)
    truth, (lines,) = tables.sheet(), sheet(tables.view(seat=1))
    for column, values in enumerate([truth.bids, truth.tricks, truth.points]):
        assert (lines[:2, :4, column] == values[0, :2][:, [1, 2, 3, 0]]).all()
    assert (lines[2] == [-1, 0, 0]).all()
    assert (lines[:, 4:] == [-1, 0, 0]).all()


def test_what_is_not_asked_for_is_not_computed(monkeypatch):
    monkeypatch.setattr(inputs, "encode", pytest.fail)
    monkeypatch.setitem(inputs.BUILT_IN, "history", pytest.fail)
    features, more = Inputs(("observation",))(view := Tables(3).view())
    assert features.table.shape == (3, 0)
    assert list(more) == ["observation"]
    assert np.array_equal(more["observation"], view.observations)
