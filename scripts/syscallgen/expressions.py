"""Resolves the names in expressions, and folds constants."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from . import syntax
from .abis import Abi
from .answers import Answers
from .tables import MASK_64, Expression, Type, extend
from .tokens import DescriptionError, Place


def signed(value: int) -> int:
    return value - (1 << 64) if value >> 63 else value


# As in src/abi/arithmetic.h.
FOLD: dict[str, Callable[[int, int], int]] = {
    "ADD": lambda a, b: a + b,
    "SUBTRACT": lambda a, b: a - b,
    "MULTIPLY": lambda a, b: a * b,
    "DIVIDE": lambda a, b: a // b if b else 0,
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "SHIFT_LEFT": lambda a, b: a << min(b, 64),
    "SHIFT_RIGHT": lambda a, b: a >> b,
    "MIN": min,
    "EQUAL": lambda a, b: a == b,
    "LESS": lambda a, b: signed(a) < signed(b),
}
OPERATORS = {"+": "ADD", "-": "SUBTRACT", "*": "MULTIPLY", "/": "DIVIDE", "&": "AND", "|": "OR",
             "<<": "SHIFT_LEFT", ">>": "SHIFT_RIGHT", "min": "MIN", "==": "EQUAL", "<": "LESS"}
VARIABLES = {"$ret": "RESULT", "$ok": "OK", "$verbose": "VERBOSE", "$strsize": "STRING_LIMIT",
             "$shallow": "SHALLOW", "$sp": "STACK_POINTER", "$addr3": "STACK_POINTER"}


def constant(value: int) -> Expression:
    return Expression("CONSTANT", value & MASK_64)


def calculate(op: str, left: Expression, right: Expression) -> Expression:
    if left.kind == right.kind == "CONSTANT":
        return constant(FOLD[op](left.constant, right.constant))
    if op == "AND" and any(e.kind == "CONSTANT" and not e.constant for e in (left, right)):
        return constant(0)
    return Expression("CALCULATE", op=op, left=left, right=right)


def negate(value: Expression) -> Expression:
    return calculate("EQUAL", value, constant(0))


def truth(value: Expression) -> Expression:
    is_boolean = value.op in ("EQUAL", "LESS") or value.kind in ("OK", "VERBOSE")
    return value if is_boolean else negate(negate(value))


DERIVED: dict[str, Callable[..., Expression]] = {
    "!=": lambda a, b: negate(calculate("EQUAL", a, b)),
    ">": lambda a, b: calculate("LESS", b, a),
    "<=": lambda a, b: negate(calculate("LESS", b, a)),
    ">=": lambda a, b: negate(calculate("LESS", a, b)),
    "&&": lambda a, b: calculate("AND", truth(a), truth(b)),
    "||": lambda a, b: calculate("OR", truth(a), truth(b)),
    "?": lambda c, a, b: calculate("OR", calculate("MULTIPLY", truth(c), a),
                                   calculate("MULTIPLY", negate(c), b)),
    "unary!": negate,
    "unary-": lambda a: calculate("SUBTRACT", constant(0), a),
    "unary~": lambda a: calculate("SUBTRACT", constant(-1), a),
    "old": lambda a: Expression("OLD", left=a),
    "take": lambda a: Expression("TAKE", left=a),
    "readable": lambda a, b: Expression("READABLE", left=a, right=b),
    "zeros": lambda a, b: Expression("ZEROS", left=a, right=b),
    "family": lambda a: calculate("SHIFT_RIGHT", Expression("SOCKET", left=a), constant(16)),
    "protocol": lambda a: calculate("AND", Expression("SOCKET", left=a), constant(0xFFFF)),
}


@dataclass
class Field:
    """A member, as expressions see it."""

    shape: Type
    depth: int
    offset: int = 0
    computed: Argument | None = None
    in_two_registers: bool = False

    def read(self, depth: int) -> Expression:
        def part(offset: int, size: int, is_signed: bool) -> Expression:
            return Expression("FIELD", offset, up=depth - self.depth, size=size, signed=is_signed)

        if self.in_two_registers:
            high = calculate("SHIFT_LEFT", part(self.offset + 8, 4, False), constant(32))
            return calculate("OR", part(self.offset, 4, False), high)
        return part(self.offset, self.shape.size, "SIGNED" in self.shape.options)


@dataclass
class Argument:
    """Text to resolve later, with the names of the place where it was written."""

    node: syntax.Expression | syntax.Type
    scope: Scope


@dataclass
class Scope:
    names: dict[str, Field | Argument] = field(default_factory=dict)
    depth: int = 0  # of structs round the place where the expression will be evaluated
    written_at: int = 0  # the same, where it was written
    shape_only: bool = False  # only sizes are wanted, and fields may be unknown yet


class Expressions:
    def __init__(self, descriptions: syntax.Descriptions, abi: Abi, answers: Answers) -> None:
        self.constants = descriptions.constants
        self.abi = abi
        self.families = descriptions.families
        self.answers = answers

    def number(self, node: syntax.Expression, scope: Scope | None = None) -> int:
        value = self.resolve(node, scope or Scope())
        if value.kind != "CONSTANT":
            raise DescriptionError(node.place, "a constant is needed here")
        return value.constant

    def resolve(self, node: syntax.Expression, scope: Scope) -> Expression:
        if node.operator == "number":
            return constant(node.number)
        if node.operator == "c":
            return constant(self.answers.constant(self.abi, node.place, node.text))
        if node.operator == "name":
            return self.resolve_name(node, scope)
        if node.operator == "unary*":
            return self.resolve_pointee(node.operands[0], scope)
        operands = [self.resolve(operand, scope) for operand in node.operands]
        if node.operator in OPERATORS:
            return calculate(OPERATORS[node.operator], *operands)
        return DERIVED[node.operator](*operands)

    def resolve_argument(self, argument: Argument, scope: Scope) -> Expression:
        if not isinstance(argument.node, syntax.Expression):
            raise DescriptionError(argument.node.place, "an expression is needed, not a type")
        return self.resolve(argument.node, replace(argument.scope, depth=scope.depth))

    def resolve_name(self, node: syntax.Expression, scope: Scope) -> Expression:
        name, found = node.text, scope.names.get(node.text)
        if isinstance(found, Argument):
            return self.resolve_argument(found, scope)
        if found and found.computed:
            return self.resolve_argument(found.computed, scope)
        if found:
            if not 0 < found.shape.size <= 8:
                raise DescriptionError(node.place, f"'{name}' is not a number")
            return found.read(scope.depth)
        if name in VARIABLES:
            return Expression(VARIABLES[name])
        if name == "$size":
            return Expression("SIZE", up=scope.depth - scope.written_at)
        if name in ("$i386", "$arm64"):
            return constant(self.abi.name == name[1:])
        if name == "$long":
            return constant(self.abi.long_size)
        if name in self.constants:
            return self.resolve(self.constants[name], Scope())
        if name.lstrip("_")[:1].isupper():
            return constant(self.answers.constant(self.abi, node.place, name))
        if scope.shape_only:
            return Expression("RESULT")
        raise DescriptionError(node.place, f"no member or parameter is called '{name}'")

    def applies(self, place: Place) -> bool:
        """The names and cases of a file that says `only` do not exist elsewhere."""
        return self.families.get(place.file, self.abi.family) == self.abi.family

    def resolve_pointee(self, node: syntax.Expression, scope: Scope) -> Expression:
        found = scope.names.get(node.text)
        if scope.shape_only:
            return Expression("RESULT")
        pointer = found.shape if isinstance(found, Field) else None
        while pointer and pointer.kind == "CUSTOM":
            pointer = pointer.inner
        if not pointer or not pointer.inner or "SCALAR" not in pointer.inner.options:
            raise DescriptionError(node.place, "* needs a member that points to a number")
        return Expression("POINTEE", size=pointer.inner.size, left=self.resolve(node, scope),
                          signed="SIGNED" in pointer.inner.options)


def fit_label(value: int, key: Expression) -> int:
    """Gives a switch's label the form in which its key is read."""
    return extend(value, key.size, key.signed) if key.kind in ("FIELD", "POINTEE") else value
