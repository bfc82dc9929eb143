"""Loops that numba compiles when they are first called. They release the GIL."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any


class _Loop:
    """Stands in until then, so that commands which run no loop do not pay for importing numba."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._function = function
        self._options: dict[str, Any] = options | {"nogil": True, "no_cfunc_wrapper": True}

    @cached_property
    def _compiled(self) -> Any:
        import numba

        scope = self._function.__globals__
        for name in self._function.__code__.co_names:  # Numba must find its own kind there.
            if isinstance(scope.get(name), _Loop):
                scope[name] = scope[name]._compiled
        return numba.njit(**self._options)(self._function)

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)


compiled = partial(_Loop, cache=True)
# For sums of floats, which the compiler may then take in the order that suits the processor.
vectorised = partial(_Loop, cache=True, fastmath={"reassoc", "contract", "nsz"})
inlined = partial(_Loop, inline="always")
