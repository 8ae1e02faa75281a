"""`wizard rate`, `wizard judge` and `wizard beliefs`"""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from helpers import ROOT, SAMPLES, SHORT, finish
from wizard_agents import advice, levels
from wizard_agents.advice.judged import judge_of
from wizard_agents.arena import Results
from wizard_agents.arena.intervals import Estimate
from wizard_cli.reporting import ratings
from wizard_env import Rules, Tables, load_records, record, save_records

FLAGS = "--games 4 --schedule 1 3"
BOT = """
from pathlib import Path
def bot(turn):
    print("thinking")
    if turn.round == 2 and Path("broken").exists():
        raise ValueError
    return turn.legal[0]
"""


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr("wizard_train.judging._FEWEST_STEPS", 2)


def rated(wizard, words):
    return re.match("The rating of (.*), in points", wizard(f"rate --record {words}"))[1]


def test_an_agent_its_folder_and_its_records_have_one_rating(wizard):
    summary = json.loads(wizard(f"rate rule {FLAGS} --json --out kept"))
    expected = advice.rate("rule", games=4, rules=Rules(schedule=(1, 3))).summary()
    assert summary == json.loads(json.dumps(expected))
    wizard(f"match rule champion {FLAGS} --out bare")
    (file,) = Path("kept/records").iterdir()
    for path in ("kept", "bare", file, "kept --player rule"):
        assert json.loads(wizard(f"rate --record {path} --json")) == summary
    assert json.loads(wizard(f"rate rule {FLAGS} --games 8 --json --out kept"))["games"] == 8


def test_a_rating_shows_its_parts_its_costliest_decisions_and_its_place(wizard, monkeypatch):
    measured = levels.measured_margins(Rules())
    measured[["margin", "margin_low", "margin_high"]] /= 10
    out = wizard(f"rate random {FLAGS}")
    assert "Among our agents" not in out
    assert re.search("levels of wizard play, .* roughly", out)
    monkeypatch.setattr("wizard_agents.levels.measured_margins", lambda rules: measured)
    out = wizard(f"rate random {FLAGS} --worst 2")
    assert re.search(r"random-v1( +[-+]\d+\.\d \[\S+, \S+\]){3}\n", out)
    assert re.search(r"By hand size\n(.*\n){3}1 .*\n3 ", out)
    assert re.search(r"Best +Regret\n─+\n(\d .*\n){2}Regret is", out)
    assert re.search(r"level 5 .*level 4 .*\n> random-v1 ", out, re.DOTALL)
    assert "other seats" not in out
    assert not any(Path().iterdir())


def test_a_users_bot_goes_on_after_a_failure_and_is_alone_with_json(wizard):
    Path("mine.py").write_text(BOT)
    Path("broken").touch()
    command = f"rate mine.py:bot {FLAGS} --in-process --json"
    assert "Continue with: wizard rate mine.py:bot" in wizard(command, 1)
    Path("broken").unlink()
    assert json.loads(wizard(command))["games"] == 4
    assert not Path("results").exists()


def test_a_folder_without_records_passes_the_trust_gate(wizard, monkeypatch, tmp_path):
    Path("mine.py").write_text(BOT.replace("thinking", "hmm"))
    wizard(f"match mine.py:bot champion {FLAGS} --in-process --out bare")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "stranger"))
    assert "--trust-code" in wizard("rate --record bare", 1)
    assert json.loads(wizard("rate --record bare --trust-code --json"))["at_its_table"]


def test_the_player_is_the_obvious_one_or_is_asked_for(wizard, no_report):
    wizard(f"tournament Mine=rule random champion {FLAGS} --games 24 --out all --records")
    assert re.search("say whom .*: Mine; random-v1$", wizard("rate --record all", 1))
    assert rated(wizard, "all --player rule") == rated(wizard, "all --player Mine") == "Mine"
    assert "random-v1" in wizard("rate --record all --player randon", 1)
    # The player misses some games, and the others keep the numbers that a replay takes.
    out, games = wizard("rate --record all --player random --worst 9"), load_records("all")
    lines = re.findall(r"^(\d+) +\d +(\d) +(?:bid|trump|trick \d) ", out, re.MULTILINE)
    assert {games[int(game)].names[int(seat)] for game, seat in lines} == {"random-v1"}
    assert "by the judge alone" in out

    save_records(record(finish(Tables(1, SHORT))), "nameless.jsonl")
    assert "do not name their players" in wizard("rate --record nameless.jsonl", 1)
    assert rated(wizard, "nameless.jsonl --seat 2") == "seat 2"
    assert "--seat" in wizard("rate --record nameless.jsonl --seat 4", 1)


def test_all_of_a_players_seats_count(wizard):
    wizard("match heuristic random --games 8 --schedule 2 4 --records --out m")
    summary = json.loads(wizard("rate --record m --player random --json"))
    assert summary["games"] == 8
    assert summary["result"] == pytest.approx(Results("m").standings().loc["random-v1", "margin"])
    out, games = wizard("rate --record m --player random --worst 100"), load_records("m")
    assert "random-v1 held 24 seats in 8 games" in out
    lines = re.findall(r"^(\d) +(\d) +(\d) +trick \d .* (\S+) +\S+ +[\d.]+$", out, re.MULTILINE)
    assert len({(game, seat) for game, _, seat, _ in lines}) > 8
    for game, number, seat, card in lines:
        assert games[int(game)].names[int(seat)] == "random-v1"
        assert (int(seat), card) in games[int(game)].rounds[int(number) - 1].moves

    out = wizard("rate --record m --seat 1")
    assert "blends all who held seat 1: random-v1 in 6 games; heuristic-v1 in 2 games" in out
    save_records([games[0]], "one.jsonl")
    assert rated(wizard, "one.jsonl --seat 1") == games[0].names[1]


def test_a_pair_goes_by_a_half_that_no_other_has(wizard, no_report):
    wizard(f"tournament zero fair --play rule {FLAGS} --games 8 --no-duels --records --out lab")
    for name in ("fair", "fair-v1", "fair+rule"):
        assert rated(wizard, f"lab --player {name}") == "fair-v1+rule-v1"
    assert "fair-v1+rule-v1; zero-v1+rule-v1" in wizard("rate --record lab --player rule", 1)


def test_a_rating_shows_no_more_than_its_figures_support():
    rating = advice.rate("random", games=4, rules=SHORT)
    costliest = rating.costliest.head(3).assign(regret=[2, 0.06, 0.04], decision=["2", "bid", "1"])
    *_, worst = ratings.tables("it", replace(rating, costliest=costliest), 5)
    assert worst.cells[["Decision", "Regret"]].to_numpy().tolist() == [
        ["trick 2", "2.0"],
        ["bid", "0.1"],
    ]
    by_level = levels.measured_margins(Rules()).dropna(subset="level").set_index("level")["margin"]
    for low, high, words in ((3, 3, "the nearest is 3."), (2, 4, "the interval reaches 2 to 4.")):
        margin = Estimate(by_level[3], by_level[low] - 1, by_level[high] + 1)
        *_, last = ratings.meaning(replace(rating, rules=Rules(), rounds=15, margin=margin))
        assert last.endswith(words)


def test_an_unfinished_game_says_which_rounds_count(wizard):
    (game,) = record(finish(Tables(1, SHORT)))
    save_records(record(game.replay(len(game.moves) - 1)), "begun.jsonl")
    out = wizard("rate --record begun.jsonl --seat 0")
    assert "in points in 2 rounds" in out
    assert "rounds 1 to 2 of game 0" in out
    assert "level" not in out
    save_records([game, replace(game, rules=replace(SHORT, bids="hidden"))], "mixed.jsonl")
    assert "different rules" in wizard("rate --record mixed.jsonl --seat 0", 1)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_saved_game_rates_its_only_person(wizard, version):
    folder = Path(shutil.copytree(SAMPLES / f"table-v{version}", "saved"))
    if version < 3:
        assert "real choice" in wizard("rate --record saved", 1)
        game = load_records(folder)[0]
        tables = finish(game.replay())
        save_records(
            replace(record(tables)[0], names=("Old", *game.names[1:])), folder / "record.jsonl"
        )
    else:
        assert "none of game 1" in wizard("rate --record saved")
    assert rated(wizard, "saved") == rated(wizard, "saved/record.jsonl") == "Ann"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rate", "either an agent"),
        ("rate rule --record x", "either an agent"),
        ("rate rule --seat 0", "--seat is for a --record"),
        ("rate --record x --players 3", "a rule option is for an AGENT"),
        ("rate --record x --out y", "--out is for an AGENT"),
        ("rate --record x --seat 0 --player y", "either --seat or --player"),
        ("rate --record x", "x"),
        ("rate rule --games 0", "games"),
        ("rate rule --judge rule", "only a trained agent"),
        (f"rate --record {SAMPLES}/conditions-v1", "several contests"),
        ("judge rule", "needs a trained agent"),
        ("judge --seed 1 champion", "give --out"),
        ("judge champion --out x --vary seats=3,4", "seats"),
        ("beliefs learnt", "learned"),
        ("beliefs --edition extreme", "base game only"),
    ],
)
def test_bad_input_is_refused(wizard, words, message):
    assert message in wizard(words, 1)
    assert not any(Path().iterdir())


@pytest.mark.parametrize("rules", ["--scoring oh_hell", "--ranks 2 --players 3 --clairvoyance"])
def test_rules_that_no_judge_knows_are_refused_with_commands_that_work(wizard, rules):
    command = f"rate rule {FLAGS} {rules}"
    error = wizard(f"{command} --out never", 1)
    assert not Path("never").exists()
    smaller = {
        "train": "--updates 1 --episodes 8 --workers 1 --optimizer.steps 1 --evaluation.games 4",
        "judge": "--decisions 20",
    }
    for name, words in re.findall(r"^  wizard (\w+) (.*)", error, re.MULTILINE):
        wizard(f"{name} {words} {smaller[name]}")
    out = wizard(f"{command} {re.search('--judge .*', error)[0]}")
    assert "at a table of runs/judge-1" in out
    assert "level" not in out
    assert "has not been measured" in out


def test_a_judge_learns_the_agents_own_rules_as_the_flags_change_them(wizard, quick_reports):
    shutil.copytree(SAMPLES / "run-v1", "run")
    out = wizard("judge run --bids hidden --vary players=3,5 --decisions 20 --guests rule random")
    rules = [Rules(schedule=(1, 3), bids="hidden", players=players) for players in (3, 5)]
    assert judge_of("run", rules[0]).rules == rules
    assert "at a table of run" in wizard(f"{out.partition('Next: wizard ')[2]} --games 3")
    wizard("report run")


def test_beliefs_scores_a_model_at_each_table(wizard):
    flags = "--games 4 --schedule 3 --agent rule --against rule random"
    out = wizard(f"beliefs {ROOT}/examples/belief_model.py:model {flags}")
    assert re.search(r"random-v1 +4 +\d+ +[-+]0\.\d{3} \[\S+, \S+\]", out)
    summary = json.loads(wizard(f"beliefs {flags} --json"))
    assert summary["model"] == "learned-v1"
    assert [row["against"] for row in summary["tables"]] == ["rule-v1", "random-v1"]
    assert all(row["skill_low"] < row["skill"] < row["skill_high"] for row in summary["tables"])
