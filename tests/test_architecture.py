"""The walls of docs/architecture.md that import-linter, which checks the layers, cannot see."""

import ast
import inspect
import pkgutil
import re
import textwrap
from dataclasses import dataclass
from functools import cache

import pytest

from helpers import ROOT, python
from wizard_env import games
from wizard_env.games import GAMES

PACKAGES = ["wizard_env", "agents/wizard_agents", "train/wizard_train", "wizard_cli"]
PUBLIC = ["wizard_env", "wizard_agents", "wizard_train", "wizard_train.experiments", "wizard_cli"]
PUBLIC += [f"wizard_agents.{name}" for name in ("advice", "arena", "openspiel", "sb3")]


@cache
def all_nodes(package):
    return {
        path.relative_to(ROOT).as_posix(): list(ast.walk(ast.parse(path.read_text())))
        for path in sorted((ROOT / package).rglob("*.py"))
    }


def nodes(kind, packages=PACKAGES):
    for package in packages:
        for path, found in all_nodes(package).items():
            yield from ((path, node) for node in found if isinstance(node, kind))


def is_private(name):
    named_tuples = ("_make", "_replace", "_fields", "_asdict")  # public, despite the underscore
    return name.startswith("_") and not name.endswith("__") and name not in named_tuples


@cache
def private_names_of(package):
    """The underscore attributes and methods that a package defines."""
    names = {node.name for _, node in nodes(ast.FunctionDef, [package])}
    for _, node in nodes(ast.Attribute | ast.Name, [package]):
        if isinstance(node.ctx, ast.Store):
            names.add(getattr(node, "attr", None) or node.id)
    return set(filter(is_private, names))


def foreign_uses(packages):
    """The underscore attributes that code reads from anything but `self`, `cls` or `super()`."""
    for path, node in nodes(ast.Attribute, packages):
        if is_private(node.attr) and ast.unparse(node.value) not in ("self", "cls", "super()"):
            yield path, node.attr


@pytest.mark.parametrize("package", PACKAGES)
def test_no_package_uses_the_private_names_of_another(package):
    others = {name for other in PACKAGES for name in private_names_of(other)}
    others -= private_names_of(package)
    assert [use for use in foreign_uses([package]) if use[1] in others] == []
    for path, node in nodes(ast.ImportFrom, [package]):
        if node.module.startswith("wizard_"):
            names = [*node.module.split("."), *(alias.name for alias in node.names)]
            assert not any(map(is_private, names)), path


def test_only_tables_touch_their_state():
    assert {path for path, name in foreign_uses(PACKAGES) if name == "_game"} == {
        "wizard_env/tables.py"
    }


def names_a_game(code):
    """Whether a comparison mentions a game, by its name or by its spec."""
    specs = {name for name, it in vars(games).items() if any(it is g for g in GAMES.values())}
    for part in ast.walk(code):
        if isinstance(part, ast.Constant) and part.value in GAMES:
            return True
        if getattr(part, "attr", getattr(part, "id", None)) in specs:
            return True
    return False


def test_no_code_outside_the_games_tests_which_game_it_is():
    for test in ('rules.family == "extreme"', "spec is games.BASE", "name != EXTREME.name"):
        assert names_a_game(ast.parse(test))
    found = {path for path, node in nodes(ast.Compare | ast.MatchValue) if names_a_game(node)}
    assert [path for path in found if not path.startswith("wizard_env/games/")] == []


def test_the_base_game_and_the_engine_are_read_without_meeting_an_edition():
    words = re.compile(r"vampire|werewolf|juggler|\bcloud|\bseals?\b|violet|anniversary", re.I)
    for folder in ("games/base", "engine"):
        for path in (ROOT / "wizard_env" / folder).glob("*.py"):
            assert not words.search(path.read_text()), path


def test_the_engine_the_bots_and_the_help_load_no_torch():
    code = """
import sys, wizard_agents, wizard_cli, wizard_env
wizard_env.env(edition="30").reset()
wizard_agents.load("heuristic")
wizard_cli.main(["--help"])
print({"torch", "PIL"} & sys.modules.keys())
"""
    assert python("-c", code).endswith("set()\n")


def undocumented(value, name):
    """What the source of a function or class leaves out: docstrings, and entries under `Args:`.

    It reads the source, because a dataclass or a named tuple makes up a `__doc__` of its own.
    """
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(value))).body
    if inspect.isclass(value):
        yield from [] if ast.get_docstring(node) else [name]
        for method in (it for it in node.body if isinstance(it, ast.FunctionDef)):
            member = getattr(value, method.name)
            if method.name == "__init__":
                yield from unlisted(method, f"{value.__doc__}\n\n{ast.get_docstring(method)}", name)
            elif method.name[0] != "_" and not is_inherited(value, method.name):
                yield from unlisted(method, inspect.getdoc(member), f"{name}.{method.name}")
    else:
        yield from unlisted(node, ast.get_docstring(node), name)


def is_inherited(kind, name):
    """Whether a method only fills in a base class's, which then has the documentation."""
    return any(hasattr(base, name) for base in kind.__bases__)


def unlisted(function, docstring, name):
    sections = re.findall(r"Args:\n((?:.+\n?)+)", docstring or "")
    listed = re.findall(r"^ +\**(\w+):", "".join(sections), re.MULTILINE)
    taken = [it.arg for it in (*function.args.args, *function.args.kwonlyargs)]
    yield from [] if docstring else [name]
    yield from (f"{name}({it})" for it in taken if it not in (*listed, "self", "cls"))


@dataclass
class Sloppy:
    seats: int

    def deal(self, seed, seeds):
        """Deals from a seed.

        Args:
            seeds: More of them.
        """


def test_gaps_in_docstrings_are_found():
    assert list(undocumented(Sloppy, "Sloppy")) == ["Sloppy", "Sloppy.deal(seed)"]


@pytest.mark.parametrize("package", PUBLIC)
def test_every_public_function_and_class_is_documented(package):
    module = pkgutil.resolve_name(package)
    values = {name: getattr(module, name) for name in module.__all__}
    code = {
        name: it for name, it in values.items() if inspect.isclass(it) or inspect.isfunction(it)
    }
    assert [gap for name, it in code.items() for gap in undocumented(it, name)] == []
