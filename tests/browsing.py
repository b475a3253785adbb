"""A plain file server on loopback, and a way to use the page that grades in the browser."""

import contextlib
import functools
import http.server
import threading


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextlib.contextmanager
def serving(folder):
    handler = functools.partial(Quiet, directory=folder)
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
