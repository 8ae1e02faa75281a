"""Tables, plots and exports: what they rest on, odd data, and parts that fail."""

import html
import json
import shlex
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from helpers import SAMPLES, python
from wizard_agents import advice, arena, report_files
from wizard_agents.arena import Results, suite
from wizard_agents.arena.chunks import ROLES, TRUMPS
from wizard_agents.arena.schedule import Schedule
from wizard_cli import main
from wizard_cli.commands.report import write_report
from wizard_cli.reporting import contests, decisions, pages
from wizard_cli.reporting.latex import latex
from wizard_cli.reporting.page import TABLE_FORMATS
from wizard_cli.reporting.tables import Sample
from wizard_cli.reporting.terminal import command_line
from wizard_cli.table import coach
from wizard_env import Rules, Tables, load_records, record
from wizard_train.figures import render

SMALL = "heuristic rule --games 24 --schedule 1 --out t"
CONTEST_TABLES = {
    *("standings", "pairings", "differences", "head_to_head_margin", "head_to_head_win_share"),
    *("bidding", "bidding_by_hand_size", "bidding_by_position", "bidding_by_trump"),
    *("bidding_by_bid", "regret", "worst"),
}


def made_up(folder, entrants, games, players=4, match=False, kept=(0, 1), luck=3, seed=0):
    """A results folder of one-card games, with the real schedule but made-up outcomes.

    `kept` is the stretch of the schedule that was saved. Without `luck`, all seats tie.
    """
    schedule, rng = Schedule(entrants, players, games, seed, match), np.random.default_rng(seed)
    start = min(int(kept[0] * len(schedule)), len(schedule) - 1)
    sittings = schedule.lineups(start, max(int(kept[1] * len(schedule)), start + 1))
    deals, lineups, duels = (column.repeat(players, axis=0) for column in sittings)
    game = start * players + np.arange(len(deals))
    places = (np.arange(players) - game[:, None]) % players
    seats, duels = np.take_along_axis(lineups, places, 1), duels[:, None]
    bids, tricks = rng.integers(2, size=(2, *seats.shape)) * (rng.random(seats.shape) < luck / 3)
    names = [f"bid{number // 2}+play{number % 2}" for number in range(entrants)]

    def named(codes, categories):
        return pd.Categorical.from_codes(np.ravel(codes), categories)

    rival = np.where(places == 0, lineups[:, 1:2], lineups[:, :1])
    rows = {
        "game": game.repeat(players),
        "deal": deals.repeat(players),
        "round": 1,
        "seat": np.tile(np.arange(players), len(game)),
        "entrant": named(seats, names),
        "bidder": named(seats // 2, [f"bid{number}" for number in range(entrants)]),
        "player": named(seats % 2, ["play0", "play1"]),
        "role": named(np.where(duels, np.where(places == 0, 1, 2), 0), ROLES),
        "rival": named(np.where(duels, rival, -1), names),
        "hand_size": 1,
        "position": places.ravel() + 1,
        "trump": named(deals.repeat(players) % len(TRUMPS), TRUMPS),
        "bid": bids.ravel(),
        "tricks": tricks.ravel(),
        "points": np.where(bids == tricks, 20 + 10 * bids, -10).ravel(),
    }
    manifest = json.loads((SAMPLES / "results-v1/results.json").read_text()) | {
        "kind": "match" if match else "tournament",
        "entrants": names,
        "rules": Rules(players=players, schedule=(1,)).to_dict(),
        "games": len(schedule) * players,
        "games_asked": games,
    }
    Path(folder, "rows").mkdir(parents=True)
    Path(folder, "results.json").write_text(json.dumps(manifest))
    pd.DataFrame(rows).to_parquet(Path(folder, "rows/part-0000000.parquet"))
    return Results(folder)


def page_of(folder):
    return html.unescape(Path(folder, "report.html").read_text(encoding="utf-8"))


def exported(folder):
    return {path.name for path in Path(folder, "tables").iterdir()}


def assert_states(folder, name, games, deals):
    sentence = str(Sample(games, deals))
    table = pd.read_csv(f"{folder}/tables/{name}.csv")
    assert set(zip(table["sample_games"], table["sample_deals"], strict=True)) == {(games, deals)}
    assert sentence in Path(f"{folder}/tables/{name}.md").read_text()
    assert sentence in Path(f"{folder}/tables/{name}.tex").read_text().split("\n", 1)[1]
    (note,) = [line for line in page_of(folder).split("\n") if f"tables/{name}.csv" in line]
    assert sentence in note


def test_every_table_states_its_own_sample(wizard):
    lab = "zero fair --play rule --play random --schedule 2 --regret-bids 12"
    out = wizard(f"tournament {lab} --players 5 --games 210 --out t")
    rows = Results("t").rows()
    mixed, duels = rows[rows["role"] == "mixed"], rows[rows["role"] != "mixed"]
    assert [part["game"].nunique() for part in (rows, mixed, duels)] == [210, 100, 110]
    assert "From 100 games on 5 deals." in out
    assert "From 110 games on 2 deals." in out
    assert "210 games" not in out + Path("t/tables/standings.md").read_text()

    judged = advice.bid_regret(Results("t"), bids=3)
    assert {Path(name).stem for name in exported("t")} == CONTEST_TABLES
    for name in CONTEST_TABLES:
        source = judged if name in ("regret", "worst") else duels if "head" in name else mixed
        assert_states("t", name, source["game"].nunique(), source["deal"].nunique())


def test_a_terminals_tables_load_no_matplotlib():
    code = "import sys\nfrom wizard_cli.reporting import decisions, training\n"
    code += "import wizard_cli.commands.report\nprint({'matplotlib', 'torch'} & sys.modules.keys())"
    assert python("-c", code) == "set()\n"


def test_seats_are_not_counted_as_games(tmp_path):
    results = made_up(tmp_path, 2, 200)
    assert list(results.standings()["games"]) == [200, 200]
    assert results.standings().attrs == {"games": 100, "deals": 25}
    assert contests.standings(results).note.startswith("From 100 games on 25 deals.")


def test_the_benchmark_states_its_sample(wizard, monkeypatch):
    monkeypatch.setattr(suite, "GAMES", 12)
    monkeypatch.setattr(suite, "MATCHES", [("random", 6), ("rule", 6), ("rule", 4)])
    assert "From 36 games on 5 deals." in wizard("benchmark rule")


def assert_sound(output):
    assert not {"nan", "inf", "-0.0", "None"} & {
        word.strip("[],+%") for cell in output.cells.to_numpy().ravel() for word in cell.split()
    }
    assert len(output.csv().splitlines()) == len(output.numbers) + 1
    assert str(output.sample) in output.markdown()
    assert str(output.sample) in latex(output)


@st.composite
def odd_contests(draw):
    match = draw(st.booleans())
    return {
        "entrants": 2 if match else draw(st.integers(2, 7)),
        "games": draw(st.sampled_from([1, 8, 30, 150])),
        "players": draw(st.integers(3, 6)),
        "match": match,
        "kept": sorted(draw(st.tuples(*[st.sampled_from([0, 0.1, 0.4, 0.6, 1])] * 2))),
        "luck": draw(st.sampled_from([0, 0.1, 3])),
        "seed": draw(st.integers(0, 9)),
    }


@settings(max_examples=5, deadline=None, derandomize=True, database=None)
@given(odd_contests())
@example({"entrants": 4, "games": 100, "kept": (0.6, 1)})  # only duels
@example({"entrants": 4, "games": 100, "kept": (0, 0.4), "luck": 0})  # only mixed tables, all tied
@example({"entrants": 7, "games": 150, "kept": (0, 0)})  # one table, without three entrants
def test_every_table_holds_on_empty_single_and_tied_data(contest):
    with tempfile.TemporaryDirectory() as folder:
        results = made_up(folder, **contest)
        rows = results.rows()
        duels = rows[rows["role"] != "mixed"]
        ranked = rows if contest.get("match") else rows[rows["role"] == "mixed"]
        present = ranked.groupby("deal")["entrant"].transform("nunique")
        paired = ranked[present == ranked["entrant"].nunique()]
        splits = [contests.bidding(results, by) for by in ("", "trump", "bid")]
        tables = [
            (ranked, [contests.standings(results), *contests.pairings(results), *splits]),
            (duels, contests.head_to_head(results)),
            (paired, [contests.differences(results)]),
        ]
        for source, made in tables:
            for output in made:
                assert output.sample == (source["game"].nunique(), source["deal"].nunique())
                assert_sound(output)
        for output in tables[1][1]:
            assert (output.cells.to_numpy()[:, 1:] != "-").sum() == len(output.numbers)
        assert set(results.ratings().index) == set(ranked["entrant"])
        assert "nan" not in contests.answer(results)
        verdict = " ".join(contests.verdict(results))
        assert verdict
        assert "lead of -" not in verdict


@pytest.mark.parametrize(
    "contest",
    [
        {"entrants": 4, "games": 100, "kept": (0.6, 1)},
        {"entrants": 7, "games": 150, "kept": (0, 0), "luck": 0},
        {"entrants": 2, "games": 1, "match": True},
    ],
)
def test_every_plot_is_made_of_empty_single_and_tied_data(contest):
    with tempfile.TemporaryDirectory() as folder:
        results = made_up(folder, **contest)
        write_report(Path(folder), regret_bids=0)
        page, empty = page_of(folder), results.standings().empty
        assert "Could not make" not in page
        assert page.count("<img") == (0 if empty else 3)
        assert (contests.NO_MIXED_TABLES in page) == empty


def test_the_plots_take_tables_without_rows(tmp_path):
    results = made_up(tmp_path, 4, 100, kept=(0.6, 1))
    tables = {by: contests.bidding(results, by).numbers for by in ("hand_size", "bid")}
    drawn = (
        pages.plot_standings("standings", results.standings(), {}),
        pages.plot_accuracy(tables, {}),
        pages.plot_bias(tables, {}),
    )
    assert all(b"<svg" in render(plot.figure, "svg") and plot.data.empty for plot in drawn)


def test_sixty_nearly_equal_entrants(tmp_path):
    results = made_up(tmp_path, 60, 1440, luck=0.1)
    table = results.differences()
    tied = table["difference"].abs() < 1e-6
    assert 0 < tied.sum() < len(table) == 1770
    assert (table["difference"][tied] == 0).all()
    assert table["games_needed"].isna().equals(tied | table["significant"])
    assert len(contests.verdict(results)) < 15


def test_games_to_settle_count_the_duels_that_are_still_to_come(tmp_path):
    whole = made_up(tmp_path, 2, 200)
    needed = whole.differences()["games_needed"].item()
    whole.rows().query("role == 'mixed'").to_parquet(tmp_path / "rows/part-0000000.parquet")
    assert Results(tmp_path).differences()["games_needed"].item() == needed


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([-2.0, 0.0, 1e-16, 5.0]), max_size=5))
@example([])
def test_the_regret_tables_hold_on_empty_single_and_tied_data(regrets):
    numbers, regrets = np.arange(len(regrets)), np.array(regrets)
    table = pd.DataFrame(
        {"game": numbers, "deal": numbers // 2, "seat": numbers % 2, "regret": regrets}
    ).assign(entrant="a", decision="bid", regret_low=regrets - 1, regret_high=regrets + 1)
    table.attrs = {"agent": "a", "opponents": "a", "worlds": 2}
    worst = decisions.worst(table, 3)
    assert len(worst.cells) == min(3, (regrets == 5).sum())
    assert ("no decision cost anything" in worst.note) == (5 not in regrets)
    assert_sound(worst)
    assert_sound(decisions.regret_by_entrant(table))
    assert_sound(decisions.regret_by_seat(table, ()))


def test_commands_say_when_no_decision_cost_anything(wizard):
    wizard(f"tournament {SMALL} --records")
    assert "no decision cost anything" in page_of("t")
    assert "Could not make" not in page_of("t")
    table = advice.regret(load_records("t")[0], "heuristic")
    seat = table.loc[table["regret"] <= 0, "seat"].iloc[-1]
    out = wizard(f"regret t --game 0 --seat {seat} --agent heuristic")
    assert "no decision cost anything" in out


def test_a_review_of_a_seat_that_had_no_choice():
    dealt = {"dealer": 2, "hands": [["R1"], ["R2"], ["R3"]], "turned": "G1"}
    tables = Tables.from_deals([dealt], Rules(players=3, dealer_bid="no_even_sum"))
    while not tables.done.all():
        tables.step(tables.mask().argmax(1))
    review = coach.review(record(tables)[0], 2)
    assert not review["lines"]
    assert "forced" in review["note"]


def broken(*arguments, **keywords):
    raise ZeroDivisionError("<out of luck>")


@pytest.mark.parametrize(
    ("target", "lost", "figures"),
    [
        ("wizard_agents.arena.Results.ratings", {"standings"}, 3),
        ("wizard_agents.advice.regrets.bid_regret", {"regret", "worst"}, 3),
        ("wizard_cli.reporting.page.render", set(), 0),
    ],
)
def test_a_failing_part_costs_nothing_else(wizard, monkeypatch, capsys, target, lost, figures):
    arena.tournament(["heuristic", "rule"], games=24, rules=Rules(schedule=(1,)), out="t")
    report_files.replace(Path("t"), {f"tables/{name}.csv": b"old" for name in CONTEST_TABLES})
    Path("t/tables/mine.csv").write_text("old")
    monkeypatch.setattr(target, broken)
    assert main(["tournament", "--resume", "t"]) == 1
    out, err = capsys.readouterr()
    assert "Margin head to head" in out
    assert "do not differ significantly" in out
    assert "ZeroDivisionError: <out of luck>" in err
    assert "ZeroDivisionError: &lt;out of luck&gt;" in Path("t/report.html").read_text()
    assert page_of("t").count("<img") == figures
    assert len(list(Path("t").glob("figures/*"))) == 3 * figures
    names = CONTEST_TABLES - lost - {"pairings"}
    assert exported("t") == {"mine.csv", *(f"{n}.{end}" for n in names for end in TABLE_FORMATS)}
    assert [path.stem for path in Path("t/tables").iterdir() if path.read_text() == "old"] == [
        "mine"
    ]


def test_a_failing_export_is_named_and_the_others_are_written(wizard, monkeypatch):
    made_up("t", 2, 8, match=True)
    monkeypatch.setitem(TABLE_FORMATS, "md", broken)
    assert "t/report.html is incomplete" in wizard("report t", 1)
    assert "Could not make tables/standings.md: ZeroDivisionError" in page_of("t")
    assert {Path(name).suffix for name in exported("t")} == {".csv", ".tex"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--regret-agent heuristc", "did you mean 'heuristic'"),
        ("--regret-bids -1", "--regret-bids must be"),
        ("--regret-bids 5", "base game only"),
    ],
)
def test_bad_arguments_are_refused_and_change_nothing(wizard, flags, message):
    wizard("match heuristic random --edition extreme --schedule 2 --games 4 --out t")
    assert message in wizard(f"report t {flags}", 1)
    assert not Path("t/report.html").exists()
    assert not Path("t/tables").exists()


def test_a_runs_report_with_and_without_evaluations(wizard):
    shutil.copytree(SAMPLES / "run-v1", "run")
    wizard("report run")
    assert_states("run", "evaluation", 8, 2)

    log = Path("run/metrics.jsonl")
    first = json.loads(log.read_text().splitlines()[-1])
    log.write_text(json.dumps(first | {"random/deals": 3}) + "\n")
    wizard("report run")
    assert_states("run", "evaluation", 12, 3)

    log.write_text(json.dumps({k: v for k, v in first.items() if "/" not in k}) + "\n")
    wizard("report run")
    assert "No evaluation has been played." in page_of("run")
    assert "Could not make" not in page_of("run")
    assert not exported("run")


def test_a_damaged_seed_does_not_cost_the_others(wizard):
    for seed in (0, 1):
        shutil.copytree(SAMPLES / "run-v1", f"band/seed-{seed}")
    Path("band/seed-0/metrics.jsonl").write_text("{\n")
    wizard("report band", 1)
    assert "metrics.jsonl is damaged" in page_of("band")
    assert set(pd.read_csv("band/tables/evaluation.csv")["run"]) == {"seed-1"}


def test_the_resume_hint_can_be_pasted(wizard, no_report, monkeypatch, capsys):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    arguments = ["tournament", *SMALL.split(), "--regret-bids", "0", "--out", "my results (1)"]
    with monkeypatch.context() as patch:
        patch.setattr("wizard_agents.arena.store.Store.add", interrupt)
        assert main(arguments) == 130
    hint = capsys.readouterr().err.partition("Continue with: ")[2]
    assert main(shlex.split(hint)[1:]) == 0
    assert Results("my results (1)").games == 24


def test_a_folder_in_a_command_is_never_read_as_a_flag():
    words = shlex.split(command_line("train", "--resume", Path("-a b")))
    assert words == ["wizard", "train", "--resume", "./-a b"]


def test_a_tilde_is_the_home_folder(wizard, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    Path("home").mkdir()
    Path("home/my.toml").write_text(
        'entrants = ["rule", "random"]\ngames = 8\nout = "~/res"\nrules.schedule = [1]'
    )
    out = wizard("tournament ~/my.toml")
    assert wizard("tournament --resume ~/res") == out
    assert wizard("report ~/res").strip() == str(tmp_path / "home/res/report.html")
    assert "Regret of bids" in wizard("regret ~/res --bids 2 --agent heuristic")
    assert not Path("~").exists()
