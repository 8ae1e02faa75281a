"""Every figure is also a PDF and an SVG with real text, beside its data."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from helpers import SAMPLES
from wizard_agents import arena, load
from wizard_env import Rules


def words_in(svg):
    return {node.text for node in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")}


def test_a_contests_figures_keep_names_as_text_and_hold_the_tables_numbers(wizard):
    agent = load("rule")
    agent.name = "=$a$ <b>\a"
    results = arena.match(agent, "random", games=24, rules=Rules(schedule=(1, 2)), out="m")
    wizard("report m --regret-bids 0")
    for name in ("standings", "accuracy", "bias"):
        assert {"=$a$ <b>\\x07", "random-v1"} <= words_in(f"m/figures/{name}.svg")
        pdf = Path(f"m/figures/{name}.pdf").read_bytes()
        assert b"/CIDFontType2" in pdf  # an embedded TrueType font
        assert b"/Type3" not in pdf
        assert "'=$a$ <b>\\x07" in set(pd.read_csv(f"m/figures/{name}.csv")["entrant"])

    drawn = pd.read_csv("m/figures/standings.csv")
    assert list(drawn["margin_low"]) == pytest.approx(list(results.standings()["margin_low"]))
    drawn = pd.read_csv("m/figures/bias.csv").query("x_axis == 'position'")
    assert sorted(drawn["y"]) == pytest.approx(sorted(results.bidding("position")["bias"]))


def test_a_runs_curves_come_with_the_logged_points_and_leave_other_figures(wizard):
    shutil.copytree(SAMPLES / "run-v1", "run")
    Path("run/figures").mkdir()
    for name in ("bias.pdf", "mine.pdf"):
        Path("run/figures", name).write_text("old")
    wizard("report run")
    names = {path.name for path in Path("run/figures").iterdir()}
    assert names == {"learning.svg", "learning.pdf", "learning.csv", "bias.pdf", "mine.pdf"}
    assert "against random" in words_in("run/figures/learning.svg")
    drawn = pd.read_csv("run/figures/learning.csv").set_index("measure")
    margin = drawn.loc["margin", ["decisions", "mean", "low", "high"]]
    assert list(margin) == pytest.approx([153, 23.333, -82.552, 129.218], abs=1e-3)
    assert list(drawn.loc["points", "decisions"]) == [75, 153]
