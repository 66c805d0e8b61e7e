"""What a spoor that has ended may have left in the programs."""

import re

from soak import family

MAPPING = re.compile(r"^(\w+)-(\w+) r-xp (\w+) \S+ \d+ +(/.*)\n(?:.*\n)*?Anonymous: +(\d+)", re.M)


def changed_code(pid) -> list[str]:
    """A breakpoint makes its page anonymous, so only such mappings are compared with the file."""
    changed = []
    for start, end, offset, path, anonymous in MAPPING.findall(family.read(f"/proc/{pid}/smaps")):
        if anonymous == "0":
            continue
        try:
            with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory, \
                    open(f"/proc/{pid}/map_files/{start}-{end}", "rb") as file:
                file.seek(int(offset, 16))
                original = file.read(int(end, 16) - int(start, 16))
                memory.seek(int(start, 16))
                code = memory.read(len(original))
        except OSError:
            continue
        if len(code) == len(original) and code != original:
            changed.append(path)
    return changed


def remains_in(pid):
    for path in changed_code(pid):
        yield f"{family.name_of(pid)} still has breakpoints in {path}"
    if any(re.search(r"^TracerPid:\s*[1-9]", family.read(f"{thread}/status"), re.M)
           or family.state_of(thread) in ("t", "T") for thread in family.threads_of(pid)):
        yield f"{family.name_of(pid)} is still stopped, or under ptrace"


def remains() -> list[str]:
    return [text for pid in family.descendants() for text in remains_in(pid)]
