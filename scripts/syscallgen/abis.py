"""The ABIs that every build has tables for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Abi:
    name: str
    target: str
    long_size: int
    family: str


ABIS = (Abi("x86_64", "x86_64-linux-gnu", 8, "x86"), Abi("i386", "i686-linux-gnu", 4, "x86"),
        Abi("arm64", "aarch64-linux-gnu", 8, "arm64"))
