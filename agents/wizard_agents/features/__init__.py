"""Features: a view as numbers for a network. Encoders are kept by name, version and game."""

from wizard_agents.features.encoding import (
    VERSION,
    VERSIONS,
    Features,
    FieldSlices,
    Sizes,
    check_version,
    encode,
    fields,
    sizes,
)
from wizard_agents.features.order import card_order, suit_order

__all__ = [
    "VERSION",
    "VERSIONS",
    "Features",
    "FieldSlices",
    "Sizes",
    "card_order",
    "check_version",
    "encode",
    "fields",
    "sizes",
    "suit_order",
]
