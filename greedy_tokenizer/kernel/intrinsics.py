"""Vector instructions and branch hints, which numba offers only through LLVM's own code."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from ..support.internals import llvm_value

WIDTH = 64  # the elements that `bits_where` looks at
CHUNK = 16  # the elements that `copy_chunk` moves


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
        return llvm_value(array)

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

    return numba.int64(bits), generate


@intrinsic
def bit_count(_context: Any, bits: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return bits(bits), generate


def _vector_at(target: Any, builder: Any, kind: Any, array: Any, first: Any, length: int) -> Any:
    """A pointer to `length` elements, counted as if the array were flat."""
    view = target.make_array(kind)(target, builder, array)
    if target.enable_boundscheck:
        for index in first, builder.add(first, first.type(length - 1)):
            cgutils.do_boundscheck(target, builder, index, view.nitems)
    vector = ir.VectorType(target.get_data_type(kind.dtype), length)
    return builder.bitcast(builder.gep(view.data, [first]), vector.as_pointer())


def _spread(builder: Any, scalar: Any, vector: Any) -> Any:
    element = builder.trunc(scalar, vector.element)
    single = builder.insert_element(vector(None), element, cgutils.int32_t(0))
    everywhere = ir.Constant(ir.VectorType(cgutils.int32_t, vector.count), None)
    return builder.shuffle_vector(single, single, everywhere)


@intrinsic
def bits_where(_context: Any, array: Any, _first: Any, _mask: Any, _value: Any) -> Any:
    """Bit `i` tells if `array[first + i] & mask == value`, for `WIDTH` elements at once."""

    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        source, first, *scalars = arguments
        found = builder.load(_vector_at(target, builder, array, source, first, WIDTH), align=1)
        mask, value = (_spread(builder, scalar, found.type) for scalar in scalars)
        equal = builder.icmp_unsigned("==", builder.and_(found, mask), value)
        return builder.bitcast(equal, ir.IntType(WIDTH))

    return numba.uint64(array, numba.int64, numba.int64, numba.int64), generate


@intrinsic
def add_row(_context: Any, out: Any, _at: Any, table: Any, _row: Any, _addend: Any) -> Any:
    """`out[at:at + 8] = table[row] + addend`, as one vector."""

    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        destination, at, source, row, addend = arguments
        first = builder.mul(row, row.type(8))
        values = builder.load(_vector_at(target, builder, table, source, first, 8), align=1)
        sums = builder.add(values, _spread(builder, addend, values.type))
        builder.store(sums, _vector_at(target, builder, out, destination, at, 8), align=1)

    return numba.void(out, numba.int64, table, numba.int64, numba.int64), generate


@intrinsic
def copy_chunk(_context: Any, out: Any, _at: Any, source: Any, _first: Any) -> Any:
    """`out[at:at + CHUNK] = source[first:first + CHUNK]`, as one vector."""

    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        destination, at, values, first = arguments
        chunk = builder.load(_vector_at(target, builder, source, values, first, CHUNK), align=1)
        builder.store(chunk, _vector_at(target, builder, out, destination, at, CHUNK), align=1)

    return numba.void(out, numba.int64, source, numba.int64), generate
