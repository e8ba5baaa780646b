"""The machine's own Firefox, driven over WebDriver BiDi. Playwright works only with builds of its own."""

import itertools
import json
import shutil
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import websocket
from lab_driver import PATIENCE

PREFERENCES = {
    "focusmanager.testmode": True,  # a headless window has no focus, and JupyterLab then no current notebook
    "network.dns.forceResolve": "127.0.0.1",  # whatever Firefox would fetch for itself stays on this machine
    "network.proxy.type": 0,
    "browser.shell.checkDefaultBrowser": False,
}
CONTROL = "\ue009"


def find_firefox():
    """Return the path of Firefox, or None."""
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def running_firefox(profile):
    """Start a headless Firefox with a new profile in that folder, and yield its `Page`."""
    profile = Path(profile)
    profile.mkdir()
    settings = (
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items()
    )
    (profile / "user.js").write_text("".join(settings))
    command = [find_firefox(), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    firefox = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        announcement = profile / "WebDriverBiDiServer.json"
        port = json.loads(_until(lambda: announcement.exists() and announcement.read_text()))["ws_port"]
        options = {"timeout": PATIENCE, "suppress_origin": True, "http_no_proxy": ["127.0.0.1"]}
        with closing(websocket.create_connection(f"ws://127.0.0.1:{port}/session", **options)) as socket:
            yield Page(socket)
    finally:
        firefox.terminate()
        firefox.wait(PATIENCE)


class Page:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count(1)
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]
        self._act("browsingContext.setViewport", viewport={"width": 1280, "height": 720})

    def open(self, url):
        self._act("browsingContext.navigate", url=url, wait="complete")
        self._act("browsingContext.activate")

    def evaluate(self, expression):
        """Return the value of JavaScript, awaited, by way of JSON."""
        return json.loads(
            self._evaluate(f"(async () => JSON.stringify((await ({expression})) ?? null))()")["value"]
        )

    def wait_for(self, expression):
        _until(lambda: self.evaluate(f"Boolean({expression})"), expression)

    def middle(self, element):
        """Return the (x, y) of the middle of an element, given as JavaScript."""
        box = self.evaluate(f"{element}.getBoundingClientRect()")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, start, end=None):
        """Press the mouse at one (x, y) and let go at another; with no `end`, click."""
        first, last = (
            {"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in (start, end or start)
        )
        steps = [first, {"type": "pointerDown", "button": 0}, {**last, "duration": 100}]
        steps.append({"type": "pointerUp", "button": 0})
        self._act("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def press(self, *keys):
        """Hold keys down in order, and let go of them."""
        steps = [{"type": "keyDown", "value": key} for key in keys]
        steps += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self._act("input.performActions", actions=[{"type": "key", "id": "keyboard", "actions": steps}])

    def choose_file(self, element, path):
        self._act(
            "input.setFiles", element={"sharedId": self._evaluate(element)["sharedId"]}, files=[str(path)]
        )

    def screenshot(self):
        """Return a PNG file, in base 64."""
        return self._act("browsingContext.captureScreenshot")["data"]

    def _evaluate(self, expression):
        target = {"context": self._context}
        reply = self._call("script.evaluate", expression=expression, target=target, awaitPromise=True)
        if reply["type"] != "success":
            raise RuntimeError(f"{reply['exceptionDetails']['text']} in {expression}")
        return reply["result"]

    def _act(self, method, **parameters):
        return self._call(method, context=self._context, **parameters)

    def _call(self, method, **parameters):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (reply := json.loads(self._socket.recv())).get("id") != number:
            pass
        if reply["type"] == "error":
            raise RuntimeError(f"{method}: {reply['message']}")
        return reply["result"]


def _until(probe, what="Firefox to start"):
    deadline = time.monotonic() + PATIENCE
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited in vain for {what}")
        time.sleep(0.2)
    return value
