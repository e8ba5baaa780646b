"""The command ``texwidgets lab [FOLDER]``."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from . import __version__
from .atomic import atomic_write


def notebooks() -> Path:
    """Return the folder of the course's notebooks: in the package once installed, beside it in a checkout."""
    package = Path(__file__).parent
    return package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"


def copy_notebooks(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy the notebooks that a folder lacks. Return those, and the ones left alone because they differ."""
    folder.mkdir(parents=True, exist_ok=True)
    copied, kept = [], []
    for original in sorted(notebooks().glob("*.ipynb")):
        target = folder / original.name
        if not os.path.lexists(target):
            with atomic_write(target) as draft:  # half a notebook would be kept as the user's own
                shutil.copyfile(original, draft)
            copied.append(target)
        elif not target.is_file() or target.read_bytes() != original.read_bytes():
            kept.append(target)
    return copied, kept


def lab_command(folder: Path, options: Sequence[str] = ()) -> list[str]:
    """Return the command that opens JupyterLab on the first notebook, with its usual token and address."""
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder}"]
    if first := min(notebooks().glob("*.ipynb"), default=None):
        command.append(f"--LabApp.default_url=/lab/tree/{first.name}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    return [*command, *options]


def run_to_its_end(command: Sequence[str]) -> int:
    """Run a program, and wait for it even through Ctrl-C.

    A console sends Ctrl-C to the program too. ``subprocess.call`` would kill JupyterLab a moment later,
    before it has shut its kernels down.
    """
    process = subprocess.Popen(command)
    while True:
        with suppress(KeyboardInterrupt):
            return process.wait()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    parser = argparse.ArgumentParser(prog="texwidgets", description="Texture analysis, live in JupyterLab.")
    parser.add_argument("--version", action="version", version=f"texwidgets {__version__}")
    about = "Copy the course's notebooks to a folder, never over your own, and open JupyterLab there."
    lab = parser.add_subparsers(dest="command", required=True).add_parser(
        "lab",
        help=about,
        description=about,
        epilog="Other options go to JupyterLab; write them after the folder, or with '=', as in --port=8890.",
        allow_abbrev=False,
    )
    lab.add_argument("folder", nargs="?", default="texwidgets-notebooks", help="default: %(default)s")
    lab.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    given, options = parser.parse_known_args(arguments)

    folder = Path(given.folder).expanduser().resolve()
    try:
        copied, kept = copy_notebooks(folder)
    except OSError as error:
        parser.exit(1, f"texwidgets: cannot put the notebooks in '{folder}': {error.strerror or error}.\n")
    if copied:
        print(f"Copied {len(copied)} notebooks to {folder}", flush=True)
    for path in kept:
        print(f"Kept your {path.name}; delete or rename it to get a fresh copy.", flush=True)
    if given.copy_only:
        return 0
    command = lab_command(folder, options)
    if os.name == "posix":
        os.execv(command[0], command)  # JupyterLab takes this process's place, and so its signals
    return run_to_its_end(command)


if __name__ == "__main__":
    sys.exit(main())
