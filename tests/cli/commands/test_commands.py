import csv
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest

from helpers import SAMPLES, SHORT, python
from wizard_agents import load
from wizard_agents.arena import Results, suite, tournament
from wizard_cli import COMMANDS, main
from wizard_cli.reporting import contests
from wizard_cli.reporting.page import render
from wizard_env import Rules, load_records, save_records
from wizard_train import Run

pytestmark = pytest.mark.usefixtures("quick_reports")
SHORT_FLAGS = "--schedule 1 3 4"
TINY_RUN = "--updates 2 --episodes 8 --workers 1 --rules.schedule 1 2 --evaluation.games 8"
TINY_RUN += " --optimizer.steps 2"


@pytest.mark.parametrize("command", COMMANDS)
def test_help(wizard, command):
    assert command in wizard("--help")
    assert f"wizard {command}" in wizard(f"{command} --help")


def test_match_json_is_alone_on_stdout(wizard):
    Path("loud.py").write_text(
        "print('hi')\ndef bot(turn):\n    print('hi')\n    return turn.legal[0]"
    )
    summary = json.loads(
        wizard(f"match heuristic loud.py:bot --games 10 --players 3 --json {SHORT_FLAGS}")
    )
    assert list(summary) == [
        "games",
        "win_share",
        "score",
        "margin",
        "accuracy",
        "accuracy_by_hand_size",
    ]
    assert summary["games"] == 12
    assert summary["score"]["low"] < summary["score"]["mean"] < summary["score"]["high"]
    assert list(summary["accuracy_by_hand_size"]) == ["1", "3", "4"]


def test_every_rule_option_is_a_flag(wizard):
    flags = "--players 5 --turned-wizard no_trump --dealer-bid canadian --clairvoyance --ranks 3"
    out = wizard(
        f"match rule random --games 10 --out m {flags} --wizards 1 --jesters 2 --schedule 1 2"
    )
    assert re.search(r"rule-v1 +\d+\.\d% \[\d+\.\d, \d+\.\d\]", out)
    assert Results("m").rules == Rules(
        players=5, turned_wizard="no_trump", dealer_bid="canadian", clairvoyance=True,
        ranks=3, wizards=1, jesters=2, schedule=(1, 2),
    )  # fmt: skip


def test_train_takes_overrides_and_never_reuses_a_folder(wizard):
    for name in ("quick", "quick-2"):
        flags = "--ppo.clip 0.1 --opponents self=1 naive(shift=1)=2"
        assert f"runs/{name}" in wizard(f"train quick {TINY_RUN} {flags}")
    config = Run("runs/quick-2").config()
    assert (config.ppo.clip, config.opponents) == (0.1, {"self": 1, "naive(shift=1)": 2})
    assert "runs/quick alone against" in wizard("match runs/quick rule --games 4 --schedule 2")
    assert "runs/quick" in wizard("train --resume runs/quick")
    assert "never overwrites" in wizard(f"train quick {TINY_RUN} --out runs/quick", 1)


def test_several_seeds_share_a_plot_and_a_report(wizard, curves):
    wizard(f"train quick {TINY_RUN} --seed 9 --seeds 2 --out band")
    runs = Run("band").seeds()
    assert [run.config().seed for run in runs] == [9, 10]
    assert runs[0].weights.read_bytes() != runs[1].weights.read_bytes()
    assert Path("band/curve.png").exists()
    wizard("report band")
    assert set(pd.read_csv("band/tables/evaluation.csv")["run"]) == {"seed-9", "seed-10"}


def test_a_tournament_from_a_file_with_flags_on_top_resumes(wizard):
    text = (SAMPLES / "tournament-v1.toml").read_text().replace("\n", "\r\n")
    Path("my.toml").write_text(text, encoding="utf-8-sig")
    out = wizard("tournament my.toml --games 64 --players 3")
    (folder,) = Path("results").iterdir()
    assert Results(folder).settings["entrants"] == ["fair-v1+rule-v1", "zero-v1+rule-v1"]
    assert (Results(folder).games, Results(folder).rules) == (66, Rules(players=3, schedule=(4,)))
    assert "significant" in out
    assert (folder / "report.html").exists()
    (folder / "rows/part-0000000.parquet").unlink()
    assert wizard(f"tournament --resume {folder}") == out
    assert "seed was 0, and is now 1" in wizard(f"tournament --resume {folder} --seed 1", 1)


@pytest.mark.parametrize(("name", "entrants"), [("bidders", 5), ("pairings", 9)])
def test_shipped_tournaments(wizard, no_report, name, entrants):
    out = wizard(f"tournament {name} --games 8 --schedule 2 --workers 1 --out t")
    assert "Bidders by card players" in out if name == "pairings" else "Bias" in out
    assert len(Results("t").standings()) == entrants


def test_flags_replace_a_configs_card_players(wizard, no_report):
    wizard(f"tournament {SAMPLES / 'tournament-v1.toml'} --play random --play heuristic --out t")
    assert set(Results("t").rows()["player"]) == {"random-v1", "heuristic-v1"}


def test_an_edited_bot_gets_a_new_default_folder(wizard, no_report):
    for index in (0, -1):
        Path("bot.py").write_text(f"def bot(turn): return turn.legal[{index}]")
        assert "only 1 deal," in wizard(
            "tournament bot.py:bot rule --games 8 --schedule 2 --regret-bids 0 --in-process"
        )
    assert len(list(Path("results").iterdir())) == 2


def test_the_suggested_match_fits_the_run(wizard):
    out = wizard(f"train quick {TINY_RUN} --learn bids --partner rule --rules.clairvoyance")
    assert "match runs/quick+rule heuristic --clairvoyance --schedule 1 2" in out


def test_the_benchmark_suite(wizard, monkeypatch):
    assert (suite.NAME, suite.SEED, suite.GAMES, len(suite.MATCHES)) == (
        "wizard-suite-v1",
        1_000_001,
        2400,
        6,
    )
    monkeypatch.setattr(suite, "GAMES", 12)
    monkeypatch.setattr(suite, "MATCHES", suite.MATCHES[:2])
    result = json.loads(wizard("benchmark rule --json"))
    assert (result["suite"], result["agent"]) == ("wizard-suite-v1", "rule-v1")
    assert [line["margin"] > 0 for line in result["results"]] == [True, False]
    assert "rule-v1 on wizard-suite-v1" in wizard("benchmark rule")


def test_replay_as_a_whole_and_from_one_seat(wizard):
    whole = wizard(f"replay {SAMPLES / 'record-v1.jsonl'}")
    assert "Trick  1: 1:B12  2:B3   0:B2   -> seat 1" in whole
    assert "Seat 0 names trump G" in whole
    assert "Seats 0, 1 share the win." in whole
    one = wizard(f"replay {SAMPLES / 'record-v1.jsonl'} --seat 1")
    assert one.split("\n") == [
        line for line in whole.split("\n") if not re.search("Seat [02] holds", line)
    ]


def test_a_seats_replay_keeps_secret_bids_secret(wizard):
    wizard("match rule random --games 4 --out m --records --bids delayed --schedule 3")
    save_records(load_records("m")[1:2], "one.jsonl")
    (bids,) = re.findall("Bids:.*", wizard("replay one.jsonl --seat 2"))
    assert bids.count("?") == 3
    assert "2:?" not in bids


class Cells(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text, self.links = set(), [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)


def test_names_stay_text_everywhere(wizard, monkeypatch, capsys):
    monkeypatch.setattr("wizard_cli.reporting.page.render", render)
    names = [
        "=cmd|'x'!A1",
        "<script>alert(1)</script>",
        r"_$\bad{ & 50% #1",
        "[/red]\x1b[2J:smile:",
    ]
    agents = [load("rule") for _ in names]
    for agent, name in zip(agents, names, strict=True):
        agent.name = name
    tournament(agents, games=160, rules=SHORT, out="t")
    wizard("report t")

    page = Cells(Path("t/report.html").read_text())
    assert "script" not in page.tags
    assert set(names[:3]) < set(page.text)
    assert len(page.links) == 3
    assert all(link.startswith("data:image/svg+xml") for link in page.links)
    for path in Path("t/tables").glob("*.csv"):
        cells = [cell for row in csv.reader(path.read_text().splitlines()) for cell in row]
        assert "'" + names[0] in cells or path.stem == "worst"  # which need not list everyone
        assert not any(cell.startswith("=") for cell in cells)
    assert r"\_\$\textbackslash{}bad\{ \& 50\% \#1 &" in Path("t/tables/standings.tex").read_text()
    assert r"| \<script\>" in Path("t/tables/standings.md").read_text()
    contests.standings(Results("t")).show()
    assert r"[/red]\x1b[2J:smile:" in capsys.readouterr().out


@pytest.mark.parametrize("games", [4, 40])
def test_a_report_of_a_match(wizard, games):
    wizard(f"match rule random --games {games} --out m {SHORT_FLAGS}")
    assert wizard("report m").strip() == "m/report.html"
    table = pd.read_csv("m/tables/standings.csv", index_col="entrant")
    assert table["margin"].to_dict() == pytest.approx(Results("m").standings()["margin"].to_dict())


def test_games_keep_their_numbers_across_a_gap(wizard):
    wizard(f"match rule rule --games 12 --chunk 4 --out m --records {SHORT_FLAGS}")
    recorded = wizard("replay m --game 3")
    min(Path("m/records").iterdir()).unlink()
    assert "Note: game 4" in wizard("replay m --game 4")
    assert wizard("replay m --game 3") == recorded  # It is played again.
    min(Path("m/rows").iterdir()).unlink()
    assert "lacks game 3; resume it first" in wizard("replay m --game 3", status=1)


@pytest.mark.parametrize("edition", ["30", "extreme"])
def test_the_commands_take_an_edition(wizard, edition):
    flags = f"--edition {edition} --schedule 4"
    wizard(f"train self_play {TINY_RUN} --edition {edition} --out run")
    wizard(f"tournament run heuristic {flags} --games 16 --records --out t")
    assert "Regret" not in Path("t/report.html").read_text()
    assert "Trick  4" in wizard("replay t --seat 1")
    assert "these rules are the base game" in wizard("match run random", 1)
    assert "base game only" in wizard("regret t --agent heuristic", 1)
    assert "the edition's own config" in wizard(f"train quick --workers 1 --edition {edition}", 1)


def test_advice_on_a_typed_hand(wizard):
    out = wizard("advise --hand wizard, W --trump red --players 4 --bids 1,0 --worlds 64")
    assert "Seat 2 to bid" in out
    assert re.search(r"Judge's cost\s+\S+\s+bid 2 ", out)
    assert "Assumes that champion-v2 plays on at every seat" in out
    assert "Chances of each number of tricks" in out


def test_bids_are_both_a_rule_option_and_the_bids_made(wizard):
    out = wizard("advise --hand J --trump none --bids hidden --bids=1 --agent rule --worlds 8")
    assert "Seat 1 to bid" in out
    assert re.search(r"^ +0 +- ", out, re.MULTILINE)


def test_advice_and_regret_from_a_match(wizard):
    wizard(f"match random heuristic --games 8 --out m --records {SHORT_FLAGS}")
    thinking = "--agent heuristic --worlds 8"
    out = wizard(f"advise --record m --game 1 --round 3 --seat 2 --decision 2 {thinking}")
    assert "Seat 2 to play" in out
    assert "0 random-v1" in wizard(f"regret m --game 0 {thinking}")
    assert re.search(
        r"heuristic-v1 +20 .*\n *random-v1 +20 ", wizard(f"regret m --bids 20 {thinking}")
    )
    wizard("report m --regret-bids 40 --regret-agent rule")
    assert "Assumes that rule-v1 plays on" in Path("m/report.html").read_text()
    assert list(pd.read_csv("m/tables/regret.csv")["bids"]) == [20, 20]
    assert "32 sampled deals" in wizard("regret m --bids 1")  # The champion did not play the cards.


def test_the_champions_bidding_lab_ranks_entrants_by_all_their_bids(wizard):
    wizard("tournament zero heuristic champion --play champion --schedule 2 4 --games 192 --out t")
    table, rows = pd.read_csv("t/tables/regret.csv"), Results("t").rows(ranked=True)
    assert [name.partition("-")[0] for name in table["entrant"]] == [
        "champion",
        "heuristic",
        "zero",
    ]
    assert table["bids"].sum() == len(rows)
    assert table["regret_a_game"].tolist() == pytest.approx((2 * table["regret"]).tolist())
    out = wizard("regret t")
    assert f"Of {len(rows)} decisions judged" in out
    assert re.search(rf"zero-v1 +256 +{table['regret'].iloc[-1]:.1f} \[", out)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("macth rule rule", "did you mean 'match'"),
        ("match rule rulle", "did you mean 'rule'"),
        ("match rule rule --players 7", "from 3 to 6, not 7"),
        ("match rule rule --plyers 3", "--players"),
        ("match rule rule --bids hidden --dealer-bid canadian", "conflicts"),
        ("match rule rule --games -1", "games: input should be greater"),
        ("match rule bad.py:raises", "bad.py:raises raised KeyError: 1 (bad.py, line 1)"),
        ("match rule bad.py:babbles", "answered 'pass'; legal: "),
        ("match cut.safetensors rule", "cut off"),
        ("match rule rule --out bad.py", "cannot write to bad.py"),
        ("train", "name a config"),
        ("train quik", "did you mean 'quick'"),
        ("train bad.py", "bad.py: Expected"),
        ("train quick --updates 0", "updates: input should be greater"),
        ("train quick --start rule --workers 1", "not a trained agent"),
        ("train quick --seeds 2 --opponents slef=1", "did you mean 'self'"),
        ("train --resume nowhere", "not a run folder"),
        ("tournament rule", "two or more agents"),
        ("tournament", "number of entrants"),
        ("report .", "no run.json"),
        ("report nowhere", "no such folder"),
        ("advise", "give a hand"),
        ("advise --hand R5 r5 --trump R", "2 of R5, and the deck has 1"),
        ("advise --hand W W W W W --trump R", "5 Wizards, and the deck has 4"),
        ("advise --hand R14 --trump R", "'R14' is not a card"),
        ("advise --hand R1 --trump purple", "trump 'purple'"),
        ("advise --hand J J J J --trump none", "no card is left"),
        ("advise --hand R1 R2 --trump R --ranks 2 --wizards 0 --players 3", "no card is left"),
        ("advise --hand R1", "give the trump"),
        ("advise --hand R1 --trump R --bids 0,0,0,0,0", "5 bids are too many"),
        ("advise --hand R1 --trump R --bids 2", "a bid of 2 is above the hand size, 1"),
        ("advise --hand R1 --trump R --bids 1,x", "not 'x'"),
        ("advise --hand R1 --trump R --turned B3", "trump is blue after a turned B3"),
        ("advise --hand R1 --trump R --seat 1", "--seat is for a --record"),
        (f"advise --record {SAMPLES / 'record-v1.jsonl'} --round 9 --seat 0", "no decision"),
        (f"regret {SAMPLES / 'record-v1.jsonl'} --seat 3", "seat must be"),
        ("match search(network=rule) rule", "search needs a trained agent"),
        ("match rollout(worlds=0) rule", "worlds must be"),
        ("replay bad.py", "bad.py, line 1: cut off or not JSON"),
        (f"replay {SAMPLES / 'record-v1.jsonl'} --seat 3", "--seat must be"),
    ],
)
def test_bad_input_ends_in_a_short_message(wizard, capsys, command, message):
    Path("bad.py").write_text("def raises(turn): return {}[1]\ndef babbles(turn): return 'pass'")
    Path("cut.safetensors").write_bytes((SAMPLES / "run-v1/weights.safetensors").read_bytes()[:500])
    try:
        status = main(command.split())
    except SystemExit as stop:
        status = stop.code
    out, err = capsys.readouterr()
    assert status
    assert not out
    assert not Path("runs").exists()
    assert message in " ".join(err.replace("│", "").split())
    assert len(err.splitlines()) < 15


def test_a_file_that_users_code_left_open_is_written_out(tmp_path):
    # A user's network runs in the command's own process, as this module does.
    mine = "LOG = open('log.txt', 'w')\ndef note(): LOG.write('kept')"
    (tmp_path / "mine.py").write_text(mine)
    code = "import mine, wizard_cli; mine.note(); wizard_cli.main()"
    python("-c", code, "match", "random", "random", "--games", 4, "--schedule", 1, cwd=tmp_path)
    assert (tmp_path / "log.txt").read_text() == "kept"
