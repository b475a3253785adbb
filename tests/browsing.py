"""A plain file server on loopback, and a way to use the page that grades in the browser."""

import contextlib
import functools
import http.server
import shutil
import threading

from tests.conftest import unavailable


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextlib.contextmanager
def firefox(tmp_path):
    from marionette_driver.marionette import Marionette

    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        unavailable("Firefox")
    driver = Marionette(bin=program, port=0, headless=True, gecko_log=str(tmp_path / "log"))
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()


def failing_while(broken):
    """A handler that cannot give Python while the list holds anything."""

    class Failing(Quiet):
        def do_GET(self):
            if broken and self.path.endswith(".wasm"):
                self.close_connection = True
            else:
                super().do_GET()

    return Failing


@contextlib.contextmanager
def serving(folder, handler=Quiet):
    handler = functools.partial(handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def opened(browser, url):
    """A page, once it is ready."""
    page = browser.new_page()
    page.set_default_timeout(90_000)
    page.goto(url)
    page.locator("#status", has_text="Ready").wait_for()
    return page


def checked(page, source):
    """The score that the page gives to pasted code."""
    page.locator("#code").fill(source)
    page.locator("#check").click()
    return page.locator("#score").inner_text()
