"""Builds Go programs, with Debian's Go and with a current one."""

import shutil
from pathlib import Path

import pytest

from support.locations import BUILD, CACHE
from support.programs import built_once

TOOLCHAINS = {"debian": Path("/usr/bin/go"), "current": CACHE / "go/bin/go"}

each_go = pytest.mark.parametrize("go", TOOLCHAINS)


def go_program(source: Path, go: str = "debian", *flags: str, **variables: str) -> Path:
    """Return the executable for a source file, built with these flags and variables."""
    if not shutil.which(TOOLCHAINS[go]):
        pytest.skip("needs a current Go: install micromamba, mamba or conda for scripts/test")
    environment = {"GOCACHE": BUILD / "test-programs/go-cache", "GOTOOLCHAIN": "local", **variables}
    # Go takes no options after the source, which is where -o comes.
    command = ["env", *(f"{name}={value}" for name, value in environment.items()),
               "sh", "-c", 'exec "$@" "$0"', source, TOOLCHAINS[go], "build", *flags]
    return built_once(source.stem, command, [source])
