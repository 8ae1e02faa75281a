import shutil
from pathlib import Path
from unittest import mock

import pytest

from helpers import SAMPLES
from train.tiny_runs import same, tiny
from wizard_cli.commands.sweep import read_grid
from wizard_train import train
from wizard_train.experiments import Comparison, Sweep, resume_sweep
from wizard_train.experiments.sweeping import expand

SWEEP = "sweep quick --updates 1 --episodes 8 --workers 1 --rules.schedule 2 --network.width 8"
SWEEP += " --evaluation.games 4 --evaluation.opponents random --opponents self=1 --out grid"


@pytest.fixture
def my_file(wizard):
    return Path(shutil.copy(Path(__file__).parents[1] / "users_parts.py", "my.py"))


@pytest.fixture
def nothing_drawn(monkeypatch):
    """Drawing takes longer than these runs do. The test on Ray has a worker draw its curves."""

    def train_only(folder):
        from wizard_train import trainer

        with mock.patch("wizard_train.runs.curves.save_curves"):
            return trainer.resume_trusted(folder)

    monkeypatch.setattr("wizard_train.trainer.resume_trusted", train_only)
    monkeypatch.setattr("wizard_cli.reporting.page.render", lambda *_: b"<svg/>")


def test_failing_runs_spare_the_others_and_a_resume_mends_them(wizard, my_file, nothing_drawn):
    error = wizard(f"{SWEEP} --vary learner=ppo,my.py:Fragile --seeds 3 --parallel 1", 1)
    assert "Training 6 of 6 runs, 1 at a time." in error
    assert "seed-1 failed: ZeroDivisionError" in error
    assert "seed-2 failed: its process died" in error
    sound, fragile = Sweep("grid").groups().values()
    assert "1 / 0" in (fragile[1].folder / "error.txt").read_text()
    assert "may look better than it is" in Path("grid/report.html").read_text()
    assert same(sound[2], train(sound[2].config(), "alone"))

    original = my_file.read_text()
    my_file.write_text(f"{original}# edited")
    assert "New code needs a new sweep" in wizard("sweep --resume grid --seeds 4", 1)
    assert "1 / 0" in (fragile[1].folder / "error.txt").read_text()
    assert [len(runs) for runs in Sweep("grid").groups().values()] == [3, 3]

    def edit(*_):  # A file may be edited once its sweep is running.
        my_file.write_text("raise SystemExit")

    my_file.write_text(original)
    Path("mended").touch()
    before = sound[0].checkpoint.stat().st_mtime_ns
    assert not resume_sweep("grid", parallel=1, progress=edit).failures()
    assert sound[0].checkpoint.stat().st_mtime_ns == before
    assert Comparison("grid").summary()["seeds"].tolist() == [3, 3]
    assert "holds another sweep" in wizard(f"{SWEEP} --vary learner=ppo,dqn", 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--vary ppo.clp=0.1,0.2", "clp"),
        ("--vary ppo.clip=0.1,-1", "ppo.clip=-1"),
        ("--vary ppo.clip=0.1,0.10", "the same settings"),
        ("--vary ppo.clip", "SETTING=A,B"),
        ("--vary seed=1,2", "seed cannot be varied"),
        ("--vary network.kind=mlp,my.py:Dense", "my.py:Dense: the network Dense gave scores"),
        ("--vary ppo.clip=0.1,0.2 --seeds 501", "the limit is 1,000"),
    ],
)
def test_a_bad_grid_is_refused_before_a_folder_is_made(wizard, my_file, flags, message):
    assert message in wizard(f"{SWEEP} {flags}", 1)
    assert not Path("grid").exists()


def test_values_can_be_given_names():
    assert read_grid(("learner=Plain=ppo, Two words = a.py:A(x=1),dqn(batch=8)",))["learner"] == {
        "Plain": "ppo",
        "Two words": "a.py:A(x=1)",
        "learner=dqn(batch=8)": "dqn(batch=8)",
    }


def test_any_setting_can_be_varied():
    flags = "rules.schedule=[1,2],[3]", "opponents={rule=1}", "learner=a.py:A(x=1, y=2), dqn"
    configs = expand(tiny(), read_grid(flags), 1).values()
    assert [(c.rules.schedule, c.learner) for c in configs] == [
        (schedule, learner)
        for schedule in [(1, 2), (3,)]
        for learner in ["a.py:A(x=1, y=2)", "dqn"]
    ]
    assert all(config.opponents == {"rule": 1} for config in configs)


def test_the_version_1_sample_opens(tmp_path):
    folder = shutil.copytree(SAMPLES / "sweep-v1", tmp_path / "sweep")
    assert list(resume_sweep(folder).groups()) == ["ppo.clip=0.1", "ppo.clip=0.3"]
    assert Comparison(folder).settings()["ppo.clip"].tolist() == [0.1, 0.3]
