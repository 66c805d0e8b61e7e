"""Splits a description into tokens."""

import re
from dataclasses import dataclass
from pathlib import Path

TOKEN = re.compile(
    r"""(?P<space>\s+|\#[^\n]*)
      | (?P<include>include\s+[<"][^\n>"]+[>"])
      | (?P<c>c"[^"\n]*")
      | (?P<string>"[^"\n]*")
      | (?P<number>0x[0-9a-fA-F]+|\d+|'.')
      | (?P<name>\$?[A-Za-z_]\w*)
      | (?P<mark>\.\.\.|\.\.|->|<<|>>|<=|>=|==|!=|&&|\|\||[-+*/&|~!<>=(){}:,@?])""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Place:
    file: str
    line: int


class DescriptionError(Exception):
    def __init__(self, place: Place, message: str) -> None:
        super().__init__(f"{place.file}:{place.line}: {message}")


@dataclass(frozen=True)
class Token:
    kind: str
    text: str
    place: Place


class Tokens:
    def __init__(self, path: Path) -> None:
        text, position, place = path.read_text(), 0, Place(str(path), 1)
        self.items: list[Token] = []
        self.index = 0
        while position < len(text):
            match = TOKEN.match(text, position)
            if not match:
                raise DescriptionError(place, f"unexpected character {text[position]!r}")
            if match.lastgroup != "space":
                self.items.append(Token(match.lastgroup or "", match[0], place))
            if "\n" in match[0]:
                place = Place(place.file, place.line + match[0].count("\n"))
            position = match.end()
        self.items += [Token("end", "the end of the file", place)] * 2

    def peek(self, ahead: int = 0) -> Token:
        return self.items[self.index + ahead]

    def take(self) -> Token:
        self.index += 1
        return self.items[self.index - 1]

    def accept(self, text: str) -> bool:
        found = self.items[self.index].text == text
        self.index += found
        return found

    def error(self, wanted: str) -> DescriptionError:
        return DescriptionError(self.peek().place, f"expected {wanted}, found {self.peek().text}")

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.error(f"'{text}'")

    def name(self) -> str:
        if self.peek().kind != "name":
            raise self.error("a name")
        return self.take().text

    def optional_string(self) -> str | None:
        return self.take().text[1:-1] if self.peek().kind == "string" else None
