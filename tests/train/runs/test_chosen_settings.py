"""What the user has set holds, and what a shipped config merely suggests yields to the run."""

import shutil
from pathlib import Path

import pytest

from helpers import SAMPLES
from wizard_cli.commands.train import Train
from wizard_cli.config_flags import parse_with_config
from wizard_env import WizardError
from wizard_train import Config, Run, load_config
from wizard_train.experiments import resume_sweep, sweep, sweeping
from wizard_train.parts import Given, Parts


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).parents[1] / "users_parts.py", "my.py")
    shutil.copytree(SAMPLES / "run-v1", "old")
    Path("rate.toml").write_text("[optimizer]\nlearning_rate = 3e-3")
    Path("no_rate.toml").write_text("updates = 3")


@pytest.fixture
def only_planned(monkeypatch):
    monkeypatch.setattr(sweeping, "_train", lambda *_: None)


def parts_of(command):
    return Parts(parse_with_config(Train, "train", command.split())[1], None, Given())


@pytest.mark.parametrize(
    ("command", "rates"),
    [
        ("quick", (7e-3, 0)),
        ("quick --start old", (1e-4, 0)),
        ("quick --exploit old", (1e-4, 0)),
        ("quick --exploit rule", (7e-3, 0)),
        ("quick --start old --optimizer.learning_rate=7e-3", (7e-3, 0)),
        ("champion --start old", (1e-4, 1e-4)),
        ("champion_2 --start old", (1e-3, 0)),
        ("rate.toml --start old", (3e-3, 0)),
        ("no_rate.toml --start old", (1e-4, 0)),
        ("old/config.toml --start old", (1e-4, 0)),
    ],
)
def test_the_rate_suits_a_start_unless_it_was_set(command, rates):
    optimizer = parts_of(command).config.optimizer
    assert (optimizer.learning_rate, optimizer.final_learning_rate) == rates


def test_keywords_count_as_flags_do():
    configs = [
        Config(start="old"),
        load_config("quick").model_copy(update={"start": "old"}),
        load_config("quick", start="old", optimizer={"steps": 2}),
        load_config("quick", start="old", optimizer={"learning_rate": 7e-3}),
    ]
    rates = [Parts(config, None, Given()).config.optimizer.learning_rate for config in configs]
    assert rates == [1e-4, 1e-4, 1e-4, 7e-3]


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
    assert parts_of(command).network.width == width


@pytest.mark.parametrize("kind", ["Fixed", "Swallows", "Masked(width=8)"])
@pytest.mark.parametrize("width", [96, 192])
def test_a_width_that_was_asked_for_must_reach_the_network(kind, width):
    with pytest.raises(WizardError, match=f"network.width = {width} would not reach"):
        parts_of(f"quick --network.kind my.py:{kind} --network.width {width}")


@pytest.mark.parametrize(
    ("changes", "vary", "message"),
    [
        ({"network": {"kind": "my.py:Fixed"}}, {"network.width": [96, 192]}, "would not reach"),
        ({"start": "old"}, {"network.width": [96, 192]}, "the same weights as network.width=96"),
        ({}, {"dqn.memory": [1, 2]}, "the same weights as dqn.memory=1"),
    ],
)
def test_a_sweep_over_a_setting_without_effect_is_refused(only_planned, changes, vary, message):
    with pytest.raises(WizardError, match=message):
        sweep(load_config("quick", **changes), vary, "grid", seeds=1)
    assert not Run("grid").folder.exists()
