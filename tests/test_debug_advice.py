"""Where lines or variables are unknown, the error gives the true cause."""

import subprocess
from pathlib import Path

import pytest

from support.go import go_program
from support.locations import TESTS
from support.places import copied, error_of, output_of, sites_of
from support.uprobes import built, values

pytestmark = pytest.mark.host_only

DEBUG_FILE = ("objcopy --only-keep-debug app app.debug && "
              "objcopy -S --add-gnu-debuglink=app.debug app")
# What sstrip does: e_shoff, and e_shnum with e_shstrndx, become 0.
NO_SECTIONS = ("dd if=/dev/zero of=app bs=1 seek=40 count=8 conv=notrunc status=none && "
               "dd if=/dev/zero of=app bs=1 seek=60 count=4 conv=notrunc status=none")


def run(command):
    subprocess.run(command, shell=True, check=True)


def assert_cause(spoor, binary, function, cause):
    for action in ["-n", f"{function} length"], ["-V", function]:
        text = error_of(spoor, "-x", binary, *action)
        assert cause in text and ("with -g," in text) == ("with -g," in cause), text


@pytest.mark.parametrize("compiler, change, cause", [
    ("gcc", "", "compile it with -g,"),
    ("gcc -g1", "", "as with -g1;"),
    ("clang -gline-tables-only", "", "-gline-tables-only"),
    ("gcc -g", "strip -g app", "it has been stripped"),
    ("gcc -g", "strip app", "it has been stripped"),
    ("gcc -g", f"{DEBUG_FILE} && rm app.debug", "app.debug is not beside it"),
    ("gcc -g", f"{DEBUG_FILE} && truncate -s 999 app.debug", "app.debug is damaged"),
    ("gcc -g", f"{DEBUG_FILE} && strip -g app.debug", "app.debug has only symbols"),
    ("gcc -g", NO_SECTIONS, "its section headers have been removed"),
    ("gcc -g", "truncate -s -999 app", "is cut short"),
    ("gcc -g", "printf '\\10\\0\\0\\0\\11\\0\\1\\10\\0\\0\\0\\0' >unit && "
     "objcopy --update-section .debug_info=unit app", "is damaged, or has a form"),
    ("gcc -g", "cp app other && dwz --dwarf-5 -m shared app other", "run dwz without"),
    ("gcc -g -Wl,--emit-relocs", "llvm-bolt-16 app -o out >/dev/null 2>&1 && mv out app",
     "give llvm-bolt -update-debug-sections"),
])
def test_c(spoor, compiler, change, cause):
    copied("small.c", command=f"{compiler} -rdynamic")
    run(change)
    assert_cause(spoor, "./app", "main", cause)


def test_go(spoor):
    binary = go_program(TESTS / "uprobes/growing.go", "debian", "-ldflags=-w")
    assert_cause(spoor, binary, "main.main", "without -s and -w")


def test_rust(spoor):
    Path("app.rs").write_text("fn main() {}")
    run("/usr/bin/rustc -O app.rs")
    assert_cause(spoor, "./app", "app::main", "Cargo's release profile")
    assert "Cargo's release profile" in error_of(spoor, "-x", "./app", "-n", "app.rs:1")


def test_some_code_has_debug_information(spoor):
    Path("main.c").write_text("int main(void) { return 0; }")
    Path("plain.c").write_text("int plain(int length) { return length; }")
    Path("raw.s").write_text(".globl raw; .type raw, @function; raw: ret; .size raw, 1")
    run("gcc -c plain.c raw.s && gcc -g -z noexecstack main.c raw.o -o raw && "
        "gcc -g main.c plain.o -o plain")
    assert_cause(spoor, "./raw", "raw", "is assembly, or comes from an object that was stripped")
    assert_cause(spoor, "./plain", "plain", "such as plain.c, which was compiled without -g")
    assert "compiled without -g" in error_of(spoor, "-x", "./plain", "-n", "plain.c:1")


@pytest.mark.parametrize("flags", ["", "-m32 -Wl,--hash-style=sysv"])
def test_exported_functions_need_no_section_headers(spoor, flags):
    copied("small.c", command=f"gcc -rdynamic {flags}")
    run("strip app")
    expected = output_of(spoor, "-x", "./app", "-F"), sites_of(spoor, "./app", "main")
    run(NO_SECTIONS if not flags else NO_SECTIONS.replace("40 count=8", "32 count=4")
        .replace("60", "48"))
    assert (output_of(spoor, "-x", "./app", "-F"), sites_of(spoor, "./app", "main")) == expected


def test_a_file_without_section_headers_is_probed_and_unwound(spoor):
    Path("app").write_bytes(built("member_loader.c", "-rdynamic").read_bytes())
    run(f"chmod +x app && {NO_SECTIONS}")
    trace = spoor.trace("--json", "-k", "-e", "openat",
                        "-e", "uprobe:./app:main%return $retval:s32", "./app", "/dev/null")
    assert values(trace.events) == [[0]]
    symbols = [frame["symbol"] for frame in trace.calls("openat")[-1]["stack"]]
    assert (symbols[1], symbols[-1]) == ("main", "_start")
