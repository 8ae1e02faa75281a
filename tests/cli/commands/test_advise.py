import re
from pathlib import Path

import pandas as pd
import pytest

import helpers
from wizard_agents import advice
from wizard_cli.reporting.decisions import recommendation
from wizard_env import Rules, Tables, record, save_records
from wizard_env.names.notation import Notation

QUICK = "--agent rule --worlds 4"


@pytest.mark.parametrize(
    "scores", ["--scores -10,20,0", "--scores=-10 +20 0", "--scores \u221210 20 0"]
)
def test_a_typed_position_gets_the_advice_of_its_record(wizard, scores):
    moves = "bid 1, bid 0, bid 2, G3, G9, W, Y5"
    table = helpers.position(["G3 R13 B2", "G9 Y1 Y2", "W Y5 J"], "R4", moves, scores=[-10, 20, 0])
    save_records(record(table), "game.jsonl")
    position = "--hand R13 B2 --turned R4 --bids 1,0,2 --plays G3 G9 W / Y5 --players 3"
    out = wizard(f"advise {position} {scores} {QUICK}")
    assert "Trick: 2:Y5" in out
    assert out == wizard(f"advise --record game.jsonl {QUICK}")


def test_american_names_are_answered_in_kind(wizard):
    table = helpers.position(["G3 R1", "R13 B2", "W J"], "B4", "bid 1, bid 0, bid 2, G3")
    save_records(record(table), path := Path("game.jsonl"))
    path.write_text(Notation.LETTERS.write(path.read_text()))
    out = wizard(f"advise --hand ah 3s --turned 5s --bids 1,0,2 --plays 4c --players 3 {QUICK}")
    assert "Turned: 5S. Trump: spades." in out
    assert re.search(r"Recommended: (AH|3S)", out)
    assert not re.search(r"\b[RYGB]\d", out)
    assert out == wizard(f"advise --record game.jsonl {QUICK}")


def test_german_names_get_the_same_advice(wizard):
    german = wizard(f"advise --hand gelb 3, Narr, Z --trump rot {QUICK}")
    assert german == wizard(f"advise --hand Y3 J W --trump R {QUICK}")


def test_secret_bids_and_a_forced_card(wizard):
    position = "--hand G1 B2 --trump R --bids ?,1,?,? --plays G3 --bids delayed"
    assert "Recommended: G1, the only legal move." in wizard(f"advise {position} {QUICK}")


def test_a_bid_under_clairvoyance(wizard):
    out = wizard(f"advise --clairvoyance --shown W R3 G2 --turned R1 --bids 1 {QUICK}")
    assert "Seat 1 to bid" in out
    assert "Recommended: bid 0" in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--hand R1 --trump R --scores 10,ten,0,0", "a score is a whole number, not 'ten'"),
        ("--hand R1 --trump R --plays G1 --plays G2", "give --plays once"),
        (
            "--hand R1 --trump R --edition 30",
            "a typed position, unlike a --record, is for the base",
        ),
        ("--record game.jsonl --plays G1", "--plays cannot change what a record says"),
    ],
)
def test_bad_flags(wizard, flags, message):
    assert message in wizard(f"advise {flags}", 1)


def test_a_turned_card_that_was_not_given_is_not_shown(wizard):
    out = wizard(f"advise --hand AS 10h --trump spades --bids 1 {QUICK}")
    assert "Turned: not given. Trump: spades." in out
    assert re.findall(r"(?m)^ +(\d) .*\(you\)$", out) == ["1"]


def test_advice_shows_the_cards_that_matter_as_they_were_typed(wizard):
    out = wizard(f"advise --hand AS 10h --turned 4S --bids 2,0 {QUICK}")
    rows = re.findall(r"^ *(\S+(?: \S+)?) +(\d+)((?: +\d\.\d\d){3}) +([\d.]+) *$", out, re.M)
    places = {
        label: (int(n), [*map(float, held.split()), float(rest)]) for label, n, held, rest in rows
    }
    assert list(places) == ["Wizards", "Jesters", "KS", "QS", "JS", "All trumps", "Above 10H"]
    assert all(sum(where) == pytest.approx(n, abs=0.03) for n, where in places.values())
    assert places["Wizards"][1][0] > 3 * places["Wizards"][1][1]  # Seat 0 bid 2, and seat 1 bid 0.
    counted = wizard(f"advise --hand AS 10h --turned 4S --bids 2,0 --belief-model counting {QUICK}")
    assert re.search(r"Wizards +4 +0.14 +0.14 +0.14 ", counted)
    assert "belief model" in wizard("advise --hand AS --turned 4S --belief-model guess", 1)


@pytest.mark.parametrize(
    ("hint", "favoured", "recommended", "why"),
    [
        ("W", None, "W", "the judge's best, as in a hint;"),
        ("W", "J", "W", "The rollouts favour J by .*, but"),
        ("W", "J", "J", "A hint names the judge's best, W, but"),
        (None, "J", "J", "a hint at the table may differ"),
    ],
)
def test_a_recommendation_says_why_a_hint_would_differ(hint, favoured, recommended, why):
    leads = {"lead": [0, 3], "lead_low": [0, 1], "lead_high": [0, 5]}
    table = pd.DataFrame(leads, ["W", "J"])
    table.attrs = {"agent": "a", "own": "W", "hint": hint, "favoured": favoured}
    table.attrs["recommended"] = recommended
    assert re.match(f"Recommended: {recommended}, .*{why}", recommendation(table))
    assert "+3.0 [+1.0, +5.0]" in recommendation(table)


def test_advice_shows_the_gain_that_decides(wizard):
    table = advice.advise(advice.position("W R13 B2", trump="R"), worlds=8)
    out = wizard("advise --hand W R13 B2 --trump R --worlds 8")
    assert f"Gain on {table.attrs['hint']}" in out
    for action, it in table.iterrows():
        lead = f"{it.lead:+z.1f} [{it.lead_low:+z.1f}, {it.lead_high:+z.1f}]"
        assert re.search(rf"(?m)^{action} .* {re.escape(lead)} +{it.cost:.1f}$", out)


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        (f"--agent {helpers.SAMPLES}/judge-v1", "sizes up to 3, and this schedule goes up to 15"),
        ("--agent rule", "only a trained agent"),
        ("--opponents rule", "its agent plays in every seat"),
    ],
)
def test_advice_says_why_it_has_no_costs(wizard, flags, why):
    out = wizard(f"advise --hand R1 --trump R --worlds 2 {flags}")
    assert re.search(f"There are no judge's costs.*{why}", out)


@pytest.mark.parametrize("edition", ["30", "extreme"])
def test_an_editions_record_gets_the_judges_costs(wizard, edition):
    (game,) = record(helpers.finish(Tables(1, Rules(edition=edition, schedule=(3,)))))
    save_records([game], "game.jsonl")
    for it in advice.regret(game, seat=1).drop_duplicates("decision").itertuples():
        out = wizard(f"advise --record game.jsonl --round 1 --seat 1 --decision {it.decision}")
        assert re.search(rf"(?m)^{re.escape(it.action)} +{it.regret:.1f}$", out) or (
            "the only legal move" in out  # A forced step of the same decision came first.
        )
    moment = "advise --record game.jsonl --round 1 --seat 1"
    assert "the judge's best" in wizard(moment)
    assert re.search("there it has .*bid, ", wizard(f"{moment} --decision 9", 1))
    assert "--belief-model is for rollouts" in wizard(f"{moment} --belief-model counting", 1)
    assert "has no judge" in wizard(f"{moment} --agent heuristic", 1)
