"""How the kernel uses numba, and keeps its cache sound."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from ..support.internals import NO_REFERENCE_COUNTS
from ..support.threads import fork_safe_lock

if numba.config.DISABLE_JIT:
    raise ImportError("this needs numba's compiler: unset NUMBA_DISABLE_JIT")

Inlinable = TypeVar("Inlinable", bound=Callable[..., Any])
Array = np.ndarray

# Unsigned indices spare numba's check for negative ones.
int64: Callable[[Any], int] = numba.int64
uint32: Callable[[Any], int] = numba.uint32
uint64: Callable[[Any], int] = numba.uint64

# Compiled code allocates nothing, so it can do without reference counts, which halve its speed.
_OPTIONS = {**NO_REFERENCE_COUNTS, "error_model": "numpy", "no_cfunc_wrapper": True}
_compiling = fork_safe_lock()


class Compiled:
    """A function that is compiled on first use, for the types that it is first given.

    Later calls skip numba's look at the types, which takes longer than matching a short text does.
    """

    def __init__(self, function: Callable[..., Any], nogil: bool) -> None:
        self._name = function.__name__
        self._dispatcher = lambda cache: numba.njit(function, nogil=nogil, cache=cache, **_OPTIONS)
        self._entry: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        return (self._entry or self._compile(arguments))(*arguments)

    def bound(self, first: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
        """Like `partial`, and compiled at once. Later arguments must have the examples' types."""
        return partial(self._entry or self._compile(first + examples), *first)

    def _compile(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        with _compiling:
            # Any buffer can be read as bytes, and one type for all spares compiling for each.
            signature = tuple(
                numba.typeof(b"" if isinstance(each, bytearray | memoryview) else each)
                for each in arguments
            )
            if not self._entry and not numba.config.BOUNDSCHECK:  # cached code has no checks
                with suppress(OSError, RuntimeError):  # the cache cannot be written
                    self._entry = self._through_cache(signature)
            self._entry = self._entry or self._dispatcher(False).compile(signature)
            return self._entry

    def _through_cache(self, signature: tuple[Any, ...]) -> Any:
        """numba trusts its files, and a damaged one can crash Python. So they get a checksum."""
        dispatcher = self._dispatcher(True)
        folder, module = Path(dispatcher.stats.cache_path), dispatcher.__module__.split(".")[-1]
        stem, record = f"{module}.{self._name}-", folder / f"{module}.{self._name}.sha256"

        def checksum() -> bytes:
            files = sorted(folder.glob(f"{stem}*.nb[ic]"))
            return hashlib.sha256(b"\0".join(map(Path.read_bytes, files))).digest()

        if not record.is_file() or record.read_bytes() != checksum():
            for path in folder.glob(f"{stem}*.nb[ic]"):
                path.unlink(missing_ok=True)
        entry = dispatcher.compile(signature)
        if dispatcher.stats.cache_misses:
            record.write_bytes(checksum())
        return entry


compiled = partial(Compiled, nogil=True)
compiled_with_gil = partial(Compiled, nogil=False)


def python_function(name: str, result: str, *arguments: str) -> Callable[..., int]:
    """A function of the interpreter, for code that holds the GIL. Types go by numba's names."""
    kinds = [getattr(numba.types, kind) for kind in (result, *arguments)]
    return cast(Callable[..., int], numba.types.ExternalFunction(name, kinds[0](*kinds[1:])))


def inlined(function: Inlinable) -> Inlinable:
    return cast(
        Inlinable, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )
