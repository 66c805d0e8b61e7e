"""Resolves types for one ABI."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from . import syntax
from .expressions import Argument, Expressions, Scope, constant, signed
from .tables import MASK_64, Member, Names, Type, extend
from .tokens import DescriptionError

# Kind, format, default size (0: a long's) and options.
SCALARS: dict[str, tuple[str, str, int, list[str]]] = {
    "dec": ("NUMBER", "SIGNED", 4, ["SIGNED"]),
    "udec": ("NUMBER", "UNSIGNED", 4, []),
    "hex": ("NUMBER", "HEX", 4, []),
    "hex2": ("NUMBER", "HEX_2", 4, []),
    "hex4": ("NUMBER", "HEX_4", 4, []),
    "hex8": ("NUMBER", "HEX_8", 4, []),
    "oct": ("NUMBER", "OCTAL", 4, []),
    "char": ("NUMBER", "CHARACTER", 1, []),
    "addr": ("ADDRESS", "HEX", 0, []),
    "fd": ("DESCRIPTOR", "CALLER", 4, ["SIGNED"]),
    "dirfd": ("DESCRIPTOR", "CALLER", 4, ["SIGNED", "DIRECTORY"]),
    "fd_of_pid": ("DESCRIPTOR", "PROCESS", 4, ["SIGNED"]),
    "fd_of_pidfd": ("DESCRIPTOR", "PIDFD", 4, ["SIGNED"]),
    "tid": ("PID", "THREAD", 4, ["SIGNED"]),
    "pid": ("PID", "PROCESS", 4, ["SIGNED"]),
    "pgid": ("PID", "GROUP", 4, ["SIGNED"]),
    "sid": ("PID", "SESSION", 4, ["SIGNED"]),
    "pid_or_group": ("PID", "PROCESS_OR_GROUP", 4, ["SIGNED"]),
    "own_namespaces": ("NAMESPACES", "CALLER", 4, ["SIGNED"]),
    "namespaces_of_tid": ("NAMESPACES", "THREAD", 4, ["SIGNED"]),
}
DECORATORS = {"changed": "CHANGED", "be": "SWAPPED", "wrap": "WRAPPER", "custom": "CUSTOM"}
SEQUENCES = {"chars": "CHARS", "array": "ARRAY", "list": "LIST", "bitset": "BITSET",
             "sized": "SIZED", "chain": "CHAIN", "linked": "LINKED"}


@dataclass(frozen=True)
class Slot:
    """Where a value lies in a C struct, which then knows its size better than its type does."""

    size: Callable[[], int]
    element: Callable[[], Slot] | None = None
    c_type: str | None = None


def slot_of_size(size: int) -> Slot:
    return Slot(lambda: size)


def padded(described: Type, *options: str) -> Type:
    """The same struct, which also shows the members that its size cuts in two."""
    def pad(members: list[Member]) -> list[Member]:
        return [replace(member, options=[*member.options, "PADDED", *options],
                        type=padded(member.type, *options))
                if member.type else
                replace(member, then=pad(member.then), otherwise=pad(member.otherwise),
                        arms=[(low, high, pad(body)) for low, high, body in member.arms])
                for member in members]

    if described.kind == "STRUCT":
        return replace(described, members=pad(described.members))
    if described.kind in ("ARRAY", "CUSTOM", "SIZED") and described.inner:
        return replace(described, inner=padded(described.inner, *options),
                       options=described.options | {"PADDED"})
    return described


class Types:
    def __init__(self, descriptions: syntax.Descriptions, expressions: Expressions,
                 resolve_struct: Callable[[syntax.Type, Scope, str | None], Type]) -> None:
        self.definitions = descriptions.types
        self.expressions = expressions
        self.long_size = expressions.abi.long_size
        self.resolve_struct = resolve_struct
        self.known: dict[tuple[str, int], Type] = {}

    def scalar(self, kind: str, size: int, slot: Slot | None, options: list[str]) -> Type:
        if slot and slot.size() in (1, 2, 4, 8):
            size = slot.size()
        size = size or self.long_size
        return Type(kind, size, options=frozenset([*options, "SCALAR"]),
                    alignment=min(size, self.long_size))

    def resolve(self, node: syntax.Type, scope: Scope, slot: Slot | None = None,
                in_alias: bool = False) -> Type:
        if node.width and not (in_alias and slot):
            if node.width not in ("8", "16", "32", "64", "long"):
                raise DescriptionError(node.place, "a width is 8, 16, 32, 64 or long")
            slot = slot_of_size(self.long_size if node.width == "long" else int(node.width) // 8)
        name = node.name
        if name in SCALARS:
            kind, number_format, size, options = SCALARS[name]
            owner = next((self.expressions.resolve(e, scope) for e in node.expressions), None)
            return replace(self.scalar(kind, size, slot, options), format=number_format,
                           length=owner)
        if name == "*":
            pointee = self.resolve(node.types[0], scope)
            return replace(self.scalar("POINTER", 0, slot, []), inner=pointee)
        if name == "struct":
            return self.resolve_struct(node, scope, node.label or (slot.c_type if slot else None))
        if name == "bare":
            inner = self.resolve(node.types[0], scope, slot, in_alias)
            return replace(inner, options=inner.options | {"BARE"})
        if name == "padded":
            return padded(self.resolve(node.types[0], scope, slot, in_alias))
        if name == "zeroed":
            return padded(self.resolve(node.types[0], scope, slot, in_alias), "ZEROED")
        if name == "prefix":
            inner = self.resolve(node.types[0], scope)
            return Type("SIZED", inner.size, inner=inner, length=constant(inner.size),
                        parameters=[self.expressions.resolve(node.expressions[0], scope)])
        if name in DECORATORS:
            return self.decorator(node, scope, self.resolve(node.types[0], scope, slot, in_alias))
        if name in SEQUENCES:
            return self.sequence(node, scope, slot)
        if name == "join":
            return self.join(node, scope, slot)
        if name == "shifted":
            return replace(self.scalar("SHIFTED", 4, slot, []), label=node.expressions[0].text,
                           length=self.expressions.resolve(node.expressions[0], scope))
        return self.named(node, scope, slot)

    def decorator(self, node: syntax.Type, scope: Scope, inner: Type) -> Type:
        if node.name == "wrap" and inner.kind == "STRUCT":
            return replace(inner, label=node.label)
        result = Type(DECORATORS[node.name], inner.size, inner=inner, alignment=inner.alignment,
                      options=inner.options & {"SCALAR", "SIGNED"})
        if node.name == "custom":
            result.decoder = node.label
            result.parameters = [self.expressions.resolve(e, scope) for e in node.expressions]
        else:
            result.label = node.label
        return result

    def sequence(self, node: syntax.Type, scope: Scope, slot: Slot | None) -> Type:
        result = Type(SEQUENCES[node.name], options=frozenset(map(str.upper, node.options)))
        if node.types:
            element = slot.element() if slot and slot.element and node.name == "array" else None
            result.inner = self.resolve(node.types[0], scope, element)
            result.alignment = result.inner.alignment
            if node.name in ("array", "list") and not result.inner.size:
                raise DescriptionError(node.place, "elements need a fixed size")
        if node.expressions:
            result.length = self.expressions.resolve(node.expressions[0], scope)
        elif not slot and node.name != "list" and "NUL" not in result.options:
            raise DescriptionError(node.place, f"{node.name} needs a length here")
        if node.name == "sized":
            result.parameters = [self.expressions.resolve(e, scope) for e in node.expressions[1:]]
        if node.budget:
            result.parameters = [self.expressions.resolve(node.budget, scope)]
        if slot:
            result.size = slot.size()
        elif result.length and result.length.kind == "CONSTANT":
            length = result.length.constant
            unit = result.inner.size if result.inner and node.name == "array" else 1
            result.size = (length + 7) // 8 if node.name == "bitset" else length * unit
        return result

    def join(self, node: syntax.Type, scope: Scope, slot: Slot | None) -> Type:
        result = self.scalar("JOIN", 4, slot, [])
        for mask, part in zip(node.expressions, node.types):
            result.members.append(Member(
                "VALUE", type=self.resolve(part, scope, slot_of_size(result.size), True),
                expression=self.expressions.resolve(mask, scope)))
        return result

    def named(self, node: syntax.Type, scope: Scope, slot: Slot | None) -> Type:
        parameter = scope.names.get(node.name)
        if isinstance(parameter, Argument) and isinstance(parameter.node, syntax.Type):
            outer = replace(parameter.scope, depth=scope.depth)
            return self.resolve(parameter.node, outer, slot, True)
        definition = self.definitions.get(node.name)
        if definition is None:
            raise DescriptionError(node.place, f"no type is called '{node.name}'")
        parameters = definition.parameters if isinstance(definition, syntax.Alias) else []
        if len(parameters) != len(node.arguments):
            raise DescriptionError(node.place, f"{node.name} takes {len(parameters)} arguments")
        if isinstance(definition, syntax.NameSet):
            key = (node.name, slot.size() if slot else 0)
            if key not in self.known:
                self.known[key] = self.name_set(definition, slot)
            return self.known[key]
        if definition.type.name == "struct":
            slot = None
        if parameters or slot:
            inner = Scope({name: Argument(argument, scope)
                           for name, argument in zip(parameters, node.arguments)},
                          scope.depth, scope.depth, scope.shape_only)
            return self.resolve(definition.type, inner, slot, True)
        if (node.name, 0) not in self.known:
            self.known[node.name, 0] = self.resolve(definition.type, Scope(), None, True)
        return self.known[node.name, 0]

    def all_names(self, definition: syntax.NameSet) -> list[syntax.Name]:
        names = []
        for name in definition.names if self.expressions.applies(definition.place) else []:
            other = self.definitions.get(name) if isinstance(name, str) else None
            if isinstance(name, syntax.Name):
                names.append(name)
            elif isinstance(other, syntax.NameSet):
                names += self.all_names(other)
            else:
                raise DescriptionError(definition.place, f"no set is called '{name}'")
        return names

    def name_set(self, definition: syntax.NameSet, slot: Slot | None) -> Type:
        base_node = definition.base or syntax.Type(definition.place, "hex")
        base = self.resolve(base_node, Scope(), slot, True)
        result = replace(base, kind=definition.kind.upper())
        entries = []
        for name in self.all_names(definition):
            value = self.expressions.number(name.value)
            if definition.kind == "flags":
                mask = self.expressions.number(name.mask) if name.mask else value
                entries.append((flag_bits(value), flag_bits(mask), name.text))
            elif -(1 << 8 * base.size - 1) <= signed(value) < 1 << 8 * base.size:
                entries.append((extend(value, base.size, "SIGNED" in base.options), 0, name.text))
        if definition.kind == "enum":
            entries.sort(key=lambda entry: entry[0])
        result.names = Names(entries, definition.unknown)
        if definition.fallback:
            result.inner = self.resolve(definition.fallback, Scope(), slot_of_size(base.size), True)
        return result


def flag_bits(value: int) -> int:
    """Headers write the top flag of an int as 1 << 31, which is negative."""
    return value & 0xFFFFFFFF if value > MASK_64 - (1 << 31) else value
