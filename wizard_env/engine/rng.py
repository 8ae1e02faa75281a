"""Counter-based random numbers: each is a hash of its key, so no draw can shift another."""

import hashlib

import numpy as np

from wizard_env.support.arrays import Array, Floats, Ints

# SplitMix64's increment and finaliser (Steele, Lea and Flood 2014; Stafford's variant 13).
# They are arrays, since numpy would convert a scalar to one at each use.
_GAMMA, _ONE, *_MULTIPLIERS = (
    np.array(n, np.uint64) for n in (0x9E3779B97F4A7C15, 1, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)
_SHIFTS = [np.array(shift, np.uint64) for shift in (30, 27, 31)]


def stream_key(*names: int | str) -> int:
    """A 64-bit key. The hash is one-way, so knowing one stream tells nothing of another."""
    digest = hashlib.blake2b("/".join(map(str, names)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def draw(key: int | Array, *counters: Ints) -> Array:
    """64 random bits for each combination of the broadcast `counters`."""
    bits = np.asarray(key, np.uint64)
    for counter in counters:
        bits = bits + (counter.astype(np.uint64) + _ONE) * _GAMMA
        spare = np.empty_like(bits)
        bits ^= np.right_shift(bits, _SHIFTS[0], out=spare)
        bits *= _MULTIPLIERS[0]
        bits ^= np.right_shift(bits, _SHIFTS[1], out=spare)
        bits *= _MULTIPLIERS[1]
        bits ^= np.right_shift(bits, _SHIFTS[2], out=spare)
    return bits


def uniform(bits: Array) -> Floats:
    """Random bits -> floats in [0, 1)."""
    return (bits >> 11) * 2.0**-53


def spread(noise: Floats, count: int) -> Array:
    """[...] floats from `uniform` -> [..., count] further random bits that depend on them alone."""
    return draw((noise * 2.0**53).astype(np.uint64)[..., None], np.arange(count))


def permutations(bits: Array, length: int) -> Ints:
    """[...] random bits -> [..., length] random permutations, of at most 128 items."""
    # Sorting 32-bit keys that end in their place is several times faster than argsort. Ties in
    # the other 25 bits keep their order, which favours one order of a pair by 1 in 67 million.
    halves = draw(bits[..., None], np.arange((length + 1) // 2)).astype("<u8", copy=False)
    keys = halves.view("<u4")[..., :length]
    keys &= ~np.uint32(127)
    keys |= np.arange(length, dtype=np.uint32)
    keys.sort(axis=-1)
    keys &= 127
    return keys
