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

__all__ = [
    "VERSION",
    "VERSIONS",
    "Features",
    "FieldSlices",
    "Sizes",
    "check_version",
    "encode",
    "fields",
    "sizes",
]
