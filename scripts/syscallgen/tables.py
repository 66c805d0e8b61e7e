"""Descriptions for one ABI. The classes mirror the structs of src/syscall/description.h."""

from __future__ import annotations

from dataclasses import dataclass, field

MASK_64 = (1 << 64) - 1


def extend(value: int, size: int, signed: bool) -> int:
    """Cuts a number to `size` bytes, and extends it to 64 bits."""
    bits = 8 * size
    value &= (1 << bits) - 1
    if signed and value >> (bits - 1):
        value -= 1 << bits
    return value & MASK_64


@dataclass(eq=False)
class Expression:
    kind: str
    constant: int = 0
    op: str | None = None
    up: int = 0
    size: int = 0
    signed: bool = False
    left: Expression | None = None
    right: Expression | None = None


@dataclass(eq=False)
class Names:
    entries: list[tuple[int, int, str]]  # value, mask, name
    unknown: str | None


@dataclass(eq=False)
class Type:
    kind: str
    size: int = 0
    format: str = "HEX"
    options: frozenset[str] = frozenset()
    inner: Type | None = None
    length: Expression | None = None
    parameters: list[Expression] = field(default_factory=list)
    names: Names | None = None
    members: list[Member] = field(default_factory=list)
    label: str | None = None
    decoder: str | None = None
    alignment: int = 1


@dataclass(eq=False)
class Member:
    kind: str
    name: str | None = None
    type: Type | None = None
    offset: int = 0
    direction: str = "INHERITED"
    text_name: str | None = None
    options: list[str] = field(default_factory=list)
    expression: Expression | None = None
    when: Expression | None = None
    then: list[Member] = field(default_factory=list)
    otherwise: list[Member] = field(default_factory=list)
    arms: list[tuple[int, int, list[Member]]] = field(default_factory=list)


@dataclass(eq=False)
class Call:
    name: str
    described_as: str
    number: int
    register_count: int
    classes: list[str]
    signature: str = "..."
    arguments: Type | None = None


@dataclass(eq=False)
class Abi:
    name: str
    long_size: int
    calls: list[Call]
    types: dict[str, Type]
