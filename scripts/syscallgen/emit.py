"""Writes the tables as C. Equal objects are written once, so ABIs share most of theirs."""

import functools
import json
from collections.abc import Callable, Iterator
from typing import Any

from .tables import Abi, Call, Expression, Member, Names, Type

BANNER = "/* Generated from syscalls/. */\n"

NAMED_AT_THE_CALL = ("DESCRIPTOR", "PID", "NAMESPACES")


def quote(text: str | None) -> str | None:
    return None if text is None else json.dumps(text).replace("?", "\\?")


def initializer(**fields: object) -> str:
    return "{ " + (", ".join(f".{k} = {v}" for k, v in fields.items() if v) or "0") + " }"


def mask(prefix: str, names: list[str] | frozenset[str]) -> str:
    return " | ".join(prefix + name for name in sorted(names))


def in_all_branches(members: list[Member]) -> Iterator[Member]:
    for member in members:
        yield member
        for branch in member.then, member.otherwise, *(arm[2] for arm in member.arms):
            yield from in_all_branches(branch)


def reads_more(expression: Expression | None) -> bool:
    return expression is not None and (
        expression.kind in ("POINTEE", "READABLE", "ZEROS", "SOCKET", "TAKE")
        or reads_more(expression.left) or reads_more(expression.right))


def are_plain(members: list[Member]) -> bool:
    return all(member.direction == "INHERITED" and member.kind not in ("RESULT", "NOTE")
               and not reads_more(member.expression) and is_plain(member.type)
               and are_plain(member.then) and are_plain(member.otherwise)
               and all(are_plain(arm[2]) for arm in member.arms) for member in members)


@functools.cache
def is_plain(described: Type | None) -> bool:
    """Whether showing it takes nothing but its own bytes; see TYPE_PLAIN."""
    return described is None or (
        described.kind not in ("POINTER", "CHANGED", *NAMED_AT_THE_CALL)
        and not any(map(reads_more, [described.length, *described.parameters]))
        and is_plain(described.inner) and are_plain(described.members))


class Emitter:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.by_text: dict[str, str] = {}
        self.by_identity: dict[int, str] = {}
        self.decoders: set[str] = set()

    def define(self, declaration: str, text: str) -> str:
        """`declaration` has {} in place of the name."""
        if declaration + text not in self.by_text:
            name = self.by_text[declaration + text] = f"x{len(self.by_text)}"
            self.lines.append(f"static const {declaration.format(name)} = {text};")
        return self.by_text[declaration + text]

    def array(self, element: str, items: list[str]) -> str | None:
        return self.define(element + " {}[]", "{ " + ",\n".join(items) + " }") if items else None

    def pointer(self, tag: str, item: object, spell: Callable[[Any], str]) -> str | None:
        if item is None:
            return None
        if id(item) not in self.by_identity:
            self.by_identity[id(item)] = "&" + self.define(f"struct {tag} {{}}", spell(item))
        return self.by_identity[id(item)]

    def decoder(self, name: str | None) -> str | None:
        if name:
            self.decoders.add(name)
        return name and f"decode_{name}"

    def expression(self, expression: Expression | None) -> str | None:
        return self.pointer("expression", expression, lambda e: initializer(
            kind=f"EXPRESSION_{e.kind}", op=e.op and f"ARITH_{e.op}", up=e.up, size=e.size,
            is_signed=int(e.signed), constant=e.constant and f"{e.constant:#x}",
            left=self.expression(e.left), right=self.expression(e.right)))

    def names(self, names: Names | None) -> str | None:
        return self.pointer("names", names, lambda n: initializer(
            entries=self.array("struct name", [f"{{ {value:#x}, {bits:#x}, {quote(name)} }}"
                                               for value, bits, name in n.entries]),
            count=len(n.entries), unknown=quote(n.unknown)))

    def type(self, described: Type | None) -> str | None:
        return self.pointer("type", described, lambda t: initializer(
            kind=f"KIND_{t.kind}",
            format=f"ID_{t.format}" if t.kind in NAMED_AT_THE_CALL else f"NUMBER_{t.format}",
            options=mask("TYPE_", t.options | {"PLAIN"} if is_plain(t) else t.options),
            size=t.size, inner=self.type(t.inner), length=self.expression(t.length),
            parameters=t.parameters and
            "{ " + ", ".join(str(self.expression(p)) for p in t.parameters) + " }",
            names=self.names(t.names), members=self.members(t.members), label=quote(t.label),
            decoder=self.decoder(t.decoder)))

    def member(self, member: Member) -> str:
        arms = [f"{{ {low:#x}, {high:#x}, {self.members(body) or 'NULL'} }}"
                for low, high, body in member.arms]
        return initializer(
            kind=f"MEMBER_{member.kind}", direction=f"DIRECTION_{member.direction}",
            options=mask("MEMBER_", member.options), offset=member.offset, name=quote(member.name),
            type=self.type(member.type), expression=self.expression(member.expression),
            when=self.expression(member.when), then=self.members(member.then),
            otherwise=self.members(member.otherwise), arms=self.array("struct arm", arms),
            arm_count=len(arms), text_name=quote(member.text_name))

    def members(self, members: list[Member]) -> str | None:
        items = [self.member(member) for member in members]
        return self.array("struct member", items and [*items, "{ MEMBER_END }"])

    def call(self, call: Call, classes: list[str]) -> str:
        members = list(in_all_branches(call.arguments.members if call.arguments else []))
        return f"[{call.number}] = " + initializer(
            name=quote(call.name), signature=quote(call.signature),
            arguments=self.type(call.arguments),
            classes=sum(1 << classes.index(name) for name in call.classes),
            register_count=call.register_count,
            mixes_directions=int(any(m.when and m.when.kind == "CONSTANT"
                                     or "ANNOUNCED" in m.options for m in members)),
            has_result=int(any(m.kind in ("RESULT", "NOTE") for m in members)))

    def abi(self, abi: Abi, classes: list[str]) -> str:
        calls = ",\n".join(self.call(call, classes) for call in abi.calls)
        types = [f"[TYPE_{name}] = {self.type(described)}" for name, described in abi.types.items()]
        return f"[ABI_{abi.name.upper()}] = " + initializer(
            long_size=abi.long_size,
            calls=self.define("struct call_description {}[CALL_SLOTS]", "{ " + calls + " }"),
            types=self.array("struct type *const", types))

    def abi_without_calls(self) -> str:
        return initializer(long_size=4,
                           calls=self.define("struct call_description {}[CALL_SLOTS]", "{ 0 }"))


def emit(abis: list[Abi]) -> tuple[str, str]:
    """Returns the source and the header."""
    emitter = Emitter()
    classes = sorted({name for abi in abis for call in abi.calls for name in call.classes})
    descriptions = ",\n".join(emitter.abi(abi, classes) for abi in abis)
    # 32-bit ARM is not described: its calls have no names, and show their registers.
    descriptions += ",\n[ABI_ARM] = " + emitter.abi_without_calls()
    source = [
        BANNER + '#include "syscall/description.h"\n',
        *emitter.lines,
        f"const struct abi_description abi_descriptions[ABI_COUNT] = {{ {descriptions} }};",
        "const char *const call_class_names[] = { "
        + "".join(f"{quote(name)}, " for name in classes) + "NULL };\n",
    ]
    header = [
        BANNER + "#pragma once\n\nstruct decoder;\nstruct value;\n\nenum type_id {",
        *(f"\tTYPE_{name}," for name in sorted(abis[0].types)),
        "};\n",
        *(f"void decode_{name}(struct decoder *d, struct value value);"
          for name in sorted(emitter.decoders)),
    ]
    return "\n".join(source), "\n".join(header) + "\n"
