"""Reads the values in strace's text into a tree."""

import codecs
import re
from typing import NamedTuple

STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
# JSON has a use of one of these as a single name.
MACROS = r"offsetof|sizeof|KVAL|(?:EVIOC|HIDIOC|JSIOC|UI_|MIXER_|SPI_IOC_)\w+|1<<"
TOKEN = re.compile(rf"""
    [ ,]* (?:/\*.*?\*/[ ,]*)*
    ( @?{STRING}(?:\.\.\.)?
    | \.\.\.(?:\ /\*\ 0x\w+\ \*/)?                      # with the address where reading failed
    | '\\?.[^']*'
    | (?:{MACROS})\(.*?\)(?:\+\d+|\ or\ \w+)?
    | [\w.:*+\-/?!]+ (?:<<\w+|\ or\ \w+)*
        (?: = | \( | <[^<>]*>(?:\(deleted\))?           # a name, a label, or a descriptor
          | \ /\*\ [A-Z][\w|+]*(?<!_)\ \*/ )?           # a number that has a name
    | => | ~\[ | \]= | . | $ )
""", re.VERBOSE)
CLOSERS = {"{": "}", "[": "]", "(": ")"}
CHANGED = "=>"


class Group(NamedTuple):
    """The opener is {, [, ~[, a label with its (, or | for flags.

    A member's name is None if the text shows none, and CHANGED for what follows a =>.
    """

    opener: str
    members: list[tuple[str | None, "Group | str"]]


def parse_members(tokens: list[str], closer: str) -> list:
    """Take tokens off the end of the list, up to the closer."""
    members = []
    while (token := tokens.pop()) != closer:
        name = None
        if token == "]=":  # [KEY]=VALUE is read as [KEY, VALUE]
            return [*members, (None, parse_value(tokens.pop(), tokens))]
        while token == CHANGED or token[-1] == "=":
            name, token = name or token.removesuffix("="), tokens.pop()
        members.append((name, parse_value(token, tokens)))
    return members


def parse_value(token: str, tokens: list[str]) -> Group | str:
    terms = []
    while True:
        closer = CLOSERS.get(token[-1])
        term = Group(token, parse_members(tokens, closer)) if closer else token
        if tokens[-1] != "|":
            return Group("|", [*terms, (None, term)]) if terms else term
        terms.append((None, term))
        tokens.pop()
        token = tokens.pop()


def parse(text: str) -> list:
    """Return the members of a list without brackets, such as a call's arguments."""
    return parse_members(TOKEN.findall(text)[::-1], "")


def unescape(text: str) -> bytes:
    return codecs.decode(text, "unicode_escape").encode("latin-1")


def number(token: Group | str) -> int | None:
    """Return the value of a number in any base, of a character, or of 2*1024 or 1<<16."""
    if isinstance(token, Group):
        return None
    if token[0] == "'":
        return unescape(re.sub(r"\\x(.)$", r"\\x0\1", token[1:-1]))[0]
    try:
        return int(token, 8 if token[0] == "0" and token.isdigit() else 0)
    except ValueError:
        if match := re.fullmatch(r"(\d+)(\*|<<)(\d+)", token):
            left, right = int(match[1]), int(match[3])
            return left * right if match[2] == "*" else left << right
        return None
