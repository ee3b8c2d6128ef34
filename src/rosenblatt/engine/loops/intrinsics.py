"""What Numba cannot say, in portable LLVM: prefetching, unchecked slices, and sums in vectors.

Left to itself, LLVM adds up to 15 terms of each sum one at a time, and short rows pay for that.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_intrinsic: Any = intrinsic  # Numba's own types for it count the hidden first argument.

LANES = 8
# `whole_dot` takes this many numbers at a time.
WHOLE_LANES = 16
_I32, _I64 = ir.IntType(32), ir.IntType(64)


@_intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask the processor for the cache line `offset` bytes into `array`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[_I32] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(_I32, (0, 3, 1))])

    return types.void(array, types.intp), generate


@_intrinsic
def span(_: Any, array: Any, start: Any, stop: Any) -> Any:
    """`array[start:stop]`, without the clamping that makes a slice cost as much as a short row.

    It is never marked read-only, so that what takes it is compiled once.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.data = builder.gep(view.data, [arguments[1]])
        view.nitems = builder.sub(arguments[2], arguments[1])
        view.shape = cgutils.pack_array(builder, [view.nitems])
        return view._getvalue()

    return array.copy(readonly=False)(array, types.uintp, types.uintp), generate


@_intrinsic
def latest(_: Any, array: Any) -> Any:
    """`array[0]` as another thread last wrote it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(array)(context, builder, arguments[0]).data
        return builder.load_atomic(start, "monotonic", 8)

    return types.int64(array), generate


@_intrinsic
def vector_dot(_: Any, row: Any, unit: Any) -> Any:
    """Σ x·w and Σ |x·w|, for a dense row of at least `LANES` values."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, weights = map(partial(_Loader, context, builder), signature.args, arguments)

        def terms(start: Any) -> Any:
            return builder.fmul(values.doubles(start), weights.doubles(start))

        # The last vector overlaps the one before it, so the terms that they share are left out.
        chunks = builder.udiv(builder.sub(values.length, _I64(1)), _I64(LANES))
        last = builder.sub(values.length, _I64(LANES))
        shared = _filled(builder, [builder.and_(builder.neg(last), _I64(LANES - 1))] * LANES)
        fresh = builder.icmp_signed(">=", shared.type(list(range(LANES))), shared)
        tail = terms(last)
        tail = builder.select(fresh, tail, tail.type(None))
        sums = [cgutils.alloca_once_value(builder, v) for v in (tail, _magnitude(builder, tail))]
        with cgutils.for_range(builder, chunks) as loop:
            more = terms(builder.mul(loop.index, _I64(LANES)))
            for total, term in zip(sums, (more, _magnitude(builder, more)), strict=True):
                builder.store(builder.fadd(builder.load(total), term), total)
        totals = [_folded(builder, builder.load(total), builder.fadd) for total in sums]
        return context.make_tuple(builder, signature.return_type, totals)

    return types.UniTuple(types.float64, 2)(row, unit), generate


@_intrinsic
def whole_dot(_: Any, left: Any, right: Any) -> Any:
    """Σ left·right of int16 arrays, whose length is a multiple of `WHOLE_LANES`, as an int32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sides = [*map(partial(_Loader, context, builder), signature.args, arguments)]
        total = cgutils.alloca_once_value(builder, ir.VectorType(_I32, WHOLE_LANES // 2)(None))
        with cgutils.for_range(builder, builder.udiv(sides[0].length, _I64(WHOLE_LANES))) as loop:
            start, wide = (
                builder.mul(loop.index, _I64(WHOLE_LANES)),
                ir.VectorType(_I32, WHOLE_LANES),
            )
            terms = builder.mul(*(builder.sext(x.vector(start, WHOLE_LANES), wide) for x in sides))
            # Multiplying and adding neighbours is one instruction.
            pairs = (_picked(builder, terms, range(first, WHOLE_LANES, 2)) for first in (0, 1))
            builder.store(builder.add(builder.load(total), builder.add(*pairs)), total)
        return _folded(builder, builder.load(total), builder.add)

    return types.int32(left, right), generate


class _Loader:
    """Writes the code that reads a 1-D array."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.context, self.builder, self.kind = context, builder, kind
        self.array = context.make_array(kind)(context, builder, value)
        self.length = builder.extract_value(self.array.shape, 0)

    def doubles(self, start: Any) -> Any:
        if self.kind.layout != "C" or not isinstance(self.kind.dtype, types.Float):
            places = (self.builder.add(start, _I64(lane)) for lane in range(LANES))
            return _filled(self.builder, [self._double(place) for place in places])
        found, wanted = self.vector(start, LANES), ir.VectorType(ir.DoubleType(), LANES)
        return found if found.type == wanted else self.builder.fpext(found, wanted)

    def vector(self, start: Any, lanes: int) -> Any:
        kind = ir.VectorType(self.context.get_data_type(self.kind.dtype), lanes)
        return self.builder.load(self.builder.bitcast(self._at(start), kind.as_pointer()), align=1)

    def _at(self, place: Any) -> Any:
        return cgutils.get_item_pointer(self.context, self.builder, self.kind, self.array, [place])

    def _double(self, place: Any) -> Any:
        item = self.context.unpack_value(self.builder, self.kind.dtype, self._at(place))
        return self.context.cast(self.builder, item, self.kind.dtype, types.float64)


def _filled(builder: Any, items: Sequence[Any]) -> Any:
    vector = ir.VectorType(items[0].type, len(items))(None)
    for lane, item in enumerate(items):
        vector = builder.insert_element(vector, item, _I32(lane))
    return vector


def _picked(builder: Any, vector: Any, lanes: range) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(lanes))(list(lanes)))


def _magnitude(builder: Any, vector: Any) -> Any:
    kind, name = ir.FunctionType(vector.type, [vector.type]), f"llvm.fabs.v{LANES}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


def _folded(builder: Any, vector: Any, add: Callable[[Any, Any], Any]) -> Any:
    """The sum of the lanes, by halves."""
    while half := vector.type.count // 2:
        vector = add(*(_picked(builder, vector, range(n, n + half)) for n in (0, half)))
    return builder.extract_element(vector, _I32(0))
