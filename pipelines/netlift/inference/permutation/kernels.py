"""The compiled loops of the permutation test.

Random numbers are a hash of (seed, permutation, position), so a permutation is the same on any thread or
machine. The vector code stays in this file because Numba's cache notices changes only here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from netlift.inference.arrays import Floats, Ints, Singles

# Metrics travel in blocks of this many, as one vector register.
LANES = 8
# Single-precision sums move to double precision after this many rows, which keeps ties tied.
_RUN = 256
_UNROLL = 4
# Signs are flipped in tiles of this many groups of four rows, and this many columns, which fit the cache.
TILE_GROUPS, TILE_WIDTH = 8, 2 * LANES
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SINGLES = ir.VectorType(ir.FloatType(), LANES)
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)

_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_compiled: _Decorator = njit(cache=True, nogil=True, error_model="numpy")
_inlined: _Decorator = njit(inline="always", error_model="numpy")
_vector_code: _Decorator = intrinsic


@_compiled
def _mix(key: Any, counter: Any) -> Any:
    """SplitMix64's output number `counter`, from the state `key`."""
    x = key + (np.uint64(counter) + np.uint64(1)) * _GOLDEN
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def _data(context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> Any:
    return context.make_array(signature.args[position])(context, builder, arguments[position]).data


def _vectors(builder: Any, data: Any, kind: Any, index: Any) -> Any:
    """The address of vector number `index`."""
    return builder.gep(builder.bitcast(data, kind.as_pointer()), [index])


def _add_to(builder: Any, address: Any, value: Any) -> None:
    builder.store(builder.fadd(builder.load(address, align=4), value), address, align=4)


@_vector_code
def _add_rows(
    _: Any, scores: Any, base: Any, order: Any, start: Any, stop: Any, sums: Any, swaps: Any
) -> Any:
    """Adds the vectors scores[base + order[start:stop]] to sums[0], and their squares to sums[1].

    Unless `swaps` is None, order[k] first changes places with order[swaps[k]]: a step of Fisher and Yates's
    shuffle, which then runs while the additions wait for memory.

    Numba does not vectorise across a row reached through an index, so this is written in LLVM's own terms.
    The order of the additions is fixed, so every processor gives the same bits.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, picks, out = (_data(context, builder, signature, arguments, i) for i in (0, 2, 5))
        base, start, stop = (arguments[i] for i in (1, 3, 4))
        index = start.type
        zero = ir.Constant(_SINGLES, [0.0] * LANES)
        totals = [[cgutils.alloca_once_value(builder, zero) for _ in range(2)] for _ in range(_UNROLL)]

        def add(position: Any, total: Any) -> None:
            here = builder.gep(picks, [position])
            pick = builder.load(here)
            if swaps != types.none:
                other = builder.load(
                    builder.gep(_data(context, builder, signature, arguments, 6), [position])
                )
                there = builder.gep(picks, [builder.zext(other, index)])
                pick, displaced = builder.load(there), pick
                builder.store(displaced, there)
                builder.store(pick, here)
            row = builder.add(base, builder.zext(pick, index))
            value = builder.load(_vectors(builder, table, _SINGLES, row), align=4)
            _add_to(builder, total[0], value)
            _add_to(builder, total[1], builder.fmul(value, value))

        even = builder.sub(stop, builder.urem(builder.sub(stop, start), index(_UNROLL)))
        with cgutils.for_range_slice(builder, start, even, index(_UNROLL)) as (position, _):
            for step, total in enumerate(totals):
                add(builder.add(position, index(step)), total)
        with cgutils.for_range_slice(builder, even, stop, index(1)) as (position, _):
            add(position, totals[0])
        for power in range(2):
            value = builder.load(totals[0][power])
            for total in totals[1:]:
                value = builder.fadd(value, builder.load(total[power]))
            _add_to(builder, _vectors(builder, out, _DOUBLES, index(power)), builder.fpext(value, _DOUBLES))

    return types.void(scores, types.int64, order, types.int64, types.int64, sums, swaps), generate


@_vector_code
def _add_cell(_: Any, coefficients: Any, source: Any, levels: Any, cell: Any, out: Any, target: Any) -> Any:
    """For each level, adds c × cell[0] to its effect and c² × cell[1] to its variance."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, moments, result = (_data(context, builder, signature, arguments, i) for i in (0, 3, 4))
        source, levels, target = (arguments[i] for i in (1, 2, 5))
        index = levels.type
        mean, variance = (
            builder.load(_vectors(builder, moments, _DOUBLES, index(i)), align=4) for i in (0, 1)
        )
        with cgutils.for_range(builder, levels) as loop:
            address = _vectors(builder, table, _SINGLES, builder.add(source, loop.index))
            c = builder.fpext(builder.load(address, align=4), _DOUBLES)
            slot = builder.mul(builder.add(target, loop.index), index(2))
            effect = _vectors(builder, result, _DOUBLES, slot)
            _add_to(builder, effect, builder.fmul(c, mean))
            _add_to(builder, builder.gep(effect, [index(1)]), builder.fmul(builder.fmul(c, c), variance))

    return types.void(coefficients, types.int64, types.int64, cell, out, types.int64), generate


@_compiled
def _draw_swaps(key: Any, size: int, count: int, order: Any, words: Any, halves: Any) -> None:
    """Resets `order`, and draws for each of `count` places a later one. `halves` is a view of `words`."""
    for k in range(size):
        order[k] = k
    # Drawing apart from swapping lets the draws use vector instructions.
    for k in range((count + 1) // 2):
        words[k] = _mix(key, k)
    for k in range(count):
        halves[k] = k + np.int64((np.uint64(halves[k]) * np.uint64(np.uint32(size - k))) >> np.uint64(32))


@_inlined
def _to_moments(sums: Floats, n: int, size: int) -> None:
    """Turns a cell's sums and sums of squares into means and their variances."""
    per_unit = 1 / n
    # A single unit has no spread of its own, so it is measured from its stratum's mean.
    centring = per_unit if n > 1 else 0.0
    scale = per_unit / (n - 1) if n > 1 else size / max(size - 1, 1)
    for lane in range(LANES):
        total, squares = sums[lane], sums[LANES + lane]
        sums[lane] = total * per_unit
        sums[LANES + lane] = scale * max(squares - centring * total * total, 1e-7 * abs(squares))


@_compiled
def shuffle_moments(
    scores: Singles,
    totals: Floats,
    first_cell: Ints,
    first_unit: Ints,
    coefficients: Singles,
    seed: np.uint64,
    start: int,
    shuffled: bool,
    order: Any,
    words: Any,
    halves: Any,
    sums: Floats,
    rest: Floats,
    out: Floats,
) -> None:
    """Fills out[permutation, block, level] with the effect and its variance. Inputs: see `Shuffles`."""
    blocks, units, levels = scores.shape[0], scores.shape[1], coefficients.shape[2]
    # Strata are the outer loop, so that one stratum's scores stay in the cache for the whole batch.
    for stratum in range(len(first_cell) - 1):
        last = first_cell[stratum + 1] - 1
        base = first_unit[first_cell[stratum]]
        size = first_unit[last + 1] - base
        for draw in range(out.shape[0]):
            key = _mix(_mix(_mix(seed, 0), start + draw), stratum)
            _draw_swaps(key, size, first_unit[last] - base if shuffled else 0, order, words, halves)
            for block in range(blocks):
                for lane in range(2 * LANES):
                    rest[lane] = totals[stratum, block, lane]
                for cell in range(first_cell[stratum], last + 1):
                    low, high = first_unit[cell] - base, first_unit[cell + 1] - base
                    # The last cell is the largest, and gets what the others left.
                    for lane in range(2 * LANES):
                        sums[lane] = rest[lane] if cell == last else 0.0
                    if cell < last:
                        for run in range(low, high, _RUN):
                            stop = min(run + _RUN, high)
                            if shuffled and block == 0:
                                _add_rows(scores, base, order, run, stop, sums, halves)
                            else:
                                _add_rows(scores, block * units + base, order, run, stop, sums, None)
                        for lane in range(2 * LANES):
                            rest[lane] -= sums[lane]
                    _to_moments(sums, high - low, size)
                    source, target = (block * (len(first_unit) - 1) + cell), (draw * blocks + block)
                    _add_cell(coefficients, source * levels, levels, sums, out, target * levels)


@_inlined
def _hypergeometric(uniform: float, good: int, bad: int, n: int, log_factorial: Floats) -> int:
    """How many of `n` draws without replacement are good: inversion, outward from the mode."""
    least, most = max(0, n - bad), min(n, good)
    if least == most:
        return least
    low = high = int((n + 1.0) * (good + 1.0) / (good + bad + 2.0))
    f = log_factorial
    ways = f[good] - f[low] - f[good - low] + f[bad] - f[n - low] - f[bad - n + low]
    down = up = np.exp(ways + f[n] + f[good + bad - n] - f[good + bad])
    uniform -= up
    while uniform > 0 and (high < most or low > least):
        if high < most:
            up *= (good - high) * (n - high) / ((high + 1.0) * (bad - n + high + 1.0))
            high += 1
            uniform -= up
            if uniform <= 0:
                break
        if low > least:
            down *= low * (bad - n + low) / ((good - low + 1.0) * (n - low + 1.0))
            low -= 1
            uniform -= down
            if uniform <= 0:
                return low
    return high


@_compiled
def table_moments(
    values: Floats,
    counts: Ints,
    log_factorial: Floats,
    first_cell: Ints,
    first_unit: Ints,
    coefficients: Singles,
    seed: np.uint64,
    start: int,
    left: Ints,
    sums: Floats,
    out: Floats,
) -> None:
    """As `shuffle_moments`, but draws only how many units of each value land in each cell."""
    metrics, kinds, blocks, levels = counts.shape[1], counts.shape[2], out.shape[1], out.shape[2]
    for stratum in range(len(first_cell) - 1):
        end = first_unit[first_cell[stratum + 1]]
        size = end - first_unit[first_cell[stratum]]
        for draw in range(out.shape[0]):
            key = _mix(_mix(_mix(seed, 0), start + draw), stratum)
            for metric in range(metrics):
                for kind in range(kinds):
                    left[metric, kind] = counts[stratum, metric, kind]
            for cell in range(first_cell[stratum], first_cell[stratum + 1]):
                n = first_unit[cell + 1] - first_unit[cell]
                for block in range(blocks):
                    for lane in range(2 * LANES):
                        sums[lane] = 0.0
                    for metric in range(block * LANES, min((block + 1) * LANES, metrics)):
                        wanted, others = n, end - first_unit[cell]
                        for kind in range(kinds):
                            others -= left[metric, kind]
                            uniform = (
                                _mix(_mix(key, metric), cell * kinds + kind) >> np.uint64(11)
                            ) * 2.0**-53
                            taken = _hypergeometric(
                                uniform, left[metric, kind], others, wanted, log_factorial
                            )
                            left[metric, kind] -= taken
                            wanted -= taken
                            value = values[stratum, metric, kind]
                            sums[metric % LANES] += taken * value
                            sums[LANES + metric % LANES] += taken * value * value
                    _to_moments(sums, n, size)
                    source, target = (block * (len(first_unit) - 1) + cell), (draw * blocks + block)
                    _add_cell(coefficients, source * levels, levels, sums, out, target * levels)


@_vector_code
def _add_picks(_: Any, table: Any, picks: Any, draw: Any, out: Any, target: Any) -> Any:
    """Adds table[group, picks[draw, group]] to vector number `target` of `out`, for each group in turn."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, signs, result = (_data(context, builder, signature, arguments, i) for i in (0, 1, 3))
        index, kind = arguments[2].type, ir.VectorType(ir.DoubleType(), TILE_WIDTH)
        address, first = (
            _vectors(builder, result, kind, arguments[4]),
            builder.mul(arguments[2], index(TILE_GROUPS)),
        )
        total = builder.load(address, align=4)
        for group in range(TILE_GROUPS):
            pick = builder.zext(builder.load(builder.gep(signs, [builder.add(first, index(group))])), index)
            row = _vectors(builder, sums, kind, builder.add(pick, index(16 * group)))
            total = builder.fadd(total, builder.load(row, align=4))
        builder.store(total, address, align=4)

    return types.void(table, picks, types.int64, out, types.int64), generate


@_compiled
def flip_sums(parts: Singles, seed: np.uint64, start: int, table: Floats, picks: Any, out: Floats) -> None:
    """Fills out[block, permutation] with the sum of the rows of parts[block], each under a random sign.

    Rows go four at a time: their 16 signed sums are made once, and each permutation picks one.
    """
    draws, base = out.shape[1], _mix(seed, 0)
    for first in range(0, parts.shape[1] // 4, TILE_GROUPS):
        for draw in range(draws):
            key = _mix(base, start + draw)
            for group in range(TILE_GROUPS):
                picks[draw, group] = _mix(key, first + group) >> np.uint64(60)
        for block in range(len(parts)):
            for group in range(TILE_GROUPS):
                rows, sums = parts[block, 4 * (first + group) :], table[group]
                for k in range(TILE_WIDTH):
                    sums[0, k] = np.float64(rows[0, k]) + rows[1, k] + rows[2, k] + rows[3, k]
                for bit in range(4):
                    for known in range(1 << bit):
                        for k in range(TILE_WIDTH):
                            sums[known + (1 << bit), k] = sums[known, k] - 2.0 * rows[bit, k]
            for draw in range(draws):
                _add_picks(table, picks, draw, out, block * draws + draw)
