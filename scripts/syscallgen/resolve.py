"""Lays out structs and calls for one ABI."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from . import syntax, tables
from .abis import ABIS, Abi
from .answers import Answers
from .expressions import Argument, Expressions, Field, Scope, fit_label
from .resolve_types import Slot, Types
from .tables import Expression, Member, Type
from .tokens import DescriptionError, Place

REGISTER_SIZE = 8
REGISTER_COUNT = 6
FIRST_SLOTS = {"": 0, "socketcall": 512, "ipc": 544, "uring": 576}  # as in src/abi/fetch.h
DIRECTIONS = {None: "INHERITED", "in": "IN", "out": "OUT", "inout": "BOTH"}
Arms = list[tuple[int, int, list[Member]]]


@dataclass
class Layout:
    """How a struct's members get their offsets: from a C type, a register each, or in order."""

    c_type: str | None = None
    in_registers: bool = False
    register_size: int = 8
    end: int = 0
    alignment: int = 1


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def add_arm(arms: Arms, low: int, high: int, members: list[Member]) -> None:
    """Adds what no earlier arm has taken."""
    for taken_low, taken_high, _ in arms:
        if taken_low <= high and low <= taken_high:
            if low < taken_low:
                add_arm(arms, low, taken_low - 1, members)
            if high > taken_high:
                add_arm(arms, taken_high + 1, high, members)
            return
    arms.append((low, high, members))


class Resolver:
    def __init__(self, descriptions: syntax.Descriptions, abi: Abi, answers: Answers) -> None:
        self.descriptions = descriptions
        self.abi = abi
        self.answers = answers
        self.expressions = Expressions(descriptions, abi, answers)
        self.types = Types(descriptions, self.expressions, self.struct)

    def slot(self, place: Place, c_type: str, path: str) -> Slot:
        return Slot(lambda: self.answers.offset_and_size(self.abi, place, c_type, path)[1],
                    lambda: self.slot(place, c_type, f"{path}[0]"), f"{c_type}.{path}")

    def slot_of(self, node: syntax.Member, layout: Layout) -> Slot | None:
        if not layout.c_type or node.expression or isinstance(node.position, int):
            return None
        path = node.position or node.name or ""
        if path.endswith("[]"):
            return None
        return self.slot(node.place, layout.c_type, path)

    def place_field(self, node: syntax.Member, scope: Scope, layout: Layout) -> Field:
        assert node.type
        shape = self.types.resolve(node.type, replace(scope, shape_only=True),
                                   self.slot_of(node, layout))
        field = Field(shape, scope.depth)
        if node.expression:
            field.computed = Argument(node.expression, replace(scope, names=dict(scope.names)))
        elif layout.in_registers:
            if isinstance(node.position, int):
                layout.end = node.position * REGISTER_SIZE
            field.offset = layout.end
            field.in_two_registers = shape.size > layout.register_size
            layout.end += REGISTER_SIZE * (1 + field.in_two_registers)
            if layout.end > REGISTER_SIZE * REGISTER_COUNT or "SCALAR" not in shape.options:
                raise DescriptionError(node.place, f"'{node.name}' does not fit a register")
        elif layout.c_type and not isinstance(node.position, int):
            field.offset, _ = self.answers.offset_and_size(self.abi, node.place, layout.c_type,
                                                           node.position or node.name or "")
        else:
            field.offset = node.position if isinstance(node.position, int) else round_up(
                layout.end, shape.alignment)
            layout.end = field.offset + shape.size
            layout.alignment = max(layout.alignment, shape.alignment)
        return field

    def value(self, node: syntax.Member, field: Field | None, scope: Scope,
              layout: Layout) -> Member:
        assert node.type
        member = Member(node.kind.upper(), node.name, direction=DIRECTIONS[node.direction],
                        options=[option.upper() for option in node.options],
                        text_name=node.text_name)
        slot = self.slot_of(node, layout) if field else None
        member.type = self.types.resolve(node.type, scope, slot)
        if node.when:
            member.when = self.expressions.resolve(node.when, scope)
        if field and field.computed:
            member.expression = self.expressions.resolve_argument(field.computed, scope)
        elif field and field.in_two_registers:
            member.expression = field.read(scope.depth)
        elif field:
            member.offset = field.offset
        elif node.expression:
            member.expression = self.expressions.resolve(node.expression, scope)
        return member

    def branches(self, bodies: list[list[syntax.Member]], scope: Scope,
                 layout: Layout) -> list[list[Member]]:
        """Every branch starts at the same offset, and what follows comes after the longest."""
        start, end, results = layout.end, layout.end, []
        for body in bodies:
            layout.end = start
            results.append(self.block(body, scope, layout))
            end = max(end, layout.end)
        layout.end = end
        return results

    def switch(self, node: syntax.Member, key: Expression, scope: Scope, layout: Layout) -> Member:
        arms = list(node.arms)
        for name in node.cases:
            arms += [arm for arm in self.descriptions.cases.get(name, [])
                     if self.expressions.applies(arm.ranges[0][0].place)]
        *bodies, otherwise = self.branches([*(a.members for a in arms), node.otherwise], scope,
                                           layout)
        member = Member("SWITCH", expression=key, otherwise=otherwise)
        for arm, body in zip(arms, bodies):
            for ends in arm.ranges:
                low, high = (fit_label(self.expressions.number(end, scope), key) for end in ends)
                add_arm(member.arms, low, high, body)
        member.arms.sort(key=lambda arm: arm[0])
        return member

    def choice(self, node: syntax.Member, scope: Scope, layout: Layout) -> list[Member]:
        assert node.expression
        key = self.expressions.resolve(node.expression, scope)
        if node.kind == "switch":
            return [self.switch(node, key, scope, layout)]
        if key.kind == "CONSTANT":
            return self.block(node.then if key.constant else node.otherwise, scope, layout)
        then, otherwise = self.branches([node.then, node.otherwise], scope, layout)
        return [Member("IF", expression=key, then=then, otherwise=otherwise)]

    def block(self, nodes: list[syntax.Member], outer: Scope, layout: Layout) -> list[Member]:
        """Expressions see the members before them, and the later ones of the same block."""
        scope = replace(outer, names=dict(outer.names))
        if not scope.shape_only:
            trial, shapes = replace(layout), replace(scope, shape_only=True)
            self.place_block(nodes, shapes, trial)
        return self.place_block(nodes, scope, layout)

    def place_block(self, nodes: list[syntax.Member], scope: Scope, layout: Layout) -> list[Member]:
        members = []
        for node in nodes:
            if node.kind in ("if", "switch"):
                members += self.choice(node, scope, layout)
            elif node.kind == "more":
                members.append(Member("MORE"))
            elif node.kind == "value":
                field = scope.names[node.name or ""] = self.place_field(node, scope, layout)
                if not scope.shape_only:
                    members.append(self.value(node, field, scope, layout))
            elif not scope.shape_only:
                members.append(self.value(node, None, scope, layout))
        return members

    def struct(self, node: syntax.Type, outer: Scope, c_type: str | None) -> Type:
        scope = replace(outer, depth=outer.depth + 1, written_at=outer.depth + 1)
        layout = Layout(c_type)
        members = self.block(node.members, scope, layout)
        if not c_type:
            return Type("STRUCT", round_up(layout.end, layout.alignment), members=members,
                        alignment=layout.alignment)
        size, alignment = self.answers.size_and_alignment(self.abi, node.place, c_type)
        return Type("STRUCT", size, members=members, alignment=alignment)

    def call(self, call: tables.Call) -> tables.Call:
        calls = self.descriptions.calls
        node = calls.get((call.described_as, self.abi.name)) or calls.get((call.described_as, None))
        if node:
            size = REGISTER_SIZE if call.number >= FIRST_SLOTS["uring"] else self.abi.long_size
            members = self.block(node.members, Scope(), Layout(None, True, size))
            call.arguments = Type("STRUCT", members=members)
            call.signature = signature(node.members)
        return call

    def named_types(self) -> dict[str, Type]:
        return {name: self.types.resolve(syntax.Type(definition.place, name), Scope())
                for name, definition in self.descriptions.types.items()
                if not isinstance(definition, syntax.Alias) or not definition.parameters}


def signature(members: list[syntax.Member]) -> str:
    arguments, result = [], ""
    for member in members:
        if member.kind == "result":
            result = f" -> {member.spelling}"
        elif member.kind == "value" and "hidden" not in member.options:
            direction = f"{member.direction} " if member.direction else ""
            arguments.append(f"{member.name}: {direction}{member.spelling}")
        elif member.kind in ("if", "switch") and arguments[-1:] != ["..."]:
            arguments.append("...")
    return f"({', '.join(arguments)}){result}"


def read_numbers(path: Path, column: int) -> list[tables.Call]:
    calls = []
    for line in path.read_text().splitlines():
        words = line.split("#")[0].split()
        if words and words[1 + column] != "-":
            number, register_count = map(int, words[1 + column].split("/"))
            group, _, name = words[0].rpartition(".")
            described_as = f"{group}_{name}" if group in ("ipc", "uring") else name
            calls.append(tables.Call(name, described_as, FIRST_SLOTS[group] + number,
                                     register_count, words[1 + len(ABIS):]))
    return calls


def resolve_all(descriptions: syntax.Descriptions, numbers: Path,
                answers: Answers) -> list[tables.Abi]:
    abis = []
    for column, abi in enumerate(ABIS):
        resolver = Resolver(descriptions, abi, answers)
        calls = [resolver.call(call) for call in read_numbers(numbers, column)]
        abis.append(tables.Abi(abi.name, abi.long_size, calls, resolver.named_types()))
    known = {call.described_as for abi in abis for call in abi.calls}
    for (name, _), call in descriptions.calls.items():
        if name not in known:
            raise DescriptionError(call.place, f"{name} is not in {numbers}")
    return abis
