"""Chromium for tests: it may open files and one folder served on loopback, and nothing else."""

import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright


def program(*names):
    """The path of the first of these programs. Without one a test is skipped, or in CI fails."""
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{names[0]} is not on PATH")


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as found:
        yield found


class _Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        prefix = self.server.prefix
        return super().translate_path(path[len(prefix) - 1 :]) if path.startswith(prefix) else ""

    def log_message(self, *_):
        pass


@contextmanager
def serve(folder, prefix="/"):
    """Yields the URL at which `folder` is served, such as http://127.0.0.1:PORT/prefix/."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.prefix = prefix
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()


@contextmanager
def visit(browser, root, **options):
    """Yields a Playwright page that is confined to URLs under `root`.

    On leaving, asserts that nothing else was asked for, that no request failed, and that no
    script raised an error. `options` go to `new_context`.
    """
    faults = []

    def block(route):
        faults.append(f"blocked: {route.request.url}")
        route.abort()

    def note_failure(request):
        if request.failure != "net::ERR_ABORTED":  # as when the reader moves on
            faults.append(f"{request.failure}: {request.url}")

    with browser.new_context(**options) as context:
        context.set_default_timeout(20_000)
        context.route(lambda url: not url.startswith(root), block)
        context.on("requestfailed", note_failure)
        context.on("response", lambda r: r.status < 400 or faults.append(f"{r.status}: {r.url}"))
        context.on("weberror", lambda error: faults.append(f"script: {error.error}"))
        yield context.new_page()
    assert not faults, faults
