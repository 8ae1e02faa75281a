import threading
from contextlib import contextmanager

import pytest
import uvicorn

from browsers import chromium
from wizard_cli.table import server


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def shared_page(browser):
    page = browser.new_page(has_touch=True, reduced_motion="reduce")
    page.add_init_script("localStorage.setItem('wizard-pace', '0')")
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error))
    return page


@pytest.fixture
def visiting(shared_page):
    """Serves an app from a thread of this process, and opens one of its paths on a phone."""

    @contextmanager
    def visit(app, path):
        with server.listen("127.0.0.1", 0) as listener:
            running = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
            thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
            thread.start()
            shared_page.faults.clear()
            shared_page.set_viewport_size({"width": 390, "height": 720})
            try:
                shared_page.goto(f"http://127.0.0.1:{listener.getsockname()[1]}{path}")
                # Until the first scene is drawn, the buttons do nothing.
                shared_page.wait_for_selector("body[data-step]", state="attached")
                yield shared_page
            finally:
                running.should_exit = running.force_exit = True
                thread.join()
        assert not shared_page.faults

    return visit
