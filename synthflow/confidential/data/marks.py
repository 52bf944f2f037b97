"""Where certain bytes stand in a text, as one bit for each byte, so that 64 are judged at once."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.integer[Any]]
"""Unsigned words. The text's first byte is the lowest bit of the first word."""


class Marks:
    """Line ends follow the text, and the last of them also stands before it."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self._found: dict[int, Bits] = {}

    def of(self, octets: bytes) -> Bits:
        """Where any of these stands."""
        return reduce(np.bitwise_or, map(self._of_one, octets))

    def _of_one(self, octet: int) -> Bits:
        if octet not in self._found:
            bits = np.zeros(len(self.text) // 64 + 1, "<u8")
            if octet in self.text:
                found = np.packbits(np.frombuffer(self.text, np.uint8) == octet, bitorder="little")
                bits.view(np.uint8)[: len(found)] = found
            if octet == ord("\n"):
                bits[-1] |= ~np.uint64(0) << len(self.text) % 64
            self._found[octet] = bits
        return self._found[octet]


def just_after(bits: Bits) -> Bits:
    return bits << 1 | np.roll(bits, 1) >> 63


def just_before(bits: Bits) -> Bits:
    return bits >> 1 | np.roll(bits, -1) << 63


def between(bits: Bits) -> Bits:
    """From each odd mark, up to but not including the next."""
    inside = bits.copy()
    for shift in 1, 2, 4, 8, 16, 32:
        inside ^= inside << shift
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> 63)
    return inside
