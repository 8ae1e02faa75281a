"""The shape of the built-in network, as configs and weights files state it."""

from typing import Annotated

from pydantic import Field

from wizard_env.support.settings import Section

MAX_SHAPE = {"width": 4096, "depth": 32, "head": 1024}


class NetworkConfig(Section):
    """The shape of the built-in network.

    Args:
        width: Units in each layer of the trunk, which reads the table's features.
        depth: Layers in the trunk.
        head: Units in the head that scores each action.
    """

    width: Annotated[int, Field(strict=True, ge=1, le=MAX_SHAPE["width"])] = 192
    depth: Annotated[int, Field(strict=True, ge=1, le=MAX_SHAPE["depth"])] = 2
    head: Annotated[int, Field(strict=True, ge=1, le=MAX_SHAPE["head"])] = 48
