"""Runs the guest's part of the arm64 tests, in one boot and without Python.

A test module with the mark `arm64` has a function guest_script(folder). It puts programs and
inputs into the folder, and returns a bash script, which the guest runs there with $SPOOR set. The
module's tests get that folder from the fixture `guest`, and check the files in it.
"""

import subprocess
from pathlib import Path

from support import programs
from support.locations import BUILD, CACHE, TESTS
from support.tracer import Trace

ROOT = CACHE / "arm64/root"
KERNEL = CACHE / "arm64/kernel"
SPOOR = BUILD / "arm64/spoor"
TARGET = ["--target=aarch64-linux-gnu", f"--sysroot={ROOT}", "-fuse-ld=lld"]
TIMEOUT = 900

# `keep NAME COMMAND...` leaves what Folder.result(NAME) reads.
PRELUDE = """
keep() { "${@:2}" >"$1.stdout" 2>"$1.stderr"; echo $? >"$1.status"; }
wait_until() {
    local deadline=$((SECONDS + 90))
    until "$@" || ((SECONDS > deadline)); do sleep 0.2; done
}
"""

# Writing to the host's files is slow, so the scripts run in a copy.
RUN_ALL = """
for name; do
    cp -a "/run/exchange/$name" /run/tmp && cd "/run/tmp/$name" && bash script
    cp -au . "/run/exchange/$name"
done
"""


def compile_into(folder: Path, source: Path, *options: str) -> Path:
    """Compile for arm64. The executable has the source's name."""
    output = folder / source.stem
    result = subprocess.run(["clang", *TARGET, *programs.COMPILER[1:], "-Wno-error", *options,
                             source, "-o", output], capture_output=True, text=True)
    if result.returncode != 0:
        raise programs.CompileError(result.stderr)
    return output


class Folder:
    """What a module's script has left."""

    def __init__(self, path: Path):
        self.path = path

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def result(self, name: str, status: int = 0) -> Trace:
        """Of `keep NAME`. The trace is the file NAME if there is one, else the output."""
        stdout, stderr = ((self / f"{name}.{kind}").read_text(errors="surrogateescape")
                          for kind in ("stdout", "stderr"))
        assert int((self / f"{name}.status").read_text()) == status, stderr
        log = self / name if (self / name).exists() else self / f"{name}.stdout"
        return Trace(status, stdout, stderr, log.read_bytes())


def run_scripts(modules, exchange: Path) -> dict[str, Folder]:
    folders = {module.__name__: exchange / module.__name__ for module in modules}
    for module in modules:
        folder = folders[module.__name__]
        folder.mkdir()
        (folder / "script").write_text(PRELUDE + module.guest_script(folder))
    subprocess.run(
        [TESTS / "guest/run", "--share", SPOOR, "--exchange", exchange, "--timeout", str(TIMEOUT),
         KERNEL, "env", f"SPOOR={SPOOR}", "bash", "-c", RUN_ALL, "-", *folders],
        cwd=TESTS, check=True)
    return {name: Folder(path) for name, path in folders.items()}
