"""Results against each opponent, prioritised opponents, and mixtures as opponents."""

import json
import shutil

import numpy as np
import pytest

from train.tiny_runs import same, tiny, train_and_copy
from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.network import Network
from wizard_agents.seating import OPEN
from wizard_env import WizardError
from wizard_train import PPO, resume, train
from wizard_train.distributed import ProcessGroup
from wizard_train.experiments.groups import name_folders, read_groups
from wizard_train.rollouts.scoreboard import Scoreboard
from wizard_train.rollouts.worker import RolloutWorker
from wizard_train.runs.folder import opponents_in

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
    assert board.win_rates == pytest.approx([0.525, 0.45, 0.5])  # One update moves them little.
    board.win_rates[:2] = 5 / 8, 2 / 8
    shares = {"a": 2.0, "b": 1.0, "self": 5.0}
    assert board.prioritised(shares, 2) == pytest.approx([1.2, 1.8, 5])
    assert board.prioritised(shares, 1e9) == pytest.approx([0.4, 2.6, 5])
    assert board.prioritised(shares, 0).tolist() == [2, 1, 5]


def test_a_prioritised_run_meets_the_hard_opponent_and_resumes_exactly(tmp_path):
    opponents, none = {"random": 1, f"Pop={MIXED}": 1}, {"opponents": []}
    config = tiny(opponents=opponents, prioritise=80, episodes=128, company=0, evaluation=none)
    straight, stopped = train_and_copy(config, tmp_path / "run")
    assert same(resume(stopped), straight)
    log = straight.metrics()
    first, *_, last = log["training/Pop/share"]
    assert (first, last) == pytest.approx((0.5, 0.85), abs=0.12)
    leads = sum(
        log[f"training/{it}/lead"] * log[f"training/{it}/share"] for it in ("random", "Pop")
    )
    assert leads.tolist() == pytest.approx(log["margin"].tolist())


def test_labels_name_metrics_in_new_and_old_runs_and_never_join_two_opponents(tmp_path):
    config = tiny(updates=1, evaluation={"games": 4, "opponents": ["X=zero", "Y=fair", "Y=rule"]})
    run = train(config, tmp_path / "a")
    log, path = run.metrics(), run.folder / "metrics.jsonl"
    assert opponents_in(json.loads(path.read_text())) == ["X", "Y=fair", "Y=rule"]
    path.write_text(path.read_text().replace('"X/', '"X=zero/'))
    assert run.metrics().equals(log)
    config = shutil.copytree(run.folder, tmp_path / "b") / "config.toml"
    config.write_text(config.read_text().replace("X=zero", "X=naive"))
    groups, _ = read_groups(name_folders([f"A={run.folder}", f"B={config.parent}"]))
    assert [group.opponents[0] for group in groups] == ["X", "X=naive"]


def test_an_opponent_without_its_share_is_named(wizard):
    assert "needs its share" in wizard("train quick --opponents naive(shift=1)", 2)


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
