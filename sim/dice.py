"""Keyed dice: a roll is a hash of what it is for, so no roll depends on how many came before it."""

import hashlib
import json

import numpy as np
from numpy.typing import NDArray

from .kernel import inline, int64, kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_AGENT_KEY = 255


@inline
def _hash(key: int, counter: int) -> np.uint64:
    """Output number `counter` of the SplitMix64 generator started at `key`."""
    bits = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * _GOLDEN
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@inline
def roll(key: int, tick: int, unit: int, purpose: int) -> int:
    """32 random bits. `unit` is below 2**16, and `purpose` below 255."""
    return int64(_hash(key, tick << 24 | unit << 8 | purpose) >> np.uint64(32))


@inline
def below(rolled: int, limit: int) -> int:
    """A roll as a uniform integer from 0 to `limit` - 1."""
    return rolled * limit >> 32


@inline
def agent_key(seed: int, side: int) -> int:
    """A key for an agent's own dice. It is half as long as the seed, which therefore cannot be recovered from it."""
    return roll(seed, 0, side, _AGENT_KEY)


def seed_stream(base_seed: int, purpose: str, scenario: str) -> int:
    """The key of a sequence of match seeds. Streams that differ in any of the three are unrelated."""
    name = json.dumps([base_seed, purpose, scenario]).encode()
    return int.from_bytes(hashlib.blake2b(name, digest_size=8).digest(), signed=True)


def match_seeds(stream: int, pairs: range) -> NDArray[np.int64]:
    seeds = np.empty(len(pairs), np.int64)
    _fill_seeds(stream, pairs.start, seeds)
    return seeds


@inline
def nth_seed(stream: int, number: int) -> int:
    return int64(_hash(stream, number) >> np.uint64(1))


@kernel
def _fill_seeds(stream: int, first_pair: int, seeds: NDArray[np.int64]) -> None:
    for index in range(len(seeds)):
        seeds[index] = nth_seed(stream, first_pair + index)
