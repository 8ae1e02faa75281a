import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from helpers import (
    SHORT,
    every_game,
    finish,
    moments,
    position,
    random_actions,
)
from wizard_env import IllegalActionError, Rules, Tables, WizardError, record
from wizard_env.games.base import hands


def deals(tables, seed=0):
    return [[round_.deal for round_ in game.rounds] for game in record(finish(tables, seed))]


def test_golden_deals():
    first, second, *_ = deals(Tables(1, SHORT, seed=1, games=[7]))[0]
    assert (first.dealer, first.hands, first.turned) == (
        2,
        (("W",), ("B1",), ("Y13",), ("Y12",)),
        "R10",
    )
    assert (second.hands[0], second.turned) == (("R6", "Y8", "B9"), "G6")
    assert Tables(1, SHORT, seed=1, games=[7]).noise()[0] == 0.8743804977044888


@every_game
def test_deals_depend_on_neither_batch_nor_play(brief):
    assert deals(Tables(5, brief, seed=2))[3] == deals(Tables(1, brief, seed=2, games=[3]), 9)[0]


def test_seeds_streams_and_tables_share_no_deals():
    batches = [
        Tables(500, seed=seed, stream=stream, hand_sizes=10)
        for seed, stream in [(0, "play"), (1, "play"), (0, "training"), (0, "selection")]
    ]
    dealt = np.concatenate([batch.privileged().hands for batch in batches])
    assert len(np.unique(dealt.reshape(2000, -1), axis=0)) == 2000


def test_the_shuffle_is_even():
    tables = Tables(20_000, seed=4, hand_sizes=7)
    held, deck = tables.privileged().hands.sum(0), tables.rules.deck
    assert chisquare(held.ravel(), np.tile(deck / 60 * 7 * 20_000, 4)).pvalue > 1e-3
    turned = np.bincount(tables.view().turned)
    assert chisquare(turned, deck / 60 * 20_000).pvalue > 1e-3
    assert chisquare(np.bincount(tables.view().dealer)).pvalue > 1e-3


def test_noise_is_uniform_and_unrelated_to_the_cards():
    tables = Tables(20_000, hand_sizes=5)
    noise = tables.noise()
    assert chisquare(np.histogram(noise, 20, (0, 1))[0]).pvalue > 1e-3
    cards = tables.privileged().hands.reshape(len(tables), -1)
    assert np.abs(np.corrcoef(noise, cards.T)[0, 1:]).max() < 0.035
    tables.step(tables.mask().argmax(1))
    assert (tables.noise() != noise).all()


def test_a_single_round_is_that_round_of_the_game():
    whole = deals(Tables(2, seed=3))
    assert deals(Tables(2, seed=3, hand_sizes=[4, 15])) == [[whole[0][3]], [whole[1][14]]]


def test_single_rounds_of_maximus_take_every_trump():
    assert Tables(5, Rules(schedule="maximus"), hand_sizes=15).view().trump.tolist() == [
        3,
        0,
        2,
        1,
        4,
    ]


def test_restart_begins_the_next_games_at_finished_tables():
    tables = Tables(3, seed=1, hand_sizes=[1, 9, 1])
    for _ in moments(tables):
        if tables.done[[0, 2]].all():
            break
    waiting = tables.observe([1])
    tables.restart()
    assert tables.games.tolist() == [3, 1, 4]
    assert (tables.observe([1]) == waiting).all()
    assert (tables.observe([0, 2]) == Tables(2, seed=1, games=[3, 4], hand_sizes=1).observe()).all()


@every_game
def test_payments_sum_to_the_score_sheet(brief):
    tables, rng, paid = Tables(6, brief), np.random.default_rng(0), 0
    while not tables.done.all():
        paid += tables.step(np.where(tables.done, -99, random_actions(tables, rng)))
    assert (paid == tables.scores).all()
    assert (tables.sheet().points.sum(1) == tables.scores).all()
    bombed = brief.hand_sizes - tables.sheet().tricks.sum(-1)
    assert np.isin(bombed, range(3) if brief.family == "anniversary" else 0).all()
    assert not tables.mask().any()


@every_game
def test_every_illegal_action_raises_and_changes_nothing(brief):
    tables = Tables(3, brief)
    for step, _ in enumerate(moments(tables)):
        if tables.done[2] or (step > 10 and step % 29):
            continue
        before, actions = pickle.dumps(tables), tables.mask().argmax(1)
        for wrong in [
            *(~tables.mask()[2]).nonzero()[0],
            -1,
            -79,
            len(brief.action_names),
            256,
            2**62,
        ]:
            actions[2] = wrong
            with pytest.raises(IllegalActionError):
                tables.step(actions)
        assert pickle.dumps(tables) == before


def test_the_error_names_the_seat_the_action_and_what_was_legal():
    with pytest.raises(IllegalActionError, match=r"seat 1 .* 0 \('R1'\); legal: bid 0, bid 1$"):
        position(["R1", "R2", "R3"], moves="bid 0").step([0])


@pytest.mark.parametrize(
    "actions", [[54.0, 54.0], [True, True], [54], [[54, 54]], ["a", "b"], None]
)
def test_actions_must_be_whole_numbers_one_a_table(actions):
    with pytest.raises(IllegalActionError, match="2 whole action numbers"):
        Tables(2).step(actions)


@every_game
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))])
def test_a_copy_goes_on_identically_and_independently(brief, clone):
    tables = Tables(16, brief)
    for step, _ in enumerate(moments(tables)):
        if step == brief.players + 1:
            break
    twin, before = clone(tables), tables.observe()
    finish(twin)
    assert (tables.observe() == before).all()
    assert (finish(tables).observe() == twin.observe()).all()


def test_what_is_handed_out_is_a_copy():
    tables = Tables(2)
    before = pickle.dumps(tables)
    view = tables.view()
    arrays = [tables.mask(), tables.seat, tables.scores, tables.phase, tables.games, view.legal]
    for array in [*arrays, view.seat, view.sheet_bids, *tables.sheet(), *tables.privileged()]:
        array[...] = 1
    assert pickle.dumps(tables) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Tables(10**9), "from 1 to 1,048,576"),
        (lambda: Tables(0), "number of tables"),
        (lambda: Tables(1, 4), "must be a Rules"),
        (lambda: Tables(1, seed=-1), "seed"),
        (lambda: Tables(2, games=[1, 2, 3]), "2 of them"),
        (lambda: Tables(1, SHORT, hand_sizes=2), "no round has hand size 2"),
        (lambda: Tables(1, scores=[[5, 0, 0, 0]]), "multiple of 10"),
        (lambda: Tables(2).view(seat=4), "seat must be from 0 to 3"),
        (lambda: Tables(2).view([-1]), "where must be from 0 to 1"),
        (lambda: Tables(2).step([54, 54], where=[0, 0]), "twice"),
        (lambda: position(["R1", "R1", "R3"]), "2 of R1, and the deck has 1"),
        (lambda: position(["W W", "W W", "R3 R4"], "W"), "5 of W"),
        (lambda: position(["R1 R2", "R3", "R4"]), "same number of cards"),
        (lambda: position(["R14", "R3", "R4"]), "'R14' is not a card"),
        (lambda: position(["R9", "R3", "R4"], ranks=5), "1 of R9, and the deck has 0"),
        (lambda: position(["R1", "R3", "R4"], None), "needs a turned card"),
        (lambda: position(["R1", "R3", "R4"], dealer=3), "dealer"),
        (lambda: position(["R1", "R3", "R4"]).restart(), "no further games"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(WizardError, match=message):
        call()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(np.repeat(range(54), Rules().deck).tolist()), min_size=1))
def test_bit_sets_behave_as_counts(cards):
    counts = np.minimum(np.bincount(cards, minlength=54), Rules().deck)[None]
    pack = hands.BitSetHands(Rules().deck).pack
    packed = pack(counts)
    assert (hands.unpack(packed) == counts).all()
    counts[0, cards[0]] -= 1
    assert hands.without(packed, np.array(cards[:1])) == pack(counts)


def test_single_rounds_can_be_picked_by_number_where_hand_sizes_repeat():
    rules = Rules(schedule=(2, 2, 2, 2))
    tables = Tables(3, rules, games=0, rounds=[4, 1, 2])
    whole = record(finish(Tables(1, rules)))[0]
    assert [game.rounds[0].deal for game in record(tables)] == [
        whole.rounds[index].deal for index in (3, 0, 1)
    ]
    assert finish(tables).rounds_played.tolist() == [1, 1, 1]
    tables.restart()
    assert tables.view().round.tolist() == [4, 1, 2]
    with pytest.raises(WizardError, match="rounds must be from 1 to 4, not 0"):
        tables.restart([0], rounds=0)
    with pytest.raises(WizardError, match="not both"):
        tables.restart([0], rounds=1, hand_sizes=2)


@every_game
def test_a_table_alone_plays_as_it_does_in_a_batch(brief):
    # A single table runs on scalars, and a batch on arrays.
    batch, alone, rng = Tables(3, brief), Tables(1, brief, games=[2]), np.random.default_rng(0)
    while not alone.done[0]:
        seat = rng.integers(brief.players)
        assert (alone.observe(seat=seat)[0] == batch.observe(seat=seat)[2]).all()
        assert (alone.mask()[0] == batch.mask()[2]).all()
        actions = random_actions(batch, rng)
        assert (alone.step(actions[2:])[0] == batch.step(actions)[2]).all()
