"""Memory is for `Player`s, and cannot pass for skill."""

import gc
import io
import sys
from pathlib import Path
from typing import ClassVar

import gymnasium
import numpy as np
import pytest

import wizard_env
from helpers import ACTIONS, ROOT, SHORT
from wizard_agents import Player, advice, load, policy
from wizard_agents.arena import match, tournament
from wizard_cli.reporting.contests import standings
from wizard_env import Rules, WizardError

FIVE = Rules(schedule=(5,))
HERE = {"in_process": True}  # so that the test can read what the bot has noted
EDITIONS = [Rules.from_dict({"edition": name}) for name in ("base", "30", "extreme")]


def honest(turn):
    return turn.rng.choice(turn.legal)


def peeks_across_tables(view, noise):
    last = view.legal.shape[1] - 1 - view.legal[:, ::-1].argmax(1)
    return last if len(view) > 16 else view.legal.argmax(1)


def counts_calls(turn, calls=[]):  # noqa: B006
    calls.append(None)
    return turn.legal[len(calls) % len(turn.legal)]


@pytest.mark.parametrize("bot", [honest, peeks_across_tables, counts_calls])
def test_the_spot_check_tells_the_bots_that_keep_something(bot):
    results = match(bot, "rule", rules=FIVE, games=400, in_process=bot is not counts_calls)
    counts = results.answers().loc[bot.__name__]
    assert counts["rechecked"] >= 24
    assert (counts["differed"] > 0) == ("answers" in results.summary()) == (bot is not honest)


@pytest.mark.parametrize("bot", [honest, counts_calls])
def test_the_spot_check_covers_answers_to_a_second_try(bot):
    def stammers(turn):
        return bot(turn) if turn.rejection else "hmm"

    counts = (
        match(stammers, "rule", rules=FIVE, games=40, illegal="retry", **HERE).answers().iloc[0]
    )
    assert counts["rechecked"] >= 24
    assert (counts["differed"] > 0) == (bot is not honest)


def test_a_bot_that_was_not_spot_checked_is_not_shown_as_passed():
    table = standings(tournament([counts_calls, honest, Diarist], rules=FIVE, games=40, **HERE))
    failed = table.numbers.set_index("entrant")["differed"]
    assert failed["counts_calls"] > failed["honest"] == 0
    assert np.isnan(failed["Diarist"])


def test_a_failed_spot_check_is_in_the_report(write, wizard, quick_reports):
    write("bot.py", "import random\ndef bot(turn): return random.choice(turn.legal)")
    out = wizard(
        "tournament bot.py:bot rule --games 40 --schedule 5 --regret-bids 0 --out out --in-process"
    )
    for text in (out, Path("out/report.html").read_text()):
        assert all(words in text for words in ("failed the spot check", "Player", "in our process"))


class Diarist(Player):
    made: ClassVar = []

    def __init__(self):
        self.seats, self.rounds = set(), []
        self.made.append(self)

    def act(self, turn):
        self.seats.add(turn.seat)
        assert turn.sheet == self.rounds
        return turn.legal[0]

    def round_over(self, turn):
        assert turn.legal == []
        assert turn.sheet[-1]["tricks"] == turn.tricks
        self.rounds.append(turn.sheet[-1])


@pytest.fixture
def diaries():
    Diarist.made.clear()
    return lambda: [one for one in Diarist.made if one.seats]


@pytest.mark.parametrize("rules", EDITIONS, ids=str)
def test_each_seat_of_each_game_has_a_player_that_hears_every_round(rules, diaries):
    rows = match("random", Diarist, rules=rules, games=4, **HERE).rows()
    seats = rows[rows["entrant"] == "Diarist"].groupby(["game", "seat"])["points"].agg(list)
    heard = [
        (seat, [line["points"][seat] for line in one.rounds])
        for one in diaries()
        for seat in one.seats
    ]
    assert sorted(heard) == sorted((seat, points) for (_, seat), points in seats.items())


def test_players_are_dropped_when_their_games_end():
    alive = []

    class Plain(Player):
        def act(self, turn):
            return turn.legal[0]

    def count(*_):
        alive.append(sum(type(it) is Plain for it in gc.get_objects()))

    match(Plain, "rule", rules=FIVE, games=48, chunk=16, progress=count, **HERE)
    assert len(alive) == 4
    assert max(alive) <= 2  # those that were made to check the class


def test_a_player_follows_a_pettingzoo_game(diaries):
    env = wizard_env.env(schedule=SHORT.schedule)
    choose = policy(Diarist, env)
    for seed in range(2):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            env.step(choose(env.last()[0]))
    assert [(len(one.seats), len(one.rounds)) for one in diaries()] == [(1, 3)] * 8


def test_a_player_is_an_opponent_in_gymnasium(diaries):
    env = gymnasium.make("Wizard-v0", opponents=load(Diarist, **HERE), schedule=SHORT.schedule)
    env.reset(seed=0)
    while not env.step(int(np.argmax(env.unwrapped.action_masks())))[2]:
        pass
    assert [len(one.rounds) for one in diaries()] == [3] * 3


def test_players_sit_at_the_play_table(write, wizard, monkeypatch):
    write(
        "bot.py",
        """
        import os, wizard_agents
        class Bot(wizard_agents.Player):
            def act(self, turn):
                return turn.legal[0]
            def round_over(self, turn):
                print(turn.round, turn.seat, file=open(f"{os.getpid()}.heard", "a"))
        """,
    )
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(["0", *ACTIONS] * 9)))
    assert "Mine" in wizard("play --opponents Mine=bot.py:Bot --players 3 --schedule 1 1 --seed 1")
    heard = sorted(path.read_text() for path in Path().glob("*.heard"))
    assert heard == ["1 1\n2 1\n", "1 2\n2 2\n"]


def test_a_player_is_refused_as_the_agent_of_a_search():
    with pytest.raises(WizardError, match="Diarist keeps a memory"):
        advice.advise(advice.position("R13 B2", trump="R"), agent=Diarist)


def test_the_modeller_gains_from_its_memory_against_overbidders():
    spec = f"{ROOT}/examples/bots/modeller.py:Modeller"
    margins = [
        match(spec + settings, "naive(shift=1)", games=64, in_process=True).summary()["margin"]
        for settings in ("", "(weight=0)")
    ]
    assert margins[0]["mean"] > margins[1]["mean"] + 10


def test_sealed_entrants_who_never_share_a_deal_are_still_compared():
    entrants = ["random", "rule", "heuristic", "zero", "fair"]
    results = tournament(entrants, rules=FIVE, games=400, sealed=True)
    assert results.differences().loc[("heuristic-v1", "random-v1"), "significant"]
