"""What a trained agent's judge makes of positions and of whole games.

Hints, reviews, regret and ratings all take their values from here, and so cannot disagree.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wizard_agents.agent import Agent, roles
from wizard_agents.specs import registry
from wizard_agents.specs.loading import Spec, is_trained, load
from wizard_env import Record, Rules, View, WizardError
from wizard_env.records.values import deal_again, steps
from wizard_env.support.arrays import Bools, Floats
from wizard_env.text import views
from wizard_env.text.commands import command_line, rule_flags

if TYPE_CHECKING:
    from wizard_agents.neural.agent import NetworkAgent  # Importing these loads torch.
    from wizard_agents.neural.judge import Judge

_TABLES_AT_ONCE = 4096


class NoChoiceError(WizardError):
    """Every move was forced, such as a dealer's in a one-card round in which one bid is barred."""


def values(view: View, agent: Spec = "champion") -> Floats:
    """A learned judge's estimate of what each legal action gains or gives away, in any edition.

    Args:
        view: What the seat to act knows at each table.
        agent: The trained agent that is assumed to make all later moves in every seat. The
            champion has a judge, and `wizard judge` trains one for any other.

    Returns:
        [table, action] The expected margin of the round in points, less that of the agent's own
        choice. It is -inf for an illegal action.

    Raises:
        WizardError: The agent has no judge for this deck, scoring and number of players. The
            message has the command that trains one.
    """
    if not isinstance(view, View):
        raise WizardError(
            f"values are for a View, such as tables.view(), not {type(view).__name__}"
        )
    return values_by(require_judge(agent, view.rules), view)


def values_by(judge: "Judge", view: View) -> Floats:
    """[table, action] the `values` of any number of tables, in bounded memory."""
    parts = np.split(np.arange(len(view)), range(_TABLES_AT_ONCE, len(view), _TABLES_AT_ONCE))
    return np.concatenate([judge.assess(view.select(rows)).values for rows in parts])


def judge_of(agent: Spec, rules: Rules) -> "Judge | None":
    """The agent's judge, if it has one that knows these rules."""
    if isinstance(agent, str) and registry.is_built_in(agent):
        return _shipped(registry.with_version(agent), rules)
    return _beside_weights(agent, rules)


@lru_cache(maxsize=16)  # Each holds the champion's networks.
def _shipped(name: str, rules: Rules) -> "Judge | None":
    return _beside_weights(name, rules)


def _beside_weights(spec: Spec, rules: Rules) -> "Judge | None":
    if not (network := network_of(load(spec))):
        return None
    from wizard_agents.neural.judge import Judge  # loads torch

    judge = Judge.of(network, rules)
    return judge if judge and judge.knows(rules) else None


def network_of(agent: Agent) -> "NetworkAgent | None":
    """The agent as one trained policy, if it is one. For other agents this loads no torch."""
    if not any(hasattr(half, "network") for half in roles(agent)):
        return None
    try:
        return registry.as_network(agent, "a judge")
    except WizardError:  # It is a pair that was never trained as one.
        return None


def require_judge(agent: Spec, rules: Rules) -> "Judge":
    """As `judge_of`, but without one it raises an error with the command that trains one."""
    if judge := judge_of(agent, rules):
        return judge
    raise WizardError(_how_to_get_one(agent, rules))


def why_no_judge(agent: Agent, rules: Rules, name: str | None = None) -> str:
    """A sentence on an agent for which `judge_of` finds nothing. It may go by another `name`."""
    lack = f"{name or agent.name} has no judge for {rules}"
    only = f"{lack}: only a trained agent that takes its best action can have one."
    if not (network := network_of(agent)):
        return only
    from wizard_agents.neural.judge import Judge, path_beside, weights_of  # loads torch

    if not (weights := weights_of(network, rules)):
        return only
    if not (path := path_beside(weights)).exists():
        return f"{lack}."
    if not (judge := Judge.of(network, rules)):
        return f"{lack}: {path} was trained for other weights or another partner."
    if largest := judge.largest_hand(rules):
        return (
            f"{lack}: its judge was trained on hand sizes up to {largest}, and this schedule "
            f"goes up to {max(rules.hand_sizes)}."
        )
    return f"{lack}: its judge was trained for another deck, scoring or table size."


def _how_to_get_one(spec: Spec, rules: Rules) -> str:
    """Why the agent has no judge for these rules, and the commands that train one."""
    from wizard_agents.neural.judge import Judge, is_one_file, path_beside, weights_of

    agent = load(spec)
    name = str(spec) if isinstance(spec, str | Path) else agent.name
    why, network = why_no_judge(agent, rules, name), network_of(agent)
    if not (network and (weights := weights_of(network, rules))):
        return why

    folder = next(it for number in count(1) if not Path(it := f"runs/judge-{number}").exists())
    then = f"\nThen name {folder} in place of {name}, as in: wizard rate AGENT --judge {folder}"
    try:
        network.check(rules)
    except WizardError:
        train = command_line("train", "quick", "--out", folder, *rule_flags(rules, prefix="rules."))
        return (
            f"{why} The agent does not know these cards. To train one that does, and its judge, "
            f"run:\n  {train}\n  wizard judge {folder}{then}"
        )
    command = command_line("judge", name, *rule_flags(rules, network.trained_on))
    is_taken = bool(Judge.of(network, rules))
    if not is_trained(network) or (is_taken and is_one_file(network)):
        return f"{why} To train one, run:\n  {command} --out {folder}{then}"
    if is_taken:
        return f"{why} Move {path_beside(weights)} away, and run:\n  {command}"
    return f"{why} To train one, run:\n  {command}"


def judge_games(judge: "Judge", games: Sequence[Record], seats: Bools) -> tuple[pd.DataFrame, View]:
    """Judges each real choice of the `[game, seat]` `seats`, in games that share their rules.

    Returns:
        A row for each choice, in the order of the games and moves, and the views of those rows. The
        columns are `game` and `move` (indices), the numbers of the `action` taken, of the agent's
        `own` and of the `best`, the `value` of the action, and its `regret` against the best.
    """
    tables, seen, parts = deal_again(games), [], []
    for move, (rows, actions) in enumerate(steps(games, tables)):
        asked = seats[rows, tables.seat[rows]] & (tables.forced(rows) < 0)
        if asked.any():
            rows, actions = rows[asked], actions[asked]
            seen.append(tables.view(rows))
            found, own = judge.assess(seen[-1])
            value = found[np.arange(len(rows)), actions]
            moves, best = np.full(len(rows), move), found.argmax(1)
            parts.append((rows, moves, actions, own, best, value, found.max(1) - value))
    if not parts:
        raise NoChoiceError("this record has no choice to judge")
    names = "game", "move", "action", "own", "best", "value", "regret"
    table = pd.DataFrame(
        dict(zip(names, map(np.concatenate, zip(*parts, strict=True)), strict=True))
    )
    order = table["game"].to_numpy().argsort(kind="stable")
    return table.iloc[order].reset_index(drop=True), View.join(seen).select(order)


def described(moves: pd.DataFrame, view: View) -> pd.DataFrame:
    """Rows of `judge_games`, whose views are given, with names in place of numbers."""
    names, rows = np.array(view.rules.action_names), range(len(view))
    columns = {
        "round": view.round,
        "seat": view.seat,
        "decision": [views.decision(view, row) for row in rows],
        "hand": [" ".join(views.own_cards(view, row)) for row in rows],
        "trump": [views.trump(view, row) for row in rows],
        "action": names[moves["action"]],
        "best": names[moves["best"]],
        "regret": moves["regret"],
    }
    return pd.DataFrame(columns, moves.index)
