"""Make the README's screenshot, docs/screenshot.png, in a real JupyterLab: python scripts/screenshot.py"""

import io
import tempfile
from pathlib import Path

import PIL.Image
from lab_driver import running_lab

TARGET = Path(__file__).parents[1] / "docs" / "screenshot.png"
MAX_BYTES = 400_000


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        running_lab(folder) as lab,
        lab.notebook(width=1360, height=1200) as notebook,
    ):
        notebook.show("import texwidgets as tw\ntw.explore()")
        with notebook.painting():
            notebook.page.locator(".tw-tabs .lm-TabBar-tab", has_text="Map").click()
        with notebook.painting():
            notebook.control("Image").locator("select").select_option(label="tissue")
        notebook.page.wait_for_timeout(500)
        shot = notebook.page.locator(".jp-CodeCell").screenshot()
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
