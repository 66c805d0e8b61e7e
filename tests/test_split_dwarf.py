"""Split DWARF, in .dwo files and .dwp packages, says what it would if it were in the binary."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.locations import TESTS
from support.places import error_of, output_of
from support.programs import built_once
from support.uprobes import values

pytestmark = pytest.mark.host_only

SOURCE = TESTS / "places/split.cc"
USUAL = ("g++ -gdwarf-4", "dwp")
OTHER = ("clang++ -gdwarf-5 -fdebug-types-section", "llvm-dwp")
LINE = {"from": {"x": 1, "y": 2}, "to": {"x": 4, "y": 6}}


def run(command):
    subprocess.run(command, shell=True, check=True)


def build(compiler, packer=None, split="-gsplit-dwarf"):
    """Put `app` into the current folder, with its package or else its .dwo files."""
    flags = f"-g -O2 {split} -fdebug-prefix-map=$PWD=."
    script = (f"{compiler} {flags} -c {SOURCE} -o a.o && {compiler} {flags} -DSECOND -c {SOURCE} "
              f"-o b.o && {compiler} a.o b.o -o app")
    folder = built_once("app", ["sh", "-c", script, "sh"], [SOURCE]).parent
    for path in [folder / "app", *folder.glob("*.dwo")]:
        shutil.copy(path, ".")
    if packer:
        run(f"{packer} a.dwo b.dwo -o app.dwp && rm *.dwo")


def description(spoor):
    trace = spoor.trace("--json", "-kk", "-e", "getppid", "-e", "uprobe:./app:measure *line times",
                        "-e", "uprobe:./app:main hidden->secret", "./app")
    frames = [(frame["symbol"], frame["line"]) for frame in trace.calls("getppid")[0]["stack"]
              if frame.get("file") == str(SOURCE)]
    assert values(trace.events) == [[42], [LINE, 2]]
    assert frames[-1] == ("main", 48)
    return frames, [output_of(spoor, "-x", "./app", *action) for action in (
        ["-n", "-a", "ask $vars", "-a", "measure $vars", "-a", "split.cc:40 total"],
        ["-V", "measure:5"], ["-L", "width"], ["-F"])]


def assert_readable(spoor, binary="./app"):
    assert "step: int" in output_of(spoor, "-x", binary, "-n", "ask step")


@pytest.mark.parametrize("compiler, packer", [
    USUAL,
    ("gcc -gdwarf-4 -fdebug-types-section -m32 -fno-exceptions", "dwp"),
    ("g++ -gdwarf-5 -fdebug-types-section", None),
    ("clang++ -gdwarf-4 -fdebug-types-section -fsplit-dwarf-inlining", "llvm-dwp"),
    OTHER,
])
def test_it_reads_as_if_it_were_not_split(spoor, compiler, packer):
    build(compiler, split="")
    expected = description(spoor)
    build(compiler, packer)
    assert description(spoor) == expected


@pytest.mark.parametrize("command, binary", [
    ("objcopy --compress-debug-sections=zlib app.dwp", "./app"),
    ("objcopy --compress-debug-sections=zstd app.dwp", "./app"),
    ("objcopy --compress-debug-sections=zlib-gnu app.dwp && "
     "objcopy --compress-debug-sections=zlib-gnu app", "./app"),
    ("mkdir bin && ln -s ../app bin/link", "bin/link"),
    ("mkdir bin && ln -s ../app bin/link && mv app.dwp bin/link.dwp", "bin/link"),
    ("mv app app-1.2", "./app-1.2"),
    ("mkdir .debug && objcopy --only-keep-debug app .debug/app.debug && mv app.dwp .debug && "
     "objcopy --strip-all --add-gnu-debuglink=.debug/app.debug app", "./app"),
])
def test_where_and_how_a_package_may_be(spoor, command, binary):
    build(*USUAL)
    run(command)
    assert_readable(spoor, binary)


def test_a_stale_package_does_not_hide_good_files(spoor):
    build(*OTHER)
    build(USUAL[0])
    assert_readable(spoor)


def replace_program():
    shutil.move("app", "kept")
    build(OTHER[0])
    shutil.move("kept", "app")


@pytest.mark.parametrize("packer, spoil, cause", [
    ("dwp", lambda: os.remove("app.dwp"), "app.dwp; put either there"),
    ("dwp", lambda: os.truncate("app.dwp", 900), "app.dwp is damaged"),
    ("dwp", lambda: replace_program() or run("llvm-dwp *.dwo -o app.dwp && rm *.dwo"),
     "app.dwp is from another build"),
    (None, lambda: os.remove("b.dwo"), "b.dwo is missing"),
    (None, lambda: os.truncate("b.dwo", 900), "b.dwo is damaged"),
    (None, lambda: shutil.copy("a.dwo", "b.dwo"), "b.dwo is from another build"),
])
def test_the_file_that_is_lacking_is_named(spoor, packer, spoil, cause):
    build(USUAL[0], packer)
    spoil()
    for action in ["-n", "measure times"], ["-V", "measure"], ["-L", "measure"], ["-n", "ask"]:
        text = error_of(spoor, "-x", "./app", *action)
        assert cause in text and " -g" not in text
    result = spoor.run("probe", "-x", "./app", "-n", "measure")
    assert result.returncode == 0 and cause in result.stderr
    assert spoor.run("-kk", "-e", "getppid", "./app").stderr.count(cause) == 1


def test_a_package_is_not_taken_for_its_library(spoor):
    build(*USUAL)
    os.rename("app.dwp", "libsplit.so.1.dwp")
    assert "dwp" not in error_of(spoor, "-x", "libsplit", "-n", "ask step")
    os.rename("app", "libsplit.so.1")
    assert_readable(spoor, "libsplit")


def test_a_limit_on_the_size_of_files_is_named(spoor):
    build(*USUAL)
    result = processes.run(["prlimit", "--fsize=512", spoor.executable, "probe", "-x", "./app",
                            "-n", "ask step"])
    assert result.returncode == 1 and "raise 'ulimit -f'" in result.stderr


def test_rust(spoor):
    Path("app.rs").write_text("""
        #[inline(never)] fn area(size: &(u32, u32)) -> u32 { size.0 * size.1 }
        fn main() { println!("{}", area(&(6, std::env::args().count() as u32))); }""")
    run("RUSTC_BOOTSTRAP=1 /usr/bin/rustc -g -Z unstable-options -C split-debuginfo=packed app.rs "
        "&& rm -f *.dwo")
    trace = spoor.trace("--json", "-e", "uprobe:./app:app::area *size", "./app")
    assert [list(size.values()) if isinstance(size, dict) else size
            for size, in values(trace.events)] == [[6, 1]]


def test_a_damaged_package_never_crashes(spoor):
    build(*OTHER)
    whole = Path("app.dwp").read_bytes()
    chance = random.Random(1)
    for attempt in range(40):
        damaged = bytearray(whole)
        for _ in range(chance.choice([1, 3, 20])):
            damaged[chance.randrange(len(whole))] = chance.choice([0, 0xff, chance.randrange(256)])
        Path("app.dwp").write_bytes(damaged)
        result = spoor.run("probe", "-x", "./app", "-n", "* $vars")
        assert result.returncode in (0, 1), (attempt, result.stderr)
