import numpy as np
import pytest
import torch

from helpers import every_game, moments, position
from wizard_agents import encode, features
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.network import Network
from wizard_env import Rules, Tables

CPU = torch.device("cpu")


@pytest.mark.filterwarnings("error")
@every_game
def test_features_are_bounded_and_cover_the_legal_actions(rules):
    for tables in moments(Tables(16, rules, hand_sizes=np.resize(rules.hand_sizes[::-1], 16))):
        table, choices, rows, actions = encode(tables.view())
        assert (table.shape[1], choices.shape[1]) == features.sizes(rules)[:2]
        assert max(np.abs(table).max(), np.abs(choices).max()) <= 32
        assert np.array_equal((rows, actions), tables.mask().nonzero())


@pytest.mark.parametrize("edition", [{}, {"edition": "30"}, {"edition": "extreme"}])
def test_every_column_belongs_to_one_named_field(edition):
    rules = Rules(**edition)
    found = encode(Tables(3, rules).view())
    for fields, values in zip(features.fields(rules), found[:2], strict=True):
        columns = [column for part in fields.values() for column in range(part.start, part.stop)]
        assert columns == list(range(values.shape[1]))


@pytest.mark.parametrize("edition", [{}, {"edition": "30"}])
def test_fields_hold_what_their_names_say(edition):
    view = position(
        ["R1 B2 B9", "R2 Y3 G7", "W G4 B5"], "Y9", "bid 1, bid 0, bid 2, R1, R2", **edition
    ).view()
    found, fields = encode(view), features.fields(view.rules)
    table = {name: found.table[0, part].tolist() for name, part in fields.table.items()}
    assert sum(table["hand"]) == 2
    assert table["suit_void"] == [1, 0, 0, 1]
    assert table["wizards_held"] == [1, 0, 0]
    assert table["bid"] == [2 / 4]
    assert table["opponent1_bid"] == [1 / 4]
    assert table["opponent5_is_winning"] == [1]
    assert table["bids_not_open"] == [0]
    for name in ("is_wizard", "takes_lead"):
        assert found.choices[:, fields.choice[name]].ravel().tolist() == [0, 0, 1]


def test_renaming_the_suits_changes_no_feature():
    hands, moves = ["R1 B2 B9", "R2 Y3 G7", "W G4 B5"], "bid 1, bid 0, bid 2, R1, R2, W, B5"
    swap = str.maketrans("RYGB", "GBYR")
    one = encode(position(hands, "Y9", moves).view())
    other = encode(position([h.translate(swap) for h in hands], "B9", moves.translate(swap)).view())
    assert (one.table == other.table).all()
    assert (one.choices == other.choices).all()


def test_optional_features_are_zero_in_a_plain_single_round():
    for tables in moments(Tables(8, hand_sizes=6)):
        table = encode(tables.view(~tables.done)).table
        assert not table[:, -features.sizes(tables.rules).optional :].any()


def test_version_1_keeps_its_values():
    sums = np.zeros(2)
    for tables in moments(Tables(8, Rules(players=5, clairvoyance=True, schedule=(1, 7, 12)))):
        for index, array in enumerate(encode(tables.view())[:2]):
            sums[index] += (array.astype(float) * np.arange(1, array.shape[1] + 1)).sum()
    assert sums == pytest.approx([5223403.2, 405861.8], rel=1e-6)


def test_selecting_and_joining_batches_keeps_each_decisions_scores():
    torch.manual_seed(0)
    tables, network = Tables(6, hand_sizes=[1, 2, 3, 4, 5, 6]), Network(8, 2, 4)

    def scores(batch):
        return batch.by_action(network(batch)[0], illegal=-9).detach()

    halves = [Batch.of(tables.view(rows), CPU) for rows in ([0, 1, 2], [3, 4, 5])]
    picked = Batch.join(halves).select(torch.tensor([4, 0, 4, 2]))
    assert torch.allclose(
        scores(picked), scores(Batch.of(tables.view([4, 0, 4, 2]), CPU)), atol=1e-6
    )
