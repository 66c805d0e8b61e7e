"""Builds the fuzzer of tests/fuzz, and makes the command that runs one of its targets."""

import hashlib
import os
import subprocess
from pathlib import Path

from support.locations import BUILD, TESTS

# The longest input, where it is not 4 kB.
SIZES = {"calls": 16384, "perf": 65536, "records": 32768, "filter": 512, "print": 512,
         "injection": 256, "probe": 512, "usdt": 512}


def build(folder: Path, flags: str) -> None:
    checkout = TESTS.parent
    subprocess.run(["make", "--silent", f"--jobs={os.cpu_count()}", "--file=tests/fuzz/Makefile",
                    f"BUILD={os.path.relpath(BUILD, checkout)}",
                    f"OUT={os.path.relpath(folder, checkout)}", f"FLAGS={flags}"],
                   cwd=checkout, check=True)


def furnish(workplace: Path, folder: Path) -> None:
    """Give a directory all the files that a target can open."""
    for subject in (folder / "subjects").iterdir():
        (workplace / subject.name).symlink_to(subject)
    (workplace / "script").touch()
    (workplace / "kallsyms").write_text(
        "ffffffff81000000 T _text\nffffffff81001000 t inner\t[module]\nffffffffff000000 T _etext\n")


def write_corpus(corpus: Path, inputs) -> None:
    corpus.mkdir(parents=True, exist_ok=True)
    for data in inputs:
        (corpus / hashlib.sha1(data).hexdigest()).write_bytes(data)


def command(folder: Path, target: str, *arguments) -> list:
    return ["env", "-i", f"FUZZ_TARGET={target}", "PATH=/usr/bin",
            "UBSAN_OPTIONS=print_stacktrace=1",
            "ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=12",
            folder / "fuzzer", f"-max_len={SIZES.get(target, 4096)}", "-malloc_limit_mb=600",
            "-close_fd_mask=3", "-reload=0", "-print_funcs=0", "-print_final_stats=1", *arguments]
