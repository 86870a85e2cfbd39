"""An attribute that is computed on first use, and is safe under fork."""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11's own holds a lock while it computes. A process that is forked meanwhile
        inherits that lock, and waits for it for ever. Here two threads may both compute the value,
        and the first to finish decides it.
        """

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))
