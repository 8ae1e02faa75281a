"""Cloning a player from records. The usual trainer does the work, so a clone is an ordinary run."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial, wraps
from math import ceil
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field
from torch import nn

from wizard_agents.features.inputs import Encode
from wizard_env import WizardError
from wizard_env.support.errors import check_choice, check_int
from wizard_env.support.files import check_format, user_path
from wizard_env.support.settings import Section, validate
from wizard_train import trainer
from wizard_train.cloning.dataset import Dataset
from wizard_train.cloning.learner import Imitation
from wizard_train.config import Config, EvaluationConfig, OptimizerConfig, changed
from wizard_train.runs.folder import CLONE, CLONE_SETTINGS, Run, check_unused
from wizard_train.runs.resuming import find_code

FORMAT, VERSION = "wizard-clone", 1
_MOVES_AN_UPDATE = 50_000  # Only an update's moves are in memory at once.
_MINIBATCH, _FEWEST_STEPS = 1024, 16


class _Source(Section):
    """What a clone's manifest notes about its games, so that it can read them again."""

    format: str = FORMAT
    version: int = VERSION
    records: list[str] = Field(min_length=1)  # relative to the run folder
    of: str | None
    held_out: Annotated[float, Field(strict=True, ge=0, lt=1)]
    sha256: str = ""


def clone(
    records: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    of: str | None = None,
    epochs: int = 5,
    held_out: float = 0.05,
    network: Callable[[], nn.Module] | dict[str, Any] | None = None,
    encoder: Encode | str | None = None,
    progress: trainer.Progress | None = None,
    trust_code: bool = False,
    **settings: Any,
) -> Run:
    """Trains a network to imitate recorded play, and returns its run folder.

    Args:
        records: Records files, folders of them, or results folders, all of one game, deck and
            scoring. A contest that kept no records is played again.
        out: The folder to write. It must be new or empty.
        of: The player to imitate, by its spec or its name in the records; by default all.
        epochs: Passes over the games.
        held_out: The share of the deals that test the clone, and that it does not learn from.
        network: The `[network]` section of a config, such as `{"width": 256}` or
            `{"kind": "my.py:Gru"}`; or a class or function, as `train` takes.
        encoder: A config's `encoder`, such as "canonical-v2"; or a function of a `View`.
        progress: Called with the metrics of each update, among them the fractional `epoch`.
        trust_code: Whether to run code that a results folder names and that is new to you, without
            asking.
        **settings: Any of a config's `optimizer`, `evaluation`, `seed`, `start`, `grow`, `device`,
            `precision` and `tensorboard`.
    """
    check_int("epochs", epochs, 1, 10_000)
    objects: dict[str, Any] = {}
    for role, given in {"network": network, "encoder": encoder}.items():
        if given is not None:
            (objects if callable(given) else settings)[role] = given
    for name in settings:
        check_choice("setting of a clone", name.partition(".")[0], CLONE_SETTINGS)
    # A bad setting or a missing file is refused before the games are read.
    find_code(changed(Config(), settings), None)
    check_unused(run := Run(out))
    paths = [user_path(it) for it in ([records] if isinstance(records, str | Path) else records)]
    source = _Source(records=[_from(run.folder, it) for it in paths], of=of, held_out=held_out)
    with closing(Dataset(paths, source.of, source.held_out, trust_code)) as dataset:
        config = changed(_config_for(dataset, epochs), settings)
        noted = source.model_dump() | {"of": dataset.teacher, "sha256": dataset.digest}
        learner: Any = partial(Imitation, dataset=dataset, source=noted)
        return trainer.train(config, out, learner=learner, progress=progress, **objects)


def _config_for(dataset: Dataset, epochs: int) -> Config:
    games = len(dataset.training)
    updates = ceil(games / max(_MOVES_AN_UPDATE // dataset.moves, 1))  # in an epoch
    episodes = ceil(games / updates)
    updates = ceil(games / episodes)
    steps = max(ceil(episodes * dataset.taught / _MINIBATCH), _FEWEST_STEPS)
    return Config(
        rules=dataset.rules,
        carry_scores=True,  # Recorded games have their totals and their score sheets.
        episodes=episodes,
        updates=epochs * updates,
        checkpoint_interval=min(updates, 10),
        optimizer=OptimizerConfig(steps=steps),
        evaluation=EvaluationConfig(interval=updates, opponents=("heuristic",), games=200),
    )


def _from(folder: Path, path: Path) -> str:
    """`path` as seen from `folder`, so that the two can be moved together."""
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    return str(path.resolve())


@wraps(trainer.resume)
def resume(folder: str | Path, **options: Any) -> Run:
    # This is `wizard_train.resume`, which first gives a clone its games again.
    if (noted := (run := Run(folder)).manifest().get(CLONE)) is None:
        return trainer.resume(folder, **options)
    check_format(noted, FORMAT, VERSION)
    source = validate(_Source, noted, str(run.folder))
    paths = [Path(os.path.normpath(run.folder.resolve() / it)) for it in source.records]
    trusted = options.get("trust_code", False)
    with closing(Dataset(paths, source.of, source.held_out, trusted)) as dataset:
        if dataset.digest != source.sha256:
            listed = ", ".join(map(str, paths))
            raise WizardError(f"cannot resume {run.folder}: the games in {listed} have changed")
        learner: Any = partial(Imitation, dataset=dataset, source=noted)
        return trainer.resume(folder, **options | {"learner": learner})
