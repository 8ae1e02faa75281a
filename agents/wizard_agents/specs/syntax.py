"""Taking a spec's text apart: `Label=spec`, the halves of `X+Y`, and `name(key=value)`."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from wizard_env import WizardError
from wizard_env.support.files import user_path

_OPENS_SETTINGS = re.compile(r"\(\s*\w+\s*=")
_QUOTE_OR_BRACKET = re.compile(r"""('{3}|"{3}|'|")(?:\\.|[^\\])*?\1|[()]""", re.DOTALL)


def split_halves(text: str) -> tuple[str | None, list[tuple[str | None, str]]]:
    """The label of a whole spec, and the label and text of its one or two halves."""
    label, spec = split_label(text.strip())
    first, *others = split_pair(spec)
    halves = [(None, first), *map(split_label, others)]
    if len(halves) > 2 or not all(half for _, half in halves):
        raise WizardError(f"{text!r} is not an agent: write one name, or BIDDER+PLAYER")
    if halves[-1][0] is not None:  # In `A=x+B=y`, each label names a half.
        return None, [(label, first), halves[1]]
    return label, halves


def shown_names(specs: Iterable[str]) -> dict[str, str]:
    """By spec, its label if it has one that tells it from the others, and otherwise the spec."""
    names = {spec: spec for spec in specs}
    for spec in names:
        with suppress(WizardError):  # A stored spec may have a path that is gone, with a `+` in it.
            label, halves = split_halves(spec)
            if label or halves[-1][0]:
                names[spec] = label or "+".join(name or half for name, half in halves)
    taken = list(names.values())
    return {spec: name if taken.count(name) == 1 else spec for spec, name in names.items()}


def split_label(text: str) -> tuple[str | None, str]:
    """The label, if any, and the spec. An `=` in brackets or in a path does not end a label."""
    label = re.match(r"[^=+/\\]*=", _blank_brackets(text))
    if not label or label[0].count("(") > label[0].count(")") or _names_a_file(split_pair(text)[0]):
        return None, text
    return text[: label.end() - 1].strip(), text[label.end() :].strip()


def split_pair(text: str) -> list[str]:
    """Splits at each `+` that is neither inside brackets nor inside a path that exists."""
    cuts = [plus.start() for plus in re.finditer(r"\+", _blank_brackets(text))]
    pieces = [text[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(text)], strict=True)]
    parts = []
    while pieces:
        longest = range(len(pieces), 1, -1)
        joined = next((n for n in longest if _names_a_file("+".join(pieces[:n]).strip())), 1)
        parts.append("+".join(pieces[:joined]).strip())
        del pieces[:joined]
    return parts


def split_settings(text: str) -> tuple[str, dict[str, Any]]:
    """What one half of a spec names, and the settings in its closing brackets."""
    target, arguments = _split_call(text)
    try:
        call = ast.parse(f"f({arguments})", mode="eval").body
        if isinstance(call, ast.Call) and not call.args and all(k.arg for k in call.keywords):
            return target, {str(k.arg): _value(k.value) for k in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass  # the last two are how Python's parser refuses deep nesting
    advice = "write settings as name=value, as in simulate(worlds=64)"
    if _OPENS_SETTINGS.match(f"({arguments}"):
        advice = (
            "cannot read this as name=value. Text needs quotes, which a shell keeps only inside "
            "others, as in \"mixture(agents=['rule', 'runs/a'])\""
        )
    raise WizardError(f"{text}: {advice}")


def is_path(text: str) -> bool:
    try:
        return user_path(text).exists()
    except (OSError, ValueError):
        return False


def _names_a_file(text: str) -> bool:
    """Whether `text`, less its settings and any `:name` after a Python file, is a path."""
    return is_path(re.sub(r"(?<=\.py):\w+$", "", _split_call(text)[0]))


def _split_call(text: str) -> tuple[str, str]:
    """The text before the closing brackets and the text in them, unless they belong to a path."""
    call = re.fullmatch(r"(.*\S)\s*\(( *)\)", _blank_brackets(text))
    if not call or is_path(text):
        return text, ""
    # A path may end in a slash or a bracket, and then only real settings can follow it.
    if not re.match(r"\w", call[1][-1]) and not _OPENS_SETTINGS.match(text, call.start(2) - 1):
        return text, ""
    return text[: call.end(1)], text[call.start(2) : call.end(2)]


def split_list(text: str) -> list[str]:
    """The items between commas. A comma inside brackets of any kind belongs to its item."""
    items, start, depth = [], 0, 0
    for place, character in enumerate(_blank_brackets(text)):
        depth += (character in "[{") - (character in "]}")
        if character == "," and not depth:
            items.append(text[start:place])
            start = place + 1
    return [item.strip() for item in (*items, text[start:])]


def _blank_brackets(text: str) -> str:
    """`text` with spaces for whatever is in brackets, so that nothing there is read as syntax.

    Quotes count only in settings: elsewhere they may be part of a path, as in `Ann's runs`.
    """
    for opening in _OPENS_SETTINGS.finditer(text):
        start, depth = opening.start(), 0
        if text[start] != "(":  # it was inside earlier settings
            continue
        for token in _QUOTE_OR_BRACKET.finditer(text, start):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if not depth:
                text = text[: start + 1].ljust(token.start()) + text[token.start() :]
                break
    return re.sub(r"(?<=\()[^()/\\]*(?=\))", lambda inside: " " * len(inside[0]), text)


def _value(node: ast.expr) -> Any:
    """A literal. A bare word is text, but for TOML's and JSON's spellings of the constants."""
    if not isinstance(node, ast.Name):
        return ast.literal_eval(node)
    return {"true": True, "false": False, "none": None, "null": None}.get(node.id.lower(), node.id)
