"""Make the README's screenshot, docs/screenshot.png, in a real JupyterLab: python scripts/screenshot.py"""

import io
import tempfile
from pathlib import Path

import PIL.Image
from lab_driver import running_lab

TARGET = Path(__file__).parents[1] / "docs" / "screenshot.png"
MAX_BYTES = 400_000
PAINTING = """
explorer = tabs["Map"]
explorer.set(example="tissue", tool="brush", alpha=0)
explorer.paint("gland", [(40, 30), (170, 110), (220, 220)])
explorer.paint("gland", [(60, 390), (250, 400)])
explorer.paint("stroma", [(270, 170), (440, 215)])
explorer.paint("stroma", [(60, 480), (330, 480)])
explorer.paint("lumen", [(60, 310), (175, 372)])
explorer.paint("lumen", [(300, 10), (380, 20)])
"""


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        running_lab(folder) as lab,
        lab.notebook(height=800) as notebook,
    ):
        notebook.command("application:toggle-left-area")
        notebook.show("import texwidgets as tw\ntabs = tw.explore()\ntabs")
        with notebook.painting():
            notebook.page.locator(".tw-tabs .lm-TabBar-tab", has_text="Map").click()
        notebook.ask("0", after=PAINTING)
        if error := notebook.ask("explorer.error"):
            raise SystemExit(error)
        notebook.page.mouse.move(*notebook.point("image", 400, 330))
        notebook.part("readout").wait_for()
        notebook.page.wait_for_timeout(1000)
        shot = notebook.page.locator(".tw-tabs").screenshot()
    buffer = io.BytesIO()
    picture = PIL.Image.open(io.BytesIO(shot)).convert("RGB")
    picture.point(lambda value: round(value / 5) * 5).save(
        buffer, "png", optimize=True
    )  # 52 levels pack better
    if buffer.tell() > MAX_BYTES:
        raise SystemExit(f"The screenshot has {buffer.tell():,} bytes; keep it under {MAX_BYTES:,}.")
    TARGET.parent.mkdir(exist_ok=True)
    TARGET.write_bytes(buffer.getvalue())
    print(f"Wrote {TARGET}: {buffer.tell():,} bytes")


if __name__ == "__main__":
    main()
