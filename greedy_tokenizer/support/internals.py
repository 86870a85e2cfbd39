"""All that we use of other libraries without their promise, so that there is one place to mend."""

import ctypes
from typing import Any


def shared_part(handle: Any) -> bytes:
    """Equal for two handles of one `tokenizers` component, as long as one of them is kept.

    Each read of `backend.model` makes a new handle, and the only public way to compare two is to
    write out the whole vocabulary. The first bytes of a handle hold the address of what it shares.
    """
    return ctypes.string_at(id(handle) + object.__basicsize__, 16)
