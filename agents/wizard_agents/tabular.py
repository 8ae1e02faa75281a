"""An agent that looks its action up by information state, as a best response does, and its file."""

import hashlib
import io
import json
from functools import cache
from pathlib import Path
from typing import Self
from zipfile import BadZipFile, ZipFile

import numpy as np

from wizard_agents.agent import Chooser
from wizard_agents.bots.simple import RuleBot
from wizard_env import Rules, View, WizardError
from wizard_env.engine import rng
from wizard_env.support.arrays import Array, Floats, Ints
from wizard_env.support.files import check_format, parse_json, read_bytes, user_path, write_whole

SUFFIX = ".npz"
_FORMAT, _VERSION = "wizard-tabular", 1
_MAX_BYTES = 1 << 30


def state_keys(observations: Ints) -> Array:
    """[table] a 64-bit hash of each observation. Files hold these, so it must never change.

    Within a round, an observation has all that its seat has seen and done. So it names an
    information state with perfect recall.
    """
    pairs = observations.shape[1] // 2
    words = np.ascontiguousarray(observations[:, : 2 * pairs]).view("<u2")
    factors = _factors(pairs + 1)
    last = observations[:, -1].view(np.uint8) * factors[-1]  # The length may be odd.
    return np.einsum("tw,w->t", words, factors[:-1]) + last


@cache
def _factors(count: int) -> Array:
    return rng.draw(rng.stream_key("information states"), np.arange(count))


class TabularAgent(Chooser):
    """Plays one round under one set of rules by a table. Where that has no entry, `rule` plays.

    Args:
        name: What results call it.
        rules: The rules that the table was made for.
        keys: [state] the `state_keys` of the information states.
        actions: [state] the action in each.
    """

    def __init__(self, name: str, rules: Rules, keys: Array, actions: Ints) -> None:
        order = keys.argsort()
        self.name, self.rules = name, rules
        self._keys, self._actions = keys[order], actions[order].astype(np.int8)

    def check(self, rules: Rules) -> None:
        if _spelt_out(rules) != _spelt_out(self.rules):
            raise WizardError(f"{self.name} was made for {self.rules}, and these rules are {rules}")

    def choose(self, view: View, noise: Floats) -> Ints:
        self.check(view.rules)
        keys = state_keys(view.observations)
        places = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        actions = self._actions[places].astype(np.int64)
        known = (self._keys[places] == keys) & view.legal[np.arange(len(view)), actions]
        if (rows := (~known).nonzero()[0]).size:
            actions[rows] = RuleBot().choose(view.select(rows), noise[rows])
        return actions

    @property
    def hashes(self) -> dict[str, str]:
        table = self._keys.astype("<u8").tobytes() + self._actions.tobytes()
        return {self.name: hashlib.sha256(table).hexdigest()}

    def save(self, path: str | Path) -> None:
        """Writes it to a `.npz` file, whose path is then a spec of the agent."""
        header = {"format": _FORMAT, "version": _VERSION, "rules": self.rules.to_dict()}
        data = io.BytesIO()
        np.savez(data, header=json.dumps(header), keys=self._keys, actions=self._actions)
        write_whole(checked_path(path), data.getvalue())

    @classmethod
    def load(cls, path: Path) -> Self:
        """The agent in a file that `save` wrote. Reading it runs no code."""
        data = io.BytesIO(read_bytes(path, _MAX_BYTES))
        try:
            if sum(member.file_size for member in ZipFile(data).infolist()) > _MAX_BYTES:
                raise WizardError(f"it unpacks to more than {_MAX_BYTES:,} bytes")
            data.seek(0)
            stored = np.load(data, allow_pickle=False)
            header = parse_json(str(stored["header"]))
            check_format(header, _FORMAT, _VERSION)
            rules, keys = Rules.from_dict(header["rules"]), stored["keys"]
            actions = stored["actions"]
            is_table = keys.ndim == 1 and keys.size and keys.shape == actions.shape
            is_known = np.isin(actions, np.arange(len(rules.action_names))).all()
            if not (is_table and is_known and keys.dtype == np.uint64):
                raise WizardError("its table is damaged")
        except WizardError as error:
            raise WizardError(f"{path}: {error}") from None
        except (BadZipFile, EOFError, KeyError, ValueError):
            raise WizardError(f"{path} is not a saved best response, or is damaged") from None
        return cls(str(path), rules, keys, actions)


def checked_path(path: str | Path) -> Path:
    """`path`, if a table that is saved there will be recognised by its name."""
    if (file := user_path(path)).suffix != SUFFIX:
        raise WizardError(f"a best response is saved as a {SUFFIX} file, not as {path}")
    return file


def _spelt_out(rules: Rules) -> dict[str, object]:
    """The rules with their hand sizes, since a schedule may be written in two ways."""
    return rules.to_dict() | {"schedule": rules.hand_sizes}
