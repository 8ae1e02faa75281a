"""A real Chromium, which must be on the PATH."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        from helpers import missing  # An isolated process has no need of pytest.

        missing("no Chromium on the PATH")
    return path


@contextmanager
def chromium():
    path, flags = find_chromium(), ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)
