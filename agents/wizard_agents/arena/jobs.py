"""The old way to plan a contest, for training's evaluation and a benchmark."""  # MOVED

from functools import partial
from types import SimpleNamespace
from typing import Any

from wizard_agents.arena.chunks import play_chunk
from wizard_agents.arena.contest import Contest, Options


def make_job(agents: Any, kind: Any, options: Any, stream: str = "play") -> Any:  # MOVED
    contest = Contest.planned(kind, agents, Options(spot_checks=0, **options), stream=stream)
    return SimpleNamespace(plan=contest.plan, play=partial(play_chunk, contest))
