"""`wizard benchmark AGENT`"""

import json
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import tyro

from wizard_agents import arena
from wizard_agents.arena.suite import NAME, Size
from wizard_agents.hosting.options import BotFlags
from wizard_agents.transfer import about_transfer
from wizard_cli.commands.contests.folders import in_a_folder
from wizard_cli.commands.options import JsonFlag, parse
from wizard_cli.reporting import contests, overviews, terminal
from wizard_env import Rules


class Benchmark(BotFlags):
    """Plays a fixed suite of opponents, table sizes and deals, and ranks the agent among ours."""

    agent: Annotated[tyro.conf.Positional[str | None], tyro.conf.arg(metavar="AGENT")] = None
    """A built-in name, a run folder, a weights file, bot.py:name, X+Y, or Label=AGENT. Without
    one, only the leaderboard is shown."""
    suite: Annotated[str, tyro.conf.arg(metavar="NAME")] = NAME
    """Or wizard-suite-v2, in short v2, which adds tables of champion-v1 and ranks by them."""
    size: Size = "full"
    """The small size plays only the first 10 deals of each match, for a slow bot."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """Keep the games here. The same command continues a benchmark that was stopped."""
    workers: int = 1
    """Local processes."""
    as_json: JsonFlag = False


def main(arguments: list[str]) -> None:
    flags = parse(Benchmark, "benchmark", arguments)
    options = flags.model_dump(include={"agent", "suite", "size", "workers"}) | flags.bot_keywords()

    def play(**folder: Any) -> pd.DataFrame:
        with terminal.progress("games in all") as report:
            return arena.benchmark(progress=report, **options, **folder)

    tables = []
    if flags.agent is not None:
        tables = [in_a_folder(["benchmark", *arguments], flags, [flags.agent], play, keep=False)]
    board = arena.leaderboard(*tables, suite=flags.suite, size=flags.size)
    if flags.as_json:
        own = tables[0].attrs | {"results": _records(tables[0])} if tables else board.attrs
        print(json.dumps(own | {"leaderboard": _records(board)}))
    else:
        for table in tables:
            overviews.benchmark(table).show()
        overviews.leaderboard(board, [table.attrs["agent"] for table in tables]).show()
    for table in tables:
        for line in contests.about_answers(table.attrs.get("answers", {})):
            terminal.say(line)
        for line in about_transfer(table.attrs.get("transferred", {}), Rules()):
            terminal.say(line)


def _records(table: pd.DataFrame) -> list[dict[str, object]]:
    return table.reset_index().to_dict("records")
