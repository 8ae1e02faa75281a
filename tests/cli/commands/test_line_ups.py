"""A match with an agent for each seat."""

from pathlib import Path

import pytest

from helpers import SHORT
from wizard_agents.arena import Results, match

LINE_UP = "match rule zero fair zero --schedule 1 3 4"


def test_a_line_up_sits_clockwise_in_every_rotation():
    results = match("rule", ["zero", "fair", "zero"], rules=SHORT, games=24, chunk=8)
    names = ["rule-v1", "zero-v1", "fair-v1", "zero-v1 #2"]
    for game, seats in results.rows().query("round == 1").groupby("game"):
        assert [seats["entrant"].iloc[(game + place) % 4] for place in range(4)] == names
        assert set(seats["deal"]) == {game // 4}
    assert results.record(5).names == (names[-1], *names[:-1])
    alike = match("rule", ["zero"] * 3, rules=SHORT, games=24).summary()
    assert alike == match("rule", "zero", rules=SHORT, games=24).summary()


def test_a_line_up_is_stored_grown_and_reported(wizard, quick_reports):
    title = "rule-v1 alone against zero-v1, fair-v1 and zero-v1 #2, clockwise"
    assert title in wizard(f"{LINE_UP} --games 8 --out out")
    wizard("tournament --resume out --games 16 --regret-bids 0")
    whole = match("rule", ["zero", "fair", "zero"], rules=SHORT, games=16)
    assert Results("out").rows().equals(whole.rows())
    assert all(it in Path("out/report.html").read_text() for it in (title, "same neighbours"))
    assert "entrants" in wizard("match rule fair zero zero --schedule 1 3 4 --out out", status=1)
    assert "nobody can join" in wizard("tournament --resume out --add naive", status=1)
    assert title in wizard(f"{LINE_UP} --games 4 --vary bids=open,hidden")


@pytest.mark.parametrize("flags", ["--players 5", "--vary players=4,5"])
def test_a_line_up_must_fit_the_table(wizard, flags):
    error = wizard(f"{LINE_UP} {flags} --out out", status=1)
    assert "4 agents does not fit a table of 5" in error
    assert not Path("out").exists()
