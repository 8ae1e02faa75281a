"""Results against each opponent, prioritised opponents, and mixtures as opponents."""

import numpy as np
import pytest

from train.tiny_runs import same, tiny, train_and_copy
from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.network import Network
from wizard_agents.seating import OPEN
from wizard_env import WizardError
from wizard_train import PPO, resume
from wizard_train.distributed import ProcessGroup
from wizard_train.rollouts.scoreboard import Scoreboard
from wizard_train.rollouts.worker import RolloutWorker

MIXED = "mixture(agents=['zero', 'fair'], weights=[1, 3])"


def worker(**changes):
    return RolloutWorker(PPO(Network(4, 1, 2), tiny(**changes), ProcessGroup()), Inputs())


def test_results_are_over_pairs_of_seats_and_decide_the_shares():
    board = Scoreboard(["a", "b", "c"])
    points = np.array([[30, 20, 30], [-10, 20, 0]])
    means = board.note(board.tally(points, np.array([[OPEN, 0, 0], [OPEN, 1, OPEN]])))
    expected = {"a/lead": 5, "a/win_rate": 0.75, "a/share": 0.5, "c/share": 0}
    expected |= {"b/lead": -25, "b/win_rate": 0, "b/share": 0.5}
    assert means == {f"training/{name}": value for name, value in expected.items()}
    # With a win and a loss added, the learner loses 3/8 to a and 6/8 to b.
    shares = {"a": 2.0, "b": 1.0, "self": 5.0}
    assert board.prioritised(shares, 2) == pytest.approx([1, 2, 5])
    assert board.prioritised(shares, 1e9) == pytest.approx([0, 3, 5])
    assert board.prioritised(shares, 0).tolist() == [2, 1, 5]


def test_a_prioritised_run_meets_the_hard_opponent_and_resumes_exactly(tmp_path):
    opponents, none = {"random": 1, MIXED: 1}, {"opponents": []}
    config = tiny(opponents=opponents, prioritise=8, episodes=128, company=0, evaluation=none)
    straight, stopped = train_and_copy(config, tmp_path / "run")
    assert same(resume(stopped), straight)
    log = straight.metrics()
    first, *_, last = log[f"training/{MIXED}/share"]
    assert (first, last) == pytest.approx((0.5, 0.9), abs=0.12)
    leads = sum(log[f"training/{it}/lead"] * log[f"training/{it}/share"] for it in opponents)
    assert leads.tolist() == pytest.approx(log["margin"].tolist())


def test_a_member_keeps_its_seat_while_a_game_goes_on():
    own = worker(
        opponents={MIXED: 1}, carry_scores=True, episodes=300, rules={"schedule": [4, 5, 4]}
    )
    rng = np.random.default_rng(0)
    for own.learner.update in range(2):
        own.play(rng)
    games = own.carried[0]
    is_taken = (games.rounds == 2)[:, None] & (games.seats != OPEN)
    # With these hands, `zero` always bids 0 and `fair` always bids 1.
    first, second = (games.bids[:, round_][is_taken] for round_ in (0, 1))
    assert (first == second).all()
    assert first.mean() == pytest.approx(0.75, abs=0.1)


def test_a_mixture_is_no_partner():
    with pytest.raises(WizardError, match="not the partner"):
        worker(learn="bids", partner=MIXED)
