"""Headless Chromium, which can reach no host."""

import json
import os
import shutil
import subprocess
from base64 import b64decode
from contextlib import contextmanager
from tempfile import TemporaryDirectory

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--hide-scrollbars",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]


class Tab:
    """A Chromium tab, driven through the DevTools protocol on a pair of pipes."""

    def __init__(self, process):
        self.process, self.events, self.session, self.unread = process, [], {}, b""
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while "id" not in (reply := self.receive()):
            pass
        assert "result" in reply, reply
        return reply["result"]

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read(1 << 16)
            assert more, "Chromium has exited"
            self.unread += more
        message, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, file, width=1280, height=900, *, scheme="light", address="", scale=1):
        """`address` is what follows the file's name, from its `#`."""
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        colours = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[colours])
        self.visit("about:blank")
        self.visit(file.as_uri() + address)

    def visit(self, url):
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.settle()

    def back(self):
        self.events.clear()
        visits = self.call("Page.getNavigationHistory")
        before = visits["entries"][visits["currentIndex"] - 1]
        self.call("Page.navigateToHistoryEntry", entryId=before["id"])
        while not self.seen("Page.frameStoppedLoading"):
            self.receive()
        self.settle()

    def pdf(self):
        """The page as it prints on A4."""
        return b64decode(self.call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)["data"])

    def js(self, expression):
        reply = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def settle(self):
        for _ in range(4):
            self.js("new Promise(requestAnimationFrame)")

    def each(self, selector, expression):
        """`expression` of each element `it` that matches, and is not filtered out or folded."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        shown = "filter(it => !it.closest('[hidden], .folded'))"
        return self.js(f"{found}.{shown}.map(it => {expression})")

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.each(selector, "it.textContent")]

    def click(self, selector):
        assert self.each(selector, "it.click()") == [None]
        self.settle()

    def choose(self, field, value):
        changed = "it.dispatchEvent(new Event('input', {bubbles: true}))"
        self.each(f"[name={field}]", f"(it.value = {json.dumps(value)}, {changed})")


@contextmanager
def chromium():
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        on_pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
        command = [*on_pipes, CHROMIUM, *FLAGS, *as_root, f"--user-data-dir={profile}"]
        with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield Tab(process)
            finally:
                process.terminate()
