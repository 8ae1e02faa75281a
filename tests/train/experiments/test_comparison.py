"""Comparisons of run folders whose evaluations are made up, so that the right answer is known."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from helpers import SAMPLES
from train.tiny_runs import tiny
from wizard_cli.reporting import training
from wizard_env import WizardError
from wizard_train import Run
from wizard_train.experiments import Comparison
from wizard_train.runs.folder import Template, create, log_metrics


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def unrendered(monkeypatch):
    monkeypatch.setattr("wizard_cli.reporting.page.render", lambda *_: b"<svg/>")  # It is slow.


def group(name, margins, opponent="rule", logged=2, **settings):
    for seed, margin in enumerate(margins):
        (folder := Path(name, f"seed-{seed}")).mkdir(parents=True)
        create(run := Run(folder), Template(tiny(seed=seed, updates=2, **settings), {}, {}))
        for update in range(1, 1 + (logged if seed == 0 else 2)):
            results = {f"{opponent}/margin": margin * update / 2, f"{opponent}/win_share": 0.5}
            spent = {"update": update, "decisions": 100 * update, "seconds": update}
            log_metrics(run, spent | results)
    return name


def test_a_clear_difference_is_claimed_with_the_seed_as_the_unit():
    both = Comparison(group("a", [1, 2, 3, 4, 10]), group("b", [21, 22, 23, 24, 25], discount=0.9))
    assert both.summary()[["seeds", "mean", "iqm"]].to_numpy().tolist() == [[5, 23, 23], [5, 4, 3]]
    assert both.differences().loc["b", "a"][["difference", "probability"]].tolist() == [19, 1]
    assert both.curves().query("group == 'a'")["mean"].tolist() == [2, 4]
    assert list(both.settings()) == ["discount"]
    assert both.verdict()[0].startswith("b is better than a: against rule")
    assert both.warnings == []


@pytest.mark.parametrize(
    ("a", "b", "sentence"),
    [
        ([1, 5, 9, 3, 7], [2, 6, 10, 4, 8], "b and a cannot be told apart"),
        ([1, 2], [101, 102], "Too few seeds to claim anything"),
    ],
)
def test_nothing_is_claimed_without_evidence(a, b, sentence):
    verdict = " ".join(Comparison(group("a", a), group("b", b)).verdict())
    assert sentence in verdict
    assert "better than" not in verdict


@pytest.mark.parametrize(
    ("other", "warning", "tested"),
    [
        ({"rules": {"players": 3}}, "different rules", False),
        ({"opponent": "random"}, "evaluated against different opponents", False),
        ({"opponents": {"rule": 1}}, "trained against different opponents", True),
        ({"logged": 1}, "unfinished, at update 1 of 2, and does not count", True),
    ],
)
def test_unlike_groups_are_not_compared_in_silence(other, warning, tested):
    both = Comparison(group("a", [1, 2, 3, 4]), group("b", [11, 12, 13, 14], **other))
    assert warning in " ".join(both.warnings)
    assert ("better than" in " ".join(both.verdict())) == tested


def test_single_runs_of_one_method_form_a_group_and_a_seed_counts_once():
    group("a", [1, 2, 3])
    assert Comparison("a/seed-0", "a/seed-1", "a/seed-2").summary()["seeds"].tolist() == [3]
    merged = Comparison("A=a", f"A={group('b', [5])}")
    assert merged.summary()["seeds"].tolist() == [3]
    assert "a seed counts once" in merged.warnings[0]
    with pytest.raises(WizardError, match="no such folder"):
        Comparison("a", "c")


def test_a_folder_of_runs_stands_for_its_sweeps_and_seeds_too_and_names_the_rest():
    group("runs/seeds", [1, 2, 3])
    shutil.move(f"{group('x', [5])}/seed-0", "runs/seed-test")
    shutil.copytree(SAMPLES / "sweep-v1", "runs/grid")
    shutil.copytree(SAMPLES / "results-v1", "runs/match")
    every = Comparison("runs")
    groups = ["grid: ppo.clip=0.1", "grid: ppo.clip=0.3", "seed-test", "seeds"]
    assert sorted(every.settings().index) == groups
    assert f"{Path('runs/match')} is left out" in " ".join(every.warnings)


def test_one_seed_each_gives_no_probability_of_improvement():
    both = Comparison(group("a", [1]), group("b", [2]))
    assert both.differences()["probability"].isna().all()
    assert "%" not in training.group_differences(both).cells.to_csv()


def test_the_interquartile_mean_leads_and_columns_name_their_measure():
    steady, failing = group("steady", [7, 8, 9, 10, 11]), group("failing", [-90, 20, 21, 22, 23])
    assert (
        "interquartile mean margin a game of failing against rule is +21.0 ["
        in (Comparison(failing).verdict()[0])
    )
    cells = training.groups(Comparison(steady, failing)).cells
    assert list(cells.columns[2:4]) == ["Interquartile mean margin a game", "Mean margin a game"]
    assert list(cells["Group"]) == ["failing", "steady"]
    assert Comparison(failing).plot_curves().axes[0].get_lines()[0].get_ydata()[-1] == 21


def test_the_report_has_every_figure_for_a_paper_with_its_data(wizard):
    wizard(f"report <b>$x$={group('a', [1, 2, 4])} @SUM={group('b', [5, 7, 8])} --out paper")
    page = Path("paper/report.html").read_text()
    assert "<b>$x$" not in page
    assert 'class="failure"' not in page
    for name in ("curves", "performance", "improvement"):
        path = Path("paper/figures", name)
        assert re.search(r"<text[^>]*>&lt;b&gt;\$x\$", path.with_suffix(".svg").read_text())
        assert 'width="342pt"' in path.with_suffix(".svg").read_text()  # a line has 345
        assert b"/FontFile2" in path.with_suffix(".pdf").read_bytes()
        assert "'@SUM" in pd.read_csv(path.with_suffix(".csv")).to_numpy()


def test_contests_are_set_side_by_side_with_a_warning(wizard, unrendered):
    wizard("match rule random --games 8 --schedule 2 --out a")
    wizard("match rule heuristic --games 8 --schedule 2 --out b")
    wizard("report a b")
    assert "The opponents differ" in Path("report/report.html").read_text()
    assert set(pd.read_csv("report/figures/contests.csv")["contest"]) == {"a", "b"}
    assert "This copy covers a, b as of then" in Path("report/report.html").read_text()
    for suffix in ("csv", "md", "tex"):
        table = Path(f"report/tables/contests.{suffix}").read_text()
        for words in ("The opponents differ", "b: The standings rest on only 2 deals", "4 players"):
            assert words in table
    assert "cannot be set beside" in wizard(f"report a {group('runs', [1])}", 1)


def test_exported_tables_keep_the_warnings_of_their_page(wizard, unrendered):
    group("runs/a", [0, 1, 2, 3, 4, 10], logged=1)
    group("runs/b", [5])
    wizard("report runs --out runs")
    assert "This copy covers runs/a, runs/b as of then" in Path("runs/report.html").read_text()
    tables = list(Path("runs/tables").iterdir())
    assert len(tables) >= 12
    for table in tables:
        assert "runs/a/seed-0 is unfinished, at update 1 of 2" in table.read_text()
        assert "Too few seeds" in table.read_text()
    opponents = pd.read_csv("runs/tables/group_opponents.csv", index_col="group")
    assert opponents.loc["a", ["iqm_margin", "margin"]].tolist() == [3, 4]
    assert "Where runs can fail" in Path("runs/tables/group_opponents.md").read_text()
