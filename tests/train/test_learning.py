import numpy as np
import pytest
import torch
from torch import nn

from helpers import ACTIONS, SHORT, every_option, position
from wizard_agents import load
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.network import Network
from wizard_agents.seating import OPEN, Seating
from wizard_env import Rules, Tables
from wizard_train import Config
from wizard_train.distributed import Team
from wizard_train.learners.dqn import DQN, Memory
from wizard_train.learners.muon import orthogonalise
from wizard_train.learners.ppo import PPO
from wizard_train.rollouts.collecting import END, collect, sample
from wizard_train.rollouts.opponent_pool import Practice, win_chances

CPU = torch.device("cpu")


def first_legal(batch):
    """Takes the first legal action, and values a decision at its number of legal actions."""
    legal = batch.by_action(torch.ones(len(batch.rows)), illegal=0)
    return (legal.cumsum(1) == 1) * legal, legal.sum(1)


def rollout_of(tables, explore=first_legal):
    seating = Seating([], np.full((len(tables), tables.rules.players), OPEN))
    return collect(tables, seating, explore, lambda paid, _: paid, CPU)


@pytest.fixture
def scripted():
    """All bid 0. Seat 0 leads R1, seat 1 must play R5, seat 2 discards Y2; seat 1 wins both."""
    return rollout_of(position(["R1 R2", "R5 G9", "Y2 Y3"]))


def test_a_seat_learns_from_its_own_next_decision(scripted):
    assert [ACTIONS[a] for a in scripted.actions] == ["bid 0", "bid 0", "bid 0", "R1", "Y2"]
    assert scripted.following.tolist() == [3, END, 4, END, END]
    assert scripted.rewards.tolist() == [0, -20, 0, 20, 20]
    assert scripted.playing.tolist() == [False, False, False, True, True]


def test_advantages_match_a_calculation_by_hand(scripted):
    bid = (0.9 * 2 - 3) + 0.9 * 0.5 * (20 - 2)
    assert scripted.advantages(0.9, 0.5).tolist() == pytest.approx([bid, -23, bid, 18, 18])


class ByNumber(nn.Module):
    """Scores an action by its number, so that illegal ones would be the best."""

    def __init__(self, scale):
        super().__init__()
        self.scale = nn.Parameter(torch.tensor(float(scale)))

    def forward(self, batch):
        return self.scale * batch.actions, torch.zeros(len(batch.table))


def test_dqn_targets_match_a_calculation_by_hand(scripted):
    dqn = DQN(ByNumber(1), Config(discount=0.5), Team())
    dqn.target = ByNumber(-2)
    memory = Memory(scripted.batch, scripted.actions, scripted.rewards, scripted.following)
    r2, y3 = ACTIONS.index("R2"), ACTIONS.index("Y3")
    assert dqn.targets(memory, torch.arange(5)).tolist() == [-r2, -20, -y3, 20, 20]
    assert dqn.targets(memory, torch.tensor([1])).tolist() == [-20]


@every_option
def test_the_buffer_sums_to_the_score_sheet(rules):
    tables = Tables(1, rules)
    rollout = rollout_of(tables)
    sums = []
    for at in set(range(len(rollout))) - set(rollout.following.tolist()):
        sums.append(0)
        while at != END:
            sums[-1], at = sums[-1] + rollout.rewards[at].item(), rollout.following[at].item()
    # A dealer who is barred from one of two bids has no say in that round.
    if rules.dealer_bid != "no_even_sum":
        assert sorted(sums) == sorted(tables.scores[0].tolist())
    assert len(sums) == rules.players


@pytest.mark.parametrize("scale", [1e30, -1e30, 0])
def test_extreme_logits_stay_legal_and_finite(scale):
    ppo = PPO(ByNumber(scale), Config(), Team())
    tables = Tables(8, SHORT)
    metrics = ppo.learn(rollout_of(tables, ppo.explore), np.random.default_rng(0))
    assert tables.done.all()
    assert np.isfinite(list(metrics.values())).all()


def test_a_single_legal_move_is_certain():
    batch = Batch.of(position(["R1", "R2", "R3"], moves="bid 0, bid 0, bid 0").view(), CPU)
    assert batch.log_softmax(torch.tensor([-1e38])).tolist() == [0]


def test_sampling_never_takes_an_action_without_a_chance():
    chances = torch.tensor([[0, 0.25, 0, 0.75, 0]]).repeat(4, 1)
    noise = torch.tensor([0, 0.2499, 0.25, 1 - 2**-53], dtype=torch.float64)
    assert sample(chances, noise).tolist() == [1, 1, 3, 3]


def test_orthogonalising_evens_out_the_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(40, 10) * torch.logspace(0, 1, 10)))
    assert ((values > 0.6) & (values < 1.25)).all()


def practice(**settings):
    return Practice(Config(episodes=30, rules=SHORT, **settings), Network(4, 1, 2), Team())


@pytest.mark.parametrize(
    ("learn", "cards"), [("bids", {False}), ("play", {True}), ("both", {False, True})]
)
def test_a_partner_takes_the_other_decisions(learn, cards):
    rollout, _ = practice(learn=learn, partner="rule").play(
        0, first_legal, np.random.default_rng(0)
    )
    assert set(rollout.playing.tolist()) == cards


def test_carried_scores_continue_the_games():
    arena, rng = (
        practice(carry_scores=True, reward="points"),
        np.random.default_rng(0),
    )
    for update in range(4):
        rollout, metrics = arena.play(update, first_legal, rng)
        number, _, totals = arena._games[0]
        assert (totals.any(1) == (number > 0)).all()
        assert rollout.rewards.sum() * 40 / 120 == pytest.approx(metrics["points"], abs=1e-3)


def test_opponents_get_their_shares_of_the_tables():
    config = Config(episodes=4000, opponents={"self": 1, "rule": 2, "random": 1}, company=0)
    arena = Practice(config, Network(4, 1, 2), Team())
    seats = arena._draw_seats(Rules(), np.random.default_rng(0))
    names = [arena._agents[host].name if host != OPEN else "self" for host in seats.max(1)]
    assert names.count(load("rule").name) == pytest.approx(2000, abs=100)
    assert set((seats == OPEN).sum(1)) == {1, 4}


def test_the_chance_to_win_firms_up_as_the_rounds_run_out():
    scores = np.tile([100, 60, 60, 20], (3, 1))
    early, late, over = win_chances(scores, np.array([2, 13, 15]), Rules())
    assert 0.25 < early[0] < late[0] < 1
    assert over == pytest.approx([1, 0, 0, 0])
    assert (early.sum(), early[1]) == pytest.approx((1, early[2]))
