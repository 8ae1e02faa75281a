"""Text for messages and tables: users' text made safe to show, and counts with their nouns."""

_JOINERS = "\u200c\u200d"  # some scripts and emoji need them


def printable(text: str) -> str:
    """`text` with control characters spelt out. They can steer a terminal, and break an SVG."""
    return "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 game" or "2,000 games"."""
    return f"{count:,} {noun}{'s' * int(count != 1)}"
