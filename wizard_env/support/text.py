"""Users' text, made safe to show."""

_JOINERS = "\u200c\u200d"  # some scripts and emoji need them


def printable(text: str) -> str:
    """`text` with control characters spelt out. They can steer a terminal, and break an SVG."""
    return "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in text)
