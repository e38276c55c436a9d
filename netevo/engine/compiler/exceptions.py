"""Turning a compiled hook's `raise` back into a Python exception."""

from typing import Any

import numba
from numba.core import callconv, types
from numba.extending import intrinsic

from netevo.engine.compiler.calls import propagate


@intrinsic
def _return_status(typing_context: Any, status: Any, exception: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
        details = builder.inttoptr(arguments[1], callconv.excinfo_ptr_t)
        returned = context.call_conv._get_return_status(builder, arguments[0], details)
        propagate(context, builder, returned)
        return context.get_dummy_value()

    return types.none(types.int32, types.int64), lower


@numba.njit
def raise_again(status: int, exception: int) -> None:
    """numba's own wrapper around this function builds the exception."""
    _return_status(status, exception)
