"""spoor/trace.h in the ways that programs are built."""

import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import wait_for_line, wait_for_text
from support.locations import TESTS
from support.marks import marks_of, messages, of_kind
from support.processes import wait_until

pytestmark = pytest.mark.host_only

ROOT = TESTS.parent
STRICT = ("-Werror -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wcast-qual "
          "-Wcast-align -Wformat=2 -Wundef -Wredundant-decls -Wmissing-declarations -Wfloat-equal")
USER = """
#include <spoor/trace.h>
void speak(const char *who);
void speak(const char *who)
{
    trace_scope("speak");
    trace_printf("%s is %d", who, 1);
    trace_counter("count", sizeof(int));
}
"""
MAIN = """
#include <spoor/trace.h>
#include <stdio.h>
void speak(const char *who);
int main(void)
{
    do {
        trace_printf("main");
        speak("it");
    } while (puts("ready") && !fflush(stdout) && getchar() != EOF);
    return 0;
}
"""


def build(command):
    Path("user.c").write_text(USER)
    Path("main.c").write_text(MAIN)
    return processes.run([*command.split(), "-I", ROOT / "include"])


@pytest.mark.parametrize("compiler", [
    "gcc -std=c99 -O2 -Wstrict-prototypes -Wbad-function-cast",
    "gcc -std=c11 -DSPOOR_DISABLE",
    "g++ -x c++ -std=c++11 -Wold-style-cast -Wuseless-cast -Wzero-as-null-pointer-constant",
    "clang -std=c99 -Weverything -Wno-declaration-after-statement",
    "clang++ -x c++ -std=c++20 -Weverything -Wno-c++98-compat-pedantic",
])
def test_strict_compilers_have_nothing_to_say(compiler):
    Path("unused.c").write_text("#include <spoor/trace.h>\n")
    assert build(f"{compiler} {STRICT} -c user.c unused.c").stderr == ""


def test_the_compiler_checks_the_format():
    Path("wrong.c").write_text('#include <spoor/trace.h>\nvoid f(void) { trace_printf("%s", 1); }')
    assert "-Wformat" in build("gcc -Wall -fsyntax-only wrong.c").stderr


@pytest.mark.parametrize("commands", [
    ["gcc -static -s -Wl,--gc-sections main.c user.c"],
    ["g++ -O1 -flto -x c++ main.c user.c"],
    ["clang -shared -fPIC user.c -o libuser.so", "gcc -no-pie main.c ./libuser.so"],
    ["gcc -m32 main.c user.c"],
])
def test_attaching_finds_the_marks(spoor, start, commands):
    for command in commands:
        assert build(command).stderr == ""
    process = start("./a.out", stdin=subprocess.PIPE)
    wait_for_line(process.stdout, "ready")
    start(spoor.executable, "-o", "log", "-e", "marks", "-p", str(process.pid))
    wait_until(Path("log").exists, "spoor has begun")
    print(file=process.stdin, flush=True)
    wait_for_text('<end "speak"')
    assert Path("log").read_text().splitlines()[:4] == [
        '=== <"main">', '=== <begin "speak">', '=== <"it is 1">', '=== <"count" = 4>']


def test_a_library_may_be_loaded_again_and_again(spoor):
    assert build("gcc -shared -fPIC user.c -o libuser.so").stderr == ""
    script = ("import ctypes, _ctypes\nfor i in range(3):\n"
              "    library = ctypes.CDLL('./libuser.so')\n"
              "    library.speak(b'%d' % i)\n    _ctypes.dlclose(library._handle)")
    events = marks_of(spoor, "/usr/bin/python3", "-c", script)
    assert messages(events)[::2] == ["0 is 1", "1 is 1", "2 is 1"]


def test_the_example_runs(spoor):
    assert build(f"gcc -Wall -Wextra {ROOT}/examples/marks.c").stderr == ""
    spans = of_kind(marks_of(spoor, "./a.out"), "span")
    assert [span["name"] for span in spans] == ["compute", "save", "frame"] * 20
