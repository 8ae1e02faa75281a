"""The shape of the built-in network, as configs and weights files state it."""

from typing import Annotated

from pydantic import Field

from wizard_env.support.settings import Section


class NetworkConfig(Section):
    width: Annotated[int, Field(strict=True, ge=1, le=4096)] = 192
    """Units in each layer of the trunk."""
    depth: Annotated[int, Field(strict=True, ge=1, le=32)] = 2
    """Layers in the trunk."""
    head: Annotated[int, Field(strict=True, ge=1, le=1024)] = 48
    """Units in the head that scores each action."""
