"""Agents, results, training and commands under scorings other than the standard one."""

import io
import json
import shlex
from dataclasses import replace

import numpy as np
import pytest

from helpers import SAMPLES, moments, position
from wizard_agents import advice, encode, exploitability, load
from wizard_agents.arena import across, compare, match
from wizard_agents.features.standings import win_probs
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.serving import answers
from wizard_agents.transfer import transferred
from wizard_cli.commands.options import ContestFlags, parse
from wizard_cli.reporting import contests, terminal
from wizard_cli.table import coach
from wizard_cli.table.session import GameSession
from wizard_env import Rules, Tables, WizardError
from wizard_env.cards import FIRST_BID
from wizard_train import Config, train
from wizard_train.experiments import Comparison
from wizard_train.experiments.sweeping import expand

RUN = str(SAMPLES / "run-v1")
STANDARD = Rules().points.table
OH_HELL = Rules(scoring="oh_hell", schedule=(1, 3))


def choice(tables, agent="heuristic"):
    return tables.rules.action_names[load(agent).act(tables.view(), tables.noise())[0]]


@pytest.mark.parametrize("edition", ["base", "30"])
def test_heuristic_aims_at_the_tables_points(edition):
    def play(scoring):
        rules = Rules(scoring=scoring, schedule=(6,), edition=edition)
        return match("heuristic", "random", rules=rules, games=40).bidding().loc["heuristic-v1"]

    greedy, shy = play(lambda bid, tricks: tricks + bid), play(lambda bid, tricks: -tricks - bid)
    assert greedy["mean_tricks"] > shy["mean_tricks"] + 0.7
    assert greedy["mean_bid"] > 5.5 > 0.5 > shy["mean_bid"]


def test_over_its_bid_heuristic_takes_tricks_only_where_they_pay():
    hands, moves = ["B1 G2 Y1", "B2 G3 Y2", "B9 G1 G9"], "bid 2, bid 1, bid 0, B1, B2, B9"
    for scoring, card in (("standard", "G1"), ("oh_hell", "G9")):
        tables = position(hands, moves=moves, scoring=scoring, ranks=9, wizards=0)
        assert choice(tables) == card


def test_heuristic_does_not_overbid_where_a_miss_costs_little():
    def mean_bid(scoring):
        view = Tables(400, Rules(scoring=scoring, schedule=(2,), wizards=0)).view()
        return (load("heuristic").act(view, np.zeros(400)) - FIRST_BID).mean()

    assert mean_bid("5 1 2/0 11 2/0 1 12") == pytest.approx(mean_bid("standard"), abs=0.2)


def test_a_blind_bid_follows_the_table():
    options = {"clairvoyance": True, "schedule": (1,)}
    assert choice(position(["R1", "G2", "W"], **options)) == "bid 0"
    assert choice(position(["R1", "G2", "W"], **options, scoring=[[0, 0], [1, 0]])) == "bid 1"


@pytest.mark.parametrize("edition", ["base", "20"])
def test_features_read_totals_as_if_in_standard_points(edition):
    rules = Rules(schedule=(1, 2, 2), edition=edition)
    others = (replace(rules, scoring=table) for table in (STANDARD // 10, 3 * STANDARD + 1))
    for usual, *rest in zip(*(moments(Tables(6, it)) for it in (rules, *others)), strict=True):
        rows, features = ~usual.done, encode(usual.view(~usual.done), 2).table
        for tables in rest:
            assert (encode(tables.view(rows), 2).table == features).all()
    expected, *found = (win_probs(it.scores, it.round - 1, it.rules) for it in (usual, *rest))
    assert np.allclose(found, expected)


def test_rows_and_bids_made_follow_the_sheet():
    table = np.random.default_rng(0).integers(-3000, 3000, (4, 4))
    results = match("rule", "random", rules=Rules(scoring=table, schedule=(1, 3, 2)), games=24)
    rows = results.rows()
    own = rows[rows["entrant"] == "rule-v1"]
    assert (rows["points"] == table[rows["bid"], rows["tricks"]]).all()
    assert results.summary()["score"]["mean"] == pytest.approx(own["points"].sum() / 24)
    made = pytest.approx((own["bid"] == own["tricks"]).mean())
    assert results.summary()["accuracy"]["mean"] == made
    assert results.bidding().loc["rule-v1", "accuracy"] == made


def test_a_contest_does_not_go_on_under_another_scoring(tmp_path):
    match("rule", "random", rules=OH_HELL, games=4, out=tmp_path)
    for scoring in ("standard", "quadratic", STANDARD):
        with pytest.raises(
            WizardError, match=r"scoring was oh_hell, and is now (standard|quadratic|table-)"
        ):
            match("rule", "random", rules=replace(OH_HELL, scoring=scoring), games=8, out=tmp_path)


def test_conditions_and_sweeps_call_a_table_or_a_function_by_its_hash():
    scorings, rules = [np.eye(3, dtype=int), lambda bid, tricks: tricks], Rules(schedule=(1,))
    names = [f"scoring={replace(rules, scoring=it).points.name}" for it in scorings]
    conditions = [*({"scoring": it} for it in scorings), {"schedule": np.array([1, 1])}]
    played = across(conditions, match, "rule", "random", games=4, rules=rules)
    assert list(played.results) == [*names, "schedule=1 1"]
    groups = expand(Config(rules=rules), {"rules.scoring": scorings}, 1)
    assert list(groups) == [f"rules.{name}" for name in names]


def test_the_default_effect_follows_the_scale():
    rules = Rules(scoring=STANDARD // 10, schedule=(1,))
    assert compare("rule", "random", rules=rules, games=8).settings["effect"] == 0.3


def test_transfer_is_marked(caplog):
    results = match(RUN, "rule", rules=OH_HELL, games=4)
    assert results.summary()["transferred"] == {RUN: "standard"}
    assert "plays here under oh_hell" in contests.cautions(results)[0]
    assert f"another scoring: {RUN}" in contests.standings(results).note
    for spec in (f"rule+{RUN}", f"search(network={RUN!r})", f"mixture(agents=['rule', {RUN!r}])"):
        assert list(transferred([load(spec)], OH_HELL).values()) == ["standard"]
        assert not transferred([load(spec)], Rules(scoring=STANDARD))
    advice.advise(Tables(1, OH_HELL), RUN, worlds=2)
    assert "was trained under the standard scoring" in caplog.text


def test_play_and_the_engine_tell_of_transfer_once(caplog, tmp_path):
    GameSession.new(tmp_path, OH_HELL, ["Ann"], [RUN] * 3, 0).close()
    assert caplog.text.count("plays here under oh_hell") == 1
    turn = {"phase": "bid", "seat": 1, "dealer": 0, "hand": ["R9", "W", "J"], "turned": "R2"}
    turn |= {"bids": [None] * 4, "rules": {"scoring": "quadratic"}}
    line = {"round": 1, "bids": [0, 0, 0, 0], "tricks": [1, 0, 0, 0]}
    sheets = ([line | {"points": it}] for it in ([-1, 10, 10, 10], [-10, 20, 20, 20]))
    requests = "\n".join(json.dumps(turn | {"sheet": sheet}) for sheet in sheets)
    good, bad = answers(load(RUN), io.BytesIO(requests.encode()), OH_HELL)
    assert good.startswith("bid")
    assert "pays [-1, 10, 10, 10], not" in bad
    assert caplog.text.count("plays here under quadratic") == 1


@pytest.mark.parametrize("name", ["search-v2", "search-v3"])
def test_search_does_not_trust_a_value_from_another_scoring(monkeypatch, name):
    def at_first_card(rules):
        tables = Tables(8, rules, hand_sizes=3)
        for _ in range(5):
            tables.step(tables.mask().argmax(1))
        return tables.view()

    monkeypatch.setattr(NetworkAgent, "values", lambda *_: 1 / 0)
    search, noise = load(f"{name}(worlds=2, horizon=1)"), np.full(8, 0.5)
    search.act(at_first_card(OH_HELL), noise)
    with pytest.raises(ZeroDivisionError):
        search.act(at_first_card(Rules()), noise)


def test_advice_and_hints_are_in_the_tables_points():
    tables = position(["W", "G2", "G3"], scoring="oh_hell", schedule=(1,), scores=[14, 3, 0])
    assert advice.advise(tables, "heuristic", worlds=4)["points"].tolist() == [11, 1]
    assert coach.hint(tables)["costs"] == pytest.approx({"bid 1": 0, "bid 0": 10}, abs=0.5)
    typed = advice.position("W", trump="R", scores=[14, 3, 0], rules=tables.rules)
    assert sorted(typed.scores[0]) == [0, 3, 14]


def test_exploitability_is_in_the_tables_points():
    rules = Rules(players=3, ranks=1, wizards=1, jesters=0, schedule=(1,), scoring="0 0/7 7")
    assert exploitability("zero", rules).gains == pytest.approx([7, 7, 7])


def test_a_run_learns_in_the_scorings_units(tmp_path, caplog):
    tiny = {"updates": 1, "episodes": 64, "network": {"width": 8, "head": 4}, "rules": OH_HELL}
    tiny |= {"evaluation": {"games": 4, "opponents": [f"Old={RUN}"]}, "opponents": {"self": 1}}
    run = train(Config(**tiny), tmp_path / "run")
    assert "Old was trained under the standard scoring" in caplog.text
    for against in ("Old", f"Old={RUN}"):
        assert Comparison(run, against=against).summary()["opponents"].tolist() == ["Old"]
    agent = load(run.folder)
    assert 0 < run.metrics()["accuracy"].iloc[0] < 0.7
    assert agent.margin_scale == OH_HELL.reward_scale < 20
    assert not transferred([agent], OH_HELL)
    with pytest.raises(WizardError, match="may not change the scoring"):
        Config(**tiny, variants=[{"scoring": "standard"}])


def test_flags_take_a_name_or_a_table(wizard):
    rules = Rules(scoring=[[-1, 2], [3, -4]], schedule=(1,))
    pasted = shlex.split(terminal.command_line(*terminal.rule_flags(rules)))[1:]
    assert parse(ContestFlags, "match", pasted).rules == rules
    varied = "--vary scoring=oh_hell,[[-1,2],[3,-4]] --schedule 1 --games 4 --json"
    conditions = json.loads(wizard(f"match rule random {varied}"))["conditions"]
    assert list(conditions) == ["scoring=oh_hell", f"scoring={rules.points.name}"]
    assert "table with spaces" in wizard("match rule random --vary scoring=5,1/1,11", 1)
    assert "did you mean 'oh_hell'" in wizard("match rule random --scoring ohell", 1)
