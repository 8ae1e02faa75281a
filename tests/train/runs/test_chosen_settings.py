"""What the user has set holds, and what a shipped config merely suggests yields to the run."""

import shutil
from pathlib import Path

import pytest
import torch

from helpers import SAMPLES
from wizard_cli.commands.train import Train, parse_with_config
from wizard_env import WizardError
from wizard_train import Config, Run, load_config
from wizard_train.distributed import ProcessGroup
from wizard_train.experiments import resume_sweep, sweep, sweeping
from wizard_train.factory import RunFactory


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).parents[1] / "users_parts.py", "my.py")
    shutil.copytree(SAMPLES / "run-v1", "old")
    Path("rate.toml").write_text("optimizer.learning_rate = 3e-3\nnetwork.width = 96")
    Path("both.toml").write_text("start = 'old'\noptimizer.learning_rate = 2e-3")
    Path("started.toml").write_text("start = 'old'\noptimizer.learning_rate = 1e-4")
    Path("no_rate.toml").write_text("updates = 3")


@pytest.fixture
def only_planned(monkeypatch):
    monkeypatch.setattr(sweeping, "_train", lambda *_: None)


def factory_of(command):
    return RunFactory(parse_with_config(Train, "train", command.split())[1], {}, None)


def network_of(command):
    factory = factory_of(f"{command} --opponents self=1")
    return factory.make(torch.device("cpu"), ProcessGroup()).learner.network


@pytest.mark.parametrize(
    ("command", "rates"),
    [
        ("quick", (7e-3, 0)),
        ("quick --start old", (1e-4, 0)),
        ("quick --exploit old", (7e-3, 0)),
        ("quick --exploit rule", (7e-3, 0)),
        ("quick --start old --optimizer.learning_rate=7e-3", (7e-3, 0)),
        ("champion --start old", (1e-4, 1e-4)),
        ("champion_2 --start old", (1e-3, 0)),
        ("rate.toml --start old", (1e-4, 0)),
        ("both.toml", (2e-3, 0)),
        ("both.toml --start=", (2e-3, 0)),
        ("started.toml", (1e-4, 0)),
        ("started.toml --start=", (3e-3, 0)),
        ("started.toml --start= --optimizer.learning-rate 1e-4", (1e-4, 0)),
        ("no_rate.toml --start old", (1e-4, 0)),
        ("old/config.toml --start old", (1e-4, 0)),
    ],
)
def test_the_rate_suits_a_start_unless_it_was_set(command, rates):
    optimizer = factory_of(command).config.optimizer
    assert (optimizer.learning_rate, optimizer.final_learning_rate) == rates


def test_keywords_count_as_flags_do():
    configs = [
        Config(start="old"),
        load_config("quick").model_copy(update={"start": "old"}),
        load_config("quick", start="old", optimizer={"steps": 2}),
        load_config("quick", start="old", optimizer={"learning_rate": 7e-3}),
    ]
    rates = [RunFactory(config, {}, None).config.optimizer.learning_rate for config in configs]
    assert rates == [1e-4, 1e-4, 1e-4, 7e-3]


@pytest.mark.parametrize(
    "flags",
    [
        "--start old --network.width 96",
        "--start old --encoder canonical-v2",
        "--start old --network.kind my.py:Masked --network.width 96",
        "--exploit old --network.width 96",
    ],
)
def test_a_shape_that_the_start_would_drop_is_refused(flags):
    with pytest.raises(WizardError, match=r"would be dropped.*--grow"):
        factory_of(f"quick {flags}")


def test_a_shape_may_agree_with_the_start():
    assert network_of("quick --start old --network.width 4 --encoder canonical-v1").width == 4


def learnt_bids_beside(partner):
    path = Path("old/config.toml")
    text = path.read_text().replace('learn = "both"', 'learn = "bids"')
    path.write_text(text.replace('partner = "heuristic"', f'partner = "{partner}"'))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", ("bids", "rule-v1+champion-v1", 1e-4)),
        ("--network.kind my.py:Masked", ("bids", "rule-v1+champion-v1", 1e-4)),
        ("--partner rule", ("bids", "rule", 1e-4)),
        ("--learn both", ("both", "heuristic", 7e-3)),
        ("--learn play", ("play", "heuristic", 7e-3)),
    ],
)
def test_a_start_goes_on_with_the_half_that_it_learnt(flags, expected):
    learnt_bids_beside("rule+champion")
    config = factory_of(f"quick --start old {flags}").config
    assert (config.learn, config.partner, config.optimizer.learning_rate) == expected


def test_a_partner_that_is_code_is_inherited_only_with_trust():
    learnt_bids_beside("my.py:bot")
    with pytest.raises(WizardError, match="trust_code=true"):
        factory_of("quick --start old")
    assert factory_of("quick --start old(trust_code=true)").config.partner == "my.py:bot"


def test_a_sweep_may_vary_what_the_other_settings_bring_into_effect(only_planned):
    learnt_bids_beside("rule")
    config = load_config("quick", start="old", opponents={"past": 1}, past_interval=1)
    vary = {"partner": ["rule", "random"], "company": [0.1, 0.5], "past_size": [1, 2]}
    groups = sweep(config, vary, "grid", seeds=1).groups().values()
    assert [run.config().learn for (run,) in groups] == ["bids"] * 8


def test_each_group_of_a_sweep_has_its_own_rate_even_if_the_set_up_was_stopped(only_planned):
    sweep(load_config("quick"), {"start": ["", "old"]}, "grid", seeds=1)
    shutil.rmtree("grid/2-start-old")
    groups = resume_sweep("grid").groups().values()
    assert [run.config().optimizer.learning_rate for (run,) in groups] == [7e-3, 1e-4]


@pytest.mark.parametrize(
    ("command", "width"),
    [
        ("tiny --network.kind my.py:Fixed", 8),
        ("quick --network.kind my.py:Swallows", 8),
        ("quick --network.kind my.py:Fixed --network.width 8", 8),
        ("quick --network.kind my.py:Halves --network.width 20", 10),
    ],
)
def test_a_network_may_ignore_a_shape_that_nobody_asked_for(command, width):
    assert network_of(command).width == width


@pytest.mark.parametrize("kind", ["Fixed", "Swallows", "Masked(width=8)"])
@pytest.mark.parametrize("width", [96, 192])
def test_a_width_that_was_asked_for_must_reach_the_network(kind, width):
    with pytest.raises(WizardError, match=f"network.width = {width} would not reach"):
        network_of(f"quick --network.kind my.py:{kind} --network.width {width}")


def test_a_width_in_the_users_file_must_reach_the_network():
    with pytest.raises(WizardError, match="width = 96 would not reach"):
        network_of("rate.toml --network.kind my.py:Fixed")


@pytest.mark.parametrize(
    ("changes", "vary", "message"),
    [
        ({"network": {"kind": "my.py:Fixed"}}, {"network.width": [96, 192]}, "would not reach"),
        ({"start": "old"}, {"network.width": [96, 192]}, "width = 96 would be dropped"),
        ({}, {"partner": ["rule", "random"]}, "the same weights"),
        ({"opponents": {"self": 1, "rule": 0}}, {"company": [0.1, 0.5]}, "the same weights"),
        ({"opponents": {"rule": 1}}, {"past_size": [1, 2]}, "the same weights"),
        ({"opponents": {"past": 1}, "updates": 9}, {"past_size": [1, 2]}, "the same weights"),
        ({"variants": [{"company": 0.3}]}, {"company": [0.1, 0.5]}, "the same weights"),
        ({"exploit": "rule"}, {"opponents.rule": [1, 2]}, "the same weights"),
        ({}, {"evaluation.games": [1, 2]}, "the same weights"),
        ({}, {"dqn.memory": [1, 2]}, "the same weights as dqn.memory=1"),
    ],
)
def test_a_sweep_over_a_setting_without_effect_is_refused(only_planned, changes, vary, message):
    with pytest.raises(WizardError, match=message):
        sweep(load_config("quick", **changes), vary, "grid", seeds=1)
    assert not Run("grid").folder.exists()
