"""Where the hidden cards are likely to be, and how well a belief model knows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wizard_agents.arena.intervals import mean_interval
from wizard_agents.arena.tallies import columns_of
from wizard_agents.beliefs.models import COUNTING, BeliefModel
from wizard_agents.hosting.agent import close_bots
from wizard_agents.seating import Seating
from wizard_agents.specs.beliefs import ModelSpec, load_belief_model
from wizard_agents.specs.loading import Spec, load
from wizard_env import NO_CARD, Phase, Rules, Tables, View, WizardError
from wizard_env.determinization import unknowns
from wizard_env.rules import checked_rules, require_feature
from wizard_env.support.arrays import Floats
from wizard_env.support.errors import check_int

MAX_GAMES = 10_000


def beliefs(view: View, model: ModelSpec = "learned") -> Floats:
    """Where a seat may expect each card to be, given all that it has seen. It is for the base game.

    Args:
        view: What a seat knows at each table.
        model: "learned", which reads the bids and plays; "counting", which only respects the hand
            sizes and voids; or your own, as a function of a view or as "file.py:name".

    Returns:
        [table, seat, card] The expected copies in each hand now, the seat's own included. What
        they leave of `view.unseen` is undealt.
    """
    if not isinstance(view, View):
        raise WizardError(
            f"beliefs are for a View, such as tables.view(), not {type(view).__name__}"
        )
    copies = load_belief_model(model).unseen_copies(view)
    copies[np.arange(len(view)), view.seat] += view.hand
    rows, seats = (view.shown != NO_CARD).nonzero()
    copies[rows, seats, view.shown[rows, seats]] += 1
    return copies


def belief_skill(
    model: ModelSpec = "learned",
    *,
    against: Spec | Sequence[Spec] = ("champion", "heuristic", "random"),
    agent: Spec = "champion",
    rules: Rules | None = None,
    games: int = 100,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> pd.DataFrame:
    """Scores a belief model against plain counting, at an agent's real choices of card.

    Args:
        model: As for `beliefs`.
        against: Each of these agents fills the other seats in turn. The model is not told which.
        agent: The agent whose views the model is given.
        rules: The rules; by default the standard ones.
        games: Games at each kind of table. Each has a deal of its own.
        seed: Decides the deals.
        progress: Is called with the number of games played so far, and the number in all.

    Returns:
        A row for each kind of table, with its `games` and `decisions`, and the Brier `skill` with
        its 95% interval. That is 1 less the model's squared error in the copies of each unseen card
        in each hand, over that of counting. So 0 is no better than counting, and 1 is perfect.
    """
    rules = checked_rules(rules)
    opponents: list[Any] = list(against) if isinstance(against, list | tuple) else [against]
    check_int("the number of agents to play against", len(opponents), 1)
    require_feature(rules, "determinization", "a belief model")
    check_int("the number of games", games, 2, MAX_GAMES)
    scored, observer = load_belief_model(model), load(agent, rules)
    rivals, lines = [load(spec, rules) for spec in opponents], []
    for number, rival in enumerate(rivals):
        # No deal is played twice, so a model that keeps what it was shown learns no hidden card.
        tables = Tables(games, rules, seed, games=number * games + np.arange(games), stream="skill")
        mine = np.arange(rules.players) == np.arange(games)[:, None] % rules.players
        seating = Seating([rival, observer], mine.astype(int))
        try:
            errors, decisions = _errors(scored, tables, seating)
        finally:
            close_bots([rival, observer])
        if not errors[1].any():
            raise WizardError("under these rules no card is chosen while another is hidden")
        lines.append((games, decisions, *mean_interval(errors[1] - errors[0], errors[1])))
        if progress:
            progress(len(lines) * games, len(rivals) * games)
    index = pd.Index([rival.name for rival in rivals], name="against")
    table = pd.DataFrame(lines, index, ["games", "decisions", *columns_of("skill")])
    table.attrs = {"model": scored.name, "agent": observer.name, "knows": scored.knows(rules)}
    return table


def _errors(model: BeliefModel, tables: Tables, seating: Seating) -> tuple[Floats, int]:
    """Plays the games. Returns the `[model and counting, table]` errors, and the decisions."""
    errors, decisions = np.zeros((2, len(tables))), 0
    while not tables.done.all():
        asked = (seating.movers(tables) == 1) & (tables.phase == Phase.PLAY) & (tables.forced() < 0)
        if asked.any():
            view = tables.view(asked)
            truth = tables.privileged(asked).hands * unknowns(view).allowed
            for sums, one in zip(errors, (model, COUNTING), strict=True):
                sums[asked] += np.square(one.unseen_copies(view) - truth).sum((1, 2))
            decisions += len(view)
        seating.step(tables)
    return errors, decisions
