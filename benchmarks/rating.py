"""How true the champion's judge and its ratings are. DIR keeps the games and the trained agents.

python benchmarks/rating.py DIR [tuning] [coverage] [editions] [slopes] [hints]

`tuning` shows the players by which the judge's error was set. All other parts use players that had
no part in that, nor in the judge's training, except where the editions have too few of their own.
"""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from wizard_agents import advice, load
from wizard_agents.advice import shrinkage
from wizard_agents.advice.judged import require_judge
from wizard_agents.advice.rating import examine
from wizard_agents.arena import match
from wizard_agents.arena.intervals import mean_interval
from wizard_agents.arena.recorded import games_in
from wizard_agents.search.rollouts import Branches, Lookahead, final_margins, final_points
from wizard_agents.seating import OPEN, Seating
from wizard_env import Rules, Tables
from wizard_env.support.arrays import Floats, Ints
from wizard_train import load_config, train

CHAMPION, RESAMPLES = "champion-v2", 200
SEED, TUNING_SEED = 2030, 3501
HERE = Path(__file__).parent
RUNS = {  # Each is trained in DIR when it is first needed.
    "quick": partial(load_config, "quick", seed=35, workers=1),
    "brief": partial(load_config, "self_play", seed=36, updates=100),
    "another": partial(load_config, "self_play", seed=35),
}
FILES = {name: HERE / f"{name}.safetensors" for name in ("weak", "self_play")}
# The games in each player's pool
TUNING = dict.fromkeys(["hoarder", "zero", "brief", "champion+hoarder", "rule+champion"], 800)
TUNING |= {"champion(temperature=1.5)": 800, "search-v2": 200}
HELD_OUT = dict.fromkeys(["random", "weak", "counter", "sharer", "listener", "quick"], 800)
HELD_OUT |= dict.fromkeys(["listener+champion", "self_play", "another"], 800) | {"search-v3": 400}
IN_EDITIONS = ["random", "heuristic", "champion(temperature=3)"]


def spec_of(name: str, folder: Path) -> str:
    if name in RUNS and not (folder / name).exists():
        train(RUNS[name](), folder / name)
    return str(folder / name if name in RUNS else FILES.get(name, name))


def pool(name: str, games: int, rules: Rules, folder: Path) -> pd.DataFrame:
    """The rounds of a match at a table of champions, as a rating examines them."""
    out = folder / f"{name} at {rules.edition}"
    if not (kept := out / "rounds.parquet").exists():
        chunk, seed = 40 if "search" in name else 800, TUNING_SEED if name in TUNING else SEED
        spec = spec_of(name, folder)
        match(
            spec, CHAMPION, rules=rules, games=games, seed=seed, chunk=chunk, records=True, out=out
        )
        records, judge, parts = games_in(out, False), require_judge(CHAMPION, rules), []
        for start in range(0, games, 400):
            some = list(islice(records, 400))
            rounds, _ = examine(judge, some, [game % rules.players for game in range(start, games)])
            parts.append(rounds.assign(game=rounds["game"] + start))
        pd.concat(parts).to_parquet(kept)
    return pd.read_parquet(kept)


def show_coverage(players: dict[str, int], rules: Rules, folder: Path) -> None:
    """Rates samples of each pool. The real margin is the mean of the whole pool."""
    random, length, shares = np.random.default_rng(0), len(rules.hand_sizes), []
    print(f"\n{rules}: the share of intervals that cover the real margin, and their half-width")
    print("| Player | Real margin | Judge alone | 10 games | 40 games | 400 games |")
    for name, games in players.items():
        rounds = pool(name, games, rules, folder)
        by_deal = rounds.groupby(rounds["game"] // rules.players)["real"].sum().to_numpy()
        real = mean_interval(by_deal, np.full(len(by_deal), rules.players))
        judged = rounds[["bids_judged", "cards_judged"]].to_numpy().sum() / games
        cells = [f"{real.mean:+.1f} ±{real.high - real.mean:.1f}", f"{judged:+.1f}"]
        for size in (size for size in (10, 40, 400) if size < games):
            rows = random.integers(games, size=(RESAMPLES, size, 1)) * length + np.arange(length)
            numbers = np.arange(size).repeat(length)
            samples = (rounds.iloc[some.ravel()].assign(game=numbers) for some in rows)
            found = [shrinkage.estimate(sample, rules, True)[0]["margin"] for sample in samples]
            _, low, high = np.transpose(found)
            shares.append(np.mean((low <= real.mean) & (real.mean <= high)))
            cells.append(f"{shares[-1]:.0%}, ±{np.mean(high - low) / 2:.1f}")
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    print(f"In all {np.mean(shares):.1%}, and at least {min(shares):.0%}")


def tuning(folder: Path) -> None:
    show_coverage(TUNING, Rules(), folder)


def coverage(folder: Path) -> None:
    show_coverage(HELD_OUT, Rules(), folder)


def editions(folder: Path) -> None:
    for rules in (Rules(edition="30"), Rules(edition="extreme")):
        show_coverage(dict.fromkeys(IN_EDITIONS, 400), rules, folder)


def departures(specs: list[str], rules: Rules, games: int) -> Iterator[tuple[Tables, Ints, Ints]]:
    """Copies of the tables where a player leaves the champion's choice, its move, and that one."""
    tables, champion = Tables(games, rules, SEED, stream="departures"), load(CHAMPION)
    numbers = np.arange(games)[:, None]
    mine = np.arange(rules.players) == numbers // len(specs) % rules.players
    hosts = Seating([champion], np.where(mine, OPEN, 0))
    guests = Seating(list(map(load, specs)), np.where(mine, numbers % len(specs), OPEN))
    hosts.play(tables)
    while not tables.done.all():
        taken = guests.actions(tables, guests.movers(tables))
        own = champion.act(tables.view(), tables.noise())
        if (rows := np.flatnonzero(taken != own)).size:
            yield tables.select(rows), taken[rows], own[rows]
        tables.step(taken)
        hosts.play(tables)


def judged_and_real(tables: Tables, taken: Ints, own: Ints) -> Floats:
    """[2, table] the judge's value of each move, and what it gained in the real deal."""
    every, champion = np.arange(len(tables)), require_judge(CHAMPION, tables.rules).agent
    branches = Branches.of(tables.select(np.tile(every, 2)), np.append(own, taken), champion)
    gains = np.diff(final_margins(branches).reshape(2, -1), axis=0)[0]
    return np.array([advice.values(tables.view())[every, taken], gains])


def strangers(folder: Path) -> list[str]:
    names = ["counter", "sharer", "listener", "weak", "quick", "self_play", "another"]
    return [spec_of(name, folder) for name in names]


SLOPES = {Rules(): 700} | {Rules(players=n): 300 for n in (3, 5, 6)}
SLOPES |= {Rules(edition="extreme"): 300} | {Rules(edition=it): 240 for it in ("20", "25", "30")}


def slopes(folder: Path) -> None:
    for rules, count in SLOPES.items():
        specs = strangers(folder) if rules.edition == "base" else IN_EDITIONS
        judged, real = np.hstack([judged_and_real(*it) for it in departures(specs, rules, count)])
        centred = judged - judged.mean()
        slope = mean_interval(centred * real, centred**2)
        print(f"{rules}: {len(real):,} departures,", "{:.2f} [{:.2f}, {:.2f}]".format(*slope))


def points_and_margins(branches: Branches) -> Floats:
    return np.column_stack([final_points(branches), branches.margins()])


def hints(folder: Path) -> None:
    """The judge against version 0.1's hint: the points in 64 worlds, weighted from 256."""
    ahead, errors = Lookahead(load(CHAMPION), 64, 256), []
    for tables, taken, own in departures(strangers(folder), Rules(), 105):
        view = tables.view()
        signs = np.eye(view.legal.shape[1])[taken] - np.eye(view.legal.shape[1])[own]
        found = ahead.rollouts(view, tables.noise(), signs != 0, points_and_margins)
        signed = [found.mean(it.T) * signs[found.rows, found.actions] for it in found.values.T]
        judged, real = judged_and_real(tables, taken, own)
        errors.append(np.square([judged, *(np.bincount(found.rows, it) for it in signed)] - real))
    new, *old = np.hstack(errors)
    print(f"{len(new):,} departures: the judge's squared error is {new.mean():.0f}")
    for name, error in zip(("points", "margins"), old, strict=True):
        gap = mean_interval(error - new, np.ones(len(new)))
        print(f"That of the rollouts' {name} is higher by", "{:.0f} [{:.0f}, {:.0f}]".format(*gap))


if __name__ == "__main__":
    for part in (tuning, coverage, editions, slopes, hints):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            part(Path(sys.argv[1]))
