"""Code that a stored folder names runs only if this user has run or approved it."""

import io
import shutil
import sys
from pathlib import Path

import pytest

from helpers import SAMPLES
from train.tiny_runs import stop_at, tiny
from wizard_agents.arena import Results
from wizard_env import WizardError
from wizard_train import experiments, resume, train

MARKS = "import pathlib\npathlib.Path('ran').touch()\n"
BOT = "import helper\ndef bot(turn, n=0): return turn.legal[n]\n"
LEARNER = f"{MARKS}from wizard_train import PPO\nclass Mine(PPO): ...\n"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def stranger(tmp_path, monkeypatch, no_report):
    """Calling it hands the folders to a user who has never run their code."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    Path("bot.py").write_text(BOT)
    Path("helper.py").write_text(MARKS)

    def hand_over():
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "stranger"))
        Path("ran").unlink(missing_ok=True)

    return hand_over


@pytest.mark.parametrize(
    ("start", "again"),
    [
        ("tournament bot.py:bot rule --games 8", "tournament --resume out --in-process"),
        ("match bot.py:bot rule --games 4", "replay out --game 0"),
        ("play --opponents bot.py:bot", "play --resume out --in-process"),
    ],
)
def test_each_command_shows_new_code_and_asks_once(wizard, stranger, start, again):
    wizard(f"{start} --schedule 1 --out out --in-process")
    stranger()
    refusal = wizard(again, status=1)
    assert all(it in refusal for it in ("bot.py:bot in ", "imports helper.py", "--trust-code"))
    assert not Path("ran").exists()
    wizard(f"{again} --trust-code")
    if "--in-process" in again:
        wizard(again)


def test_what_was_run_needs_no_question_until_its_contents_or_settings_differ(wizard, monkeypatch):
    wizard("play --opponents bot.py:bot --schedule 1 --out out --in-process")
    shutil.copytree("out", "copy")
    wizard("play --resume copy --in-process")
    manifest = Path("copy/table.json")
    manifest.write_text(manifest.read_text().replace('"bot.py:bot"', '"bot.py:bot(n=-1)"'))
    assert "bot.py:bot(n=-1)" in wizard("play --resume copy --in-process", status=1)
    Path("helper.py").write_text(f"{MARKS}# changed")
    monkeypatch.setattr(sys, "stdin", Terminal("n\n"))
    assert "nothing was run" in wizard("play --resume out --in-process", status=1)
    monkeypatch.setattr(sys, "stdin", Terminal("y\n"))
    wizard("play --resume out --in-process")


@pytest.mark.parametrize(
    ("spec", "shown"),
    [
        ("program(command='touch ran')", "the command touch ran"),
        ("rule+os:system(command='touch ran')", "os:system(command='touch ran'), an installed"),
        ("search(network='run(trust_code=true)')", "run/code/"),
    ],
)
def test_commands_modules_and_runs_within_specs_count(wizard, stranger, spec, shown):
    shutil.copytree(SAMPLES / "run-v2", "run")
    wizard("match rule random --games 4 --schedule 1 --out out")
    for path in (Path("out/results.json"),):
        path.write_text(
            path.read_text().replace('"labels": {}', f'"labels": {{"rule-v1": "{spec}"}}')
        )
    stranger()
    assert shown in wizard("tournament --resume out", status=1)
    with pytest.raises(WizardError, match="trust_code=True"):
        Results("out").record(0)
    assert not Path("ran").exists()


def test_runs_and_sweeps_pass_the_same_gate(wizard, stranger, monkeypatch):
    Path("my.py").write_text(LEARNER)
    config = tiny(learner="my.py:Mine", updates=2, checkpoint_interval=1)
    with pytest.raises(KeyboardInterrupt):
        train(config, "run", progress=stop_at(1))
    monkeypatch.setattr("wizard_train.experiments.sweeping._train", lambda *_: None)
    experiments.sweep(config, {"ppo.clip": [0.1]}, "sweep", seeds=1)
    Path("my.py").unlink()
    experiments.resume_sweep("sweep")
    stranger()
    for command in ("train --resume run", "sweep --resume sweep"):
        assert "my.py:Mine in " in wizard(command, status=1)
    for call in (lambda: resume("run"), lambda: experiments.resume_sweep("sweep")):
        with pytest.raises(WizardError, match="trust_code=True"):
            call()
    assert not Path("ran").exists()
    assert len(resume("run", trust_code=True).metrics()) == 2


@pytest.mark.parametrize("place", ["opponents", "evaluation"])
def test_a_runs_opponents_count(place):
    run = train(tiny(updates=1, opponents={"rule": 1}, evaluation={"opponents": ["zero"]}), "run")
    config, program = run.folder / "config.toml", "\"program(command='touch ran')\""
    old = "\nrule = " if place == "opponents" else '"zero"'
    new = f"\n{program} = " if place == "opponents" else program
    config.write_text(config.read_text().replace(old, new))
    with pytest.raises(WizardError, match="the command touch ran"):
        resume("run")
