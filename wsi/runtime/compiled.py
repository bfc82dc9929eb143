"""Decorators for loops that numba compiles when they are first called. They release the GIL."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any

from wsi.errors import WsiError


class _LazyLoop:
    """Delays `numba.njit`, so that commands which run no loop do not pay for importing numba."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._function = function
        self._options: dict[str, Any] = options | {"nogil": True, "no_cfunc_wrapper": True}

    @cached_property
    def _compiled(self) -> Any:
        import numba

        scope = self._function.__globals__
        for name in self._function.__code__.co_names:  # A compiled loop calls only compiled ones.
            if isinstance(scope.get(name), _LazyLoop):
                scope[name] = scope[name]._compiled
        try:
            return numba.njit(**self._options)(self._function)
        except RuntimeError as error:  # Numba found no folder that it may write to.
            raise _cache_error(error) from None

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self._compiled(*arguments)
        except OSError as error:  # A loop touches no file, so this is about numba's cache.
            raise _cache_error(error) from None


def _cache_error(cause: Exception) -> WsiError:
    return WsiError(
        f"Cannot keep compiled code ({cause}). Set NUMBA_CACHE_DIR to a folder with room."
    )


compiled = partial(_LazyLoop, cache=True)
# For sums of floats, which the compiler may then take in the order that suits the processor.
vectorised = partial(_LazyLoop, cache=True, fastmath={"reassoc", "contract", "nsz"})
# For small helpers of other loops.
inlined = partial(_LazyLoop, inline="always")
