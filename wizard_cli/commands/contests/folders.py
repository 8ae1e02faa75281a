"""The folder that a contest gets if it is given none."""

import hashlib
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path

from wizard_agents import load
from wizard_cli.commands.options import Contest

# These flags are no part of its name, as they do not change the rows.
_UNNAMED = {"workers", "ray", "time_limit", "regret_bids", "concurrency", "in_process"}
_UNNAMED |= {"spot_checks", "trust_code", "add", "undo", "as_json"}
# These are part of it only if they are set, so that folders from before they existed are found.
_NAMED_IF_SET = {"sealed", "illegal", "retries", "skip_forced", "duels", "vary", "conditions"}


def default_folder(kind: str, flags: Contest, specs: Iterable[str]) -> Path:
    """It is named after the settings and the agents' code, so that the same command resumes it."""
    with redirect_stdout(sys.stderr):  # loading a bot may print
        agents = [load(spec, **flags.bot_keywords()) for spec in specs]
    unset = _NAMED_IF_SET - flags.model_dump(exclude_defaults=True).keys()
    settings = flags.model_dump_json(exclude=_UNNAMED | unset)
    settings += str([(agent.name, agent.hashes) for agent in agents])
    return Path("results") / f"{kind}-{hashlib.sha256(settings.encode()).hexdigest()[:8]}"
