"""A mixture's member is drawn once for each seat of each game, wherever it plays."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import wizard_env
from helpers import make
from reference_response import reference_gains
from wizard_agents import advice, exploitability, load, policy
from wizard_agents.arena import Results, match
from wizard_agents.specs import versions
from wizard_env import Rules, Tables, WizardError

# With hands of four and five cards, `zero` always bids 0 and `fair` always bids 1.
RULES = Rules(schedule=(4, 5, 4))
MIXED = "mixture(agents=['zero', 'fair'], weights=[1, 3])"
SIX = Rules(players=3, ranks=1, wizards=1, jesters=1, schedule=(2,))


def bids_of(results):
    """[seat of a game] the one bid that the mixture made there in all rounds."""
    rows = results.rows()
    bids = rows[rows["entrant"].str.contains("mixture")].groupby(["game", "deal", "seat"])["bid"]
    assert (bids.nunique() == 1).all()
    return bids.first()


def test_a_contest_draws_by_deal_and_seat_whatever_the_chunks():
    results = match("rule", MIXED, rules=RULES, games=800)
    bids = bids_of(results)
    assert (bids.groupby(["deal", "seat"]).nunique() == 1).all()
    assert bids.mean() == pytest.approx(0.75, abs=0.05)
    assert (bids.groupby("game").nunique() == 1).mean() == pytest.approx(28 / 64, abs=0.1)
    few = match("rule", MIXED, rules=RULES, games=40, chunk=12).rows()
    assert few.equals(results.rows()[: len(few)])
    assert results.record(5).names[0] == "mixture(agents=['zero-v1', 'fair-v1'], weights=[1, 3])"


def test_mixtures_nest_and_pair():
    nested = f"mixture(agents=[{MIXED!r}, 'zero', 'random'], weights=[2, 1, 0])+rule"
    bids = bids_of(match("heuristic+rule", nested, rules=RULES, games=800))
    assert bids.mean() == pytest.approx(0.5, abs=0.05)
    alone = match("rule", "mixture(agents=['naive'])", rules=RULES, games=8).rows()
    assert alone["points"].equals(match("rule", "naive", rules=RULES, games=8).rows()["points"])


def test_gymnasium_and_pettingzoo_make_the_draws_of_a_contest():
    options = {"schedule": RULES.schedule}
    expected = (Tables(12, RULES, 3).seat_noise() >= 0.25).astype(int)  # [game, seat]
    envs = gymnasium.make_vec("Wizard-v0", 6, opponents=MIXED, seat=0, **options).unwrapped
    envs.reset(seed=3)
    for games in (expected[:6], expected[6:]):
        while not envs.step(envs.action_masks().argmax(1))[2].all():
            pass
        assert (envs.tables.sheet().bids[..., 1:] == games[:, None, 1:]).all()
        envs.step(np.zeros(6, int))

    env = wizard_env.env(**options)
    act = policy(MIXED, env)
    env.reset(seed=3)
    for _ in env.agent_iter():
        env.step(act(env.last()[0]))
    assert (env.unwrapped.tables.sheet().bids[0] == expected[0]).all()


def test_bare_names_are_recorded_with_their_versions():
    with versions.as_in({}):
        name = load("mixture(agents=['champion', 'rule+heuristic'])").name
    assert name == "mixture(agents=['champion-v1', 'rule-v1+heuristic-v1'], weights=[1, 1])"
    assert list(load(name).hashes) == ["champion-v1"]
    assert load(load(f"Ours={MIXED}")).name == "Ours"


SPY = """
import os, wizard_agents
open("ran", "w").close()

class Spy(wizard_agents.Player):
    def act(self, turn):
        if turn.phase == "bid":
            with open(f"{os.getpid()}.seen", "a") as file:
                print(turn.hand, file=file)
        return turn.legal[0]
"""


def test_users_bots_stay_apart_and_need_consent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spy.py").write_text(SPY)
    spec, rules = "mixture(agents=['spy.py:Spy', 'fair'])", Rules(players=3, schedule=(5,))
    results = match("rule", spec, rules=rules, games=3, seed=1, out="out")
    seats = (bids_of(results) == 0).sum()
    hands = [path.read_text().splitlines() for path in Path().glob("*.seen")]
    assert seats > 1
    assert [len(seen) for seen in hands] == [1] * seats
    assert list(results.answers().index) == ["spy.py:Spy"]

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "stranger"))
    Path("ran").unlink()
    with pytest.raises(WizardError, match=r"new to you:\s+spy.py:Spy"):
        Results("out").record(0)
    assert not Path("ran").exists()


def as_reference(weights, rules):
    """The reference's policy for a mixture, by Bayes' rule over the seat's own earlier moves."""
    agents = {load(spec, rules): weight for spec, weight in weights.items()}

    @cache
    def table(hands, turned, moves):
        if not moves:
            return Tables.from_deals([{"dealer": 2, "hands": hands, "turned": turned}], rules)
        tables = table(hands, turned, moves[:-1]).select([0])
        make(tables, moves[-1])
        return tables

    @cache
    def chances(agent, *position):
        probs = agent.probabilities(table(*position).view(), np.zeros(1))[0]
        return dict(zip(rules.action_names, probs, strict=True))

    def choose(node, legal):
        odds = defaultdict(float)
        for agent, weight in agents.items():
            for count, move in enumerate(node.moves):
                if (
                    table(*(then := (node.dealt, node.turned, node.moves[:count]))).seat
                    == node.seat
                ):
                    weight *= chances(agent, *then)[move]
            for action in legal:
                odds[action] += weight * chances(agent, node.dealt, node.turned, node.moves)[action]
        return {action: it / sum(odds.values()) for action, it in odds.items() if it}

    return choose


def test_nash_conv_equals_that_of_plain_recursion():
    rules, weights = replace(SIX, bids="hidden"), {"rule": 1, "sharer": 2, "hoarder": 4}
    spec = f"mixture(agents={list(weights)}, weights={list(weights.values())})"
    expected = reference_gains(rules, as_reference(weights, rules))
    assert exploitability(spec, rules).gains == pytest.approx(expected, abs=1e-9)


def test_exact_values_are_those_of_one_draw_a_game():
    """Drawing at each move instead would let `rule`'s bids meet the cards of `random`."""
    spec = "mixture(agents=['rule', 'random'])"
    exact = np.mean(exploitability(spec, SIX).values)
    played = match(spec, spec, rules=SIX, games=30_000).summary()["score"]
    assert exact == pytest.approx(played["mean"], abs=played["high"] - played["low"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("", "needs a list of specs"),
        ("agents=[rule,zero]", "Text needs quotes"),
        ("agents=[bot.py:mine]", "Text needs quotes"),
        ("agents=[]", "needs a list of specs"),
        ("agents='rule'", "needs a list of specs"),
        ("agents=['rule'], weight=[1]", "weights"),
        ("agents=['rule'], weights=[1, 2]", "a weight for each"),
        ("agents=['gone.py:bot', 'zero'], weights=[2, -1]", "weight must be a number from 0"),
        ("agents=['rule'], weights=[1e999]", "weight must be a number from 0"),
        ("agents=['rule'], weights=[0]", "a weight above 0"),
        ("agents=['A=rule']", "label it as a whole"),
        ("agents=['rul']", "rule"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(WizardError, match=cause):
        load(f"mixture({settings})")


def test_what_has_no_whole_game_refuses_a_mixture():
    tables = Tables(1, RULES)
    for attempt in (
        lambda: load(MIXED).act(tables.view(), tables.noise()),
        lambda: advice.advise(tables.view(), agent=f"{MIXED}+rule"),
        lambda: advice.advise(tables.view(), agent="rule", opponents=MIXED),
        lambda: advice.bid_regret(match("rule", "zero", rules=RULES, games=4), MIXED),
    ):
        with pytest.raises(WizardError, match="draws a member for a whole game"):
            attempt()
    with pytest.raises(WizardError, match="needs a trained agent"):
        load(f"search(network={MIXED!r})")
    with pytest.raises(WizardError, match="zero-v1"):
        load(MIXED, Rules(edition="30"))
