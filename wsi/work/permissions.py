"""A copy of some text is readable by no more people than the text is."""

import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

PRIVATE = 0o077


def umask_of(paths: Iterable[Path]) -> int:
    """The permissions that a copy must lack: the group's or others', if they cannot read all."""
    umask = 0
    for mode in {path.stat().st_mode for path in paths}:
        umask |= (0 if mode & stat.S_IRGRP else 0o070) | (0 if mode & stat.S_IROTH else 0o007)
    return umask


def restrict(paths: Iterable[Path], umask: int = PRIVATE) -> None:
    """Take these permissions away, where the file system has any."""
    for path in paths:
        with suppress(OSError):
            mode = path.stat().st_mode
            if mode & umask and not mode & stat.S_ISVTX:  # A sticky folder is meant for everyone.
                path.chmod(stat.S_IMODE(mode) & ~umask)
