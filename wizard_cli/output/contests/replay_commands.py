"""The commands that open a contest's games."""

from collections.abc import Iterable

import pandas as pd

from wizard_agents.arena import Results
from wizard_agents.arena.replaying import can_be_loaded, needed, spec_of
from wizard_agents.arena.stats.results import marked_parts
from wizard_cli.output.terminal import command_line


def replay_commands(results: Results, games: pd.Series, seats: Iterable[int]) -> list[str | None]:
    """For each game and seat, its command; or None if only Python can name its agents."""
    rows = pd.concat(part[part["game"].isin(games)] for part in marked_parts(results))
    # A leading dash would be read as a flag.
    folder = f"./{results.folder}" if str(results.folder).startswith("-") else results.folder
    commands: list[str | None] = []
    for game, seat in zip(games, seats, strict=True):
        names = (
            [] if results.settings["records"] else needed(rows[rows["game"] == game], results.rules)
        )
        specs = {spec_of(name, results.settings["labels"]) for name in names}
        if not all(map(can_be_loaded, specs)):
            commands.append(None)
            continue
        commands.append(command_line("replay", folder, "--game", game, "--seat", seat))
    return commands
