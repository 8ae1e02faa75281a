import numpy as np
import pytest

from helpers import SHORT
from train.scripted import first_legal
from train.tiny_runs import tiny
from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.network import Network
from wizard_train import PPO, Config, train
from wizard_train.distributed import ProcessGroup
from wizard_train.rollouts.collecting import Collector
from wizard_train.rollouts.worker import RolloutWorker


@pytest.mark.parametrize(
    "rules",
    [
        {"schedule": [2, 2, 2, 2]},
        {"schedule": "maximus", "players": 6},
        {"edition": "extreme"},
        {"schedule": [1, 2, 3]},
    ],
    ids=str,
)
def test_carried_scores_go_through_the_rounds_in_order(tmp_path, monkeypatch, rules):
    played, collect = [], Collector.collect

    def watch(collector, parts):
        rollout, ((tables, _),) = collect(collector, parts), parts
        played.append((tables.sheet().bids >= 0).any(2).cumsum(1).argmax(1))  # [table] its round
        return rollout

    monkeypatch.setattr(Collector, "collect", watch)
    config = tiny(rules=rules, carry_scores=True, evaluation={"opponents": []})
    train(config, tmp_path / "run")
    assert len(played) == 4
    assert (np.diff(played, axis=0) % len(config.rules.hand_sizes) == 1).all()


def worker(privileged=(), **settings):
    learner = PPO(Network(4, 1, 2), Config(episodes=30, rules=SHORT, **settings), ProcessGroup())
    learner.explore, learner.privileged = first_legal, privileged
    return RolloutWorker(learner, Inputs())


@pytest.mark.parametrize(
    ("learn", "cards"), [("bids", {False}), ("play", {True}), ("both", {False, True})]
)
def test_a_partner_takes_the_other_decisions(learn, cards):
    rollout, _ = worker(learn=learn, partner="rule").play(np.random.default_rng(0))
    assert set(rollout.playing.tolist()) == cards


def test_carried_scores_continue_the_games():
    playing, rng = (
        worker(carry_scores=True, reward="points"),
        np.random.default_rng(0),
    )
    for _ in range(4):
        rollout, metrics = playing.play(rng)
        number, _, totals, *_ = playing.carried[0]
        assert (totals.any(1) == (number > 0)).all()
        assert rollout.rewards.sum() * 40 / 120 == pytest.approx(metrics["points"], abs=1e-3)


def test_two_parts_take_turns_and_collect_what_one_part_does():
    """This is how tables are played beside a GPU."""

    def trajectories(parts):
        playing = worker(["hands"], opponents={"self": 1, "rule": 1}, carry_scores=True)
        playing.parts = parts
        rollout, metrics = playing.play(np.random.default_rng(0))
        columns = rollout.actions, rollout.rewards, rollout.advantages(0.9, 0.5)
        sums = rollout.batch.table.sum(1), rollout.privileged["hands"].flatten(1).float().argmax(1)
        rows = sorted(zip(*(column.tolist() for column in (*columns, *sums)), strict=True))
        return (rows, metrics, playing.carried[0].scores.tolist()), np.diff(rollout.steps)

    (one, _), (two, sizes) = trajectories(1), trajectories(2)
    assert one == two
    assert sizes.max() <= 15


def test_a_blank_sheet_hides_the_earlier_rounds_without_losing_them():
    blanking, rng, blank = worker(carry_scores=True, blank_sheets=0.5), np.random.default_rng(0), []
    blanking.inputs = Inputs(("features", "sheet"))
    for _ in range(8):
        rollout, _ = blanking.play(rng)
        blank.append((rollout.batch.inputs["sheet"][:, 0, 0, 0] < 0).float().mean())
    games = blanking.carried[0]
    assert (games.points.sum(1) == games.scores).all()
    assert ((games.bids[..., 0] >= 0).sum(1) == games.rounds).all()
    assert 0.4 < np.mean(blank[3:]) < 0.75  # The first round's sheet is blank in any case.
