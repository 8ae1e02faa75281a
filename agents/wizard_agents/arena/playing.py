"""Playing a job into its results folder."""

from collections.abc import Callable, Generator, Iterator
from contextlib import chdir, closing, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from wizard_agents.agent import BotError
from wizard_agents.arena import reusing
from wizard_agents.arena.growing import continued
from wizard_agents.arena.jobs import settings_of
from wizard_agents.arena.options import MAX_WORKERS, SPOT_CHECKS, Options
from wizard_agents.arena.running.chunks import Chunk, Job
from wizard_agents.arena.store import MANIFEST, Store
from wizard_agents.report_files import outdating_reports
from wizard_agents.workers import Failure, run_tasks
from wizard_env import WizardError, save_records
from wizard_env.support import folders
from wizard_env.support.checks import check_int
from wizard_env.support.files import user_path

FAILURE = "failure.jsonl"
TRIES = 4


@contextmanager
def opened(
    job: Job, notes: dict[str, Any], options: Options, effect: float | None = None
) -> Iterator[tuple[Job, Store]]:
    """Begins or continues the results folder, and keeps other writers out of it.

    It yields the job as it now stands, with any earlier stages. `notes` go into the manifest.
    """
    out = options.get("out")
    workers = check_int("workers", options.get("workers", 1), 1, MAX_WORKERS)
    spot_checks = check_int("spot checks", options.get("spot_checks", SPOT_CHECKS), 0, 1 << 20)
    # A worker's memory may run out, and the system may then end a bot's process in its place.
    tries = TRIES if workers > 1 or options.get("ray") else 1
    job = replace(job, spot_checks=spot_checks, tries=tries)
    settings = settings_of(job, options, effect)
    if job.records and out is None:
        raise WizardError("records need a folder to be kept in; give one as out")
    store = Store.temporary() if out is None else Store(user_path(out))
    job = replace(job, folder=store.folder.absolute())
    with closing(job), folders.locked(store.folder), store.keeping_slow_work():
        if (store.folder / MANIFEST).exists():
            if store.added_by_growth() == []:  # as when a new entrant failed in its first games
                store.undo_growth()
            job = continued(job, store, options, effect)
            job = reusing.checked(job, store, options.get("out_is_named", True))
            settings = settings_of(job, options, effect)
        store.begin(settings, notes)
        if out is not None:
            reusing.announce(job, store)
        try:
            yield job, store
        except BotError as error:
            if error.record and out is not None:
                save_records([error.record], store.folder / FAILURE)
                error.args = (f"{error}\nThe game is saved in {store.folder / FAILURE}",)
            raise
        (store.folder / FAILURE).unlink(missing_ok=True)


def play(
    job: Job, store: Store, options: Options, is_enough: Callable[[Chunk], bool] | None = None
) -> None:
    """Plays and saves the chunks that the store lacks, or stops at the first that `is_enough`.

    That function hears of the chunks in their order, so the stop does not depend on the workers.
    """
    chunks_in_all = len(job.plan)
    finished = {number for number in store.finished() if number < chunks_in_all}
    missing = (number for number in range(chunks_in_all) if number not in finished)  # millions?
    total, done = job.plan.games, sum(map(job.games_in, finished))
    report = options.get("progress", lambda done, total: None)
    report(done, total)
    if done == total:
        return
    workers = options.get("workers", 1)
    chunks = _chunks(job, missing, min(int(workers), chunks_in_all - len(finished)), options)
    with closing(chunks), outdating_reports(store.folder):
        for chunk in _in_order(chunks, finished) if is_enough else chunks:
            store.add(chunk)
            done += job.games_in(chunk.number)
            report(done, total)
            if is_enough and is_enough(chunk):
                return


def _in_order(chunks: Generator[Chunk, None, None], finished: set[int]) -> Iterator[Chunk]:
    numbers, early = (number for number in count() if number not in finished), {}
    due = next(numbers)
    for chunk in chunks:
        early[chunk.number] = chunk
        while due in early:
            yield early.pop(due)
            due = next(numbers)


def _chunks(
    job: Job, numbers: Iterator[int], workers: int, options: Options
) -> Generator[Chunk, None, None]:
    if job.tries == 1:
        for number in numbers:
            with chdir(Path.cwd()):  # A bot that runs in this process may change folders.
                chunk = job.play(number)
            yield chunk
        return
    job.close()  # Each worker starts bots of its own.
    ray, hosting = options.get("ray"), any(bot.has_hosts for bot in job.bots)
    parallel = None if ray else workers
    ended = run_tasks(job.play, numbers, parallel, ray, tries=TRIES, exit_cleanly=hosting)
    with closing(ended):
        for _, outcome in ended:
            if not isinstance(outcome, Failure):
                yield outcome
            elif outcome.died:
                raise WizardError(
                    f"a worker died {TRIES} times on the same games: {outcome.cause}. "
                    f"The agents are {', '.join(job.names)}"
                )
            else:
                raise outcome.error or RuntimeError(outcome.details)
