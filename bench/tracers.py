"""The tracers that are compared, and how each is asked for full text in a file."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SPOOR_BUILD") or ROOT / "build").absolute()
LOG = "trace.log"


class BenchmarkError(Exception):
    pass


@dataclass(frozen=True)
class Tracer:
    name: str
    prefix: tuple[str, ...]
    # What makes the tracer filter calls at its lowest cost.
    filter_flags: tuple[str, ...] = ()

    def command(self, work: Sequence[str], flags: Sequence[str] = ()) -> list[str]:
        if not self.prefix:
            return list(work)
        filter_flags = self.filter_flags if "-e" in flags else ()
        return [*self.prefix, *filter_flags, *flags, "-o", LOG, "--", *work]


@dataclass(frozen=True)
class Bpftrace(Tracer):
    """It prints a call's number and result, and no argument."""

    def command(self, work: Sequence[str], flags: Sequence[str] = ()) -> list[str]:
        event, number = (("syscalls:sys_exit_" + flags[1], "0") if "-e" in flags
                         else ("raw_syscalls:sys_exit", "args->id"))
        action = f'printf("%d = %d\\n", {number}, args->ret);'
        script = f"tracepoint:{event} /pid == cpid/ {{ {action} }}"
        return [*self.prefix, "-o", LOG, "-e", script, "-c",
                " ".join([locate(work[0], "install it"), *work[1:]])]


UNTRACED = Tracer("untraced", ())


def locate(name: str | Path, remedy: str) -> str:
    path = shutil.which(name)
    if not path:
        raise BenchmarkError(f"cannot find {name}; {remedy}")
    return os.path.abspath(path)


def find_spoor() -> Tracer:
    path = locate(os.environ.get("SPOOR") or BUILD / "spoor", "run scripts/build")
    return Tracer("spoor", (path,))


def find_strace() -> Tracer:
    cache = Path(os.environ.get("SPOOR_CACHE") or Path.home() / ".cache/spoor")
    path = locate(os.environ.get("STRACE") or cache / "strace/bin/strace",
                  "set $STRACE to strace 7.2, or let scripts/test fetch it")
    return Tracer("strace", (path,), filter_flags=("-f", "--seccomp-bpf"))


def find_perf() -> Tracer:
    return Tracer("perf trace", (locate("perf", "run scripts/install-packages test"), "trace"))


def find_bpftrace() -> Tracer:
    return Bpftrace("bpftrace", (locate("bpftrace", "run scripts/install-packages bench"),))


def under_empty_hooks(work: Sequence[str], *tracepoints: str) -> list[str]:
    return [locate(BUILD / "bench/empty_hooks", "run scripts/build"), *tracepoints, "--", *work]


def version_of(tracer: Tracer) -> str:
    result = subprocess.run([tracer.prefix[0], "--version"], capture_output=True, text=True)
    return result.stdout.partition("\n")[0]
