"""A trained agent's network, scores and temperature, and saving a network as an agent."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import torch

from helpers import SAMPLES, finish
from wizard_agents import exploitability, features, load, load_weights, save_weights
from wizard_agents.arena import match
from wizard_agents.specs.loading import is_trained
from wizard_env import Rules, Tables, WizardError
from wizard_train import Batch, Network

RUN = SAMPLES / "run-v1"
OWN = """
import torch

class Own(torch.nn.Module):
    def __init__(self, columns=2):
        super().__init__()
        self.layer = torch.nn.Linear(columns, 1)

    def forward(self, batch):
        return self.layer(batch.choices[:, :2])[:, 0], batch.table.sum(1)

def encode(view):
    return {"table": view.hand}
"""


@pytest.mark.parametrize("edition", ["base", "30", "extreme"])
def test_the_rules_choose_the_network_that_gives_the_scores(edition, tmp_path):
    rules = Rules() if edition == "base" else Rules(edition=edition)
    agent, view = load("champion", rules), Tables(5, rules, hand_sizes=15).view()
    with torch.no_grad():
        scores, values = agent.network(batch := agent.batch(view))
    assert batch.by_action(scores).numpy() == pytest.approx(agent.scores(view), abs=1e-4)
    assert values.numpy() == pytest.approx(agent.values(view), abs=1e-4)
    assert load(agent).name == "champion-v2"
    save_weights(tmp_path / "copy.safetensors", agent.network, rules=rules)
    assert np.array_equal(load(tmp_path / "copy.safetensors").scores(view), agent.scores(view))


@pytest.mark.parametrize("with_gradients", [True, False])  # These take the fast and the plain form.
def test_a_batch_or_a_trunk_of_another_width_is_named(with_gradients):
    class Narrow(Network):
        def encode(self, batch):
            return super().encode(batch)[:, :5]

    view = Tables(3).view()
    with torch.set_grad_enabled(with_gradients):
        with pytest.raises(WizardError, match=r"\[3, 376\].*reads \[3, 214\].*another encoder"):
            Network(8, 1, 4)(load("champion").batch(view))
        with pytest.raises(WizardError, match=r"encode returned the shape \[3, 5\].*\[3, 8\]"):
            Narrow(8, 1, 4)(Batch.of(view, "cpu"))


def test_a_temperature_draws_from_the_softmax_by_the_noise_alone():
    agent = pickle.loads(pickle.dumps(load(f"{RUN}(temperature=0.5)")))
    view, noise = Tables(1, hand_sizes=9).view().select([0] * 1000), np.arange(0.5, 1000) / 1000
    probs = agent.probabilities(view, noise)[0]
    softmax = torch.softmax(torch.tensor(load(RUN).scores(view)[0]) / 0.5, 0)
    assert probs == pytest.approx(softmax.numpy(), abs=1e-6)
    assert probs.max() < 0.9
    shares = np.bincount(agent.act(view, noise), minlength=len(probs)) / 1000
    assert shares == pytest.approx(probs, abs=1.1e-3)
    assert not agent.probabilities(finish(Tables(1, hand_sizes=1)).view(), noise[:1]).any()


def test_a_sampling_agent_has_its_full_name_and_repeats_its_games():
    specs = "champion(temperature=1)", f"{RUN}(temperature=0.5)"
    rows, again = (match(*specs, games=8, rules=Rules(schedule=(4,))).rows() for _ in range(2))
    assert set(rows["entrant"]) == {"champion-v2(temperature=1)", specs[1]}
    assert rows.equals(again)
    assert [is_trained(load(spec)) for spec in specs] == [False, True]
    assert "'champion-v2(temperature=1)'" in load(f"search(network={specs[0]!r})").name


def test_a_very_hot_network_is_as_exploitable_as_uniform_play(tmp_path):
    rules = Rules(players=3, ranks=1, wizards=1, jesters=1, schedule=(1,))
    save_weights(path := tmp_path / "w.safetensors", Network(8, 1, 4, rules))
    hot, uniform = (exploitability(it, rules) for it in (f"{path}(temperature=1e6)", "random"))
    assert hot.nash_conv == pytest.approx(uniform.nash_conv, abs=1e-4)


@pytest.mark.parametrize("agent", ["champion", RUN])
@pytest.mark.parametrize("temperature", ["-1", "hot", "1e999", "true"])
def test_a_bad_temperature_is_refused(agent, temperature):
    with pytest.raises(WizardError, match="temperature must be a number from 0"):
        load(f"{agent}(temperature={temperature})")


def test_a_class_of_ones_own_is_saved_with_or_without_its_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN)
    exec(OWN, own := {})
    network, view = own["Own"](), Tables(3, hand_sizes=5).view()
    save_weights("plain.safetensors", network, encoder=own["encode"])
    save_weights("kept/w.safetensors", network, encoder="own.py:encode", kind="own.py:Own")
    with pytest.raises(WizardError, match="tensors do not fit"):
        save_weights("bad.safetensors", network, kind="own.py:Own(columns=3)")
    Path("own.py").unlink()
    plain = load_weights("plain.safetensors", own["Own"](), own["encode"])
    kept = load("kept/w.safetensors(trust_code=true)")
    assert np.array_equal(plain.scores(view), kept.scores(view))
    assert kept.values(view).tolist() == [5, 5, 5]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoder": "canonical-v1"}, r"encoder \(214 features a table.*made for another encoder"),
        ({"encoder": "canonical-v9"}, "unknown encoder"),
        ({"rules": Rules(edition="extreme")}, "Extreme"),
    ],
)
def test_a_network_that_does_not_fit_is_not_saved(tmp_path, options, cause):
    network = Network(8, 1, 4, sizes=features.sizes(Rules(), 2))
    with pytest.raises(WizardError, match=cause):
        save_weights(tmp_path / "w.safetensors", network, **options)
    assert not list(tmp_path.iterdir())
