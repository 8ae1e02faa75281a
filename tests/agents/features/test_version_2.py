import numpy as np
import pytest

from helpers import every_game, moments, position
from wizard_agents import encode, features
from wizard_agents.features.standings import win_probs
from wizard_env import Rules, Tables, View


def by_name(view):
    found, fields = encode(view, 2), features.fields(view.rules, 2)
    table = {name: found.table[0, part].tolist() for name, part in fields.table.items()}
    return table | {
        name: found.choices[:, part].ravel().tolist() for name, part in fields.choice.items()
    }


@pytest.mark.filterwarnings("error")
@every_game
def test_it_is_bounded_and_holds_every_field_of_version_1(rules):
    old_fields, new_fields = features.fields(rules, 1), features.fields(rules, 2)
    tables = Tables(4, rules)
    for step, _ in enumerate(moments(tables)):
        if step % 7:
            continue
        view = tables.view()
        old, new = encode(view, 1), encode(view, 2)
        for part in range(2):
            assert np.abs(new[part]).max() <= 32
            for name, columns in old_fields[part].items():
                assert (old[part][:, columns] == new[part][:, new_fields[part][name]]).all(), name


@pytest.mark.parametrize("edition", [{}, {"edition": "30"}])
def test_cards_cast_doubt_on_those_that_the_seat_would_rather_have_played(edition):
    # Seat 1 wants no trick, and sheds R5 under R10. Seat 2 needs one, and plays R3.
    hands, moves = ["R10 R4 G2", "R5 Y3 G7", "R3 B4 B5"], "bid 2, bid 0, bid 1, R10, R5, R3"
    found = by_name(position(hands, "Y9", moves, **edition).view())
    red = found["opponent1_suit_played"].index(1 / 2)
    unseen = [1, 2, 6, 7, 8, 9, 11, 12, 13]
    assert found["opponent1_doubted_high"][red] == pytest.approx(len([6, 7, 8, 9]) / len(unseen))
    assert found["opponent1_doubted_low"][red] == 0
    assert found["opponent5_doubted_high"][red] == pytest.approx(len([11, 12, 13]) / len(unseen))
    assert found["opponent5_doubted_low"][red] == pytest.approx(len([1, 2]) / len(unseen))
    assert (found["opponent1_ducks"], found["opponent5_ducks"]) == ([1 / 4], [0])
    assert found["opponent1_passes"] == [0]
    assert found["opponent5_passes"] == pytest.approx([1 / 3])


def test_secret_bids_give_no_clues_but_tricks_still_count():
    hands, moves = ["R10 R4 G2", "R5 Y3 G7", "R13 B4 B5"], "bid 2, bid 0, bid 1, R10, R5, R13, B4"
    found = by_name(position(hands, "Y9", moves, bids="delayed").view())
    assert not any(found["opponent1_doubted_high"] + found["opponent1_ducks"])
    assert found["opponent5_tricks"] == pytest.approx([1 / 3])


def test_only_seats_that_need_tricks_threaten_a_card():
    hands = ["R10 R4", "R5 Y3", "R3 B4"]
    wanted, unwanted = (
        by_name(position(hands, "Y9", f"bid 1, bid {bid}, bid 0").view()) for bid in (1, 0)
    )
    assert unwanted["wanted_overtake_prob"] == [0, 0]
    for name in ("wanted_overtake_prob", "forced_overtake_prob"):
        low, high = wanted[name]
        assert 1 > low > high > 0


def late_in_a_game():
    """Seat 1 has always taken two tricks too many, and seat 3 has bid high and taken too few."""
    tables = Tables(1, rounds=13, scores=[[200, 100, 260, -50]])
    bids, tricks = np.full((1, 15, 4), -1), np.zeros((1, 15, 4), int)
    bids[0, 7:12], tricks[0, 7:12] = [2, 1, 2, 5], [2, 3, 2, 4]
    tables.fill_sheet(bids, tricks, 0 * tricks)
    return tables


def test_the_score_sheet_shows_each_opponents_habits_from_any_seat():
    for seat, (left, across, right) in {0: (1, 2, 5), 2: (5, 2, 1)}.items():
        found = by_name(late_in_a_game().view(seat=seat))
        assert found[f"opponent{left}_overshoot"] > [0] > found[f"opponent{right}_overshoot"]
        assert found[f"opponent{left}_bid_bias"] < [0] < found[f"opponent{right}_bid_bias"]
        assert found[f"opponent{left}_wide_misses"] > found[f"opponent{right}_wide_misses"] == [0]
        assert found[f"opponent{across}_misses"] < [0] < found[f"opponent{left}_misses"]


def test_an_observation_alone_has_the_chances_of_winning_and_no_habits():
    tables = late_in_a_game()
    view = View.from_observations(tables.observe(seat=0), tables.mask(), tables.rules)
    found = by_name(view)
    assert found["rounds_on_sheet"] == found["opponent1_misses"] == [0]
    chances = [found[f"{who}win_prob"][0] for who in ("", "opponent1_", "opponent2_", "opponent5_")]
    assert chances == pytest.approx(win_probs(tables.scores, np.array([12]), Rules())[0])


def test_its_optional_features_are_zero_in_a_plain_single_round():
    for tables in moments(Tables(8, hand_sizes=6)):
        table = encode(tables.view(~tables.done), 2).table
        assert not table[:, -features.sizes(tables.rules, 2).optional :].any()


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (Rules(players=5, clairvoyance=True, schedule=(1, 7, 12)), [14786412.6, 451967.9]),
        (Rules(edition="30", schedule=(3, 9), dealer_bid="no_even_sum"), [8635376.8, 365340.9]),
    ],
    ids=["base", "30"],
)
def test_version_2_keeps_its_values(rules, expected):
    sums = np.zeros(2)
    for tables in moments(Tables(8, rules)):
        for index, array in enumerate(encode(tables.view(~tables.done), 2)[:2]):
            sums[index] += (array.astype(float) * np.arange(1, array.shape[1] + 1)).sum()
    assert sums == pytest.approx(expected, rel=1e-6)
