"""Finding the recorded game that a command's flags name."""

from pathlib import Path

from wizard_agents.arena import store
from wizard_env import Record
from wizard_env.records import files
from wizard_env.support.checks import check_int
from wizard_env.support.files import user_path


def load_game(path: Path, number: int) -> tuple[Record, int]:
    """Game `number` of a file or a results folder, and how many games there are in all."""
    path = user_path(path)
    if (path / store.MANIFEST).exists() and (path / "records").exists():
        return store.Store(path).game(number)
    count = files.count_games(path)
    return files.find_game(path, check_int("--game", number, 0, count - 1)), count
