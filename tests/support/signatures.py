"""Writes programs whose functions have random signatures, and knows the values that they pass.

A type is a function that makes a Value. Each function is called once, and its name has its number.
"""

import random
import re
from dataclasses import dataclass, field
from pathlib import Path

from support.programs import built_once
from support.values import GONE, UNREADABLE, marked


@dataclass
class Value:
    type: str
    text: str
    leaves: list  # its numbers, strings and variants' names, in order


@dataclass
class Call:
    parameters: dict[str, list]
    results: list


@dataclass
class Program:
    is_careless: bool
    declarations: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)


def leaves(shown) -> list:
    """Flatten a value's JSON. Only the names of variants start with a capital."""
    if isinstance(shown, dict):
        return [leaf for key, part in shown.items()
                for leaf in [key] * key[0].isupper() + leaves(part)]
    if isinstance(shown, list):
        return [leaf for part in shown for leaf in leaves(part)]
    return [shown]


def joined(values: list[Value]) -> list:
    return [leaf for value in values for leaf in value.leaves]


def texts(values: list[Value]) -> str:
    return ", ".join(value.text for value in values)


def is_marked(shown: list, true: list) -> bool:
    """Whether some of a value is missing, and the rest is right."""
    rest = [leaf for leaf in shown if leaf not in (GONE, UNREADABLE)]
    return rest != shown and all(leaf in true for leaf in rest)


def differences(program: Program, events: list[dict]) -> list[tuple]:
    """Return (where, shown, true) for each value that is not right, or not shown."""
    hits = {(int(found[1]), bool(found[2])): marked(event) for event in events
            if (found := re.search(r":(?:.*_)?f(\d+)(__return)?$", event.get("name", "")))}
    different = []
    for number, call in enumerate(program.calls):
        if program.is_careless and (number, False) not in hits:
            continue
        entry, returned = hits[number, False], hits[number, True]
        compared = [(f"f{number} {name}{suffix}", leaves(hit[name]), true)
                    for hit, suffix in ((entry, ""), (returned, " at the return"))
                    for name, true in call.parameters.items()]
        results = [shown for name, shown in returned.items() if name.startswith("r")]
        compared.append((f"f{number} result", leaves(results), call.results))
        different += [item for item in compared if item[1] != item[2]]
    return different


def probes(binary, *globs: str) -> list[str]:
    """Return spoor's options for the entries and the returns of some functions."""
    return [word for glob in globs for values in (" $params", "%return $params $retval")
            for word in ("-e", f"uprobe:{binary}:{glob}{values}")]


class Writer:
    """With `is_careless`, functions ignore parameters and callers results, or pass constants.

    An optimiser then changes their conventions, and some values cannot be had.
    """

    SHARE_IN_DOUBT = 0.0

    def __init__(self, seed: int, count: int, is_careless=False):
        self.random = random.Random(seed)
        self.program = Program(is_careless)
        for number in range(count):
            self.add_function(f"f{number}")

    def add_function(self, name: str) -> None:
        raise NotImplementedError

    def source(self) -> str:
        raise NotImplementedError

    def written(self, suffix: str) -> Path:
        """Return a file with the source, which stays for as long as what is built from it."""
        source = self.source()
        return built_once(f"signatures{suffix}", ["sh", "-c", 'printf %s "$0" >"$2"', source], [])

    def check(self, events: list[dict]) -> None:
        """No value is wrong, and only a few are marked as missing."""
        found = differences(self.program, events)
        assert [item for item in found if not is_marked(*item[1:])] == [], found
        total = sum(2 * len(call.parameters) + 1 for call in self.program.calls)
        share = 0.5 if self.program.is_careless else self.SHARE_IN_DOUBT
        assert len(found) <= share * total, found

    def cares(self) -> bool:
        return not self.program.is_careless or self.random.random() < 0.7

    def integer(self, bits: int, signed: bool) -> int:
        return self.random.getrandbits(bits) - signed * 2 ** (bits - 1)

    def real(self) -> float:
        return self.random.randrange(-999, 999) / 4

    def word(self) -> str:
        return "".join(self.random.choices("abcdefgh", k=self.random.randint(1, 9)))

    def new_name(self) -> str:
        return f"T{len(self.program.declarations)}"

    def several(self, make, least: int, most: int) -> list[Value]:
        return [make() for _ in range(self.random.randint(least, most))]


class C(Writer):
    SHARE_IN_DOUBT = 0.01  # clang passes the members of some structs in their place

    def value(self, depth=0) -> Value:
        kind = self.random.choice(["integer", "real"] + ["struct"] * (2 - depth))
        if kind == "integer":
            bits = self.random.choice([16, 32, 64])
            number = self.integer(bits, True)
            return Value(f"__INT{bits}_TYPE__", str(number), [number])
        if kind == "real":
            real = self.real()
            return Value(self.random.choice(["float", "double"]), str(real), [real])
        members = self.several(lambda: self.value(depth + 1), 1, 4)
        name = self.new_name()
        body = " ".join(f"{member.type} m{i};" for i, member in enumerate(members))
        self.program.declarations.append(f"typedef struct {{ {body} }} {name};")
        return Value(name, f"{{{texts(members)}}}", joined(members))

    def add_function(self, name: str) -> None:
        parameters, result = self.several(self.value, 0, 9), self.value()
        numbered = list(enumerate(parameters))
        self.program.declarations.append(f"""
            {self.random.choice(["", "static"])} __attribute__((noinline)) {result.type}
            {name}({", ".join(f"{value.type} a{i}" for i, value in numbered) or "void"}) {{
                {"".join(f"USE(a{i});" for i, _ in numbered if self.cares())}
                {result.type} r = {result.text}; {"USE(r)" if self.cares() else "USE(main)"};
                return r;
            }}""")
        arguments = "".join(f"{value.type} a{i} = {value.text}; {f'USE(a{i});' * self.cares()}"
                            for i, value in numbered)
        used = "r" if self.cares() or result.type[0] != "T" else "r.m0"
        self.program.statements.append(f"""{{
            {arguments} {result.type} r = {name}({", ".join(f"a{i}" for i, _ in numbered)});
            {f"__auto_type s = {used}; USE(s);" * self.cares()} }}""")
        self.program.calls.append(Call({f"a{i}": v.leaves for i, v in numbered}, result.leaves))

    def source(self) -> str:
        return "\n".join(['#define USE(x) __asm__ volatile("" :: "r"(&x) : "memory")',
                          "int main(void);",
                          *self.program.declarations,
                          "int main(void) {", *self.program.statements, "}"])


class Go(Writer):
    SHARE_IN_DOUBT = 0.01  # before Go 1.22, a blank could precede a small unused parameter

    def value(self, depth=0) -> Value:
        kind = self.random.choice(["integer"] * 3 + ["real", "bool", "string", "slice", "complex"] +
                                  ["struct", "struct", "array"] * (depth < 2))
        if kind == "integer":
            bits, signed = self.random.choice([16, 32, 64]), self.random.random() < 0.5
            number = self.integer(bits, signed)
            return Value(f"{'' if signed else 'u'}int{bits}", str(number), [number])
        if kind == "real":
            real = self.real()
            return Value(self.random.choice(["float32", "float64"]), str(real), [real])
        if kind == "bool":
            truth = self.random.random() < 0.5
            return Value("bool", str(truth).lower(), [truth])
        if kind == "string":
            word = self.word()
            return Value("string", f'"{word}"', [word])
        if kind == "complex":
            parts = [self.real(), self.real()]
            return Value(self.random.choice(["complex64", "complex128"]),
                         f"complex({parts[0]}, {parts[1]})", parts)
        if kind == "slice":
            numbers = [self.integer(32, True) for _ in range(2)]
            return Value("[]int32", f"[]int32{{{numbers[0]}, {numbers[1]}}}", numbers)
        if kind == "array":
            items = [self.value(2)] * self.random.randint(1, 2)
            name = f"[{len(items)}]{items[0].type}"
            return Value(name, f"{name}{{{texts(items)}}}", joined(items))
        return self.struct(self.several(lambda: self.value(depth + 1), 0, 5))

    def struct(self, members: list[Value]) -> Value:
        name = self.new_name()
        body = "; ".join(f"m{i} {member.type}" for i, member in enumerate(members))
        self.program.declarations.append(f"type {name} struct {{ {body} }}")
        return Value(name, f"{name}{{{texts(members)}}}", joined(members))

    def add_function(self, name: str) -> None:
        parameters, results = self.several(self.value, 1, 7), self.several(self.value, 1, 4)
        form = self.random.choice(["plain", "plain", "method", "generic", "generic method"])
        declared = [f"a{i} {value.type}" for i, value in enumerate(parameters)]
        passed = {f"a{i}": value.leaves for i, value in enumerate(parameters)}
        head, callee = name, name
        for i, value in list(enumerate(parameters))[1:]:
            if not self.cares():
                declared[i] = f"_ {value.type}"
                del passed[f"a{i}"]
        if form == "generic":
            head, callee, declared[0] = f"{name}[K any]", f"{name}[{parameters[0].type}]", "a0 K"
        elif form == "method":
            receiver = self.struct(self.several(self.value, 1, 2))
            head, callee = f"(own {receiver.type}) {name}", f"{receiver.text}.{name}"
            if self.cares():
                passed["own"] = receiver.leaves
            else:
                head = head.replace("own ", "")
        elif form == "generic method":
            held, holder = self.value(1), self.new_name()
            self.program.declarations.append(f"type {holder}[K any] struct {{ m K }}")
            head = f"(own {holder}[K]) {name}"
            callee = f"{holder}[{held.type}]{{{held.text}}}.{name}"
            passed["own"] = held.leaves
        is_named = self.random.random() < 0.5
        returned = ", ".join(f"r{i} " * is_named + value.type for i, value in enumerate(results))
        deferred = "defer func() { _ = r0 }()" * (is_named and self.random.random() < 0.5)
        self.program.declarations.append(f"""
//go:noinline
func {head}({", ".join(declared)}) ({returned}) {{
    {deferred}
    grow({self.random.choice([0, 20])})
    return {texts(results)}
}}""")
        self.program.statements.append(f"run(func() {{ {callee}({texts(parameters)}) }})")
        self.program.calls.append(Call(passed, joined(results)))

    def source(self) -> str:
        return "\n".join(["""package main

// The stack moves, and the old one is overwritten.
//go:noinline
func grow(depth int) byte {
    var room [1000]byte
    if depth > 0 { room[depth] = grow(depth - 1) }
    return room[depth/2]
}

func run(call func()) {
    done := make(chan bool)
    go func() { call(); done <- true }()
    <-done
}""", *self.program.declarations, "func main() {", *self.program.statements, "}"])


class Rust(Writer):
    SHARE_IN_DOUBT = 0.05  # nothing says what is extern "C"

    def value(self, depth=0, owns=False) -> Value:
        kind = self.random.choice(
            ["integer"] * 3 + ["real", "bool", "text", "slice"] + ["owner"] * owns +
            ["wide", "plain enum"] * self.program.is_careless +
            ["struct", "struct", "tuple", "option", "option", "result", "array"] * (depth < 2))

        def inner():
            return self.value(depth + 1, owns)

        if kind == "integer":
            bits, signed = self.random.choice([8, 16, 32, 32, 64, 64]), self.random.random() < 0.5
            number, name = self.integer(bits, signed), f"{'i' if signed else 'u'}{bits}"
            return Value(name, f"{number}{name}", [number])
        if kind == "real":
            real, name = self.real(), self.random.choice(["f32", "f64"])
            return Value(name, f"{real}{name}", [real])
        if kind == "bool":
            truth = self.random.random() < 0.5
            return Value("bool", str(truth).lower(), [truth])
        if kind == "wide":
            number = self.integer(100, False)
            return Value("u128", f"{number}u128", [number])
        if kind == "plain enum":
            return self.random.choice([
                Value("std::cmp::Ordering", "std::cmp::Ordering::Less", ["Less"]),
                Value("std::net::Shutdown", "std::net::Shutdown::Both", ["Both"])])
        if kind in ("text", "slice", "owner"):
            word, number = self.word(), self.integer(32, True)
            if kind == "owner":
                return self.random.choice([Value("String", f'String::from("{word}")', [word]),
                                           Value("Vec<i32>", f"vec![{number}]", [number])])
            return (Value("&'static str", f'"{word}"', [word]) if kind == "text" else
                    Value("&'static [i32]", f"&[{number}i32] as &[i32]", [number]))
        if kind == "option":
            held, is_some = inner(), self.random.random() < 0.7
            return Value(f"Option<{held.type}>", f"Some({held.text})" if is_some else "None",
                         ["Some", *held.leaves] if is_some else ["None"])
        if kind == "result":
            cases = {"Ok": inner(), "Err": inner()}
            case, held = self.random.choice(list(cases.items()))
            return Value(f"Result<{cases['Ok'].type}, {cases['Err'].type}>",
                         f"{case}({held.text})", [case, *held.leaves])
        if kind == "array":
            number = self.integer(16, True)
            count = self.random.randint(1, 6)
            return Value(f"[i16; {count}]", f"[{number}i16; {count}]", [number] * count)
        members = self.several(inner, 1, 3)
        if kind == "tuple":
            return Value(f"({', '.join(member.type for member in members)},)",
                         f"({texts(members)},)", joined(members))
        return self.struct(members, self.random.random() < 0.25)

    def struct(self, members: list[Value], is_c: bool) -> Value:
        name = self.new_name()
        body = ", ".join(f"m{i}: {member.type}" for i, member in enumerate(members))
        self.program.declarations.append(f"{'#[repr(C)]' * is_c} struct {name} {{ {body} }}")
        filled = ", ".join(f"m{i}: {member.text}" for i, member in enumerate(members))
        return Value(name, f"{name} {{ {filled} }}", joined(members))

    def hidden(self, text: str) -> str:
        return f"opaque({text})" if self.cares() else text

    def for_c(self) -> Value:
        def number():
            while not re.fullmatch(r"[iuf]\d+", (value := self.value(2)).type):
                pass
            return value

        return self.struct(self.several(number, 1, 3), True)

    def add_function(self, name: str) -> None:
        is_c = self.random.random() < 0.1
        parameters = self.several(self.for_c if is_c else self.value, 1, 5)
        result = self.for_c() if is_c else self.value(owns=True)
        numbered = list(enumerate(parameters))
        declared = ", ".join(f"a{i}: {value.type}" for i, value in numbered)
        self.program.declarations.append(f"""
            #[inline(never)] {"#[no_mangle]" * (not self.cares())} {'extern "C"' * is_c}
            fn {name}({declared}) -> {result.type} {{
                {"".join(f"opaque(a{i});" for i, _ in numbered if self.cares())}
                opaque(1);
                {self.hidden(result.text)}
            }}""")
        callee = name if self.cares() or self.cares() else (
            f"""opaque({name} as {'extern "C"' * is_c} fn({declared}) -> {result.type})""")
        part = {"T": ".m0", "(": ".0", "O": ".is_some()", "R": ".is_ok()"}.get(result.type[0], "")
        arguments = ", ".join(self.hidden(value.text) for value in parameters)
        self.program.statements.append(
            self.hidden(f"{callee}({arguments}){part * (not self.cares())}") + ";")
        self.program.calls.append(Call({f"a{i}": v.leaves for i, v in numbered}, result.leaves))

    def source(self) -> str:
        return "\n".join(["""#![allow(warnings)]
            #[inline(always)]
            fn opaque<T>(value: T) -> T {
                unsafe { std::arch::asm!("/* {} */", in(reg) &value, options(nostack)) };
                value
            }""", *self.program.declarations, "fn main() {", *self.program.statements, "}"])
