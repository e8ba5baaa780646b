import errno
import os
import subprocess
import sys

import pytest

from texwidgets import cli


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    folder = tmp_path / "shipped"
    folder.mkdir()
    for name in ("01-tour.ipynb", "02-more.ipynb"):
        (folder / name).write_text(name)
    monkeypatch.setattr(cli, "notebooks", lambda: folder)
    return folder


def test_notebooks_are_copied_but_never_over_edits(tmp_path, capsys):
    target = tmp_path / "my cours é" / "week 1"
    assert cli.main(["lab", str(target), "--copy-only"]) == 0
    (target / "01-tour.ipynb").write_text("my answers")
    (target / "02-more.ipynb").unlink()
    cli.main(["lab", str(target), "--copy-only"])
    assert (target / "01-tour.ipynb").read_text() == "my answers"
    assert (target / "02-more.ipynb").read_text() == "02-more.ipynb"
    assert "Kept your 01-tour.ipynb" in capsys.readouterr().out


def test_a_full_disk_leaves_no_half_notebook(tmp_path, monkeypatch):
    def fill(original, target):
        target.write_text("{")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(cli.shutil, "copyfile", fill)
    with pytest.raises(SystemExit, match="1"):
        cli.main(["lab", str(tmp_path / "course"), "--copy-only"])
    assert not list((tmp_path / "course").iterdir())


def test_the_shipped_folder_itself_can_be_opened(course):
    assert cli.copy_notebooks(course) == ([], [])


def test_a_file_in_place_of_the_folder_is_explained(tmp_path, capsys):
    (tmp_path / "taken").touch()
    with pytest.raises(SystemExit, match="1"):
        cli.main(["lab", str(tmp_path / "taken")])
    assert "cannot put the notebooks in" in capsys.readouterr().err


@pytest.mark.parametrize("user", [0, 1000])
def test_jupyterlab_keeps_its_token_and_address(tmp_path, monkeypatch, user):
    monkeypatch.setattr(os, "geteuid", lambda: user, raising=False)
    command = cli.lab_command(tmp_path, ["--port=8890"])
    assert ("--allow-root" in command) == (user == 0)
    assert command[-1] == "--port=8890"
    assert not [word for word in command[4:] if "token" in word or "--ip" in word]


@pytest.mark.skipif(os.name != "posix", reason="imitates a console with signals")
def test_ctrl_c_leaves_jupyterlab_time_to_shut_down():
    lab = "import os, signal, time; time.sleep(0.2); os.kill(os.getppid(), signal.SIGINT)"
    lab += "; time.sleep(0.6); exit(7)"
    launcher = (
        "import signal, sys; from texwidgets import cli; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"sys.exit(cli.run_to_its_end([sys.executable, '-c', {lab!r}]))"
    )
    assert subprocess.run([sys.executable, "-c", launcher]).returncode == 7
