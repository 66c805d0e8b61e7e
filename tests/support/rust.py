"""Debian's Rust compiler, and a current one."""

import shutil

import pytest

from support.locations import CACHE

CURRENT = CACHE / "rustc/bin/rustc"
OPTIONS = "-C linker=cc -C prefer-dynamic -C rpath"

# Each is a command, with options.
DEBIAN_RUSTC = f"/usr/bin/rustc {OPTIONS}"
CURRENT_RUSTC = f"{CURRENT} {OPTIONS}"

needs_current_rust = pytest.mark.skipif(
    not shutil.which(CURRENT),
    reason="needs a current Rust: install micromamba, mamba or conda for scripts/test")
