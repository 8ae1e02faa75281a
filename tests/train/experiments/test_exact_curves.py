import pytest

from helpers import ROOT, SAMPLES
from train.tiny_runs import tiny
from wizard_agents import exploitability
from wizard_env import WizardError
from wizard_train import train
from wizard_train.experiments import Comparison
from wizard_train.runs.curves import draw_curves

FIVE = {"players": 3, "ranks": 1, "wizards": 1, "jesters": 0, "schedule": [1]}
REINFORCE = f"{ROOT}/examples/training/reinforce.py:Reinforce"
EXACT = {"opponents": [], "interval": 8, "exploitability": "margin"}


def test_runs_log_their_nash_conv_and_are_compared_by_it(tmp_path):
    for name, learner, updates in (("idle", REINFORCE, 1), ("learning", "ppo", 16)):
        optimizer = {"steps": 4, "learning_rate": 0.05}
        config = tiny(
            rules=FIVE,
            learner=learner,
            evaluation=EXACT,
            optimizer=optimizer,
            updates=updates,
            episodes=128,
            checkpoint_interval=16,
        )
        run = train(config, tmp_path / name)
    log, exact = run.metrics(), exploitability(run.folder, config.rules, reward="margin")
    assert log.dropna(subset="nash_conv")["update"].tolist() == [8, 16]
    assert log["nash_conv"].iloc[-1] == pytest.approx(exact.nash_conv)
    assert log.filter(like="gain_position").iloc[-1].tolist() == pytest.approx(exact.gains)
    sampled = exploitability(f"{run.folder}(temperature=1)", config.rules, reward="margin")
    lines = next(a for a in draw_curves([run]).axes if "NashConv" in a.get_title()).get_lines()
    drawn = [line.get_ydata()[-1] for line in lines]
    assert drawn == pytest.approx([exact.nash_conv, sampled.nash_conv])
    assert drawn == log[["nash_conv", "sampled_nash_conv"]].iloc[-1].tolist()

    comparison = Comparison(tmp_path / "idle", run, measure="nash_conv")
    means = comparison.summary()["mean"]
    assert means["learning"] == pytest.approx(exact.nash_conv)
    assert means.iloc[0] < means.iloc[1]  # Less is better, and the best comes first.
    assert comparison.differences()["difference"].item() < 0
    by_sampling = Comparison(run, measure="sampled_nash_conv").runs()["performance"]
    assert by_sampling.item() == pytest.approx(sampled.nash_conv)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rules": {}}, "too large"),
        ({"rules": {"edition": "20"}}, "not for the 20-year edition"),
        ({"rules": FIVE, "learn": "play", "partner": "simulate"}, "cannot state"),
    ],
)
def test_what_cannot_be_measured_is_refused_before_the_run(tmp_path, changes, message):
    with pytest.raises(WizardError, match=f"evaluation.exploitability: .*{message}"):
        train(tiny(evaluation=EXACT, **changes), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_runs_without_nash_conv_cannot_be_compared_by_it():
    with pytest.raises(WizardError, match="no run has logged its NashConv"):
        Comparison(SAMPLES / "run-v1", measure="nash_conv")
