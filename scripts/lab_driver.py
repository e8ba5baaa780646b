"""A real JupyterLab on loopback and a browser on it, for the browser tests, benchmarks and screenshot."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE = float(os.environ.get("TEXWIDGETS_PATIENCE", 120))
"""The seconds to wait for anything. The first explorer on a machine compiles its kernels."""
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
PAINTED = """window.paints = 0; document.addEventListener("texwidgets-painted", () => window.paints++);"""


def find_browser():
    """Return the path of Chromium or Chrome, or None. TEXWIDGETS_BROWSER names another."""
    names = [os.environ.get("TEXWIDGETS_BROWSER") or "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def running_lab(folder):
    """Start `texwidgets lab` on a folder, with settings of its own, and yield a `Lab`."""
    home = Path(folder, ".jupyter")
    for name, values in SETTINGS.items():
        path = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    places = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    command = [sys.executable, "-m", "texwidgets.cli", "lab", str(folder), "--no-browser", "--port=0"]
    command += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    command += ["--ServerApp.jpserver_extensions=jupyter_lsp=False"]
    environment = os.environ | {name: str(home / place) for name, place in places.items()}
    with open(home / "log", "w") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=find_browser(), args=QUIET)
            yield Lab(Path(folder), _wait_for(server, home), browser)
            browser.close()
    finally:
        server.terminate()
        server.wait(30)


def _wait_for(server, home):
    for _ in range(round(10 * PATIENCE)):
        if "is running at" in (home / "log").read_text():
            with suppress(StopIteration, json.JSONDecodeError):  # the file is not yet written
                return json.loads(next((home / "runtime").glob("jpserver-*.json")).read_text())
        if server.poll() is not None:
            break
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'log').read_text()}")


def on_page(box, axes, x, y):
    """Return where the point (x, y) is, given a canvas's box on the page and the axes that it reports."""
    across, up = ((v - low) / (high - low) for v, (low, high) in [(x, axes["x"]), (y, axes["y"])])
    return (
        box["x"] + axes["left"] + across * (axes["right"] - axes["left"]),
        box["y"] + axes["bottom"] + up * (axes["top"] - axes["bottom"]),
    )


class Lab:
    def __init__(self, folder, info, browser):
        self.folder, self.info, self.browser = folder, info, browser
        self._count = 0

    def new_notebook(self):
        """Write an empty notebook, and return its path and its address."""
        self._count += 1
        name = f"notebook-{self._count}.ipynb"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(nbformat.v4.new_notebook(metadata=kernel), self.folder / name)
        place = f"lab/workspaces/w{self._count}/tree/{name}"
        return self.folder / name, f"{self.info['url']}{place}?token={self.info['token']}"

    @contextmanager
    def notebook(self, *, width=1280, height=720, density=1):
        """Open a new notebook, with a kernel of its own, in a new page."""
        path, address = self.new_notebook()
        context = self.browser.new_context(
            viewport={"width": width, "height": height},
            device_scale_factor=density,
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(1000 * PATIENCE)
        context.add_init_script(PAINTED)
        page = context.new_page()
        page.goto(address)
        notebook = Notebook(page, path)
        try:
            yield notebook
            page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        finally:
            context.close()


class Notebook:
    def __init__(self, page, path):
        self.page, self.path, self.errors = page, path, []
        page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))
        page.on("dialog", lambda dialog: dialog.accept())
        self.wait_for_kernel()

    def wait_for_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status === 'idle'")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def command(self, name, **arguments):
        self.page.evaluate("async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments])

    def run(self, source):
        """Put code in the notebook's only cell and run it, as Ctrl+Enter would."""
        self.command("notebook:change-cell-to-code")
        self.page.evaluate(
            "s => jupyterapp.shell.currentWidget.content.widgets[0].model.sharedModel.setSource(s)", source
        )
        self.command("notebook:run-cell")

    def show(self, source):
        """Run code that ends in an explorer, and wait until that is painted."""
        with self.painting():
            self.run(source)
        self.page.locator(".tw-panel canvas[data-axes]").first.wait_for()
        self.page.locator(".jp-OutputArea").first.evaluate("e => e.scrollIntoView({ block: 'end' })")

    def ask(self, expression, *, after=""):
        """Run statements in the kernel, then return the value of an expression, by way of JSON."""
        reply = self.page.evaluate(
            """async ([code, value]) => {
                const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
                return (await kernel.requestExecute({ code, user_expressions: { value } }).done).content;
            }""",
            [after, f"__import__('json').dumps({expression}).encode().hex()"],
        )
        answer = reply["user_expressions"]["value"] if reply["status"] == "ok" else reply
        if answer["status"] != "ok":
            raise RuntimeError(f"{answer['ename']}: {answer['evalue']}")
        return json.loads(bytes.fromhex(answer["data"]["text/plain"].strip("'")))

    @contextmanager
    def painting(self):
        """On leaving, wait until an explorer has painted a new scene."""
        before = self.page.evaluate("window.paints")
        yield
        self.page.wait_for_function(f"window.paints > {before}")

    def control(self, label):
        """Return the visible control with this label."""
        name = self.page.locator("label").get_by_text(label, exact=True)
        return self.page.locator(".widget-inline-hbox:visible", has=name)

    def slide(self, label, pixels):
        """Drag a slider's handle so far to the right."""
        handle = self.control(label).locator(".noUi-handle")
        handle.hover()
        box = handle.bounding_box()
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + box["width"] / 2 + pixels, box["y"] + box["height"] / 2, steps=6)
        self.page.mouse.up()

    def enter_path(self, text, index=0):
        box = self.page.locator(".tw-opener input[type=text]:visible").nth(index)
        box.fill(text)
        box.press("Enter")

    def press(self, label):
        self.page.locator(".tw-explorer:visible").get_by_role("button", name=label, exact=True).click()

    def part(self, name):
        """Return the "status", "notice", "readout" or "code" of the explorer on show."""
        return self.page.locator(f".tw-canvas:visible .tw-{name}")

    def panel(self, key):
        return self.page.locator(f".tw-panel canvas[data-key='{key}']:visible")

    def point(self, key, x, y):
        """Return where on the page a panel with linear axes shows the point (x, y)."""
        self.panel(key).scroll_into_view_if_needed()
        box, axes = self.panel(key).bounding_box(), json.loads(self.panel(key).get_attribute("data-axes"))
        return on_page(box, axes, x, y)

    def drag(self, key, start, end):
        self.page.mouse.move(*self.point(key, *start))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(key, *end), steps=4)
        self.page.mouse.up()

    def colour(self, key, x, y):
        """Return the red, green and blue painted at a point."""
        return self.panel(key).evaluate(
            """(canvas, [x, y]) => {
                const box = canvas.getBoundingClientRect(), scale = canvas.width / box.width;
                const place = [(x - box.x) * scale, (y - box.y) * scale];
                return [...canvas.getContext("2d").getImageData(...place, 1, 1).data.slice(0, 3)];
            }""",
            list(self.point(key, x, y)),
        )
