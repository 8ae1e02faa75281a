"""Users' code: what is read with it, and that two users' modules never meet."""

import copy
import hashlib
import inspect
import pickle
import shutil
import sys
from pathlib import Path

import pytest

from wizard_agents.hosting.source import Source
from wizard_env import WizardError

WAYS = {
    "plain": "import helper\ndef get(): return helper.N",
    "lazy": "def get():\n    from helper import N\n    return N",
    "indirect": "import middle\ndef get(): return middle.N",
    "package": "import pack.deep.inner\ndef get(): return pack.deep.inner.N",
    "alias": "import pack.deep.inner as inner\ndef get(): return inner.N",
    "named": "import importlib\ndef get(): return importlib.import_module('helper').N",
    "computed": "from importlib import import_module\nget = lambda: import_module('hel' + 'per').N",
    "builtin": "def get(): return __import__('helper').N",
    "shadowing": "import colorsys\ndef get(): return colorsys.N",
}


def write(folder, **files):
    for name, text in files.items():
        path = Path(folder, name.replace("__", "/").replace("init", "__init__") + ".py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.mark.parametrize("way", WAYS)
def test_each_source_has_its_own_modules_and_carries_them(way):
    sources = []
    for n in "12":
        write(n, main=WAYS[way], helper=f"N = {n}", colorsys=f"N = {n}", pack__init="")
        write(n, middle="from helper import N", pack__deep__inner="from ..last import N")
        write(n, pack__last=f"N = {n}")
        sources.append(pickle.loads(pickle.dumps(Source.find(f"{n}/main.py:get"))))
        shutil.rmtree(n)
    assert [get() for get in [source.resolve() for source in sources]] == [1, 2]
    assert sources[0].digest != sources[1].digest


def test_only_what_is_imported_counts_wherever_it_lies():
    main = "import os, numpy, wizard_env, helper, sys\nsys.path.append('lib')\nimport far"
    write("a", main=main, helper="", unused="", lib__far="", numpy__x="", wizard_env__init="")
    shutil.copytree("a", "b")
    source = Source.find("main.py:x", beside=Path("a"))
    assert list(source.files) == ["helper.py", "lib/far.py", "main.py"]
    assert source.path == Path("a/main.py").absolute()
    assert source.digest == Source.find("b/main.py:x").digest
    assert Source.find("a/helper.py:x").digest == hashlib.sha256(b"").hexdigest()


def test_its_modules_are_ordinary_ones():
    code = "from __future__ import annotations\nimport dataclasses, random\nrandom.random()\n"
    write(".", random=code + "@dataclasses.dataclass\nclass Point:\n    x: int = 1\n")
    kind = Source.find("random.py:Point").resolve()
    assert kind is Source.find("random.py:Point").resolve()
    assert copy.deepcopy(kind(2)) == pickle.loads(pickle.dumps(kind(2))) == kind(2)
    assert "x: int" in inspect.getsource(kind)


def test_a_module_is_installed_or_in_the_folder():
    write(".", pack__init="", pack__bots="from pack.last import N", pack__last="N = 3")
    assert Source.find("pack.bots:N").resolve() == 3
    assert len(Source.find("pack.bots:N").files) == 3
    installed = Source.find("copy:deepcopy")
    assert (installed.path, installed.resolve()) == (None, copy.deepcopy)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("missing.py:x", "missing.py: no such file"),
        ("good.py", "write file.py:name"),
        ("good.py:frist", "did you mean 'first'"),
        ("nowhere.deep:x", "No module named 'nowhere'"),
        ("bad.py:x", r"JSONDecodeError.*\(worse.py, line 2\)"),
    ],
)
def test_errors_name_the_cause(target, message):
    write(".", good="first = 1", bad="import worse", worse="import json\njson.loads('')")
    with pytest.raises(WizardError, match=message):
        Source.find(target).resolve()
