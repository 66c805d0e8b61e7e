"""Which guests a full run starts, and which tests each of them takes."""

import hashlib
import subprocess
from pathlib import Path
from typing import NamedTuple

from support.locations import TESTS

SAMPLE_STRIDE = 32
KERNEL_SOURCES = ["include/spoor/*.h", "src/abi/*", "src/arch/*/bpf.h", "src/arch/*/native.h",
                  "src/bpf/*"]
STAMP = TESTS / "guest/tested-sources"


class Guest(NamedTuple):
    kernel: Path
    preemption: str = ""
    options: tuple = ()


def commit_number(checkout=TESTS.parent) -> int:
    result = subprocess.run(["git", "-c", "safe.directory=*", "rev-parse", "HEAD"], cwd=checkout,
                            capture_output=True, text=True)
    return int(result.stdout.strip() or "0", 16) % 2**32


def kernel_sources(checkout=TESTS.parent) -> list[Path]:
    return sorted(path for pattern in KERNEL_SOURCES for path in checkout.glob(pattern))


def kernel_sources_digest(checkout=TESTS.parent) -> str:
    files = kernel_sources(checkout)
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest() + "\n"


def kernel_sources_have_changed() -> bool:
    return STAMP.read_text() != kernel_sources_digest()


def plan(kernels: list[Path], turn: int, everything: bool) -> list[Guest]:
    """The kernels are in order of age.

    The tests are shared out twice: among all kernels as they boot by default, and between the
    newest and one other with full preemption. The longest runs come first.
    """
    older = kernels[:-1]
    preempting = [kernels[-1], *older[turn % len(older):][:1]] if older else kernels
    guests = []
    for preemption, group in ("full", preempting), ("", kernels):
        for index, kernel in enumerate(group):
            options = [f"--share={turn + index}/{len(group)}"]
            if not everything:
                options.append(f"--sample={turn + len(guests)}/{SAMPLE_STRIDE}")
            guests.append(Guest(kernel, preemption, tuple(options)))
    return guests
