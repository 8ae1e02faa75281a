"""Finding the recorded game that a command's flags name."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from wizard_agents.arena import Results, store
from wizard_env import Record, WizardError
from wizard_env.records import files
from wizard_env.support.errors import check_int
from wizard_env.support.files import user_path


def load_game(path: Path, number: int, trust_code: bool = False) -> tuple[Record, int]:
    """Game `number` of a file or a results folder, and how many games there are in all.

    A results folder without records plays the game again, which may need the user's consent.
    """
    path = user_path(path)
    if (path / store.MANIFEST).exists():
        results = Results(path)
        is_open_ended = results.settings["kind"] == "comparison"
        total = results.games if is_open_ended else results.settings["games"]
        check_int("--game", number, 0, total - 1)
        with redirect_stdout(sys.stderr):  # a user's bot may print
            return results.record(number, trust_code=trust_code), total
    if not any(path.glob("*.jsonl")):
        refuse_several_contests(path)
    count = files.count_games(path)
    return files.find_game(path, check_int("--game", number, 0, count - 1)), count


def refuse_several_contests(folder: Path) -> None:
    """Refuses a folder whose results are in folders of their own, as a benchmark's are."""
    if inner := sorted(path.parent for path in folder.glob(f"*/{store.MANIFEST}")):
        raise WizardError(f"{folder} holds several contests; name one of them, such as {inner[0]}")
