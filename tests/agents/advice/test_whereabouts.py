import pickle

import numpy as np
import pytest

from helpers import ACTIONS, ROOT, SHORT, every_option, finish, moments, position
from wizard_agents import advice
from wizard_agents.specs.beliefs import code_of_model, load_belief_model
from wizard_env import Rules, Tables, View, WizardError, resample
from wizard_env.cards import CARDS, SUIT_OF

HANDS = ["R1 G1 J", "Y1 G2 W", "R2 B1 W"]
VOID = position(HANDS, "B2", "bid 0, bid 0, bid 0, R1, Y1").view()  # Seat 1 has no red card.
RED = SUIT_OF[:CARDS] == SUIT_OF[ACTIONS.index("R1")]


def ones(view):
    return np.ones((len(view), view.rules.players, CARDS))


@every_option
def test_beliefs_fit_the_hands_the_unseen_cards_and_the_voids(rules):
    tables = Tables(2, rules, hand_sizes=[min(rules.hand_sizes), max(rules.hand_sizes)])
    seen = [
        (tables.view(seat=step % rules.players), tables.privileged().hands)
        for step, _ in enumerate(moments(tables))
        if step <= rules.players + 1 or step % 7 == 0
    ]
    seen.append((tables.view(seat=0), tables.privileged().hands))
    view, hands = View.join([it for it, _ in seen]), np.concatenate([it for _, it in seen])
    own = np.arange(len(view)), view.seat
    for model in ("learned", "counting", ones):
        copies = advice.beliefs(view, model)
        np.testing.assert_allclose(copies.sum(2), hands.sum(2), atol=0.01)
        assert (copies.sum(1) <= rules.deck - view.played + 1e-9).all()
        assert (copies[hands > 0] > 0).all()
        assert (copies[own] == hands[own])[view.hand.any(1)].all()
        for suit in range(view.voids.shape[2]):
            assert not copies[view.voids[..., suit]][:, SUIT_OF[:CARDS] == suit].any()


def test_a_clairvoyant_bidder_knows_every_card_but_its_own():
    view = position(["R1", "G2", "W"], "B2", clairvoyance=True, schedule=(1,)).view()
    (copies,) = advice.beliefs(view)
    assert copies[1, ACTIONS.index("G2")] == copies[2, ACTIONS.index("W")] == 1
    np.testing.assert_allclose(copies[0], view.unseen[0] / view.unseen.sum(), atol=1e-6)


def test_a_finished_table_holds_no_cards():
    assert not advice.beliefs(finish(Tables(2, SHORT)).view()).any()


def test_beliefs_are_the_same_alone_in_a_batch_and_with_the_hidden_cards_reshuffled():
    view = View.join([tables.view(~tables.done) for tables in moments(Tables(2, SHORT))])
    copies = advice.beliefs(view)
    assert (advice.beliefs(resample(view, 1, 0.7).view()) == copies).all()
    np.testing.assert_allclose(advice.beliefs(view.select([70])), copies[[70]], atol=1e-9)


def test_the_learned_model_reads_a_high_bid():
    hands = ["W W R13", "Y2 Y3 G4", "G2 G3 B4", "B2 B3 Y4"]
    (copies,) = advice.beliefs(position(hands, "R5", "bid 3, bid 0").view())
    assert copies[0, ACTIONS.index("W")] > 3 * copies[1, ACTIONS.index("W")]


@pytest.mark.parametrize("model", ["learned", f"{ROOT}/examples/belief_model.py:model"])
def test_a_model_beats_counting_at_the_champions_table(model):
    table = advice.belief_skill(model, against="champion", rules=Rules(schedule=(5,)), games=100)
    assert table.loc["champion-v2", "skill_low"] > 0


def test_counting_has_no_skill_and_a_wrong_model_less():
    options = {"against": ["rule", "random"], "agent": "rule", "rules": SHORT, "games": 8}
    table = advice.belief_skill("counting", **options)
    assert list(table.index) == ["rule-v1", "random-v1"]
    assert table["skill"].abs().max() < 1e-9
    wrong = advice.belief_skill(lambda view: ones(view) * RED, **options)
    assert (wrong["skill_high"] < 0).all()


def test_a_users_model_gets_only_a_view_of_its_own_and_never_one_deal_twice():
    seen = []

    def vandal(*arguments):
        (view,) = arguments
        assert type(view) is Rules().spec.view
        assert all(isinstance(it, np.ndarray | Rules) for it in vars(view).values())
        seen.append(view.select(view.tricks.sum(1) == 0))
        answer, view.observations[:] = ones(view), 0
        return answer

    options = {"against": ["rule"] * 2, "agent": "rule", "rules": Rules(schedule=(5,)), "games": 6}
    assert advice.belief_skill(vandal, **options).equals(advice.belief_skill(ones, **options))
    hands = View.join(seen).hand
    assert len(np.unique(hands, axis=0)) == len(hands) > 6


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda view: ones(view)[0], r"shape \(1, 3, 54\), and not float64 of shape \(3, 54\)"),
        (lambda view: None, "must return"),
        (lambda view: ones(view) * np.nan, "not finite"),
        (lambda view: ones(view) * np.inf, "not finite"),
        (lambda view: -ones(view), "negative"),
        (lambda view: 1 / 0, r"belief model <lambda> raised ZeroDivisionError"),
        ("learnt", "learned"),
        ("missing.py:model", "missing.py"),
        (3, "a belief model is a function"),
    ],
)
def test_a_faulty_model_is_refused(model, message):
    with pytest.raises(WizardError, match=message):
        advice.beliefs(VOID, model)


@pytest.mark.parametrize("scale", [0, 1e-300, 1, 1e300])
def test_a_model_that_gives_a_seat_a_suit_that_it_lacks_is_corrected(scale):
    (copies,) = advice.beliefs(VOID, lambda view: scale * ones(view) * RED)
    assert not copies[1, RED].any()
    np.testing.assert_allclose(copies.sum(1), [2, 2, 3], atol=0.01)


def test_a_model_in_a_file_takes_settings_and_can_go_to_another_process(tmp_path):
    code = "import numpy as np\nclass Model:\n    def __init__(self, power=0): self.power = power\n"
    code += (
        "    def __call__(self, view): return np.ones((1, 3, 1)) * np.arange(54.) ** self.power\n"
    )
    (tmp_path / "mine.py").write_text(code)
    flat, steep = (f"{tmp_path}/mine.py:Model{settings}" for settings in ("", "(power=2)"))
    assert not np.allclose(advice.beliefs(VOID, flat), advice.beliefs(VOID, steep))
    model = load_belief_model(steep)
    assert (
        pickle.loads(pickle.dumps(model)).unseen_copies(VOID) == model.unseen_copies(VOID)
    ).all()
    assert model.sha256 == code_of_model(steep)[0].digest != code_of_model(flat)[0].digest


def test_other_games_and_bad_arguments_are_refused():
    with pytest.raises(WizardError, match="not Tables"):
        advice.beliefs(Tables(1))
    with pytest.raises(WizardError, match="belief model is for the base game only"):
        advice.beliefs(Tables(1, Rules(edition="extreme")).view())
    cases = {
        "number of games": {"games": 1},
        "agents to play against": {"against": []},
        "no card is chosen": {"rules": Rules(schedule=(1,)), "against": "rule"},
    }
    for message, options in cases.items():
        with pytest.raises(WizardError, match=message):
            advice.belief_skill(agent="rule", **options)
