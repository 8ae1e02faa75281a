"""`wizard benchmark AGENT`"""

import json
from typing import Annotated

import tyro

from wizard_agents import arena
from wizard_cli.commands.options import Bots, parse
from wizard_cli.output import cautions, result_tables, terminal


class Benchmark(Bots):
    """Plays a fixed suite of baselines, table sizes and deals, for results that compare."""

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="AGENT")]
    """A built-in name, a run folder, a weights file, bot.py:name, X+Y, or Label=AGENT."""
    workers: int = 1
    """Local processes."""
    as_json: Annotated[bool, tyro.conf.arg(name="json")] = False
    """Print one JSON object."""


def main(arguments: list[str]) -> None:
    flags = parse(Benchmark, "benchmark", arguments)
    with terminal.progress("games") as report:
        table = arena.benchmark(
            flags.agent, workers=flags.workers, progress=report, **flags.bot_keywords()
        )
    if flags.as_json:
        print(json.dumps(table.attrs | {"results": table.reset_index().to_dict("records")}))
    else:
        result_tables.benchmark(table).show()
    for line in cautions.about_answers(table.attrs.get("answers", {})):
        terminal.say(line)
