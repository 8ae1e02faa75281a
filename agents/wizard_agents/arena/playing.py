"""Matches, tournaments and comparisons. Each plans a `Contest`, and plays it into a folder."""

import copy
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice, tee
from math import inf
from numbers import Real
from pathlib import Path
from typing import Any

from wizard_agents import folders
from wizard_agents.agent import Agent, BotError, Pair, roles
from wizard_agents.arena.chunks import Chunk, play_chunk
from wizard_agents.arena.contest import MAX_GAMES, TRIES, Contest, Options
from wizard_agents.arena.results import Results, SequentialResults, SequentialTest
from wizard_agents.arena.resuming import resumed
from wizard_agents.arena.store import FAILURE, Store
from wizard_agents.mixture import parts
from wizard_agents.naming import all_labels, is_labelled, set_label
from wizard_agents.report_files import outdating_reports
from wizard_agents.specs import versions
from wizard_agents.specs.loading import Spec, is_trained, load
from wizard_agents.workers import Failure, run_tasks
from wizard_env import Rules, WizardError, save_records
from wizard_env.support.errors import check_flag, check_int
from wizard_env.support.text import counted

Progress = Callable[[int, int], None]
Watch = Callable[[dict[str, Any]], None]
EFFECT = 3.0
MAX_ENTRANTS = 500


def match(
    agent: Spec,
    opponent: Spec | Sequence[Spec],
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Results:
    """Plays `agent` alone against a table of `opponent`, or against a line-up, on duplicate deals.

    Each deal is played once for each seat, with the agents rotated, so that most luck cancels.

    Args:
        agent: The agent that sits alone, in any form that `wizard_agents.load` takes.
        opponent: The agent in all other seats; or a list with one for each, clockwise from
            `agent`'s left.
        progress: Called with the games finished and the games in all, at the start and after
            each chunk.
        **options: The keywords below, and those of `wizard_agents.load` for users' bots.

    Keyword Args:
        rules: The `Rules`; by default the base game for four players.
        games: Games in all, rounded up to whole rotations of a deal; 2,000 by default.
        seed: Fixes the deals and the agents' random choices; 0 by default.
        out: The results folder. One that has the same settings is resumed, and grows if `games`
            has been raised, once users' bots have played a few of its games again. Without it,
            the rows are kept in a temporary folder for as long as the `Results` exist.
        workers: The number of processes that play; 1 by default. It does not change the rows.
        ray: Plays on Ray instead: a cluster's address, "auto" for a running cluster, or "local".
        sealed: Whether each game has a deal of its own. Either way, no process of a user's bot
            is shown two hands of one deal.
        spot_checks: The most decisions of a plain or batched bot that are put to a new copy of
            it, to see that it repeats them; 256 by default, and none if sealed.
        chunk: Games that are played and saved together; by default up to about 4,096, or 256
            with a `Player`.
        records: Whether to keep every game as a record too. It needs `out`.

    Returns:
        The results. Their `summary()` describes the match from `agent`'s side.

    Raises:
        BotError: A user's bot raised, crashed, ran out of time or chose an illegal action.
    """
    checked = Options(**options)
    agents = _load([agent, *opponents_at(checked.rules, opponent)], checked)
    return Results(_play(Contest.planned("match", agents, checked, notes=_notes(agents)), progress))


def opponents_at(rules: Rules, opponent: Spec | Sequence[Spec]) -> list[Spec]:
    """A match's one opponent or its line-up, as a list, if that fits the table."""
    specs: list[Any] = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
    if len(specs) not in (1, rules.players - 1):
        raise WizardError(
            f"a line-up of {counted(len(specs) + 1, 'agent')} does not fit a table of "
            f"{rules.players} players; name two agents, or one for each seat"
        )
    return specs


def tournament(
    entrants: Sequence[Spec],
    play: Spec | Sequence[Spec] = (),
    *,
    duels: bool = True,
    progress: Progress | None = None,
    **options: Any,
) -> Results:
    """Plays a tournament on duplicate deals.

    Half the games are at mixed tables, where every entrant holds every hand equally often; they
    give the standings. The other half are duels: one entrant alone against a table of another.

    A tournament or match in `out` grows if there are more `games` or further `entrants` now.

    Args:
        entrants: The agents, each in any form that `wizard_agents.load` takes. Their order does
            not matter.
        play: An agent that plays the cards for all entrants, who then only bid and name trump.
            With several, every pairing of an entrant and a card player enters.
        duels: Without them, all games are at mixed tables.
        progress: As for `match`.
        **options: `rules`, `games`, `seed`, `out` and the other keywords of `match`.

    Returns:
        The results. Begin with their `standings()`.
    """
    if isinstance(entrants, str):
        raise WizardError(f"entrants are a list of agents, not the text {entrants!r}")
    players: list[Any] = list(play) if isinstance(play, list | tuple) else [play]
    check_int("the number of entrants", len(entrants) * max(len(players), 1), 2, MAX_ENTRANTS)
    checked, duels = Options(**options), check_flag("duels", duels)
    agents, card_players = _load(entrants, checked), _load(players, checked)
    notes = _notes([*agents, *card_players])
    if all(isinstance(spec, str | Path) for spec in (*entrants, *players)):
        notes["specs"] = {"entrants": list(map(str, entrants)), "play": list(map(str, players))}
    # Sorted, so that the order of the entrants changes nothing.
    agents = sorted(_paired_up(agents, card_players), key=lambda agent: agent.name)
    contest = Contest.planned("tournament", agents, checked, duels, notes=notes)
    return Results(_play(contest, progress))


def compare(
    a: Spec,
    b: Spec,
    *,
    effect: float | None = None,
    play: Spec | None = None,
    against: Spec | None = None,
    games: int | None = None,
    watch: Watch | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> SequentialResults:
    """Plays until one agent is better, or the two are equal within `effect`.

    `a` sits alone against a table of `b`, in each seat of every deal. The test is made after each
    chunk of games, and its errors stay under 5% however many of them there are.

    Args:
        a: The new agent, in any form that `wizard_agents.load` takes.
        b: The agent to compare it with.
        effect: The smallest difference that matters, in points of margin a game. With 0 they are
            never called equal, and `games` must be given. By default it is 3, times the scale of
            the rules' scoring.
        play: An agent that plays the cards for both, who then only bid and name trump.
        against: If given, each of the two sits alone against a table of this agent instead.
        games: The most to play. A comparison in `out` goes on if this has been raised.
        watch: Called after each test with what `summary()` would return.
        progress: As for `match`.
        **options: The other keywords of `match`.

    Returns:
        The results. Begin with their `verdict`, `difference` and `games`.
    """
    checked = Options(games=MAX_GAMES if games is None else games, **options)
    if effect is None:
        effect = float(f"{EFFECT * checked.rules.points_scale:.3g}")
    if isinstance(effect, bool) or not isinstance(effect, Real) or not 0 <= float(effect) < inf:
        raise WizardError(f"the effect must be a number of points, 0 or more, not {effect!r}")
    if games is None and not effect:
        raise WizardError("with an effect of 0, equal agents never stop; set a limit with --games")
    agents = _load([a, b], checked)
    notes = _notes(agents) | {"effect": float(effect)}
    players, table = (_load([] if it is None else [it], checked) for it in (play, against))
    agents = [*_paired_up(agents, players), *table]
    contest = Contest.planned("comparison", agents, checked, notes=notes)
    return SequentialResults(_play(contest, progress, watch))


def _load(specs: Sequence[Spec], options: Options) -> list[Agent]:
    """The agents. In a contest that is resumed, bare names keep the versions that they had."""
    is_resumed = options.out and Store(options.out).has_begun()
    # Since an option is always given, no bot shares a process with the caller's.
    keywords: Any = {"sealed": False} | options.bot_keywords()
    with versions.as_in(Store(options.out).manifest() if is_resumed else None):
        return [load(spec, **keywords) for spec in specs]


def _notes(agents: Sequence[Agent]) -> dict[str, Any]:
    """For the manifest, the names of the agents that come from a run folder or a weights file."""
    return {"trained": [agent.name for agent in agents if any(map(is_trained, parts(agent)))]}


def _paired_up(agents: Sequence[Agent], card_players: Sequence[Agent]) -> list[Agent]:
    """Each agent's bidding with each of the `card_players`, or just the agents if there is none."""
    bidders, players = [_half(a, 0) for a in agents], [_half(a, 1) for a in card_players]
    return [Pair(bidder, player) for bidder in bidders for player in players] or list(agents)


def _half(agent: Agent, role: int) -> Agent:
    """Who bids (0) or plays the cards (1) for `agent`, under the label of a pair that has one."""
    half = roles(agent)[role]
    if half is not agent and is_labelled(agent):
        half = copy.copy(half)
        set_label(half, agent.name)
    return half


def _play(contest: Contest, progress: Progress | None, watch: Watch | None = None) -> Store:
    """Begins or resumes the results folder, and plays into it while it keeps other writers out."""
    all_labels(contest.agents)  # It refuses one label for two agents, before a folder is made.
    store = Store(contest.options.out, contest.options.records)
    contest = replace(contest, folder=store.folder.absolute())
    with closing(contest), folders.locked(store.folder), store.keeping_slow_work():
        if store.has_begun():
            contest = resumed(contest, store)
        store.begin(contest)
        try:
            _play_missing(contest, store, progress or (lambda done, total: None), watch)
        except BotError as error:
            if error.record and contest.options.out:
                save_records([error.record], store.folder / FAILURE)
                error.args = (f"{error}\nThe game is saved in {store.folder / FAILURE}",)
            raise
        (store.folder / FAILURE).unlink(missing_ok=True)
    return store


def _play_missing(contest: Contest, store: Store, progress: Progress, watch: Watch | None) -> None:
    """Plays and saves the chunks that the store lacks, or as many as settle a comparison."""
    plan, finished = contest.plan, set(store.finished(contest.plan))
    test = SequentialTest(store) if plan.stages[-1].kind == "comparison" else None
    progress(done := plan.games_in(*finished), plan.games)
    if done == plan.games or (test and test.is_settled):
        return
    missing = (number for number in range(len(plan)) if number not in finished)  # maybe millions
    if contest.options.is_parallel:
        # A comparison takes its chunks in order, so that its stop does not depend on the workers.
        chunks = _on_workers(contest, missing, in_order=bool(test))
    else:
        chunks = (play_chunk(contest, number) for number in missing)
    with closing(chunks), outdating_reports(store.folder):
        for chunk in chunks:
            store.add(chunk)
            progress(done := done + plan.games_in(chunk.number), plan.games)
            if test:
                test.add(chunk.number, chunk.rows)
                if watch:
                    watch(test.summary())
                if test.is_settled:
                    return


def _on_workers(
    contest: Contest, numbers: Iterator[int], in_order: bool
) -> Generator[Chunk, None, None]:
    contest.close()  # Each worker starts bots of its own.
    first = list(islice(numbers, contest.options.workers))  # No more workers start than have work.
    numbers, order = tee(chain(first, numbers))
    ray, work = contest.options.ray, partial(play_chunk, contest)
    parallel, has_hosts = None if ray else len(first), any(bot.has_hosts for bot in contest.bots)
    ended = run_tasks(work, numbers, parallel, ray, tries=TRIES, exit_cleanly=has_hosts)
    early, due = dict[int, Chunk](), next(order)
    with closing(ended):
        for number, outcome in ended:
            if isinstance(outcome, Failure) and outcome.died:
                raise WizardError(
                    f"a worker died {TRIES} times on the same games: {outcome.cause}. "
                    f"The agents are {', '.join(contest.names)}"
                )
            if isinstance(outcome, Failure):
                raise outcome.error or RuntimeError(outcome.details)
            early[number] = outcome
            while (ready := due if in_order else number) in early:
                yield early.pop(ready)
                due = next(order, -1)
