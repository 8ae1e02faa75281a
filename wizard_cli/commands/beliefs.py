"""`wizard beliefs [MODEL]`"""

import json
from typing import Annotated

import tyro

from wizard_agents import advice
from wizard_agents.arena.tallies import columns_of
from wizard_agents.measures import format_number
from wizard_cli.commands.options import JsonFlag, parse
from wizard_cli.reporting import terminal
from wizard_cli.reporting.tables import INTERVALS, OutputTable, cells_of
from wizard_env import Rules
from wizard_env.support.settings import Section


class Beliefs(Section):
    """Scores a model of where the hidden cards are against plain counting, in the base game."""

    model: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="MODEL")] = "learned"
    """learned, counting, or your own as file.py:name."""
    against: Annotated[tuple[str, ...], tyro.conf.arg(metavar="AGENT ...")] = (
        "champion",
        "heuristic",
        "random",
    )
    """Each fills the other seats in turn. The model is not told which."""
    agent: str = "champion"
    """The agent at whose choices of card the model is asked."""
    games: int = 100
    """Games at each kind of table."""
    seed: int = 0
    """Decides the deals."""
    as_json: JsonFlag = False
    rules: Annotated[Rules, tyro.conf.arg(name="")] = Rules()


def main(arguments: list[str]) -> None:
    flags = parse(Beliefs, "beliefs", arguments)
    options = flags.model_dump(include={"model", "against", "agent", "games", "seed"})
    with terminal.progress("games") as report:
        table = advice.belief_skill(rules=flags.rules, progress=report, **options)
    model, agent = table.attrs["model"], table.attrs["agent"]
    if flags.as_json:
        rows = json.loads(table.reset_index().to_json(orient="records"))
        print(json.dumps({"model": model, "agent": agent, "tables": rows}))
    else:
        figures = table[list(columns_of("skill"))].map(format_number, style="+.3f")
        skill = figures.apply(lambda row: "{} [{}, {}]".format(*row), axis=1)
        cells = cells_of(table, "games", "decisions") | {"Brier skill": skill}
        note = (
            "Skill is 1 less the model's squared error over that of counting, so 0 is no better "
            f"and 1 is perfect. At {agent}'s choices of card, with {flags.rules}. {INTERVALS}"
        )
        OutputTable("beliefs", f"How well {model} locates the cards", note, table, cells).show()
    if not table.attrs["knows"]:
        terminal.say(f"{model} knows only the standard deck, and with this one it just counts.")
