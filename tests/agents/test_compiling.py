import errno
import importlib
import os
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from helpers import moments, python
from wizard_agents import encode, load
from wizard_agents.compiling import compiled
from wizard_env import Rules, Tables, View

LOOP = """
import parts
from parts import NUMBER, TUPLE, Pair, a, helper
from wizard_agents.compiling import compiled

@compiled
def loop(pair):
    return {}
"""
PARTS = """
from collections import namedtuple

Pair = namedtuple("Pair", "a b")
TUPLE, NUMBER, DEFAULT = (1, 1), 1, 1
a = object()

def helper(number=DEFAULT):
    return 1 * number
"""


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    """Writes the two modules and imports them anew, as a later run would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def load_loop(expression="helper()", parts=PARTS):
        if not (mine := tmp_path / "mine.py").exists():
            mine.write_text(LOOP.format(expression))
        (tmp_path / "parts.py").write_text(parts)
        sys.modules.pop("mine", None), sys.modules.pop("parts", None)
        module = importlib.import_module("mine")
        return lambda: module.loop(module.Pair(a=1, b=2))

    yield load_loop
    del sys.modules["mine"], sys.modules["parts"]


@pytest.mark.parametrize(
    ("expression", "old", "new", "answer"),
    [
        ("helper()", "1 *", "2 *", 2),
        ("helper()", "1, 1\n", "1, 2\n", 2),
        ("pair.a", "a b", "b a", 1),
        ("Pair(1, 2).a", "a b", "b a", 2),
        ("TUPLE[0]", "(1, 1)", "(2, 1)", 2),
        ("NUMBER", "), 1,", "), 2,", 2),
        ("[helper() for _ in range(1)][0]", "1 *", "2 *", 2),
    ],
    ids=["helper", "default", "argument", "class", "tuple", "number", "comprehension"],
)
def test_an_edit_in_another_file_is_compiled_anew(loaded, expression, old, new, answer):
    assert loaded(expression)() == 1
    assert loaded(parts=PARTS.replace(old, new))() == answer


def test_a_modules_attribute_is_refused_since_its_edits_would_be_missed(loaded):
    with pytest.raises(TypeError, match="import what it reads of parts by name"):
        loaded("parts.NUMBER")()


def test_records_are_compiled_once_whatever_their_stride(tmp_path, monkeypatch):
    @compiled
    def loop(records):
        return records[1].round

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    records = np.array([(5,), (6,), (7,)], [("round", np.int8)])
    assert (loop(records), loop(records[::2])) == (6, 7)
    assert len(list(tmp_path.rglob("*.nbc"))) == 1


def test_an_edit_during_a_run_does_not_give_later_runs_the_old_code(loaded, tmp_path):
    running, edited = loaded(), PARTS.replace("1 *", "22 *")
    (tmp_path / "parts.py").write_text(edited)
    assert running() == 1
    assert loaded(parts=edited)() == 22


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbc", 100)])
def test_a_cache_file_is_used_again_unless_it_was_cut_short(loaded, tmp_path, suffix, kept):
    loaded()()
    (file,) = tmp_path.glob(f"__pycache__/*.{suffix}")
    written = file.stat().st_ino
    loaded()()
    assert (list(tmp_path.glob(f"__pycache__/*.{suffix}")), file.stat().st_ino) == ([file], written)
    os.truncate(file, kept)
    assert loaded()() == 1
    assert file.stat().st_size > kept


def test_a_later_process_runs_stored_code_without_loading_the_compiler(loaded, tmp_path):
    loaded("sum([helper() for _ in range(3)])")()
    call = "mine.loop(mine.Pair(1, 2)), 'numba.np.linalg' in sys.modules"
    paths = f"sys.path[:] = {sys.path}"
    assert python("-c", f"import sys; {paths}; import mine; print({call})") == "3 False\n"


def test_loops_run_where_nothing_can_be_written(loaded, tmp_path, monkeypatch):
    # Permissions would not stop root, but a file in a folder's place stops everybody.
    (blocked := tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    assert loaded()() == 1


def test_loops_run_when_the_disk_is_full(loaded, tmp_path, monkeypatch):
    refused = []

    def refuse(source, target):
        refused.append(Path(target).suffix)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert loaded()() == 1
    assert refused == [".nbi"]


def test_without_the_jit_a_loop_reads_fields_and_small_integers_as_numba_does(monkeypatch):
    @compiled
    def loop(records):
        return 1000 * records[0].round

    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    assert loop(np.array([(7,)], [("round", np.int8)])) == 7000


@pytest.mark.parametrize("edition", ["base", "30"])
def test_loops_give_the_same_values_as_python(edition, monkeypatch):
    rules = Rules(edition=edition, players=3, schedule=(5,))
    tables = Tables(1, rules, scores=[[1200, -150, 0]])
    view = View.join([tables.view() for _ in moments(tables)])

    def values():
        actions = load("heuristic", rules).act(view, np.zeros(len(view)))
        return actions, *encode(view, 1), *encode(view, 2)

    from_machine_code = values()
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    for found, expected in zip(values(), from_machine_code, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_a_later_run_finds_the_code_beside_an_object_whose_text_has_its_address(loaded, tmp_path):
    loops = [loaded("NUMBER + pair.a") for _ in range(2)]
    assert loops[0]() == loops[1]() == 2
    assert len(list(tmp_path.glob("__pycache__/*.nbi"))) == 1
