"""A network's kind, shape and partner, as configs and weights files state them."""

from typing import Annotated, Literal

from pydantic import Field

from wizard_agents import features
from wizard_env.support.settings import Section

BUILT_IN = "mlp"
ENCODERS = {f"canonical-v{version}": version for version in sorted(features.VERSIONS)}
MAX_SHAPE = {"width": 4096, "depth": 32, "head": 1024}


class NetworkConfig(Section):
    """Which network is trained, and the shape of the built-in one and of its subclasses.

    Args:
        kind: mlp, which is built in, or your own as "file.py:Class(setting=value)".
        width: Units in each layer of the trunk, which reads the table's features.
        depth: Layers in the trunk.
        head: Units in the head that scores each action.
    """

    kind: str = BUILT_IN
    width: Annotated[int, Field(strict=True, ge=1, le=MAX_SHAPE["width"])] = 192
    depth: Annotated[int, Field(strict=True, ge=1, le=MAX_SHAPE["depth"])] = 2
    head: Annotated[int, Field(strict=True, ge=1, le=MAX_SHAPE["head"])] = 48

    @property
    def shape(self) -> dict[str, int]:
        """The width, depth and head, by name."""
        return {name: getattr(self, name) for name in MAX_SHAPE}


class Partner(Section):
    """The agent that made the decisions which a network did not learn.

    Args:
        learn: What the network learnt.
        spec: The agent that made the other decisions.
        agent_versions: What bare names such as `champion` stood for during the training.
    """

    learn: Literal["bids", "play"]
    spec: str
    agent_versions: dict[str, int]
