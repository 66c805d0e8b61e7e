"""Parses description files."""

from pathlib import Path

from .parse_expressions import parse_expression, parse_number
from .syntax import Alias, Arm, Call, Descriptions, Expression, Member, Name, NameSet, Type
from .tokens import DescriptionError, Place, Tokens

ABI_NAMES = ("x86_64", "i386", "arm64")
OPTIONS = ("nul", "trim", "hex", "path", "data", "whole", "full", "open", "counted")
MEMBER_OPTIONS = ("hidden", "quiet", "nonzero", "named", "announced")

# What each built-in takes first: t is a type, s a string, n a name. Expressions and options follow.
BUILT_INS = {"fd_of_pid": "", "fd_of_pidfd": "",
             "chars": "", "array": "t", "list": "t", "bitset": "t", "sized": "t", "chain": "t",
             "changed": "t", "be": "t", "bare": "t", "wrap": "st", "shifted": "", "custom": "nt",
             "prefix": "t", "padded": "t", "zeroed": "t", "linked": "t"}


def parse_built_in(tokens: Tokens, node: Type) -> None:
    for wanted in BUILT_INS[node.name]:
        if wanted == "t":
            node.types.append(parse_type(tokens))
        else:
            node.label = tokens.name() if wanted == "n" else tokens.optional_string()
        tokens.accept(",")
    while not tokens.accept(")"):
        word, after = tokens.peek().text, tokens.peek(1).text
        if word in OPTIONS and after in (",", ")") and node.name in ("chars", "array", "list"):
            node.options.append(tokens.take().text)
        elif word == "budget" and after == "=":
            tokens.index += 2
            node.budget = parse_expression(tokens)
        else:
            node.expressions.append(parse_expression(tokens))
        tokens.accept(",")


def parse_type(tokens: Tokens) -> Type:
    place = tokens.peek().place
    if tokens.accept("*"):
        return Type(place, "*", [parse_type(tokens)])
    node = Type(place, tokens.name())
    if node.name == "struct":
        node.label = tokens.optional_string()
        node.members = parse_block(tokens)
    elif tokens.accept("("):
        if node.name in BUILT_INS:
            parse_built_in(tokens, node)
        while node.name not in BUILT_INS and not tokens.accept(")"):
            if node.name == "join":
                node.expressions.append(parse_expression(tokens))
                tokens.expect(":")
                node.types.append(parse_type(tokens))
            elif tokens.peek(1).text not in (",", ")") and tokens.accept("type"):
                node.arguments.append(parse_type(tokens))
            else:
                node.arguments.append(parse_expression(tokens))
            tokens.accept(",")
    if tokens.accept("/"):
        node.width = tokens.take().text
    return node


def parse_spelled_type(tokens: Tokens, member: Member) -> Member:
    start = tokens.index
    member.type = parse_type(tokens)
    if member.type.name == "custom":
        member.spelling = member.type.label or ""
    else:
        words = "".join(token.text for token in tokens.items[start:tokens.index])
        member.spelling = words.split("(")[0].split("{")[0].split('"')[0].split("/")[0]
    return member


def parse_arm(tokens: Tokens) -> Arm:
    ranges = []
    while True:
        low = parse_expression(tokens)
        ranges.append((low, parse_expression(tokens) if tokens.accept("..") else low))
        if not tokens.accept(","):
            tokens.expect(":")
            return Arm(ranges, parse_block(tokens))


def parse_switch(tokens: Tokens, place: Place) -> Member:
    member = Member(place, "switch", expression=parse_expression(tokens))
    tokens.expect("{")
    while not tokens.accept("}"):
        if tokens.accept("default"):
            tokens.expect(":")
            member.otherwise = parse_block(tokens)
        elif tokens.accept("use"):
            member.cases.append(tokens.name())
        else:
            member.arms.append(parse_arm(tokens))
    return member


def parse_if(tokens: Tokens, place: Place) -> Member:
    member = Member(place, "if", expression=parse_expression(tokens))
    member.then = parse_block(tokens)
    if tokens.accept("else"):
        member.otherwise = [parse_if(tokens, place)] if tokens.accept("if") else parse_block(tokens)
    return member


def parse_value(tokens: Tokens, member: Member) -> Member:
    while tokens.peek().text in MEMBER_OPTIONS and tokens.peek(1).kind in ("name", "string"):
        member.options.append(tokens.name())
    member.name = tokens.optional_string() or tokens.name()
    if tokens.accept("as"):
        member.text_name = tokens.name()
        member.options.append("renamed")
    if tokens.accept("@"):
        member.position = tokens.optional_string() or parse_number(tokens.take().text)
    if tokens.accept("="):
        member.expression = parse_expression(tokens)
    tokens.expect(":")
    if tokens.peek().text in ("in", "out", "inout"):
        member.direction = tokens.name()
        if tokens.accept("("):
            member.when = parse_expression(tokens)
            tokens.expect(")")
    return parse_spelled_type(tokens, member)


def parse_member(tokens: Tokens) -> Member:
    place = tokens.peek().place
    is_keyword = tokens.peek(1).text not in (":", "@", "=")
    if tokens.accept("..."):
        return Member(place, "more")
    if tokens.accept("->"):
        return parse_spelled_type(tokens, Member(place, "result"))
    if is_keyword and tokens.accept("if"):
        return parse_if(tokens, place)
    if is_keyword and tokens.accept("switch"):
        return parse_switch(tokens, place)
    if tokens.peek().text == "note" and tokens.peek(1).text == ":":
        tokens.index += 2
        result = Expression(place, "name", text="$ret")
        return parse_spelled_type(tokens, Member(place, "note", expression=result))
    if is_keyword and tokens.accept("note"):
        member = parse_value(tokens, Member(place, "note"))
        if member.expression is None:
            member.expression = Expression(place, "name", text="$ret")
        return member
    return parse_value(tokens, Member(place, "value"))


def parse_block(tokens: Tokens, brackets: str = "{}") -> list[Member]:
    tokens.expect(brackets[0])
    members = []
    while not tokens.accept(brackets[1]):
        members.append(parse_member(tokens))
        tokens.accept(",")
    return members


class FileParser:
    def __init__(self, path: Path, into: Descriptions) -> None:
        self.tokens = Tokens(path)
        self.into = into
        self.includes = into.includes.setdefault(str(path), [])

    def define_type(self, name: str, definition: NameSet | Alias) -> None:
        other = self.into.types.setdefault(name, definition)
        if other is not definition:
            raise DescriptionError(definition.place, f"'{name}' is also in {other.place.file}")

    def define_constant(self, name: str, value: Expression) -> None:
        other = self.into.constants.setdefault(name, value)
        if other is not value:
            raise DescriptionError(value.place, f"{name} has a value in {other.place.file} already")

    def parse_name(self) -> Name | str:
        tokens = self.tokens
        place = tokens.peek().place
        if tokens.accept("use"):
            return tokens.name()
        text = tokens.optional_string()
        if text is not None:
            tokens.expect("=")
            value = parse_expression(tokens)
        else:
            text = tokens.name()
            value = Expression(place, "name", text=text)
            if tokens.accept("="):
                self.define_constant(text, parse_expression(tokens))
        return Name(text, value, parse_expression(tokens) if tokens.accept("in") else None)

    def parse_set(self, kind: str, place: Place) -> None:
        tokens = self.tokens
        name, unknown = tokens.name(), tokens.optional_string()
        base = parse_type(tokens) if tokens.accept("as") else None
        fallback = parse_type(tokens) if tokens.accept("else") else None
        names = []
        tokens.expect("{")
        while not tokens.accept("}"):
            names.append(self.parse_name())
        self.define_type(name, NameSet(place, kind, unknown, base, fallback, names))

    def parse_alias(self, keyword: str, place: Place) -> None:
        tokens = self.tokens
        name, parameters = tokens.name(), []
        if tokens.accept("("):
            while not tokens.accept(")"):
                parameters.append(tokens.name())
                tokens.accept(",")
        if keyword == "struct":
            body = Type(place, "struct", label=tokens.optional_string())
            body.members = parse_block(tokens)
        else:
            tokens.expect("=")
            body = parse_type(tokens)
        self.define_type(name, Alias(place, parameters, body))

    def parse_call(self, place: Place) -> None:
        tokens = self.tokens
        abi = tokens.name() if tokens.peek().text in ABI_NAMES else None
        names = [tokens.name()]
        while tokens.accept(","):
            names.append(tokens.name())
        call = Call(place, parse_block(tokens, "()"))
        if tokens.peek().text == "->":
            # The first result that applies counts, so this one must precede any note.
            at = next((i for i, m in enumerate(call.members) if m.kind == "note"), None)
            call.members.insert(len(call.members) if at is None else at, parse_member(tokens))
        for name in names:
            other = self.into.calls.setdefault((name, abi), call)
            if other is not call:
                raise DescriptionError(place, f"{name} is also in {other.place.file}")

    def parse_definition(self) -> None:
        tokens = self.tokens
        token = tokens.take()
        if token.kind == "include":
            self.includes.append(token.text)
        elif token.text in ("enum", "flags"):
            self.parse_set(token.text, token.place)
        elif token.text in ("type", "struct"):
            self.parse_alias(token.text, token.place)
        elif token.text == "only":
            family = tokens.name()
            if family not in ("x86", "arm64"):
                raise DescriptionError(token.place, "'only' takes x86 or arm64")
            self.into.families[token.place.file] = family
        elif token.text == "call":
            self.parse_call(token.place)
        elif token.text == "const":
            name = tokens.name()
            tokens.expect("=")
            self.define_constant(name, parse_expression(tokens))
        elif token.text == "cases":
            arms = self.into.cases.setdefault(tokens.name(), [])
            tokens.expect("{")
            while not tokens.accept("}"):
                arms.append(parse_arm(tokens))
        else:
            raise DescriptionError(token.place, f"expected a definition, found {token.text}")


def parse_files(paths: list[Path]) -> Descriptions:
    descriptions = Descriptions()
    for path in paths:
        parser = FileParser(path, descriptions)
        while parser.tokens.peek().kind != "end":
            parser.parse_definition()
    return descriptions
