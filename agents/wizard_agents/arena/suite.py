"""The benchmark suites and their leaderboard. A released suite never changes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from wizard_agents.arena import intervals, tallies
from wizard_agents.arena.playing import Progress, match
from wizard_agents.arena.results import Results
from wizard_agents.arena.store import check_unused
from wizard_agents.hosting.agent import user_agents
from wizard_agents.specs.loading import Spec, load
from wizard_env import Rules, WizardError
from wizard_env.support.errors import check_choice
from wizard_env.support.files import user_path

NAME = "wizard-suite-v1"
SEED = 1_000_001
GAMES = 2400  # a whole number of rotations at every table size
SMALL_DEALS = 10  # The small size plays only the first deals of each match.
MATCHES = (
    ("random-v1", 4),
    ("rule-v1", 4),
    ("heuristic-v1", 4),
    ("heuristic-v1", 3),
    ("heuristic-v1", 5),
    ("heuristic-v1", 6),
)
_STRONG = tuple(("champion-v1", players) for players in (4, 3, 5, 6))
SHIPPED = Path(__file__).with_name("leaderboard.csv")  # `benchmarks/leaderboard.py` makes it
Size = Literal["full", "small"]


class Suite(NamedTuple):
    name: str
    matches: tuple[tuple[str, int], ...]  # each is an opponent and a number of players
    ranked: tuple[tuple[str, int], ...]  # the matches whose mean margin orders the leaderboard


def all_suites() -> list[Suite]:
    return [Suite(NAME, MATCHES, MATCHES), Suite("wizard-suite-v2", (*MATCHES, *_STRONG), _STRONG)]


def find_suite(name: str) -> Suite:
    """The suite of this name, which may be cut to its version, as in "v2" or "2"."""
    suites = {suite.name: suite for suite in all_suites()}
    full = f"wizard-suite-v{str(name).removeprefix('wizard-suite-').removeprefix('v')}"
    check_choice("suite", full if full in suites else name, suites)
    return suites[full]


def benchmark(
    agent: Spec,
    *,
    suite: str = NAME,
    size: Size = "full",
    out: str | Path | None = None,
    workers: int = 1,
    progress: Progress = lambda *_: None,
    out_is_named: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Plays a fixed suite of matches, whose figures can be compared across papers.

    Args:
        agent: The agent to measure, in any form that `wizard_agents.load` takes. It sits alone.
        suite: "wizard-suite-v1" has six matches. "wizard-suite-v2" adds four at strong tables.
        size: "full" plays 2,400 games a match, and "small" only its first 10 deals.
        out: A folder that gets a results folder for each match. They are resumed, and a small
            run or one of the first suite can go on to a larger one.
        workers: The number of processes that play.
        progress: Called now and then with the games finished and the games in all.
        out_is_named: False if a command has chosen `out`. A bot that does not repeat its moves
            then cannot go on there.
        **options: How a user's bot is run, as for `wizard_agents.load`, but for `sealed`.

    Returns:
        A row for each `opponent` and number of `players`, with the columns of
        `Results.standings`. Its `attrs` hold the `suite`'s name, the `size`, the `agent`'s name,
        its `hashes`, and the `mean_margin` by which `leaderboard` ranks. For a user's bot they also
        hold `answers`: by name, the sums of `Results.answers`.
    """
    if options.get("sealed"):
        raise WizardError("the suite is played on duplicate deals, so it cannot be sealed")
    chosen = find_suite(suite)
    check_choice("size", size, get_args(Size))
    player, played = load(agent, Rules(), **options), dict[tuple[str, int], Results]()
    games = [GAMES if size == "full" else SMALL_DEALS * players for _, players in chosen.matches]
    for (opponent, players), count in zip(chosen.matches, games, strict=True):
        folder = None if out is None else user_path(out) / f"{opponent}-{players}-players"
        if folder and not played and not folder.is_dir():
            check_unused(folder.parent)
        # A slow bot's few games are saved, and spread over the workers, two deals at a time.
        is_slow = size == "small" and user_agents([player]) and not (folder and folder.exists())
        played[opponent, players] = match(
            player,
            opponent,
            rules=Rules(players=players),
            games=count,
            seed=SEED,
            out=folder,
            out_is_named=out_is_named,
            chunk=2 * players if is_slow else None,
            workers=workers,
            progress=lambda done, _: progress(sum(games[: len(played)]) + done, sum(games)),
            **options,
        )
    table = pd.concat(results.head_to_head() for results in played.values()).set_axis(
        pd.MultiIndex.from_tuples(chosen.matches, names=["opponent", "players"])
    )
    table.attrs = {"suite": chosen.name, "agent": player.name, "hashes": player.hashes}
    table.attrs["size"] = size
    table.attrs["mean_margin"] = _mean_margin([played[key] for key in chosen.ranked])._asdict()
    if len(totals := pd.concat(it.answers() for it in played.values()).groupby("bot").sum()):
        table.attrs["answers"] = totals.to_dict("index")
    if transferred := next(iter(played.values())).settings["transferred"]:
        table.attrs["transferred"] = transferred
    return table


def _mean_margin(matches: Sequence[Results]) -> intervals.Estimate:
    """The mean of their margins. Matches may share deals, so errors are summed by deal first."""
    margins = []
    for results in matches:
        seats = tallies.seats_of(results.rows(), results.rules)
        alone = seats[seats["role"] == "alone"].groupby("deal")[["margin", "units"]].sum()
        margins.append(alone["margin"] / alone["units"])
    by_deal = pd.concat(margins, axis=1)  # Larger tables play fewer deals, and leave gaps here.
    errors = ((by_deal - by_deal.mean()) / by_deal.count()).sum(axis=1) / len(matches)
    values = by_deal.mean().mean() + len(errors) * errors.to_numpy()
    return intervals.mean_interval(values, np.ones(len(values)))


def leaderboard(
    *tables: pd.DataFrame, suite: str | None = None, size: Size | None = None
) -> pd.DataFrame:
    """The built-in agents' results in a suite, with those of your own agents among them.

    Args:
        *tables: What `benchmark` returned for your agents.
        suite: As for `benchmark`; by default that of the `tables`.
        size: Likewise.

    Returns:
        A row for each `agent`, `opponent` and number of `players`, with the columns of `benchmark`.
        Each also has its agent's `mean_margin`, by which they are ordered, and its `size`: agents
        that are too slow for the full size have only the small one.
    """
    usual: Any = tables[0].attrs if tables else {"suite": NAME, "size": "full"}
    name, size = find_suite(suite or usual["suite"]).name, size or usual["size"]
    check_choice("size", size, get_args(Size))
    for attrs in (table.attrs for table in tables if table.attrs["suite"] != name):
        raise WizardError(f"{attrs['agent']} played {attrs['suite']}, and not {name}")

    shipped = pd.read_csv(SHIPPED).query("suite == @name")
    has_size = (shipped["size"] == size).groupby(shipped["agent"]).transform("any")
    own, keys = map(as_rows, tables), ["agent", "opponent", "players"]
    rows = pd.concat([*own, shipped[(shipped["size"] == size) | ~has_size]]).drop_duplicates(keys)
    board = rows.sort_values("mean_margin", ascending=False, kind="stable").set_index(keys)
    board = board.drop(columns="suite")
    board.attrs = {"suite": name, "size": size}
    return board


def as_rows(table: pd.DataFrame) -> pd.DataFrame:
    """A table from `benchmark` in the columns of the shipped file."""
    labels = {name: table.attrs[name] for name in ("suite", "size", "agent")}
    columns, mean = tallies.columns_of("mean_margin"), table.attrs["mean_margin"]
    means = dict(zip(columns, mean.values(), strict=True))
    rows = table.reset_index()
    rows.attrs = {}
    return rows.assign(**labels, **means)[[*labels, *rows.columns, *means]]
