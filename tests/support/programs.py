"""Compiles the C test programs once, into the build folder, where guests find them too."""

import hashlib
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.locations import BUILD, TESTS

COMPILER = ["gcc", "-O1", "-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers",
            "-D_GNU_SOURCE", "-pthread", f"-I{TESTS.parent}/include"]
DECODE_SOURCES = sorted(TESTS.glob("decode/*.c"))
DECODE_I386_SOURCES = sorted(TESTS.glob("decode_i386/*.c"))
PROGRAM_SOURCES = sorted(TESTS.glob("programs/*.c"))


class CompileError(Exception):
    pass


def fingerprint(source: Path) -> str:
    digest = hashlib.sha256(" ".join(COMPILER).encode())
    headers = {*source.parent.glob("*.h"), *TESTS.glob("decode/*support.h"),
               *TESTS.parent.glob("include/spoor/*.h")}
    for path in (source, *sorted(headers)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def compiled(source: Path) -> Path:
    """Return the executable for a source file, which has the source's name.

    A source called *_i386.c becomes a 32-bit program.
    """
    abi = ["-m32"] if source.stem.endswith("_i386") else []
    executable = BUILD / "test-programs" / fingerprint(source) / source.stem
    if executable.exists():
        return executable
    executable.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, so that test runs side by side never see half a file.
    with tempfile.TemporaryDirectory(dir=executable.parent) as scratch:
        output = Path(scratch, source.stem)
        result = subprocess.run([*COMPILER, *abi, source, "-o", output], capture_output=True,
                                text=True)
        if result.returncode != 0:
            raise CompileError(result.stderr)
        output.rename(executable)
    return executable


def program(name: str) -> Path:
    """Return the executable for tests/programs/NAME.c."""
    return compiled(TESTS / "programs" / f"{name}.c")


def compile_all() -> None:
    """Fill the cache. A program that does not compile is reported by the tests that use it."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for source in DECODE_SOURCES + DECODE_I386_SOURCES + PROGRAM_SOURCES:
            pool.submit(compiled, source)
