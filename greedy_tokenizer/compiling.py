"""How the kernel uses numba. Importing this raises ImportError without it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

try:
    import numba
    from llvmlite import ir
    from numba.core import cgutils
    from numba.extending import intrinsic
except ImportError as error:
    # transformers refuses remote code whose imports outside a `try` are missing.
    raise ImportError("the kernel needs numba: pip install numba") from error

Function = TypeVar("Function", bound=Callable[..., Any])

WIDTH = 64  # the elements that `bits_where` looks at

# Unsigned indices spare numba's check for negative ones.
uint32: Callable[[Any], int] = numba.uint32
uint64: Callable[[Any], int] = numba.uint64

# Compiled code allocates nothing, so it can do without reference counts, which halve its speed.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile on first use, to run without the GIL."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    # numba's cache key leaves out the bounds checks.
    if not numba.config.BOUNDSCHECK:
        with suppress(RuntimeError):  # no folder is writable, so each process compiles
            dispatcher.enable_caching()
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


@intrinsic
def choose(_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional expression that LLVM may not turn into a branch."""

    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        choice = builder.select(*arguments)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return if_true(condition, if_true, if_false), generate


@intrinsic(prefer_literal=True)
def scratch(_context: Any, scalar: Any, length: Any) -> Any:
    """An uninitialised array of constant length on the stack."""
    kind = numba.types.Array(scalar.instance_type, 1, "C")

    def generate(target: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        element = target.get_data_type(kind.dtype)
        width = target.get_abi_sizeof(element)
        array = target.make_array(kind)(target, builder)
        data = cgutils.alloca_once(builder, element, size=length.literal_value)
        size = cgutils.intp_t(length.literal_value)
        target.populate_array(
            array,
            data=data,
            shape=[size],
            strides=[cgutils.intp_t(width)],
            itemsize=width,
            meminfo=None,
        )
        return array._getvalue()

    return kind(scalar, length), generate


@intrinsic
def likely(_context: Any, condition: Any) -> Any:
    """The condition, with a hint to keep registers and straight code for its being true."""

    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t] * 2)
        expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [arguments[0], cgutils.true_bit])

    return condition(condition), generate


@intrinsic
def lowest_bit(_context: Any, bits: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return bits(bits), generate


@intrinsic
def bits_where(_context: Any, array: Any, _first: Any, _mask: Any, _value: Any) -> Any:
    """Bit `i` tells if `array[first + i] & mask == value`, for `WIDTH` elements at once."""

    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        view, first = target.make_array(array)(target, builder, arguments[0]), arguments[1]
        if target.enable_boundscheck:
            for index in first, builder.add(first, first.type(WIDTH - 1)):
                cgutils.do_boundscheck(target, builder, index, view.nitems)
        vector = ir.VectorType(target.get_data_type(array.dtype), WIDTH)
        everywhere = ir.Constant(ir.VectorType(cgutils.int32_t, WIDTH), None)

        def spread(scalar: Any) -> Any:
            element = builder.trunc(scalar, vector.element)
            single = builder.insert_element(vector(None), element, cgutils.int32_t(0))
            return builder.shuffle_vector(single, single, everywhere)

        address = builder.bitcast(builder.gep(view.data, [first]), vector.as_pointer())
        masked = builder.and_(builder.load(address, align=1), spread(arguments[2]))
        equal = builder.icmp_unsigned("==", masked, spread(arguments[3]))
        return builder.bitcast(equal, ir.IntType(WIDTH))

    return numba.uint64(array, numba.int64, numba.int64, numba.int64), generate
