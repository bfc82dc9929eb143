"""Writing a file whole or not at all."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from traceback import walk_tb

from wsi.errors import WsiError
from wsi.runtime.cache import cleared_error
from wsi.runtime.locks import holding, new_draft, real, remove

_MAKE_ROOM = "Make room, or write elsewhere. `wsi cache` shows what wsi itself keeps."
_ELSEWHERE = "Choose a place that you may write to."
_REMEDIES = {
    errno.ENOSPC: _MAKE_ROOM,
    errno.EDQUOT: _MAKE_ROOM,
    errno.EFBIG: "Raise the limit on a file's size, or write elsewhere.",
    errno.EACCES: _ELSEWHERE,
    errno.EROFS: _ELSEWHERE,
}


def write_error(error: BaseException, name: object) -> WsiError | None:
    """A clear error, if the system refused a write. Polars, pyarrow and others wrap that in errors
    of their own, which keep only the system's words."""
    modules = [frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)]
    if "numba.core.caching" in modules and isinstance(error, OSError | RuntimeError):
        return WsiError(
            f"Cannot keep compiled code ({error}). Set NUMBA_CACHE_DIR to a folder with room."
        )
    for number, remedy in _REMEDIES.items():
        if getattr(error, "errno", None) == number or os.strerror(number) in str(error):
            return WsiError(f"Cannot write {name}: {os.strerror(number)}. {remedy}")
    return None


def _try_writing_more(draft: Path) -> None:
    """Polars and numpy may lose the cause of a failed write. If there is one, this raises it."""
    sizes = [path.stat().st_size for path in (draft, *draft.rglob("*")) if path.is_file()]
    with TemporaryFile(dir=draft.parent) as probe:
        probe.seek(max(sizes, default=0))
        probe.write(bytes(1 << 16))


@contextmanager
def drafting(place: Path, name: Path) -> Iterator[Path]:
    """Yield an unused path as the only writer of `place`, and remove what is left there in the end.
    A failure to write becomes an error about `name`, which is how the user spelt it."""
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        with holding(place):
            draft = new_draft(place)
            try:
                yield draft
            except Exception as error:
                if not isinstance(error, WsiError) and not write_error(error, name):
                    _try_writing_more(draft)
                raise
            finally:
                remove(draft)
    except (WsiError, BrokenPipeError):
        raise
    except BaseException as error:  # A panic in polars is no Exception.
        if clear := write_error(error, name) or cleared_error(error):
            raise clear from None
        if isinstance(error, OSError):
            raise WsiError(f"Cannot write {name}: {error.strerror or error}.") from None
        raise


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if all goes well."""
    path = Path(path)
    with drafting(real(path.parent) / path.name, path) as draft:
        yield draft
        draft.replace(path)


def require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise WsiError(f"{path} exists already. Remove it, or choose another name.")
