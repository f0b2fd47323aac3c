"""Writing a file all at once."""

import os
import shutil
from pathlib import Path


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside the file and then move, so that a failure leaves an older file as it was."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe must not be replaced
            Path(path).write_bytes(content)
        else:
            _replace(Path(path).resolve(), content)
    except OSError as error:  # a full disk's names no file
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace(path: Path, content: bytes) -> None:
    unfinished = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with unfinished.open("wb") as file:
            if path.exists():
                shutil.copymode(path, unfinished)  # a private report stays private
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # some file systems only now find that they are full
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
