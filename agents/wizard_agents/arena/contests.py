"""Matches and tournaments."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from wizard_agents.agent import Agent, Pair, roles
from wizard_agents.arena import playing
from wizard_agents.arena.jobs import make_job
from wizard_agents.arena.options import MAX_ENTRANTS, Options, load_all
from wizard_agents.arena.running.chunks import Job
from wizard_agents.arena.stats.results import Results
from wizard_agents.identity import is_labelled, set_label
from wizard_agents.specs.loading import Spec, is_trained
from wizard_env import WizardError
from wizard_env.support.checks import check_int


def match(agent: Spec, opponent: Spec, **options: Unpack[Options]) -> Results:
    """Plays `agent` alone against a table of `opponent`, on duplicate deals.

    Each deal is played once for each seat, with the agents rotated, so that most luck cancels.

    Args:
        agent: The agent that sits alone, in any form that `wizard_agents.load` takes.
        opponent: The agent in all other seats.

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
        illegal, retries, skip_forced, concurrency, time_limit, in_process: How users' bots are
            run, as for `wizard_agents.load`.
        chunk: Games that are played and saved together; by default up to about 4,096, or 256
            with a `Player`.
        records: Whether to keep every game as a record too. It needs `out`.
        progress: Called with the games finished and the games in all, at the start and after
            each chunk.

    Returns:
        The results. Their `summary()` describes the match from `agent`'s side.

    Raises:
        BotError: A user's bot raised, crashed, ran out of time or chose an illegal action.
    """
    agents = load_all([agent, opponent], options)
    return _played(make_job(agents, "match", options), note_on_training(agents), options)


def tournament(
    entrants: Sequence[Spec],
    play: Spec | Sequence[Spec] = (),
    *,
    duels: bool = True,
    **options: Unpack[Options],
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
        **options: `rules`, `games`, `seed`, `out` and the other keywords of `match`.

    Returns:
        The results. Begin with their `standings()`.
    """
    if isinstance(entrants, str):
        raise WizardError(f"entrants are a list of agents, not the text {entrants!r}")
    players: list[Any] = list(play) if isinstance(play, list | tuple) else [play]
    check_int("the number of entrants", len(entrants) * max(len(players), 1), 2, MAX_ENTRANTS)
    agents, card_players = load_all(entrants, options), load_all(players, options)
    notes = note_on_training([*agents, *card_players])
    if all(isinstance(spec, str | Path) for spec in (*entrants, *players)):
        notes["specs"] = {"entrants": list(map(str, entrants)), "play": list(map(str, players))}
    # Sorted, so that the order of the entrants changes nothing.
    agents = sorted(paired_up(agents, card_players), key=lambda agent: agent.name)
    return _played(make_job(agents, "tournament", options, duels=duels), notes, options)


def paired_up(agents: Sequence[Agent], card_players: Sequence[Agent]) -> list[Agent]:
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


def note_on_training(agents: Sequence[Agent]) -> dict[str, Any]:
    """For the manifest, the names of the agents that come from a run folder or a weights file."""
    return {"trained": [agent.name for agent in agents if any(map(is_trained, roles(agent)))]}


def _played(job: Job, notes: dict[str, Any], options: Options) -> Results:
    with playing.opened(job, notes, options) as (job, store):
        playing.play(job, store, options)
    return Results(store)
