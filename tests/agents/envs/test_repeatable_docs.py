import re

import numpy as np
import pytest

from helpers import ROOT
from wizard_env import Tables

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def snippets(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "env.step(" in "".join(snippets(p))], ids=lambda p: p.stem
)
def test_a_pages_loops_play_the_same_games_each_time(page, monkeypatch, tmp_path):
    runs, step = [], Tables.step

    def noting(tables, actions, where=None):
        runs[-1].append((tables.observe().tobytes(), np.asarray(actions).tolist()))
        return step(tables, actions, where)

    monkeypatch.setattr(Tables, "step", noting)
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        runs.append([])
        names = {"__name__": "snippets"}
        for snippet in snippets(page):
            exec(re.sub(r"\bgames=[\d_]+", "games=4", snippet), names)
    assert runs[0]
    assert runs[0] == runs[1]
