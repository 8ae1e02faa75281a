"""Settings from Python and from files, and stored files that are nested too deeply."""

import tomllib

import numpy as np
import pytest
import safetensors.torch
import torch

from helpers import ROOT
from train.tiny_runs import tiny
from wizard_agents import load
from wizard_env import WizardError
from wizard_train import Config, load_config, train


def test_numpy_values_are_settings(tmp_path):
    plain = {
        "seed": 3,
        "discount": 0.5,
        "carry_scores": True,
        "ppo": {"epochs": 2},
        "opponents": {"self": 1},
        "rules": {"schedule": [1, 2], "clairvoyance": True},
        "variants": [{"players": 3}],
        "evaluation": {"opponents": ["random"]},
    }
    numpy = {
        "seed": np.int64(3),
        "discount": np.float32(0.5),
        "carry_scores": np.True_,
        "ppo": {"epochs": np.uint8(2)},
        "opponents": {np.str_("self"): np.int32(1)},
        "rules": {"schedule": np.arange(1, 3), "clairvoyance": np.True_},
        "variants": [{"players": np.int64(3)}],
        "evaluation": {"opponents": np.array(["random"])},
    }
    assert load_config("quick", **numpy) == load_config("quick", **plain)
    numpy["evaluation"]["games"] = plain["evaluation"]["games"] = 4
    assert train(tiny(**numpy), tmp_path / "run").config() == tiny(**plain)
    with pytest.raises(WizardError, match="updates"):
        Config(updates=np.True_)


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        ("version = 1", {"updates": 0}, "^updates: "),
        ("[ppo]\nepochs = 2", {"ppo": {"clip": -1}}, "^ppo: clip: "),
        ("updates = 0", {"seed": 1}, r"my\.toml: updates: "),
        ("updates = 0", {"seed": -1}, r"my\.toml with the given changes: seed: "),
    ],
)
def test_the_file_is_blamed_only_for_its_own_faults(tmp_path, text, changes, message):
    (tmp_path / "my.toml").write_text(text)
    with pytest.raises(WizardError, match=message):
        load_config(tmp_path / "my.toml", **changes)


@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "[[{}]]", "x = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", ' "a.\\"=" ', "'#'\t"])
def test_a_long_dotted_key_never_reaches_the_parser(tmp_path, monkeypatch, line, part):
    monkeypatch.setattr(tomllib, "loads", lambda _: pytest.fail("it was parsed"))
    (tmp_path / "my.toml").write_text(line.format(".".join([part] * 30_000)))
    with pytest.raises(WizardError, match=r"my\.toml: nested more than 32"):
        load_config(tmp_path / "my.toml")


@pytest.mark.parametrize("depth", [100, 100_000])
def test_deep_nesting_is_refused_in_every_file_of_a_run(tmp_path, depth):
    run, deep = train(tiny(updates=1), tmp_path / "run"), "[" * depth + "]" * depth
    (run.folder / "config.toml").write_text(f"updates = {deep}")
    (run.folder / "metrics.jsonl").write_text(deep + "\n")
    safetensors.torch.save_file({"x": torch.zeros(1)}, run.weights, {"wizard": deep})
    for read in (run.config, run.metrics, lambda: load(run.folder)):
        with pytest.raises(WizardError, match="nested more than 32"):
            read()


@pytest.mark.parametrize("line", ["3", "[]", "{}", '{"update": "one"}'])
def test_metrics_without_an_update_are_damaged(tmp_path, line):
    run = train(tiny(updates=1), tmp_path / "run")
    (run.folder / "metrics.jsonl").write_text(line + "\n")
    with pytest.raises(WizardError, match=r"metrics\.jsonl is damaged"):
        run.metrics()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("updates = ", "line 1"),
        ("# nothing yet", r"my\.toml has no settings"),
        ("updtes = 3", "did you mean 'updates'"),
        ("learning_rate = 0.1", "did you mean 'optimizer.learning_rate'"),
        ("[ppo]\nclip = -1", "ppo: clip: input should be greater than 0, not -1"),
        ("updates = true", "updates"),
        ("discount = true", "discount"),
        ("discount = nan", "discount"),
        ("[rules]\nplayers = 7", "rules: players must be"),
        ("variants = [{ranks = 3}]", "may not change the deck"),
        ("variants = [{edition = '20'}]", "the run is for the base game"),
        ("[opponents]\nself = 0", "a share above 0"),
        ("carry_scores = true\nreward = 'win'", "carry_scores needs"),
        ("version = 2", "version 2 is newer than version 1"),
    ],
)
def test_broken_configs(tmp_path, text, message):
    (tmp_path / "my.toml").write_text(text + "\n")
    with pytest.raises(WizardError, match=message):
        load_config(tmp_path / "my.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_configs_as_windows_saves_them(tmp_path, encoding):
    text = (ROOT / "configs/quick.toml").read_text()
    (tmp_path / "my.toml").write_bytes(text.replace("\n", "\r\n\r\n").encode(encoding))
    assert load_config(tmp_path / "my.toml") == load_config("quick")
