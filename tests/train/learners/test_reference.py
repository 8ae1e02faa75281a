"""PPO's pull towards a reference policy."""

from pathlib import Path

import numpy as np
import pytest
import torch

from helpers import SAMPLES
from train.tiny_runs import resumes_exactly, stop_at, tiny
from wizard_agents import load
from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.network import Network
from wizard_env import WizardError
from wizard_train import PPO, resume, train
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.ppo import Minibatch
from wizard_train.rollouts.worker import RolloutWorker

TRAINED = str(SAMPLES / "run-v1")


def config(**changes):
    return tiny(evaluation={"opponents": []}, **changes)


def worker(network=None, **changes):
    torch.manual_seed(0)
    network = network or Network(8, 1, 4)
    return RolloutWorker(PPO(network, config(**changes), ProcessGroup()), Inputs())


def divergences(worker, updates):
    """The logged KL divergence of each update."""
    rng, logged = np.random.default_rng(0), []
    for worker.learner.update in range(updates):
        logged.append(worker.learner.learn(worker.play(rng)[0], rng)["reference_kl"])
    return logged


def test_the_penalty_is_the_divergence_times_its_schedule():
    own = worker(reference="uniform", ppo={"reference_weight": 2, "final_reference_scale": 0})
    batch = own.play(np.random.default_rng(0))[0].batch
    log_probs = batch.log_softmax(torch.randn(len(batch.rows)))
    probs = batch.by_action(log_probs.exp(), 0)
    expected = (probs.xlogy(probs).sum(1) + probs.count_nonzero(1).log()).mean().item()
    minibatch = Minibatch(batch, *[None] * 6, torch.ones(len(probs)))
    for own.learner.update, weight in ((0, 2), (3, 0.5)):
        penalty = own.learner.reference_loss(minibatch, log_probs)
        assert penalty.item() == pytest.approx(weight * expected, rel=1e-5)


def test_a_trained_reference_is_its_softmax():
    one_step = {"optimizer": {"steps": 1}}
    assert divergences(worker(load(TRAINED).network, reference=TRAINED, **one_step), 1)[0] < 1e-6
    colder = worker(load(TRAINED).network, reference=f"{TRAINED}(temperature=0.01)", **one_step)
    assert divergences(colder, 1)[0] > 1e-3


def test_the_pull_leads_to_a_deterministic_bot():
    settings = {
        "reference": "rule",
        "updates": 12,
        "optimizer": {"steps": 4, "learning_rate": 0.05},
    }
    free, pulled = (
        divergences(worker(ppo={"reference_weight": weight}, episodes=64, **settings), 12)[-1]
        for weight in (0, 2)
    )
    assert pulled < free / 2


def test_the_recent_past_is_renewed_at_its_interval():
    own = worker(reference="past", ppo={"reference_interval": 2}, optimizer={"steps": 1})
    assert [abs(kl) < 1e-7 for kl in divergences(own, 4)] == [True, False, True, False]


def test_a_weight_of_0_changes_no_weight(tmp_path):
    plain = train(config(), tmp_path / "plain")
    watched = train(config(reference=TRAINED, ppo={"reference_weight": 0}), tmp_path / "watched")
    assert plain.weights.read_bytes() == watched.weights.read_bytes()
    assert "reference_kl" not in plain.metrics()


def test_a_run_that_is_pulled_to_its_past_resumes_exactly(tmp_path):
    assert resumes_exactly(config(reference="past", ppo={"reference_interval": 3}), tmp_path / "a")


def test_a_users_reference_needs_consent_and_must_not_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text("def bot(view, noise): return view.legal.argmax(1)")
    with pytest.raises(KeyboardInterrupt):
        train(config(reference="bot.py:bot", rules={"schedule": [1]}), "run", progress=stop_at(2))
    Path("bot.py").write_text("def bot(view, noise): return view.legal.cumsum(1).argmax(1)")
    with pytest.raises(WizardError, match="new to you"):
        resume("run")
    with pytest.raises(WizardError, match=r"cannot resume.*bot.py:bot"):
        resume("run", trust_code=True)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"reference": "rule+rollout"}, "^reference: .*cannot state its action prob.*wizard clone"),
        ({"reference": "unifrom"}, "must be uniform, past or an agent: unknown agent 'unifrom'"),
        ({"reference": "mixture(agents=['rule', 'zero'])"}, "^reference: .*draws a member"),
        ({"reference": "uniform", "learner": "dqn"}, "only PPO can use a reference, and not DQN"),
        ({"reference": "rule", "rules": {"edition": "30"}}, "rule-v1"),
        ({"reference": "rule", "ppo": {"reference_weight": -1}}, "reference_weight"),
        ({"ppo": {"reference_weight": 0.5}}, "needs a reference"),
    ],
)
def test_a_bad_reference_is_refused_before_the_run(tmp_path, changes, cause):
    with pytest.raises(WizardError, match=cause):
        train(config(**changes), tmp_path / "run")
    assert not (tmp_path / "run").exists()
