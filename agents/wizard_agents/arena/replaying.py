"""Rebuilding a contest's games and positions from its rows, which hold no cards.

The seed gives the deal. The rows give trump, the bids and the score sheet, and the agents the rest.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wizard_agents.agent import Agent, Pair
from wizard_agents.arena.chunks import goes_as_in
from wizard_agents.arena.store import Store, changed_code, plan_of
from wizard_agents.hosting.agent import close_bots
from wizard_agents.hosting.options import stored_keywords
from wizard_agents.seating import Seating
from wizard_agents.specs.loading import Spec, load, require_trust
from wizard_agents.specs.registry import is_built_in
from wizard_agents.specs.syntax import is_path, split_label, split_pair, split_settings
from wizard_env import NO_BID, Phase, Record, Rules, Tables, View, WizardError, record
from wizard_env.cards import FIRST_BID, FIRST_TRUMP
from wizard_env.records.files import find_game
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import check_int

_LOADABLE = r"[/\\:]|\.safetensors$|^program$|^mixture$"


def spec_of(name: str, labels: Mapping[str, str]) -> str:
    """The spec that loads the agent which results call `name`, if it was made from one."""
    name = re.sub(r" #\d+$", "", name)
    halves = [name] if name in labels else split_pair(name)
    return "+".join(f"{half}={labels[half]}" if half in labels else half for half in halves)


def can_be_loaded(spec: str) -> bool:
    """Whether it is a real spec, and not just the name of a function or object. It runs nothing."""
    halves = (split_label(half)[1] for half in split_pair(split_label(spec)[1]))
    return all(
        is_built_in(target) or is_path(target) or re.search(_LOADABLE, target)
        for target, _ in map(split_settings, halves)
    )


def needed(rows: pd.DataFrame, rules: Rules) -> pd.Series:
    """For each of the `rows`, the name of the agent that must play its seat again.

    The base game's rows hold all that a bidder did, so a separate card player is enough there.
    """
    entrants, bidders, players = (rows[it].astype(str) for it in ("entrant", "bidder", "player"))
    return players.where((bidders != players) & ("plain bids" in rules.spec.supports), entrants)


def game_of(store: Store, number: int, agents: Sequence[Spec], trust_code: bool) -> Record:
    """Game `number`: its kept record, or else played again. See `Results.record`."""
    manifest = store.manifest()
    plan, number = plan_of(manifest), check_int("the game", number, 0, manifest["games"] - 1)
    if (chunk := plan.chunk_of(number)) not in store.finished():
        raise WizardError(f"{store.folder} lacks game {number}; resume it first")
    place, path = number - plan.span(chunk).start * plan.players, store.path("records", chunk)
    if path.exists() and (kept := find_game(path, place)):
        return kept

    rules, rows = Rules.from_dict(manifest["rules"]), store.rows(chunk).query("game == @number")
    seats = rows[: rules.players]
    names = needed(seats, rules)
    loaded = _load(sorted(set(names)), agents, manifest, store.folder, trust_code)
    try:
        if changes := changed_code(manifest, list(loaded.values())):
            raise WizardError(f"game {number} cannot be played again: {'; '.join(changes)}")
        seated = [
            loaded[name] if name == entrant else Pair(_BidsAsBefore(rows), loaded[name])
            for name, entrant in zip(names, seats["entrant"], strict=True)
        ]
        tables = Tables(1, rules, manifest["seed"], games=seats["deal"][:1].to_numpy())
        Seating(seated, np.arange(rules.players)[None]).play(tables)
    finally:
        close_bots(list(loaded.values()))
    if not goes_as_in(rows, tables, 0):
        raise WizardError(
            f"game {number} went another way when it was played again: an agent has changed, or "
            "does not repeat its moves. Keep such games with --records"
        )
    return replace(record(tables)[0], names=tuple(seats["entrant"]), note=f"game {number}")


def _load(
    names: list[str], given: Sequence[Spec], manifest: dict[str, Any], folder: Path, trusted: bool
) -> dict[str, Agent]:
    """The agents with these `names`: those `given`, and the others from their specs."""
    keywords = stored_keywords(manifest)
    own = {agent.name: agent for agent in (load(spec, **keywords) for spec in given)}
    plain = {name: re.sub(r" #\d+$", "", name) for name in names}
    specs = {name: spec_of(name, manifest["labels"]) for name in names if plain[name] not in own}
    for name in (name for name, spec in specs.items() if not can_be_loaded(spec)):
        raise WizardError(
            f"{folder} kept no records, and {name} cannot be loaded by that name. In Python, give "
            "it as in Results(folder).record(game, agents=[bot])"
        )
    require_trust(specs.values(), folder, trusted)
    return {n: load(specs[n], **keywords) if n in specs else own[plain[n]] for n in names}


class _BidsAsBefore(Agent):
    """Bids and names trump as the `rows` of one game say."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self._bids = rows["bid"].to_numpy(np.int64)  # [round and seat]
        self._trumps = rows["trump"].cat.codes.to_numpy(np.int64)

    def act(self, view: View, noise: Floats) -> Ints:
        rows = (view.round - 1) * view.rules.players + view.seat
        bids, trumps = FIRST_BID + self._bids[rows], FIRST_TRUMP + self._trumps[rows]
        return np.where(view.phase == Phase.BID, bids, trumps)


def views_at_bids(rules: Rules, seed: int, rows: pd.DataFrame, games: pd.DataFrame) -> View:
    """Deals each row's round again, and plays it up to its bid. `games` has all of their rows."""
    length = len(rules.hand_sizes)
    deals, rounds, seats = (rows[column].to_numpy(np.int64) for column in ("deal", "round", "seat"))
    places = np.searchsorted(games["game"].unique(), rows["game"])
    bids, tricks, points = (  # [row, round, seat]
        games[column].to_numpy(np.int64).reshape(-1, length, rules.players)[places]
        for column in ("bid", "tricks", "points")
    )
    over = (np.arange(1, length + 1) < rounds[:, None])[..., None]
    totals = (points * over).sum(1)
    tables = Tables(len(rows), rules, seed, games=deals, rounds=rounds, scores=totals)
    tables.fill_sheet(np.where(over, bids, NO_BID), tricks * over, points * over)

    naming = tables.phase == Phase.TRUMP
    tables.step(FIRST_TRUMP + rows["trump"].cat.codes.to_numpy(np.int64)[naming], where=naming)
    while (waiting := (tables.seat != seats).nonzero()[0]).size:
        earlier = bids[waiting, rounds[waiting] - 1, tables.seat[waiting]]
        tables.step(FIRST_BID + earlier, where=waiting)
    return tables.view()
