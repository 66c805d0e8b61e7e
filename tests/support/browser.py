"""Drives headless Chromium through its DevTools pipe, with no network."""

import base64
import contextlib
import itertools
import json
import os
import select
import subprocess
import tarfile
import tempfile
from pathlib import Path

from support import processes
from support.locations import CACHE

FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--no-proxy-server",
         "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
SPEEDSCOPE_VERSION = "1.25.0"


class Browser:
    def __init__(self, commands, answers):
        self._commands, self._answers, self._unread = commands, answers, b""
        self._ids = itertools.count(1)
        self._session = {}
        self.problems = []
        self.requests = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in "Runtime", "Log", "Network":
            self.send(f"{domain}.enable")
        self.resize(1280, 720)

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._answers], [], [], processes.TIMEOUT)[0], "no answer"
            data = os.read(self._answers, 1 << 20)
            assert data, "the browser has ended"
            self._unread += data
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def send(self, method, **parameters):
        request = {"id": next(self._ids), "method": method, "params": parameters} | self._session
        os.write(self._commands, json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != request["id"]:
            kind, details = message.get("method"), message.get("params", {})
            if "exceptionDetails" in details or details.get("entry", {}).get("level") == "error":
                self.problems.append(details)
            elif kind == "Network.requestWillBeSent":
                self.requests.append(details["request"]["url"])
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, expression):
        return processes.wait_until(lambda: self.evaluate(expression), expression)

    def open(self, path, fragment=""):
        self.send("Page.navigate", url="about:blank")
        self.problems.clear()
        self.requests.clear()
        self.send("Page.navigate", url=f"{Path(path).absolute().as_uri()}#{fragment}")

    def resize(self, width, height):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def mouse(self, kind, x, y, **details):
        self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, **details)

    def click(self, x, y):
        for kind in "mousePressed", "mouseReleased":
            self.mouse(kind, x, y, button="left", clickCount=1)

    def click_on(self, selector):
        self.click(*self.evaluate(f"""(() => {{
            const found = document.querySelector({json.dumps(selector)});
            found.scrollIntoView({{block: "center"}});
            const box = found.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()"""))

    def press(self, key):
        self.send("Input.dispatchKeyEvent", type="keyDown", key=key,
                  text="\r" if key == "Enter" else key)

    def text_of(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).textContent")

    def screenshot(self) -> bytes:
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])


@contextlib.contextmanager
def started_browser():
    their_commands, commands = os.pipe()
    answers, their_answers = os.pipe()
    # The pipes are to be its descriptors 3 and 4.
    launcher = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile, processes.started(
            [*launcher, *FLAGS, f"--user-data-dir={profile}"], stdin=their_commands,
            stdout=their_answers, stderr=subprocess.DEVNULL):
        os.close(their_commands)
        os.close(their_answers)
        try:
            yield Browser(commands, answers)
        finally:
            os.close(commands)
            os.close(answers)


def speedscope_page() -> Path:
    """Return speedscope's page, from the cache or else from npm."""
    folder = CACHE / f"speedscope-{SPEEDSCOPE_VERSION}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            result = processes.run(["npm", "pack", f"speedscope@{SPEEDSCOPE_VERSION}"], cwd=scratch)
            assert result.returncode == 0, result.stderr
            with tarfile.open(Path(scratch, f"{folder.name}.tgz")) as archive:
                archive.extractall(scratch)
            Path(scratch, "package/dist/release").rename(folder)
    return folder / "index.html"
