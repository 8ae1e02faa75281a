import shutil
from dataclasses import replace

import numpy as np
import pytest

from helpers import SAMPLES, moments
from train.tiny_runs import same, tiny, train_and_copy
from wizard_agents import advice, load
from wizard_agents.advice.judged import judge_of
from wizard_agents.search.rollouts import Branches, final_margins
from wizard_env import Rules, Tables, View, WizardError
from wizard_train import judging, resume, train, train_judge

RULES = Rules(schedule=(1, 3))


@pytest.fixture(autouse=True)
def few_steps(monkeypatch, tmp_path):
    monkeypatch.setattr(judging, "_FEWEST_STEPS", 2)
    monkeypatch.chdir(tmp_path)


def sample(name):
    return shutil.copytree(SAMPLES / name, name)


def assert_judges(spec, rules):
    view = View.join([it.view(~it.done) for it in moments(Tables(2, rules))])
    values, own = advice.values(view, spec), load(spec).act(view, np.zeros(len(view)))
    assert (values[np.arange(len(view)), own] == 0).all()
    assert np.isfinite(values[view.legal]).all()
    assert values[view.legal].any()


@pytest.mark.parametrize("agent", ["champion", SAMPLES / "run-v1"])
def test_a_judge_of_a_tiny_game_agrees_with_measured_gains(agent, monkeypatch):
    """The champion's value ends its rollouts early, and the barely trained run's would mislead."""
    monkeypatch.setattr(judging, "_FEWEST_STEPS", 100)
    monkeypatch.setattr(judging, "_MINIBATCH", 256)
    monkeypatch.setattr(judging, "_TABLES", 2048)
    rules = Rules(
        players=3, schedule=(2,), scoring="standard" if agent == "champion" else "oh_hell"
    )
    train_judge(agent, rules, decisions=3000, out="judged")
    player, tables, found = load("judged"), Tables(400, rules, seed=5), []
    while (has_choice := tables.mask().sum(1) > 1).any():
        asked, moves = tables.select(has_choice), player.act(tables.view(), tables.noise())
        values, (rows, actions) = advice.values(asked.view(), "judged"), asked.mask().nonzero()
        real = np.zeros(values.shape)
        real[rows, actions] = final_margins(Branches.of(asked.select(rows), actions, player))
        own = real[rows, moves[has_choice][rows]]
        found.append([values[rows, actions], real[rows, actions] - own])
        tables.step(moves)
    judged, gains = np.hstack(found)
    assert gains @ judged / (judged @ judged) == pytest.approx(1, abs=0.3)
    assert np.corrcoef(gains, judged)[0, 1] > 0.3


def test_rollouts_end_early_only_at_a_value_that_predicts():
    agent, rules = load("champion"), Rules(schedule=(2, 3))
    assert judging._values_predict(agent, rules)
    assert not judging._values_predict(agent, replace(rules, scoring="oh_hell"))
    agent.network.value.weight.data *= -1
    assert not judging._values_predict(agent, rules)


@pytest.mark.parametrize(
    "settings",
    [
        {"learner": "dqn"},
        {"learn": "bids"},
        {"learn": "play", "partner": "champion"},
        {"rules": {"schedule": [2], "edition": "extreme"}},
        {"rules": {"schedule": [2], "edition": "30"}},
        {"rules": {"schedule": [2], "players": 3, "ranks": 2, "scoring": "quadratic"}},
    ],
    ids=str,
)
def test_any_run_gets_a_judge(settings):
    network = {"width": 32, "head": 4}  # The judge reads a trunk that is so wide.
    run = train(tiny(updates=1, network=network, evaluation={"opponents": []}, **settings), "run")
    assert train_judge("run", decisions=40).parent.samefile("run")
    assert_judges("run", run.config().rules)


@pytest.mark.parametrize("spec", ["clone-v1", "run-v2(trust_code=true)"])
def test_a_clone_and_a_users_own_network_get_a_judge(spec):
    sample(spec.partition("(")[0])
    train_judge(spec, decisions=40, players=())
    assert_judges(spec, load(spec).trained_on)


def test_a_half_trained_run_is_judged_in_its_partners_half_too_and_only_with_that_partner():
    train(tiny(updates=1, learn="bids", evaluation={"opponents": []}), "run")
    train_judge("run", decisions=40)
    agent, random = judge_of("run", RULES).agent, np.random.default_rng(0)
    for batch in judging.samples(agent, [], Tables(8, RULES), random):
        assert batch.rows.bincount().min() > 1  # Each decision tries another action than its own.
    assert judge_of("run+rule", RULES) is None
    assert judge_of("run(temperature=1)", RULES) is None
    with pytest.raises(WizardError, match="own code or partner"):
        train_judge("run", out="copy")
    with pytest.raises(WizardError, match=r"Move .*safetensors away.*\n.*judge run --players 3$"):
        advice.values(Tables(1, replace(RULES, players=3)).view(), "run")


def test_values_keep_their_unit_under_another_schedule():
    long, short = (Rules(scoring="quadratic", schedule=it) for it in ((1, 8), (1,)))
    train_judge(sample("run-v1"), long, decisions=10)
    view = Tables(2, short).view()
    assert long.reward_scale != short.reward_scale
    alike = View.from_observations(view.observations, view.legal, long, view.seat)
    np.testing.assert_allclose(advice.values(view, "run-v1"), advice.values(alike, "run-v1"), 0.1)


def test_the_seed_decides_the_judge_and_about_as_many_decisions_are_taken(monkeypatch):
    sizes, told, fit = [], [], judging.fit
    monkeypatch.setattr(judging, "fit", lambda *it: sizes.append(len(it[0].table)) or fit(*it))
    options = {"decisions": 300, "progress": lambda *counts: told.append(counts)}
    first, again, other = (
        train_judge(SAMPLES / "run-v1", out=name, seed=seed, **options).read_bytes()
        for name, seed in zip("abc", (0, 0, 1), strict=True)
    )
    assert first == again != other
    assert all(280 < size < 330 for size in sizes)
    assert told.count((300, 300)) == 3


def test_a_run_with_a_judge_resumes_as_before_and_its_stale_judge_is_replaced():
    straight, stopped = train_and_copy(tiny(), "run")
    train_judge(stopped, decisions=10)
    with pytest.raises(WizardError, match="exists already"):
        train_judge(stopped, decisions=10)
    assert same(resume(stopped), straight)
    assert judge_of(stopped, RULES) is None
    train_judge(stopped, decisions=10)
    assert judge_of(stopped, RULES)
    train(tiny(updates=1, start=str(stopped)), "next")


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("heuristic", {}, "needs a trained agent"),
        ("champion", {}, "built in; give --out"),
        ("champion", {"out": "."}, "exists already"),
        ("champion", {"out": SAMPLES / "golden-v1.json" / "judge"}, "cannot write"),
        ("champion(temperature=1)", {"out": "new"}, "takes its best action"),
        ("champion", {"rules": [Rules(), Rules(edition="30")]}, "one at a time"),
        ("champion", {"rules": Rules(ranks=3)}, "cards that it knows"),
        ("champion", {"rules": {"players": 3}}, "must be a Rules"),
        ("champion", {"decisions": 0}, "number of decisions"),
    ],
)
def test_bad_input_is_refused_before_any_work(agent, options, message, monkeypatch, tmp_path):
    monkeypatch.delattr(judging, "_collect")
    with pytest.raises(WizardError, match=message):
        train_judge(agent, **options)
    assert not any(tmp_path.iterdir())
