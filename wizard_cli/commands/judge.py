"""`wizard judge AGENT`"""

from pathlib import Path
from typing import Annotated

import tyro

from wizard_agents import load
from wizard_agents.specs.registry import as_network
from wizard_cli.commands.options import parse, rule_changes
from wizard_cli.reporting import terminal
from wizard_env import Rules
from wizard_env.support.settings import Section
from wizard_train.judging import DECISIONS, train_judge


class Judge(Section):
    """Trains a judge, which tells what each move gains or gives away at a table of AGENT.

    It is saved beside the agent's weights. The rules are the agent's own, but for the flags given.
    """

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="AGENT")]
    """A trained agent: a run folder, a weights file or champion."""
    decisions: Annotated[int, tyro.conf.arg(metavar="N")] = DECISIONS
    """About how many to learn from."""
    vary: Annotated[
        tyro.conf.UseAppendAction[tuple[str, ...]], tyro.conf.arg(metavar="OPTION=A,B")
    ] = ()
    """Learn each value of a rule option, as in players=3,4,5, and every combination of several."""
    guests: Annotated[tuple[str, ...], tyro.conf.arg(metavar="AGENT ...")] = ("heuristic",)
    """Agents whose moves it learns to judge, beside the agent's own at several temperatures."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """A new folder for the judge and a copy of the weights. A built-in agent needs one."""
    seed: int = 0
    """Decides the deals and the first weights."""
    rules: Annotated[Rules, tyro.conf.arg(name="")] = Rules()


def main(arguments: list[str]) -> None:
    # The agent is read first, because the flags may be valid only together with its own rules.
    is_first = arguments and not arguments[0].startswith("-")
    agent = arguments[0] if is_first else parse(Judge, "judge", arguments).agent
    own = as_network(load(agent), "a judge").trained_on or Rules()
    flags = parse(Judge, "judge", arguments, Judge(agent=agent, rules=own))

    changes = rule_changes(flags.vary) or [{}]
    variants = [Rules.from_dict(flags.rules.to_dict() | it) for it in changes]
    options = flags.model_dump(include={"decisions", "out", "seed"})
    with terminal.progress("decisions") as report:
        path = train_judge(agent, variants, players=flags.guests, progress=report, **options)
    words = "rate", "heuristic", "--judge", flags.out or agent, *terminal.rule_flags(variants[0])
    print(terminal.printable(f"The judge is in {path}. Next: {terminal.command_line(*words)}"))
