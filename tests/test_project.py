"""The wheel, the notebooks and the docs."""

import ast
import io
import json
import os
import re
import tempfile
import zipfile
from functools import partial

import matplotlib.pyplot as plt
import pytest

import wizard_train
from helpers import ROOT, SHORT, python
from wizard_agents import arena
from wizard_train import Config, load_config
from wizard_train.experiments import sweeping
from wizard_train.runs.curves import save_curves

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def small_config(source, **changes):
    optimizer = {"steps": 2} | changes.pop("optimizer", {})
    return load_config(source, **{"rules": SHORT.to_dict(), "optimizer": optimizer} | changes)


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """An empty folder, in which games have three short rounds unless the code names its rules."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for contest in ("match", "tournament", "compare"):
        monkeypatch.setattr(arena, contest, partial(getattr(arena, contest), rules=SHORT))
    monkeypatch.setattr(wizard_train, "load_config", small_config)
    # Sweeps train in this process, because each worker would have to import torch.
    monkeypatch.setattr(
        sweeping, "run_tasks", lambda work, tasks, *_, **__: ((it, work(it)) for it in tasks)
    )
    yield
    plt.close("all")


def run_cell(source, names):
    """Runs a cell and renders what Jupyter would show. Returns whether that holds a picture."""
    statements = ast.parse(source).body
    is_shown = isinstance(statements[-1], ast.Expr) and not source.rstrip().endswith(";")
    last = statements.pop().value if is_shown else ast.parse("None", mode="eval").body
    exec(compile(ast.Module(statements, []), "<cell>", "exec"), names)
    value = eval(compile(ast.Expression(last), "<cell>", "eval"), names)
    getattr(value, "_repr_html_", value.__repr__)()

    figures = {plt.figure(number) for number in plt.get_fignums()}
    figures |= {value} if isinstance(value, plt.Figure) else set()
    for figure in figures:
        figure.savefig(io.BytesIO(), format="png", dpi=20)
    plt.close("all")
    return bool(figures or (hasattr(value, "_repr_png_") and value._repr_png_()))


def test_the_first_page_leads_from_the_wheel_to_a_table(tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 10_000_000
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")

    page = ROOT / "docs" / "index.md"
    (bot,), (paper,) = blocks(page, "python"), blocks(page, "latex")
    (tmp_path / "my_bot.py").write_text(bot)
    smaller = {
        "train": "--updates 1 --episodes 8 --workers 1 --rules.schedule 2 --evaluation.games 4"
        " --optimizer.steps 1",
        "match": "--games 8 --schedule 2",
        "tournament": "--games 8 --schedule 2 --regret-bids 0",
        "report": "--regret-bids 0",
    }
    shell = "".join(blocks(page, "sh")).replace("\\\n", "")
    commands = re.findall(r"^wizard (\w+) (.*)", shell, re.MULTILINE)
    assert {name for name, _ in commands} == smaller.keys()
    code = """
import gc, pkgutil, sys
gc.disable()
import wizard_cli, wizard_train.config
print(wizard_train.config.find_config("quick"))
pkgutil.resolve_name("wizard_agents.arena.ratings").RESAMPLES = 3
from wizard_cli.reporting import page
render = page.render
for command in sys.argv[1:]:
    # `wizard report` renders the same figures as the tournament does, and that is slow.
    page.render = render if command.startswith("report") else lambda *_: b"<svg/>"
    assert wizard_cli.main(command.split()) == 0, command
gc.freeze()
"""
    lines = [f"{name} {words} {smaller[name]}" for name, words in commands]
    # The wheel has no cached machine code, and compiling it would take longer than these few games.
    settings = {"PYTHONPATH": str(tmp_path / "site"), "NUMBA_DISABLE_JIT": "1"}
    out = python("-c", code, *lines, cwd=tmp_path, env=os.environ | settings)

    assert out.startswith(str(tmp_path / "site"))
    assert blocks(page, "text")[0].splitlines()[0] in out
    table = (tmp_path / (re.search(r"\\input\{(.*)\}", paper)[1] + ".tex")).read_text()
    assert all(name in table for name in ("Trained", "Mine", "champion-v2", "heuristic", "rule"))
    for path in re.findall(r"`((?:paper|runs)/.*?)`", page.read_text()):
        assert (tmp_path / path).exists(), path


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_at_a_tiny_size(path, reader, monkeypatch):
    if "run.curve" in path.read_text():
        monkeypatch.setattr("wizard_train.runs.curves.save_curves", save_curves)
    cells = [cell for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]
    (sizes,) = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
    names, pictures = {"__name__": "__main__"}, []
    for cell in cells:
        source = "".join(cell["source"]).replace("seeds=3", "seeds=1")
        if cell is sizes:
            source = re.sub(r"= [\d_]+", "= 8", source).replace("UPDATES = 8", "UPDATES = 2")
        pictures.append(run_cell(source, names))
    assert any(pictures)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.stem)
def test_the_snippets_of_a_page_run(page, reader):
    names = {"__name__": "snippets"}
    for snippet in blocks(page, "python"):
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
