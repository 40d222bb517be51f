"""A SIMD vector of 16 float32 lanes for kernels, with the arithmetic operators of a scalar.

It lowers to generic LLVM vectors, so it suits any processor. There is no fast-math, and a multiply-add is fused only
where `fma` is called, so every machine gives the same bits. A scalar operand is broadcast to all lanes.

Without AVX-512, `&` and `|` on masks take about ten instructions, so hot loops combine conditions with arithmetic.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, models, register_model

from ddasim.models.compiling import inlined
from ddasim.models.kernels.pointers import emit_data_pointer

LANES = 16

# These aliases are for static type checkers. Inside a kernel, numba checks the types.
type Vector = Any
type Mask = Any

FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT32 = ir.IntType(32)
_INT_VECTOR = ir.VectorType(_INT32, LANES)
_BIT_VECTOR = ir.VectorType(ir.IntType(1), LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__(name)


vector_type, _mask_type = _VectorType("vector"), _VectorType("mask")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOAT_VECTOR if numba_type == vector_type else _BIT_VECTOR)


def _emit_broadcast(builder: Any, scalar: Any, lane_count: int = LANES) -> Any:
    undefined, zeros = ir.VectorType(scalar.type, lane_count)(ir.Undefined), ir.VectorType(_INT32, lane_count)(None)
    return builder.shuffle_vector(builder.insert_element(undefined, scalar, _INT32(0)), undefined, zeros)


def convert_operand(context: Any, builder: Any, value: Any, source_type: Any, *, to_vector: bool) -> Any:
    """Cast a number to float32, and broadcast it if `to_vector`. Vectors, masks and booleans are unchanged."""
    if not isinstance(source_type, types.Number):
        return value
    scalar = context.cast(builder, value, source_type, types.float32)
    return _emit_broadcast(builder, scalar) if to_vector else scalar


def _build_lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        to_vector = signature.return_type != types.float32
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(convert_operand(context, builder, *pair, to_vector=to_vector) for pair in operands))

    return lower


def _register_operator(
    functions: list[Any], emit: Callable[..., Any], result_type: Any = vector_type, arity: int = 2
) -> None:
    class Typing(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, operand_types: Any, _keywords: Any) -> Any:
            return result_type(*operand_types) if _has_vector(operand_types) else None

    binary_types = [(_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)]
    for function in functions:
        templates.infer_global(function)(Typing)
        for operand_types in binary_types if arity == 2 else [(_VectorType,)]:
            lower_builtin(function, *operand_types)(_build_lowering(emit))


def _has_vector(operand_types: tuple[Any, ...]) -> bool:
    return any(isinstance(operand_type, _VectorType) for operand_type in operand_types)


def _build_llvm_call(name: str, result_type: Any = FLOAT_VECTOR) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        function_type = ir.FunctionType(result_type, [value.type for value in values])
        return builder.call(cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}"), values)

    return emit


def _build_comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


_register_operator([operator.add, operator.iadd], ir.IRBuilder.fadd)
_register_operator([operator.sub, operator.isub], ir.IRBuilder.fsub)
_register_operator([operator.mul, operator.imul], ir.IRBuilder.fmul)
_register_operator([operator.truediv], ir.IRBuilder.fdiv)
_register_operator([operator.neg], ir.IRBuilder.fneg, arity=1)
_register_operator([abs], _build_llvm_call(f"fabs.v{LANES}f32"), arity=1)
_register_operator([operator.lt], _build_comparison("<"), _mask_type)
_register_operator([operator.le], _build_comparison("<="), _mask_type)
_register_operator([operator.gt], _build_comparison(">"), _mask_type)
_register_operator([operator.eq], _build_comparison("=="), _mask_type)
_register_operator([operator.ne], lambda builder, a, b: builder.fcmp_unordered("!=", a, b), _mask_type)
_register_operator([operator.and_], ir.IRBuilder.and_, _mask_type)
_register_operator([operator.or_], ir.IRBuilder.or_, _mask_type)


def _define_unary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a: (vector_type(a), _build_lowering(emit)))


def _define_binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: (_build_signature(a, b), _build_lowering(emit)))


def _build_signature(*operand_types: Any) -> Any:
    """The result is a vector if any operand is one, and otherwise a float32."""
    return (vector_type if _has_vector(operand_types) else types.float32)(*operand_types)


def _build_int_vector(value: int) -> Any:
    return _INT_VECTOR([value] * LANES)


broadcast = _define_unary(lambda _, a: a)
minimum = _define_binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _define_binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
where = intrinsic(lambda _, mask, a, b: (_build_signature(mask, a, b), _build_lowering(ir.IRBuilder.select)))
fma = intrinsic(lambda _, a, b, c: (vector_type(a, b, c), _build_lowering(_build_llvm_call(f"fma.v{LANES}f32"))))


@intrinsic
def get_mask_bits(_typing: Any, mask: Any) -> Any:
    """Return an integer whose bit n is lane n of `mask`. A boolean is a mask of one lane."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(LANES)) if mask == _mask_type else values[0]
        return builder.zext(bits, ir.IntType(64))

    return types.int64(mask), lower


@intrinsic
def reduce_maximum(_typing: Any, value: Any) -> Any:
    """Return the largest lane of a vector that has no negative lane, whose bits therefore order as integers."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        reduce = _build_llvm_call(f"vector.reduce.smax.v{LANES}i32", _INT32)
        return builder.bitcast(reduce(builder, builder.bitcast(values[0], _INT_VECTOR)), ir.FloatType())

    return types.float32(value), lower


@_define_binary
def _add_to_exponent(builder: Any, value: Any, shifted: Any) -> Any:
    """Return value·2ⁿ, where the integer n is in the low bits of the mantissa of `shifted`."""
    exponent = builder.shl(builder.bitcast(shifted, _INT_VECTOR), _build_int_vector(23))
    return builder.bitcast(builder.add(builder.bitcast(value, _INT_VECTOR), exponent), FLOAT_VECTOR)


def _emit_exponent_difference(builder: Any, a: Any, b: Any) -> Any:
    """Approximate log2(a / b), rounded to an integer, in the bits of a float32's exponent."""
    difference = builder.sub(builder.bitcast(a, _INT_VECTOR), builder.bitcast(b, _INT_VECTOR))
    return builder.and_(builder.add(difference, _build_int_vector(1 << 22)), _build_int_vector(-1 << 23))


@_define_binary
def _compute_integer_log2_ratio(builder: Any, a: Any, b: Any) -> Any:
    """Return the integer n for which b·2ⁿ is within a factor of 1.5 of a."""
    return builder.sitofp(builder.ashr(_emit_exponent_difference(builder, a, b), _build_int_vector(23)), FLOAT_VECTOR)


@_define_binary
def _match_exponent(builder: Any, a: Any, b: Any) -> Any:
    """Return b·2ⁿ for the n of `_compute_integer_log2_ratio`."""
    bits = builder.add(builder.bitcast(b, _INT_VECTOR), _emit_exponent_difference(builder, a, b))
    return builder.bitcast(bits, FLOAT_VECTOR)


@intrinsic
def generate_uniform(_typing: Any, seeds: Any, index: Any, stride: Any, offset: Any) -> Any:
    """Return random numbers in [0, 1): in each lane, a hash of its seed and the counter `index`·`stride` + `offset`.

    `seeds` is a uint32 array [2, lane] of the seeds' low and high words. `index` is a vector of integers.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = builder.bitcast(emit_data_pointer(context, builder, seeds, values[0]), _INT_VECTOR.as_pointer())
        low, high = (builder.load(builder.gep(words, [_INT32(row)]), align=4) for row in range(2))
        strides, offsets = (_emit_broadcast(builder, builder.trunc(value, _INT32)) for value in values[2:])
        bits = builder.add(builder.mul(builder.fptosi(values[1], _INT_VECTOR), strides), builder.add(low, offsets))
        bits = builder.mul(builder.xor(bits, builder.lshr(bits, _build_int_vector(16))), _build_int_vector(0x7FEB352D))
        bits = builder.xor(bits, high)
        bits = builder.mul(builder.xor(bits, builder.lshr(bits, _build_int_vector(15))), _build_int_vector(0x846CA68B))
        mantissa = builder.sitofp(builder.lshr(bits, _build_int_vector(8)), FLOAT_VECTOR)
        return builder.fmul(mantissa, FLOAT_VECTOR([2.0**-24] * LANES))

    return vector_type(seeds, vector_type, types.int64, types.int64), lower


# For each byte, the indices of its set bits, one byte each. LLVM's compress intrinsic is slow without AVX-512.
_SET_BIT_INDICES = tuple(
    int.from_bytes(bytes(bit for bit in range(8) if byte >> bit & 1), "little") for byte in range(256)
)


@intrinsic
def append_lane_indices(_typing: Any, indices: Any, count: Any, mask_bits: Any, first: Any) -> Any:
    """Append `first` + lane for each lane in `mask_bits` to the `count` uint32 `indices`, and return the new count.

    It always stores whole vectors, so `indices` needs LANES elements of padding.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, length, bits, base = values
        data = emit_data_pointer(context, builder, indices, array)
        int8, int64, half_vector = ir.IntType(8), length.type, ir.VectorType(_INT32, 8)
        table = context.insert_unique_const(builder.module, ".set_bits", ir.ArrayType(int64, 256)(_SET_BIT_INDICES))
        for lane in range(0, LANES, 8):
            byte = builder.and_(builder.lshr(bits, int64(lane)), int64(255))
            lanes = builder.bitcast(builder.load(builder.gep(table, [int64(0), byte])), ir.VectorType(int8, 8))
            start = _emit_broadcast(builder, builder.trunc(builder.add(base, int64(lane)), _INT32), 8)
            address = builder.bitcast(builder.gep(data, [length]), half_vector.as_pointer())
            builder.store(builder.add(builder.zext(lanes, half_vector), start), address, align=4)
            length = builder.add(length, builder.ctpop(byte))
        return length

    return types.int64(indices, types.int64, types.int64, types.int64), lower


# Minimax polynomials, each with an error below 1e-7: of 2ᵘ for |u| ≤ 0.5, and of log2((1 + s) / (1 − s)) for |s| ≤ 0.2.
_EXP2_COEFFICIENTS = (1.0, 0.693146978, 0.24022242, 0.0555073376, 0.00967151798, 0.00132647423)
_LOG2_ODD_COEFFICIENTS = (2.88539317, 0.96118565, 0.607168159)
# Adding this to a small float32 rounds it to an integer, which is left in the low bits of the mantissa.
_ROUNDING_OFFSET = 1.5 * 2**23


@inlined
def exp2(x: Vector) -> Vector:
    """Return 2ˣ to float32 precision for x from -125 to 127. Other lanes get an arbitrary value."""
    shifted = x + _ROUNDING_OFFSET
    u, c = x - (shifted - _ROUNDING_OFFSET), _EXP2_COEFFICIENTS
    square = u * u  # Estrin's scheme, whose chain of dependent operations is shorter than Horner's
    high_terms = fma(square, fma(u, c[5], c[4]), fma(u, c[3], c[2]))
    return _add_to_exponent(fma(square, high_terms, fma(u, c[1], c[0])), shifted)


@inlined
def log2_ratio(a: Vector, b: Vector) -> Vector:
    """Return log2(a / b) to float32 precision, for a and b from 1e-37 to 1e37."""
    scaled, c = _match_exponent(a, b), _LOG2_ODD_COEFFICIENTS
    s = (a - scaled) / (a + scaled)
    square = s * s
    return fma(fma(square, fma(square, c[2], c[1]), c[0]), s, _compute_integer_log2_ratio(a, b))
