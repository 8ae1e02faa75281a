"""The walls of docs/architecture.md that import-linter, which checks the layers, cannot see."""

import ast
import inspect
import pkgutil
import re

import pytest

from helpers import ROOT, python
from wizard_env.games import GAMES

PACKAGES = ["wizard_env", "agents/wizard_agents", "train/wizard_train", "wizard_cli"]
TREES = {
    package: {
        path.relative_to(ROOT).as_posix(): ast.parse(path.read_text())
        for path in sorted((ROOT / package).rglob("*.py"))
    }
    for package in PACKAGES
}
PUBLIC = ["wizard_env", "wizard_agents", "wizard_train", "wizard_train.experiments", "wizard_cli"]
PUBLIC += [f"wizard_agents.{name}" for name in ("advice", "arena", "openspiel", "sb3")]


def nodes(kind, packages=PACKAGES):
    for package in packages:
        for path, tree in TREES[package].items():
            yield from ((path, node) for node in ast.walk(tree) if isinstance(node, kind))


def is_private(name):
    named_tuples = ("_make", "_replace", "_fields", "_asdict")  # public, despite the underscore
    return name.startswith("_") and not name.endswith("__") and name not in named_tuples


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


def test_no_code_outside_the_games_tests_a_games_name():
    for path, node in nodes(ast.Compare | ast.MatchValue):
        literals = {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}
        assert path.startswith("wizard_env/games/") or not literals & GAMES.keys(), path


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


@pytest.mark.parametrize("package", PUBLIC)
def test_every_public_function_and_class_is_documented(package):
    for name in pkgutil.resolve_name(package).__all__:
        value = pkgutil.resolve_name(f"{package}:{name}")
        if inspect.isclass(value):
            members = {f"{name}.{key}": getattr(value, key) for key in vars(value) if key[0] != "_"}
            methods = {key: member for key, member in members.items() if inspect.isroutine(member)}
            assert value.__doc__, name
            assert [key for key, method in methods.items() if not inspect.getdoc(method)] == []
        elif inspect.isfunction(value):
            for parameter in inspect.signature(value).parameters.values():
                named = parameter.name in value.__doc__ or parameter.kind == parameter.VAR_KEYWORD
                assert named, f"{name}({parameter.name})"
