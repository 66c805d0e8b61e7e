"""Descriptions as they are written, before an ABI gives them numbers and layouts."""

from __future__ import annotations

from dataclasses import dataclass, field

from .tokens import Place


@dataclass
class Expression:
    place: Place
    operator: str  # an operator, a function, or "number", "name" or "c"
    operands: list[Expression] = field(default_factory=list)
    text: str = ""
    number: int = 0


@dataclass
class Type:
    place: Place
    name: str  # of a definition or a built-in, or "*" or "struct"
    types: list[Type] = field(default_factory=list)
    expressions: list[Expression] = field(default_factory=list)
    arguments: list[Type | Expression] = field(default_factory=list)  # of a definition
    options: list[str] = field(default_factory=list)
    budget: Expression | None = None
    label: str | None = None  # also a struct's C type, or a custom decoder's name
    members: list[Member] = field(default_factory=list)
    width: str | None = None


@dataclass
class Arm:
    ranges: list[tuple[Expression, Expression]]
    members: list[Member]


@dataclass
class Member:
    place: Place
    kind: str  # value, if, switch, more, result or note
    name: str | None = None
    type: Type | None = None
    spelling: str = ""
    text_name: str | None = None
    position: int | str | None = None
    expression: Expression | None = None
    direction: str | None = None
    when: Expression | None = None
    options: list[str] = field(default_factory=list)
    then: list[Member] = field(default_factory=list)
    otherwise: list[Member] = field(default_factory=list)
    arms: list[Arm] = field(default_factory=list)
    cases: list[str] = field(default_factory=list)


@dataclass
class Name:
    text: str
    value: Expression
    mask: Expression | None


@dataclass
class NameSet:
    place: Place
    kind: str  # enum or flags
    unknown: str | None
    base: Type | None
    fallback: Type | None
    names: list[Name | str]  # a string names another set


@dataclass
class Alias:
    place: Place
    parameters: list[str]
    type: Type


@dataclass
class Call:
    place: Place
    members: list[Member]


@dataclass
class Descriptions:
    includes: dict[str, list[str]] = field(default_factory=dict)
    constants: dict[str, Expression] = field(default_factory=dict)
    types: dict[str, NameSet | Alias] = field(default_factory=dict)
    cases: dict[str, list[Arm]] = field(default_factory=dict)
    families: dict[str, str] = field(default_factory=dict)  # of the files that say `only`
    calls: dict[tuple[str, str | None], Call] = field(default_factory=dict)  # by name and ABI
