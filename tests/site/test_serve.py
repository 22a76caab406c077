"""`mkdocs serve` shows problems in the page, and follows what pages read."""

import signal
import socket
import time
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

from sites import python


def test_serve_survives_a_problem_and_follows_data_outside_docs(site):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def wait_for(text):
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline:
            try:
                with build_opener(ProxyHandler({})).open(f"http://{address}/", timeout=60) as page:
                    if text in page.read().decode():
                        return
            except (URLError, ConnectionError):
                pass
            time.sleep(0.1)
        raise AssertionError(f"the page never showed {text!r}")

    site.configure(bilingual=True)
    site.page(python("1 / 0"))
    with site.start("mkdocs", "serve", "-a", address) as server:
        try:
            wait_for("docs/index.md:2: ZeroDivisionError")
            site.page(python("print(open('../data/value.txt').read())"))
            wait_for("FileNotFoundError")
            site.write("data/value.txt", "first")
            wait_for("<samp>first</samp>")
            site.write("data/value.txt", "second")
            wait_for("<samp>second</samp>")
            site.page(python("import os\nif open('../data/value.txt').read(): os._exit(1)\n6 * 7"))
            wait_for("ended its process")
            site.write("data/value.txt", "")
            wait_for("<samp>42</samp>")
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
