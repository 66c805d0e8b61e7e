"""Where the checkout, the build and the reference strace are, and where the tests run."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SPOOR_BUILD") or TESTS.parent / "build").resolve()
SPOOR = Path(os.environ.get("SPOOR") or BUILD / "spoor").resolve()
CACHE = Path(os.environ.get("SPOOR_CACHE") or Path.home() / ".cache/spoor").resolve()

# See scripts/build-sanitized.
SANITIZER_REPORTS = BUILD / "reports"
SANITIZED = SANITIZER_REPORTS.exists()

# The rig puts this word on the guest's kernel command line. Unlike an environment variable, it
# cannot be left set by accident on a real machine.
IN_GUEST = "spoor.test_guest" in Path("/proc/cmdline").read_text().split()
POSSIBLE_CPUS = int(Path("/sys/devices/system/cpu/possible").read_text().split("-")[-1]) + 1

STRACE_VERSION = "7.2"
STRACE_MISSING = (
    f"needs strace {STRACE_VERSION}: set $STRACE to it, or install micromamba, mamba or conda "
    "so that scripts/test can fetch it from conda-forge"
)


@functools.cache
def reference_strace() -> Path | None:
    """Return the strace whose text spoor must match, or None if there is none of that version."""
    for candidate in (os.environ.get("STRACE"), CACHE / "strace/bin/strace", "strace"):
        path = candidate and shutil.which(candidate)
        if path:
            banner = subprocess.run([path, "-V"], capture_output=True, text=True).stdout
            if banner.startswith(f"strace -- version {STRACE_VERSION}\n"):
                return Path(path).resolve()
    return None
