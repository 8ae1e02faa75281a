"""All games of a records file or a results folder, one after another and in bounded memory."""

import logging
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from wizard_agents.arena.chunks import play_chunk
from wizard_agents.arena.contest import Contest, Options
from wizard_agents.arena.replaying import can_be_loaded, spec_of
from wizard_agents.arena.store import Store, changed_code, plan_of
from wizard_agents.hosting.options import stored_keywords
from wizard_agents.specs.loading import load, require_trust
from wizard_agents.specs.syntax import split_pair
from wizard_env import Record, Rules, WizardError
from wizard_env.records.files import read_headers, read_records

_log = logging.getLogger(__name__)


def survey(path: Path) -> tuple[Counter[Rules], dict[str, set[str]]]:
    """How many games there are under which rules, and by name all that each player is known as.

    This replays no game.
    """
    games, names = Counter[Rules](), set[str]()
    if (store := Store(path)).has_begun():
        manifest = store.manifest()
        plan, rules = plan_of(manifest), Rules.from_dict(manifest["rules"])
        games[rules] = sum(len(plan.span(it)) * rules.players for it in store.finished())
        return games, {it: _aliases(it, manifest["labels"]) for it in manifest["entrants"]}
    for rules, seated in read_headers(path):
        games[rules] += 1
        names.update(seated)
    return games, {name: _aliases(name, {}) for name in names}


def _aliases(name: str, labels: dict[str, str]) -> set[str]:
    """The name, that without the number of a repeat, as in `rule-v1 #2`, and the spec behind it."""
    plain = re.sub(r" #\d+$", "", name)
    spec = labels.get(plain) or "+".join(labels.get(half, half) for half in split_pair(plain))
    return {name, plain, spec}


def games_in(path: Path, trust_code: bool) -> Iterator[Record]:
    """The games, with their players' names. A contest that kept no records is played again."""
    if not (store := Store(path)).has_begun():
        yield from read_records(path)
    elif store.manifest()["records"]:
        for number in store.finished():
            yield from read_records(store.path("records", number))
    else:
        with closing(_contest_of(store, trust_code)) as contest:
            _log.info("%s kept no records, so its agents play its games again.", path)
            for number in store.finished():
                yield from _played_again(contest, store, number)


def _contest_of(store: Store, trust_code: bool) -> Contest:
    manifest = store.manifest()
    specs = [spec_of(name, manifest["labels"]) for name in manifest["entrants"]]
    advice = "Play the contest again with --records"
    for spec in (spec for spec in specs if not can_be_loaded(spec)):
        raise WizardError(f"{store.folder} kept no records, and {spec} cannot be loaded. {advice}")
    require_trust(specs, store.folder, trust_code)
    keywords, rules = stored_keywords(manifest), Rules.from_dict(manifest["rules"])
    agents = [load(spec, rules, **keywords) for spec in specs]
    if changes := changed_code(manifest, agents):
        raise WizardError(f"{store.folder} kept no records, and {'; '.join(changes)}. {advice}")
    options = Options(rules=rules, seed=manifest["seed"], records=True, spot_checks=0, **keywords)
    return Contest(tuple(agents), options, plan_of(manifest))


def _played_again(contest: Contest, store: Store, number: int) -> Iterator[Record]:
    chunk, outcome = play_chunk(contest, number), ["bid", "tricks", "points"]
    if not chunk.rows[outcome].equals(store.rows(number, outcome)):
        _log.warning("Warning: some games of %s went another way this time.", store.folder)
    with tempfile.TemporaryDirectory(prefix="wizard-") as folder:
        (file := Path(folder, "games.jsonl")).write_text(chunk.records, "utf-8")
        yield from read_records(file)
