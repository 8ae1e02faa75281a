"""Is A better than B? Paired deals are played until a sequential test can tell."""

from collections.abc import Callable
from math import inf
from numbers import Real
from typing import Any, Unpack

from wizard_agents.arena import playing
from wizard_agents.arena.contests import note_on_training, paired_up
from wizard_agents.arena.jobs import make_job
from wizard_agents.arena.options import MAX_GAMES, Options, load_all
from wizard_agents.arena.running.chunks import Chunk
from wizard_agents.arena.stats.comparison import Differences, SequentialResults
from wizard_agents.specs.loading import Spec
from wizard_env import WizardError

EFFECT = 3.0


def compare(
    a: Spec,
    b: Spec,
    *,
    effect: float = EFFECT,
    play: Spec | None = None,
    against: Spec | None = None,
    watch: Callable[[dict[str, Any]], None] | None = None,
    **options: Unpack[Options],
) -> SequentialResults:
    """Plays until one agent is better, or the two are equal within `effect`.

    `a` sits alone against a table of `b`, in each seat of every deal. The test is made after each
    chunk of games, and its errors stay under 5% however many of them there are.

    Args:
        a: The new agent, in any form that `wizard_agents.load` takes.
        b: The agent to compare it with.
        effect: The smallest difference that matters, in points of margin a game. With 0 they are
            never called equal, and `games` must be given.
        play: An agent that plays the cards for both, who then only bid and name trump.
        against: If given, each of the two sits alone against a table of this agent instead.
        watch: Called after each test with what `summary()` would return.
        **options: The keywords of `match`. `games` is the most to play, with no limit by default.
            A comparison in `out` is resumed, and goes on if `games` has been raised.

    Returns:
        The results. Begin with their `verdict`, `difference` and `games`.
    """
    if isinstance(effect, bool) or not isinstance(effect, Real) or not 0 <= float(effect) < inf:
        raise WizardError(f"the effect must be a number of points, 0 or more, not {effect!r}")
    if options.get("games") is None:
        if not effect:
            raise WizardError(
                "with an effect of 0, two equal agents would play for ever; give the most games"
            )
        options["games"] = MAX_GAMES
    agents = load_all([a, b], options)
    players, table = (load_all([] if it is None else [it], options) for it in (play, against))
    notes = note_on_training(agents)
    job = make_job([*paired_up(agents, players), *table], "comparison", options)

    with playing.opened(job, notes, options, float(effect)) as (job, store):
        differences, finished = Differences(store.manifest()), set(store.finished())
        for rows in store.parts() if finished else ():
            differences.add(rows)

        def is_settled() -> bool:
            # A chunk that was deleted is played again first, since the verdict may rest on it.
            is_whole = max(finished, default=-1) + 1 == len(finished)
            return is_whole and differences.summary()["verdict"] != "undecided"

        def is_enough(chunk: Chunk) -> bool:
            differences.add(chunk.rows)
            finished.add(chunk.number)
            if watch:
                watch(differences.summary())
            return is_settled()

        if not is_settled():
            playing.play(job, store, options, is_enough)
    return SequentialResults(store)
