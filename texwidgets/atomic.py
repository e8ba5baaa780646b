"""Write a file wholly or not at all."""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty draft beside `path`, with the same suffixes, which takes its place if all goes well.

    After any error the draft is gone, and an earlier file is as it was. A link is written through.
    """
    target = _check_target(path)
    draft = target.with_name(f".texwidgets-{secrets.token_hex(8)}{''.join(target.suffixes[-2:])[-32:]}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)  # first, so that a private file's new content is never readable
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())  # a network disk may only now say that it is full
        draft.replace(target)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or error.filename == str(draft):
            reason = os.strerror(error.errno or errno.EIO)
            raise OSError(error.errno, f"{reason}, so nothing was written to '{path}'") from error
        raise
    finally:
        if draft.exists():
            draft.unlink()


def _check_target(path: str | os.PathLike[str]) -> Path:
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(f"'{path}' is a folder: give the name of a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write '{path}': there is no folder '{target.parent}'.")
    if not target.exists():
        return target
    if not target.is_file():
        raise OSError(f"'{path}' is a device or a pipe: give the name of an ordinary file.")
    # Renaming needs no right to the file itself, and the administrator has every right: so ask both ways.
    anyone_may_write = target.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    if not (anyone_may_write and os.access(target, os.W_OK)):
        raise PermissionError(f"'{path}' is write-protected: give another name, or make it writable.")
    return target
