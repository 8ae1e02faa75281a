import pickle
import random
from collections import Counter

import pyspiel
import pytest
from open_spiel.python.algorithms.generate_playthrough import playthrough
from open_spiel.python.observation import make_observation

from wizard_env import IllegalActionError, Rules, WizardError
from wizard_env.adapters.openspiel import load_game

GAMES = [
    "python_wizard(hand_size=3,bids=delayed,reward=margin)",
    "python_wizard(hand_size=1,players=5,clairvoyance=true,bids=hidden)",
    "python_wizard(hand_size=2,players=3,ranks=1,wizards=4,dealer_bid=no_even_sum)",
    "python_wizard(hand_size=2,ranks=2,wizards=0,jesters=0)",
]


def path(game, rng):
    """The states of one random round, the first and last included."""
    states = [game.new_initial_state()]
    while not (state := states[-1]).is_terminal():
        states.append(state.child(rng.choice(state.legal_actions())))
    return states


def after(names, **options):
    rules = Rules(players=3, **options)
    state = load_game(rules).new_initial_state()
    for name in names.split(", "):
        state.apply_action(rules.action_names.index(name))
    return state


def knowledge(state, player):
    return state.information_state_string(player), tuple(state.information_state_tensor(player))


@pytest.mark.parametrize("name", GAMES)
def test_random_sim_test(name):
    pyspiel.random_sim_test(pyspiel.load_game(name), num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize("name", GAMES)
def test_a_resampled_state_looks_the_same_to_its_player(name):
    game, rng, differed = pyspiel.load_game(name), random.Random(0), False
    for state in path(game, rng):
        player = rng.randrange(game.num_players())
        other = state.resample_from_infostate(player, rng.random)
        assert knowledge(other, player) == knowledge(state, player)
        assert other.observation_tensor(player) == state.observation_tensor(player)
        assert [m.player for m in other.full_history()] == [m.player for m in state.full_history()]
        differed |= not state.is_chance_node() and other.history() != state.history()
    assert differed


def test_resampling_draws_hidden_cards_and_bids_evenly_and_without_a_look():
    options = {"ranks": 1, "wizards": 0, "jesters": 0, "bids": "hidden", "schedule": (1,)}
    samples = []
    for truth in ("Y1, R1, G1, B1, bid 0", "G1, R1, Y1, B1, bid 1"):
        state, rng = after(truth, **options), random.Random(0)
        samples.append([str(state.resample_from_infostate(1, rng.random)) for _ in range(80)])
    assert samples[0] == samples[1]
    assert len(Counter(samples[0])) == 4
    assert min(Counter(samples[0]).values()) >= 10


def test_information_states_have_perfect_recall():
    game = load_game(Rules(players=3, ranks=1, wizards=2, jesters=1, schedule=(2,), bids="hidden"))
    rng, pasts, tensors = random.Random(1), {}, {}
    for _ in range(60):
        past = dict.fromkeys(range(3), ())
        states = path(game, rng)
        for state, action in zip(states, states[-1].history(), strict=False):
            if (player := state.current_player()) >= 0:
                text, tensor = knowledge(state, player)
                assert pasts.setdefault(text, past[player]) == past[player]
                assert tensors.setdefault(tensor, text) == text
                past[player] += ((text, action),)
    assert len(tensors) == len(pasts) < 60 * 9


def test_the_order_of_finished_tricks_is_recalled_but_not_observed():
    one = after("R1, W, R2, R3, R4, R5, G1, bid 1, bid 0, bid 0, W, R2, R4", schedule=(2,))
    other = after("R1, W, R3, R4, R2, R5, G1, bid 1, bid 0, bid 0, W, R4, R2", schedule=(2,))
    assert one.observation_string(0) == other.observation_string(0)
    assert one.observation_tensor(0) == other.observation_tensor(0)
    assert all(a != b for a, b in zip(knowledge(one, 0), knowledge(other, 0), strict=True))


def test_a_playthrough_does_without_the_observers_that_are_not_offered():
    public = pyspiel.IIGObservationType(
        perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE
    )
    assert make_observation(pyspiel.load_game(GAMES[3]), public) is None
    text = playthrough("python_wizard(hand_size=1,players=3,ranks=1)", None, seed=0)
    assert "InformationStateString(0)" in text
    assert "IsTerminal() = True" in text


def test_copies_go_on_independently():
    state = after("W, R2, R3, G1, bid 1, bid 0, bid 1", schedule=(1,))
    for copy in (state.clone(), pickle.loads(pickle.dumps(state)), state):
        for _ in range(3):
            copy.apply_action(*copy.legal_actions())
        assert copy.returns() == [30, 20, -10]


def test_bad_input():
    with pytest.raises(WizardError, match="not for the 25-year edition"):
        load_game(Rules(edition="25"))
    with pytest.raises(WizardError, match="not for Wizard Extreme"):
        pyspiel.load_game("python_wizard(edition=extreme)")
    with pytest.raises(WizardError, match="is for one round"):
        load_game(Rules())
    for moves in ("R1, R1", "R1, R2, R3, G1, bid 2"):
        with pytest.raises(IllegalActionError):
            after(moves, schedule=(1,))
