"""Compiles the C test programs once, into the build folder, where guests find them too."""

import fcntl
import functools
import hashlib
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.locations import BUILD, IN_GUEST, TESTS

COMPILER = ["gcc", "-O1", "-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers",
            "-D_GNU_SOURCE", "-pthread", f"-I{TESTS.parent}/include"]
DECODE_SOURCES = sorted(TESTS.glob("decode/*.c"))
DECODE_I386_SOURCES = sorted(TESTS.glob("decode_i386/*.c"))
PROGRAM_SOURCES = sorted(TESTS.glob("programs/*.c"))


class CompileError(Exception):
    pass


@functools.cache
def headers_for(folder: Path) -> list[Path]:
    return sorted({*folder.glob("*.h"), *TESTS.glob("decode/*support.h"),
                   *TESTS.parent.glob("include/spoor/*.h")})


def built_once(name: str, command: list, inputs: list[Path]) -> Path:
    """Return what a compiler makes, under this name, until its command or inputs change."""
    recipe = repr((name, command, [path.read_bytes() for path in inputs]))
    digest = hashlib.sha256(recipe.encode()).hexdigest()[:16]
    folder = (BUILD / "test-programs").resolve() / digest
    if IN_GUEST and not (folder / "complete").exists():  # it cannot write to the host's
        folder = Path(tempfile.gettempdir(), "test-programs", digest)
    complete = folder / "complete"
    if not complete.exists():
        folder.mkdir(parents=True, exist_ok=True)
        # Tests run side by side. A lock and no rename, as a binary names its split debug files.
        with open(folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                result = subprocess.run([*command, "-o", folder / name], cwd=folder,
                                        capture_output=True, text=True)
                if result.returncode != 0:
                    raise CompileError(result.stderr)
                complete.touch()
    return folder / name


def compiled(source: Path) -> Path:
    """Return the executable for a source file, which has the source's name.

    A source called *_i386.c becomes a 32-bit program. It may include its namesake.
    """
    abi = ["-m32"] if source.stem.endswith("_i386") else []
    return built_once(source.stem, [*COMPILER, *abi, source],
                      [source, *source.parent.glob(source.name.replace("_i386", "")),
                       *headers_for(source.parent)])


def program(name: str) -> Path:
    """Return the executable for tests/programs/NAME.c."""
    return compiled(TESTS / "programs" / f"{name}.c")


def compile_all() -> None:
    """Fill the cache. A program that does not compile is reported by the tests that use it."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for source in DECODE_SOURCES + DECODE_I386_SOURCES + PROGRAM_SOURCES:
            pool.submit(compiled, source)
