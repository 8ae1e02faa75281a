import io
import json
import os
import re
import shutil
import sys
from itertools import count
from pathlib import Path

import pexpect
import pytest

from crowded_tables import GAMES, NAMES, crowded
from helpers import SAMPLES, position
from wizard_agents import folders
from wizard_cli.table import coach, server
from wizard_cli.table.session import GameSession, Manifest, Seat
from wizard_cli.table.terminal import TerminalTable
from wizard_env import Rules, Tables, WizardError, load_records
from wizard_env.text.phrases import Seats

PLAY = "play --opponents heuristic --seed 1 --out game"


class Player(io.StringIO):
    """Types `lines`, and then the first legal move for as many more turns as it is given."""

    def __init__(self, *lines, turns=0, afterwards=()):
        super().__init__()
        self.lines, self.turns = list(lines), turns
        self.afterwards, self.wants_review = list(afterwards), True

    def readline(self):
        if self.lines:
            return self.lines.pop(0) + "\n"
        if not self.turns:
            return ""
        self.turns -= 1
        game = load_records(next(Path().glob("**/record.jsonl")))[-1]
        legal = game.rules.vocabulary.legal_names(game.replay().mask()[0])
        if legal:
            return f"{legal[0]}\n"
        # It accepts a review, and gives its `afterwards` when it is asked to play again.
        if self.wants_review and coach.can_review(game.rules):
            self.wants_review = False
            return "y\n"
        return self.afterwards.pop(0) + "\n" if self.afterwards else ""


@pytest.fixture
def typing(monkeypatch):
    return lambda *lines, **turns: monkeypatch.setattr(sys, "stdin", Player(*lines, **turns))


def saved():
    return load_records("game")[0]


def sitting_at(tables, folder):
    """A session at these `tables`, in which the seat to act is the only person."""
    seats = [
        Seat(name=name, agent=None if seat == tables.seat[0] else "random", token="t")
        for seat, name in enumerate(NAMES[: tables.rules.players])
    ]
    session = GameSession(folder, Manifest(rules=tables.rules, seed="0", port=None, seats=seats))
    session.tables = tables
    return session


def test_a_whole_game_through_a_pseudo_terminal(tmp_path):
    flags = "--opponents rule --seed 1 --out game --pace 0 --schedule 1 2 3"
    command = ["-m", "wizard_cli", "play", *flags.split()]
    child = pexpect.spawn(sys.executable, command, cwd=tmp_path, encoding="utf-8", timeout=60)
    child.expect("> ")
    child.sendintr()
    child.expect(r"Go on with: wizard (.*)\r")
    command = ["-m", "wizard_cli", *child.match[1].split(), "--pace", "0"]
    assert child.wait() == 130

    env = os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""}
    child = pexpect.spawn(sys.executable, command, cwd=tmp_path, env=env, encoding="utf-8")
    child.delaybeforesend = None
    child.expect("> ")
    child.sendline("hint")
    child.expect("is the best move", timeout=120)
    child.expect("> ")
    child.sendline("0")
    while child.expect([r"Your turn to [^:]*: (.*)\r\n> ", r"\[y/N\] "], timeout=60) == 0:
        assert "\x1b[" in child.before
        child.sendline(re.sub(r"\x1b\[[\d;]*m", "", child.match[1]).split(",")[-1])
    child.sendline("n")
    child.expect("Play again")
    child.sendline("")
    child.expect("wizard replay")
    assert child.wait() == 0
    assert load_records(tmp_path / "game")[0].finished


@pytest.mark.parametrize(
    "flags",
    [
        "--edition 30 --ranks 2 --schedule 5",
        "--edition extreme --schedule 3",
        "--clairvoyance --schedule 1",
    ],
)
def test_piped_input_plays_any_rules_to_the_engines_scores(wizard, typing, flags):
    typing("hint", turns=99)
    out = wizard(f"{PLAY} --players 3 {flags}")
    assert saved().finished
    assert re.findall(r"Total(.*)", out)[-1].split() == list(map(str, saved().scores))
    assert re.search("is the best move|advises|Take ", out)
    assert (out.count("A cost is what") == 2) == ("--edition 30" not in flags)
    assert ("Your rating is" in out) == ("--edition 30" not in flags)


def test_a_mistyped_move_asks_again(wizard, typing):
    typing("bid 9", "[red]\x1b[2J", "", "sheet", "\ufeff 1 \r")
    out = wizard(f"{PLAY} --schedule 2")
    assert "'bid 9' is not legal now. Choose from: bid 0, bid 1, bid 2" in out
    assert out.count("is not a move") == 2
    assert "\x1b" not in out
    assert (0, "bid 1") in saved().moves


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_every_kind_of_decision_is_explained(rules, typing, capsys, tmp_path):
    for kind in GAMES[rules]:
        tables = crowded(rules)[kind][0]
        seat, view, session = int(tables.seat[0]), tables.view(), sitting_at(tables, tmp_path)
        typing()
        with pytest.raises(EOFError):
            TerminalTable(session, 0).play()
        out, guide = capsys.readouterr().out, rules.spec.guide
        _, ask, why = guide.explain(view, Seats(session.names, seat))
        assert f"Your turn to {ask}: " in out
        assert why in out
        notes = guide.card_notes(rules) | guide.changed_card_notes(view)
        held = rules.vocabulary.card_names(view.hand[0])
        assert all(notes[card] in out for card in held if len(card) > 3)


def test_seals_can_be_taken_back_until_the_turn_ends(wizard, typing):
    typing("undo", "red", "violet", "undo", "hint", "rules", "red", "done")
    out = wizard(f"{PLAY} --edition extreme --players 5 --schedule 2")
    assert [action for seat, action in saved().moves if seat == 0] == ["seal R", "seal R", "done"]
    assert "nothing that you can take back" in out
    assert re.search("^  (Put back a red seal|Take .* as well|Confirm what)", out, re.MULTILINE)
    assert "A white seal fits any trick." in out


def test_only_players_who_can_be_robbed_are_offered(wizard, typing):
    typing("blue", "from 3", "blue", "done")
    out = wizard("play --opponents heuristic --out game --edition extreme --schedule 15 --seed 3")
    assert "\nseal B from 3 is from heuristic 4\n" in out
    moves = [action for seat, action in saved().moves if seat == 0]
    assert moves == ["seal B", "seal B from 3", "seal B from 3", "done"]


def test_a_barred_bid_is_refused_with_its_reason(wizard, typing):
    rules = Rules(players=3, schedule=(1,), dealer_bid="no_even_sum", turned_wizard="no_trump")
    seed = next(seed for seed in count() if Tables(1, rules, seed).view().dealer[0] == 0)
    GameSession.new(Path(), rules, ["Ann"], ["zero"] * 2, seed).save()
    typing("1")
    out = wizard("play --resume .")
    assert out.count("As the dealer you may not bid 1") == 2


def test_the_last_trick_of_a_round_can_be_seen_in_the_next(wizard, typing):
    typing(turns=2)
    wizard(f"{PLAY} --schedule 1 2")
    typing("last")
    (line,) = re.findall("Last trick of round 1: .*", wizard("play --resume game"))
    assert re.findall(r": (\w+)(?:,| \(h|$)", line) == [a for _, a in saved().rounds[0].moves[-4:]]


def test_a_resumed_game_is_the_same_game(wizard, typing):
    typing(turns=3)
    assert "wizard play --resume game" in wizard(f"{PLAY} --schedule 1 3")
    typing(turns=3)
    wizard("play --resume game")
    resumed = saved()
    shutil.rmtree("game")
    typing(turns=6)
    wizard(f"{PLAY} --schedule 1 3")
    assert resumed == saved()
    assert resumed.finished


@pytest.mark.parametrize("sample", ["table-v1", "table-v2", "table-v3"])
def test_a_stored_game_opens(wizard, typing, sample):
    shutil.copytree(SAMPLES / sample, "game")
    typing(turns=3)
    before = load_records("game")
    assert "You are Ann" in wizard("play --resume game")
    *earlier, game = load_records("game")
    assert (earlier, game.finished) == (before[:-1], True)
    assert game.moves[: len(before[-1].moves)] == before[-1].moves


def test_games_follow_each_other_with_a_tally_and_at_other_levels(wizard, typing):
    typing(turns=99, afterwards=["y", "n", "level 6", "Level 4", "n", "1"])  # "n" is for reviews
    out = wizard("play --level 1 --seed 1 --out game --edition 20 --schedule 2 --names Ann")
    games = load_records("game")
    assert [game.note for game in games] == [f"The bots play at level {n}." for n in (1, 1, 4)]
    assert {(game.finished, game.names) for game in games} == {
        (True, ("Ann", "bot 2", "bot 3", "bot 4"))
    }
    assert len({game.rounds[0].deal for game in games}) == 3
    assert "no such level" in out
    wins = sum(game.scores[0] == max(game.scores) for game in games)
    points = sum(game.scores[0] for game in games)
    assert re.search(rf"Ann \(you\): {wins} wins?, {points} in", out.partition("After 3 games")[2])
    resume, replay = out.splitlines()[-2:]
    assert resume == "Play again with: wizard play --resume game"
    (command,) = re.findall("^Step through the game with: wizard (.*) --web$", replay)
    assert wizard(command).startswith("Game 3 of 3 at this table")


def test_a_typo_at_the_end_of_a_game_asks_again(wizard, typing, monkeypatch):
    monkeypatch.setattr(Player, "isatty", lambda _: True)
    typing(turns=2)
    wizard(f"{PLAY} --schedule 1")
    typing("yse", "n", "yy", "7", "y", "quit")
    out = wizard("play --resume game")
    assert (out.count("Review your"), out.count("Play again?")) == (2, 3)
    assert len(load_records("game")) == 2


def test_a_bot_with_a_memory_hears_each_game_end_and_begins_the_next_afresh(wizard, typing):
    Path("bot.py").write_text(
        "from wizard_agents import Player\n"
        "class Bot(Player):\n"
        "    def act(self, turn):\n"
        "        return turn.legal[0]\n"
        "    def round_over(self, turn):\n"
        "        self.rounds = getattr(self, 'rounds', 0) + 1\n"
        "        with open('log', 'a') as log:\n"
        "            print(self.rounds, file=log)\n"
    )
    typing(turns=99, afterwards=["y"])
    wizard("play --opponents bot.py:Bot --in-process --out game --edition 20 --schedule 1")
    assert Path("log").read_text().split() == ["1"] * 6


def test_only_ones_own_folder_is_served_beyond_loopback_without_consent(
    wizard, monkeypatch, typing
):
    hosts, listen = [], server.listen

    def on_loopback(host, port):
        hosts.append(host)
        return listen("127.0.0.1", 0)

    monkeypatch.setattr(server, "listen", on_loopback)
    monkeypatch.setattr(server, "serve", lambda *_: None)
    typing()
    wizard(f"{PLAY} --web --host 0.0.0.0")
    wizard("play --resume game")
    wizard("play --resume game --web")
    assert hosts == ["0.0.0.0"] * 2

    for folder in ("first", "second"):
        manifest = shutil.copytree("game", Path(folder)) / "table.json"
        manifest.write_text(
            re.sub(r'"token": "[^"]+"', f'"token": "{folder}"', manifest.read_text())
        )
        assert "a server on 0.0.0.0" in wizard(f"play --resume {folder} --web", 1)
    wizard("play --resume first --web --trust-code")
    wizard("play --resume second --web --host 127.0.0.1")
    wizard("play --resume second --web")
    assert hosts[2:] == ["0.0.0.0", "127.0.0.1", "127.0.0.1"]


def test_a_game_gets_a_secret_seed_and_a_folder_of_its_own(wizard, typing):
    typing()
    for _ in range(2):
        wizard("play --opponents random")
    seeds = {json.loads(path.read_text())["seed"] for path in Path("games").glob("*/table.json")}
    assert [len(seed) > 24 for seed in seeds] == [True, True]


@pytest.mark.parametrize(
    ("typed", "legal", "expected"),
    [
        ("Red 7", "R7|W", "R7"),
        ("wizard", "R7|W", "W"),
        ("1", "bid 0|bid 1|bid 10", "bid 1"),
        ("blue", "trump R|trump B", "trump B"),
        ("jester", "as W|as J", "as J"),
        ("up", "bid down|bid up", "bid up"),
        ("green from 2", "seal G from 1|seal G from 2", "seal G from 2"),
        ("Black Wizard", "done|black wizard", "black wizard"),
        ("no trump", "trump R|trump none", "trump none"),
        ("", "R7", "R7"),
        ("red seven", "R7|W", "R7"),
        ("from 3", "seal R|seal B from 1|seal B from 3", "seal B from 3"),
        ("blue", "seal R|seal B from 3", "seal B from 3"),
        ("black", "seal R|black wizard", "black wizard"),
    ],
)
def test_moves_are_read_as_people_type_them(typed, legal, expected):
    assert (
        Rules(edition="extreme" if "seal" in legal else "30").vocabulary.read_move(
            typed, legal.split("|")
        )
        == expected
    )


def test_a_short_name_that_fits_several_moves_lists_them():
    legal = ["done", "seal B from 1", "seal B from 3"]
    with pytest.raises(WizardError, match=r"several moves. Choose from: seal B from 1, .* 3$"):
        Rules(edition="extreme").vocabulary.read_move("blue", legal)


def test_a_refused_card_has_its_reason(typing, capsys, tmp_path):
    tables = position(["R1 B2", "R5 B3", "G3 G4"], "Y1", "bid 0, bid 0, bid 0, R1")
    session = sitting_at(tables, tmp_path)
    typing("b3", "g9", "last")
    with pytest.raises(EOFError):
        TerminalTable(session, 0).play()
    out = capsys.readouterr().out
    assert out.startswith("The base game, for 3 players. You are champion 2.")
    assert "'b3' is not legal now: you must follow red. Choose from: R5" in out
    assert "'g9' is not legal now: you don't hold it." in out
    assert "No trick has been played yet." in out


@pytest.mark.parametrize("typed", ["-1", "1.0", "1 0", "1+0", "1  0", "?"])
def test_a_doubtful_number_is_no_bid(typed):
    with pytest.raises(WizardError, match="Choose from"):
        Rules().vocabulary.read_move(typed, ["bid 0", "bid 1", "bid 10"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--people 2", "add --web"),
        ("--people 5 --web", "from 1 to 4"),
        ("--opponents rule random", "one agent or 3"),
        ("--opponents rule --edition 30", "base game only"),
        (f"--names {'n' * 25}", "1 to 24 printable"),
        ("--names Bo bo --web", "both be called 'bo'"),
        ("--names \u3164", "printable"),
        ("--level 6", "from 1 to 5"),
        ("--level 1 --opponents rule", "not both"),
        ("--level 1 --ranks 5", "the full deck"),
        ("--port 9000", "need --web"),
        ("--resume nowhere", "not a saved game"),
    ],
)
def test_bad_flags_leave_nothing_behind(wizard, flags, message):
    assert message in wizard(f"play {flags}", 1)
    assert not list(Path().iterdir())


def test_a_saved_game_is_guarded(wizard, typing):
    typing()
    wizard(PLAY)
    assert "not empty" in wizard(PLAY, 1)
    assert "edition=30 conflicts" in wizard("play --resume game --edition 30", 1)
    with folders.locked(Path("game")):
        assert "another process" in wizard("play --resume game", 1)
    manifest = Path("game/table.json")
    manifest.write_text(manifest.read_text().replace('"seed": "1"', '"seed": "2"'))
    assert "of another game" in wizard("play --resume game", 1)
    manifest.write_text(manifest.read_text().replace('"seats"', '"chairs"'))
    assert "damaged" in wizard("play --resume game", 1)
