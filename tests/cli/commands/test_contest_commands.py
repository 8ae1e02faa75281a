import html
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from helpers import SAMPLES
from wizard_agents.arena import Results, match, tournament
from wizard_cli import main
from wizard_env import Rules, WizardError, load_records

pytestmark = pytest.mark.usefixtures("quick_reports")
BOT = "def bot(turn):\n    return turn.rng.choice(turn.legal)\n"
TINY = "--schedule 2 3"


def text_of(folder):
    page = Path(folder, "report.html").read_text().partition("<h2>Settings")[0]
    return html.unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2]))


def test_compare_prints_its_verdict_and_the_same_command_plays_nothing_again(wizard, monkeypatch):
    summary = json.loads(wizard(f"compare rule zero --play rule {TINY} --json"))
    assert (summary["verdict"], summary["games"]) == ("a", 256)
    assert 0 < summary["difference"]["low"] < summary["difference"]["mean"]
    monkeypatch.setattr("wizard_agents.arena.playing.play_chunk", None)
    assert wizard(f"compare rule zero --play rule {TINY}").startswith(
        "rule-v1 is better than zero-v1."
    )
    assert "a limit with --games" in wizard("compare rule zero --effect 0", status=1)
    (folder,) = Path("results").iterdir()
    wizard(f"report {folder} --regret-bids 0")
    assert "allows for the stop" in text_of(folder)
    assert "Could not" not in text_of(folder)


def test_a_match_gains_games_and_then_entrants_and_the_command_can_be_repeated(wizard, no_report):
    wizard(f"match Ours=fair+rule random {TINY} --games 24 --out m")
    wizard("tournament --resume m --games 48")
    assert Results("m").summary()["games"] == 48
    for _ in range(2):
        wizard("tournament --resume m --add zero")
        assert Results("m").settings["entrants"] == ["Ours", "random-v1", "zero-v1"]
    assert Results("m").settings["games_asked"] == 72
    assert "which is fewer" in wizard("tournament --resume m --games 50", status=1)
    assert "players was 4" in wizard("tournament --resume m --games 99 --players 3", status=1)
    assert "--resume" in wizard("tournament rule random --add zero", status=1)


def test_a_newcomer_with_a_bug_can_be_mended_and_a_growth_undone(wizard, no_report):
    wizard(f"tournament rule random {TINY} --games 24 --out t --records")
    before = {path: path.read_bytes() for path in Path("t").glob("r*/*")}
    before[Path("t/results.json")] = Path("t/results.json").read_bytes()
    Path("my.py").write_text(BOT.replace("turn.rng", "trun.rng"))
    assert "NameError" in wizard("tournament --resume t --add my.py:bot --in-process", status=1)
    Path("my.py").write_text(BOT + "# mended\n")
    wizard("tournament --resume t --in-process --trust-code")
    assert "my.py:bot" in Results("t").standings().index
    assert "--undo" in wizard("tournament --resume t --games 30 --in-process", status=1)

    wizard("tournament --resume t --undo")
    assert before == {path: path.read_bytes() for path in [*Path("t").glob("r*/*"), *before]}
    assert list(Path("t/undone/1/rows").iterdir())
    assert "nothing to undo" in wizard("tournament --resume t --undo", status=1)


def test_growing_is_refused_after_a_bot_has_changed(wizard, no_report):
    Path("my.py").write_text(BOT)
    wizard(f"tournament my.py:bot rule {TINY} --games 8 --out t --in-process")
    Path("my.py").write_text(BOT + "# changed\n")
    for command in ("tournament --resume t --add zero --in-process", "replay t --game 0"):
        assert "my.py:bot have changed" in wizard(f"{command} --trust-code", status=1)


def test_a_bare_name_that_joins_an_old_folder_means_the_newest(wizard, no_report, monkeypatch):
    from wizard_agents.specs import registry, versions

    shutil.copytree(SAMPLES / "results-v1", "old")
    monkeypatch.setitem(registry.BUILT_IN, "rule-v2", registry.BUILT_IN["fair-v1"])
    with versions.as_in({versions.FIELD: {"rule": 2}}):
        wizard("tournament --resume old --add rule")
    assert Results("old").settings["entrants"] == ["random-v1", "rule-v1", "rule-v2"]


def test_conditions_come_from_a_flag_or_a_config_and_grow_together(wizard):
    summary = json.loads(wizard(f"match rule random {TINY} --games 30 --vary players=3,5 --json"))
    assert list(summary["conditions"]) == ["players=3", "players=5"]
    config = 'entrants = ["rule", "zero"]\nconditions = [{ players = 3 }, { bids = "hidden" }]'
    Path("my.toml").write_text(config)
    wizard(f"tournament my.toml {TINY} --games 48 --out c")
    out = wizard("tournament --resume c --add fair")
    assert re.search(r"players=3 +bids=hidden\n.*\n(\S+-v1 .*\].*\]\n){3}", out)
    assert "With bids=hidden: " in text_of("c")
    assert Path("c/tables/conditions_margin.tex").exists()


def test_a_report_leads_with_its_answer_and_its_games_open(wizard, capsys):
    wizard(f"tournament rule zero random --play heuristic {TINY} --games 600 --no-duels --out t")
    text = text_of("t")
    assert re.match(r"\s*A tournament of 3\s+rule-v1 is best: .* has p < 0.001", text)
    assert "0.000" not in text
    assert "+heuristic" not in text
    assert "Margin: the score less" in text
    assert "too few for a ranking" in text
    game, command = re.search(
        r"(\d+)\s+\d\s+\d\s.*?wizard (replay t --game \1 --seat \d)", text, re.S
    ).groups()
    assert main(shlex.split(command)) == 0
    assert f"Game {game} " in capsys.readouterr().out


@pytest.mark.parametrize("rules", [Rules(schedule=(2, 3)), Rules(schedule=(2, 3), edition="30")])
def test_a_game_that_is_played_again_is_the_one_that_was_recorded(tmp_path, rules):
    entrants = ["random+heuristic", "Ours=heuristic", "random"]
    for out in ("kept", "not"):
        for games in (24, 60):
            options = {"games": games, "rules": rules, "out": tmp_path / out, "chunk": 16}
            results = tournament(entrants, records=out == "kept", **options)
    records = load_records(tmp_path / "kept")
    for game in (0, 23, 24, 59):
        assert results.record(game) == records[game] == Results(tmp_path / "kept").record(game)


def test_a_function_that_only_bid_is_not_needed_and_one_that_played_is_asked_for():
    def bot(turn):
        return turn.rng.choice(turn.legal)

    options = {"games": 8, "rules": Rules(schedule=(3,))}
    assert "bot+rule-v1" in tournament([bot, "zero"], play="rule", **options).record(3).names
    results = match(bot, "rule", **options)
    with pytest.raises(WizardError, match="bot cannot be loaded"):
        results.record(3)
    assert results.record(3, agents=[bot]).names[3] == "bot"


def test_benchmark_alone_shows_the_leaderboard(wizard):
    out = wizard("benchmark --suite v2")
    assert out.index("champion-v1") < out.index("heuristic-v1") < out.index("random-v1")
