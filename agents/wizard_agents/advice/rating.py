"""Rating a player by its decisions: its margin at a table of the agent that judges them.

By the performance difference lemma (Kakade and Langford 2002), that margin is the sum of the
agent's advantages for the actions that the player took. The judge estimates each with little noise
but some bias. So the agent also replays each round from the player's first departure from its own
choice, and from the first in card play. The real result less those has much noise but no bias. A
few late departures are also played out in sampled worlds. `shrinkage.py` weighs the three.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wizard_agents.advice import shrinkage
from wizard_agents.advice.judged import NoChoiceError, described, judge_games, require_judge
from wizard_agents.agent import Agent
from wizard_agents.arena import match
from wizard_agents.arena.intervals import Estimate
from wizard_agents.arena.recorded import games_in
from wizard_agents.beliefs.models import LEARNED
from wizard_agents.search.rollouts import Lookahead, truncated_margins
from wizard_agents.seating import Seating
from wizard_agents.specs.loading import Spec, is_trained
from wizard_env import Record, Rules, View, WizardError
from wizard_env.cards import is_card_play
from wizard_env.engine import rng, scoring
from wizard_env.records.values import Round, deal_again
from wizard_env.rules import checked_rules
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import check_int

if TYPE_CHECKING:
    from wizard_agents.neural.judge import Judge  # Importing it loads torch.

_GAMES_AT_ONCE, _COSTLIEST = 256, 100
_SAME_PLAY = 0.998  # Rounding may turn a rare near tie the other way, in another batch or CPU.
_CHECKS, _ENDGAME = 2, 7  # Rollouts check this many departures a game, in so many last tricks.
_WORLDS, _DEALT, _HORIZON = 24, 64, 2
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Rating:
    """What a player's decisions are worth, in points a game. Intervals are at 95%.

    Attributes:
        agent: The name of the agent whose judge it is, and at whose table `margin` holds.
        rules: The rules of the games.
        games: The games that it rests on, however many seats the player held in each. Of an
            unfinished one, the finished rounds count.
        rounds: How many of a game's rounds were played at all. The figures are sums over those.
        margin: The player's expected margin, as `mean`, `low` and `high`.
        bids: The part of it that comes from bidding and from naming trump.
        cards: The part that comes from all other decisions.
        by_hand_size: The means of those three in the rounds of each hand size. They add up.
        costliest: Up to 100 decisions of the highest `regret`, each with its `game`, which counts
            from 0, and its `round`, `seat`, `decision`, `hand`, `trump`, `action` and `best`.
        result: The margin that the player really had, as a mean over its seats.
        at_its_table: Whether all other seats played just as `agent` does. If not, `margin` is what
            the same decisions would give away at such a table, by the judge alone, and `result`
            also shows how good the others were.
        judge_is_measured: Whether the judge's own error is known, as that of a shipped one is. If
            not, the figures at the agent's table rest on replaying each round from the player's
            first departure, and the intervals at other tables may be far too narrow.
    """

    agent: str
    rules: Rules
    games: int
    rounds: int
    margin: Estimate
    bids: Estimate
    cards: Estimate
    by_hand_size: pd.DataFrame
    costliest: pd.DataFrame
    result: float
    at_its_table: bool
    judge_is_measured: bool

    def summary(self) -> dict[str, Any]:
        """The figures as plain values, as `wizard rate --json` prints them."""
        plain = "games", "rounds", "agent", "at_its_table", "judge_is_measured", "result"
        summary = {name: getattr(self, name) for name in plain}
        summary |= {name: getattr(self, name)._asdict() for name in shrinkage.PARTS}
        return summary | {"by_hand_size": self.by_hand_size.to_dict("index")}


def rate(
    player: Spec,
    *,
    agent: Spec = "champion",
    games: int = 40,
    out: str | Path | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Rating:
    """Plays a match at a table of `agent`, and rates the player by its decisions.

    Args:
        player: Who is rated, in any form that `wizard_agents.load` takes.
        agent: The trained agent in the other seats, whose judge rates the decisions.
        games: Games in all, rounded up to whole rotations of a deal.
        out: A results folder, which keeps the games and is resumed as a match's is.
        progress: Is called with the games so far and the games in all, first as they are played
            and then as they are judged.
        **options: `rules`, `seed`, `workers` and the other keywords of `arena.match`.
    """
    require_judge(agent, checked_rules(options.get("rules")))
    with tempfile.TemporaryDirectory(prefix="wizard-") as scratch:
        options |= {"games": games, "out": out or scratch, "records": True}
        results = match(player, agent, progress=progress, **options)
        name, total = results.settings["entrants"][0], results.games
        seats = ((game, game.names.index(name)) for game in games_in(results.folder, False))
        tell = (lambda done: progress(done, total)) if progress else None
        return rate_games(seats, agent=agent, progress=tell)


def rate_games(
    games: Iterable[tuple[Record, int | Sequence[int]]],
    *,
    agent: Spec = "champion",
    progress: Callable[[int], None] | None = None,
) -> Rating:
    """Rates a player from recorded games, at any table.

    Args:
        games: Each game with the player's seat in it, or a list of its seats, which then count
            alike. All must have the same rules.
        agent: The trained agent whose judge rates the decisions.
        progress: Is called with the number of games judged so far.
    """
    waiting, judge = _each_seat(games), None
    rounds, costliest = list[pd.DataFrame](), list[pd.DataFrame]()
    while some := list(islice(waiting, _GAMES_AT_ONCE)):
        numbers, records, seats = zip(*some, strict=True)
        if judge is None:
            judge = require_judge(agent, rules := records[0].rules)
        for other in {game.rules for game in records} - {rules}:
            raise WizardError(f"these games have different rules: {rules}; and {other}")
        with suppress(NoChoiceError):  # Other batches may have some.
            its_rounds, its_costliest = examine(judge, records, seats)
            # Seats of one game share its number, so the interval takes them as one cluster.
            rounds.append(its_rounds.assign(game=np.take(numbers, its_rounds["game"])))
            costliest.append(its_costliest.assign(game=np.take(numbers, its_costliest["game"])))
        if progress:
            progress(numbers[-1] + 1)
    if judge is None:
        raise WizardError("there is no game to rate")
    if not any(part[["bids_choices", "cards_choices"]].any(axis=None) for part in rounds):
        raise NoChoiceError("no finished round of these records gave the player a real choice")

    table, worst = pd.concat(rounds, ignore_index=True), pd.concat(costliest, ignore_index=True)
    is_its_table = (
        table["others_departures"].sum() <= (1 - _SAME_PLAY) * table["others_choices"].sum()
    )
    is_measured = not is_trained(judge.agent)
    if is_its_table and not is_measured:
        table["bids_judged"] = table["after_bids"] - table["before"]
        table["cards_judged"] = table["real"] - table["after_bids"]
    estimates, by_hand_size = shrinkage.estimate(table, rules, is_its_table)
    return Rating(
        agent=judge.agent.name,
        rules=rules,
        games=table["game"].nunique(),
        rounds=table["round"].nunique(),
        **estimates,
        by_hand_size=by_hand_size,
        costliest=worst.nlargest(_COSTLIEST, "regret").reset_index(drop=True),
        result=float(table.groupby("round")["real"].mean().sum()),
        at_its_table=bool(is_its_table),
        judge_is_measured=is_measured,
    )


def _each_seat(games: Iterable[Any]) -> Iterator[tuple[int, Record, int]]:
    """For each seat that `rate_games` is given: the number of its game, that game, and the seat."""
    for number, it in enumerate(games):
        if not (isinstance(it, tuple | list) and len(it) == 2 and isinstance(it[0], Record)):
            raise WizardError("rate_games takes pairs of a record and the player's seat in it")
        game, held = it
        held = held if isinstance(held, tuple | list | range) else [held]
        seats = {check_int("the seat", seat, 0, game.rules.players - 1) for seat in held}
        if not seats:
            raise WizardError(f"the player has no seat in game {number}")
        yield from ((number, game, seat) for seat in sorted(seats))


def finished_rounds(game: Record) -> Sequence[Round]:
    """The rounds that count for a rating. An unfinished record stops within its last one."""
    return game.rounds if game.finished else game.rounds[:-1]


def examine(
    judge: "Judge", games: Sequence[Record], seats: Sequence[int]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each finished round, as `shrinkage` reads them, and the costliest decisions."""
    moves, view = judge_games(judge, games, np.ones((len(games), games[0].rules.players), bool))
    is_mine = view.seat == np.take(seats, moves["game"])
    kinds = np.select([~is_mine, is_card_play(view.phase)], ["others", "cards"], "bids")
    moves = moves.assign(round=view.round, kind=kinds, departed=moves["action"] != moves["own"])

    deals = [
        (number, it.deal.round, len(it.deal.hands[0]))
        for number, game in enumerate(games)
        for it in finished_rounds(game)
    ]
    if not deals:
        raise NoChoiceError("these records have no finished round")
    keys = ["game", "round"]
    rounds = pd.DataFrame(deals, columns=[*keys, "hand_size"], dtype=int).set_index(keys)
    counts = pd.MultiIndex.from_frame(moves[keys]).isin(rounds.index)
    for kind in ("bids", "cards", "others"):
        by_round = moves[moves["kind"] == kind].groupby(keys)
        rounds[f"{kind}_judged"] = by_round["value"].sum()
        rounds[f"{kind}_departures"] = by_round["departed"].sum()
        rounds[f"{kind}_choices"] = by_round.size()
    at_its_table = moves["game"].map(rounds.groupby("game")["others_departures"].sum() == 0)
    late = is_mine & counts & moves["departed"] & at_its_table & (kinds == "cards")
    noise_keys = np.array([game.noise_key for game in games], np.uint64)[moves["game"]]
    moves["noise"] = rng.uniform(rng.draw(noise_keys, moves["move"].to_numpy()))
    rounds["checked"] = _checked_by_rollouts(judge, moves[late], view.select(late.to_numpy()))
    rounds = rounds.fillna(0)

    # These columns first hold the move from which the agent takes over, and then the margin.
    departures = moves[is_mine & moves["departed"]]
    rounds["real"] = np.nan
    rounds["after_bids"] = departures.query("kind == 'cards'").groupby(keys)["move"].min()
    rounds["before"] = departures.groupby(keys)["move"].min()
    rounds, columns = rounds.reset_index(), ["real", "after_bids", "before"]
    rounds[columns] = _replayed(
        judge.agent, games, np.array(seats), rounds, rounds[columns].to_numpy(float)
    )

    worst = moves[is_mine & counts & (moves["regret"] > 0)].nlargest(_COSTLIEST, "regret")
    return rounds, described(worst, view.select(worst.index.to_numpy())).assign(game=worst["game"])


def _checked_by_rollouts(judge: "Judge", departures: pd.DataFrame, view: View) -> pd.Series | float:
    """By game and round, what rollouts add to the judge's values of the late `departures`.

    A few of each game's are drawn, and stand for the rest.
    """
    if "determinization" not in view.rules.spec.supports or is_trained(judge.agent):
        return 0.0
    departures = departures.reset_index(drop=True)[view.hand.sum(1) <= _ENDGAME]
    departures = departures.sort_values("noise")
    sizes = departures.groupby("game")["move"].transform("size")
    if (drawn := departures.groupby("game").head(_CHECKS)).empty:
        return 0.0
    actions = np.eye(view.legal.shape[1])
    signs = actions[drawn["action"]] - actions[drawn["own"]]  # [departure, action]
    ahead = Lookahead(judge.agent, _WORLDS, _DEALT, model=LEARNED, refine=True)
    evaluate = partial(truncated_margins, judge.agent, _HORIZON)
    found = ahead.rollouts(
        view.select(drawn.index), drawn["noise"].to_numpy(), signs != 0, evaluate
    )
    gains = np.bincount(found.rows, found.mean(found.values) * signs[found.rows, found.actions])
    added = (gains - drawn["value"]) * np.maximum(sizes[drawn.index] / _CHECKS, 1)
    return added.groupby([drawn["game"], drawn["round"]]).sum()


def _replayed(
    agent: Agent, games: Sequence[Record], seats: Ints, rounds: pd.DataFrame, starts: Floats
) -> Floats:
    """[round, start] the player's margin if `agent` plays on from a move, or as it was for NaN."""
    number = games[0].rules.vocabulary.action_number
    lengths = np.array([len(game.moves) for game in games])
    log = np.zeros((lengths.max(), len(games)), np.int64)  # [move, game]
    for index, game in enumerate(games):
        log[: lengths[index], index] = [number(move.action) for move in game.moves]

    # The first tables follow their games to the end, and each of the others stops at one start.
    of_round, is_replayed = rounds["game"].to_numpy(), ~np.isnan(starts)
    followed = np.append(np.arange(len(games)), of_round[is_replayed.nonzero()[0]])
    stops, tables = np.append(lengths, starts[is_replayed]), deal_again(games).select(followed)
    for move, actions in enumerate(log):
        tables.step(actions[followed[move < stops]], where=move < stops)
    tables.end_with_this_round()
    Seating([agent], np.zeros(tables.scores.shape, np.int64)).play(tables)

    sources = np.repeat(of_round[:, None], starts.shape[1], 1)  # [round, start] its table
    sources[is_replayed] = np.arange(len(games), len(tables))
    margins = scoring.margins(tables.sheet().points)  # [table, round, seat]
    return margins[sources, rounds[["round"]].to_numpy() - 1, seats[of_round, None]]
