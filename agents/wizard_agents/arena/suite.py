"""The benchmark suite. A released version never changes, so that two papers can compare."""

from collections.abc import Callable
from typing import Unpack

import pandas as pd

from wizard_agents.arena.contests import match
from wizard_agents.loading.specs import Spec, load
from wizard_agents.loading.users.options import BotKeywords
from wizard_env import Rules, WizardError

NAME = "wizard-suite-v1"
SEED = 1_000_001
GAMES = 2400  # a whole number of rotations at every table size
MATCHES = (
    ("random-v1", 4),
    ("rule-v1", 4),
    ("heuristic-v1", 4),
    ("heuristic-v1", 3),
    ("heuristic-v1", 5),
    ("heuristic-v1", 6),
)


def benchmark(
    agent: Spec,
    *,
    workers: int = 1,
    progress: Callable[[int, int], None] = lambda *_: None,
    **options: Unpack[BotKeywords],
) -> pd.DataFrame:
    """Plays the fixed suite of six matches, whose figures can be compared across papers.

    Args:
        agent: The agent to measure, in any form that `wizard_agents.load` takes. It sits alone.
        workers: The number of processes that play.
        progress: Called now and then with the games finished and the games in all.
        **options: How a user's bot is run, as for `wizard_agents.load`, but for `sealed`.

    Returns:
        A row for each `opponent` and number of `players`, with the columns of
        `Results.standings`. Its `attrs` hold the `suite`'s name, the `agent`'s, and its `hashes`.
        For a user's bot they also hold `answers`: by name, the sums of `Results.answers`.
    """
    if options.get("sealed"):
        raise WizardError("the suite is played on duplicate deals, so it cannot be sealed")
    player, lines, answers = load(agent, Rules(), **options), list[pd.DataFrame](), []
    for opponent, players in MATCHES:
        results = match(
            player,
            opponent,
            rules=Rules(players=players),
            games=GAMES,
            seed=SEED,
            workers=workers,
            progress=lambda done, _: progress(len(lines) * GAMES + done, len(MATCHES) * GAMES),
            **options,
        )
        lines.append(results.head_to_head().reset_index(drop=True))
        answers.append(results.answers())
    table = pd.concat(lines).set_axis(
        pd.MultiIndex.from_tuples(MATCHES, names=["opponent", "players"])
    )
    table.attrs = {"suite": NAME, "agent": player.name, "hashes": player.hashes}
    if len(totals := pd.concat(answers).groupby("bot").sum()):
        table.attrs["answers"] = totals.to_dict("index")
    return table
