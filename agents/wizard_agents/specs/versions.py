"""Which version of a built-in agent a bare name, such as `champion`, stands for.

It is the newest, except in a run, contest or saved game that was begun before there was a newer
one. Their manifests note the versions of their day in the field `FIELD`.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from wizard_env import WizardError

FIELD = "agent_versions"
# This lists only the agents that have more than one version, and so does a manifest.
_NEWEST: Mapping[str, int] = {"champion": 2, "search": 3}
_VERSIONS = ContextVar(FIELD, default=_NEWEST)


def full_name(bare: str) -> str:
    return f"{bare}-v{_VERSIONS.get().get(bare, 1)}"


def current() -> dict[str, int]:
    """What a manifest notes in `FIELD`."""
    return dict(_VERSIONS.get())


@contextmanager
def as_in(manifest: Mapping[str, Any] | None) -> Iterator[None]:
    """Within this block, bare names mean what they did for `manifest`, if there is one."""
    versions = current() if manifest is None else manifest.get(FIELD, {})
    if not isinstance(versions, dict) or any(type(v) is not int for v in versions.values()):
        raise WizardError(f"{FIELD} must give a version for each name, not {versions!r}")
    token = _VERSIONS.set(versions)
    try:
        yield
    finally:
        _VERSIONS.reset(token)
