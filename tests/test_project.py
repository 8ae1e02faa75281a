"""The wheel, the notebooks and the docs."""

import json
import os
import re
import zipfile

import nbclient
import nbformat
import pytest

from helpers import ROOT, python
from wizard_train import Config

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_wheel_trains_and_plays_outside_the_checkout(tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 10_000_000
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    code = """
import wizard_cli, wizard_train.config
print(wizard_train.config.find_config("quick"))
flags = "--updates 1 --episodes 8 --workers 1 --rules.schedule 2 --evaluation.games 4"
assert wizard_cli.main(f"train quick {flags}".split()) == 0
assert wizard_cli.main("match runs/quick champion --games 8 --schedule 2 --out m".split()) == 0
assert wizard_cli.main(["report", "m"]) == 0
"""
    # The wheel has no cached machine code, and compiling it would take longer than these few games.
    settings = {"PYTHONPATH": str(tmp_path / "site"), "NUMBA_DISABLE_JIT": "1"}
    out = python("-c", code, cwd=tmp_path, env=os.environ | settings)
    assert out.startswith(str(tmp_path / "site"))
    assert "runs/quick alone against a table of champion-v2" in out


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_at_a_tiny_size(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    (sizes,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    sizes.source = re.sub(r"= [\d_]+", "= 8", sizes.source).replace("UPDATES = 8", "UPDATES = 2")
    for cell in notebook.cells:
        cell.source = cell.source.replace("seeds=3", "seeds=1")
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    assert "image/png" in json.dumps(notebook)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text()], ids=lambda p: p.stem
)
def test_the_snippets_of_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "snippets"}
    for snippet in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        small = re.sub(r'\b(games=|games": |episodes=)[\d_]+', r"\g<1>4", snippet)
        exec(re.sub(r"\b(updates|seeds)=\d+", r"\1=1", small), names)
    assert len(names) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_docs_name_every_training_setting():
    page = (ROOT / "docs" / "training.md").read_text()
    for name, value in Config().model_dump().items():
        inner = value if isinstance(value, dict) and name not in ("rules", "opponents") else [name]
        assert all(f"`{setting}`" in page for setting in inner), name
